package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/web"
)

func (s *site) checkUndo(c echo.Context) error {
	check, err := s.service.CheckUndo(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil && problem.CodeOf(err) == problem.Internal {
		return err
	}
	return s.show(c, web.UndoVerdict(c.Param("id"), check, problem.All(err).Error()))
}

func (s *site) undoRun(c echo.Context) error {
	run, err := s.service.UndoRun(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return redirect(c, web.RunPath(run.ID))
}
