package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/web"
)

const firstRowCount = 20

func (s *site) showRun(c echo.Context) error {
	run, err := s.service.Run(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.show(c, web.RunPage(run))
}

func (s *site) showFirstRows(c echo.Context) error {
	rows, err := s.service.FirstRows(c.Request().Context(), actor(c), c.Param("id"), firstRowCount)
	if err != nil && problem.CodeOf(err) == problem.Internal {
		return err
	}
	return s.show(c, web.FirstRows(c.Param("id"), rows, problem.All(err).Error()))
}
