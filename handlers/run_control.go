package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/problem"
	"decant/web"
)

func (s *site) cancelRun(c echo.Context) error {
	// A run that finished first needs no error: its page says how it ended.
	if _, err := s.service.CancelRun(c.Request().Context(), actor(c), c.Param("id")); err != nil && problem.CodeOf(err) != problem.Conflict {
		return err
	}
	return s.showRun(c)
}

func (s *site) retryRun(c echo.Context) error {
	run, err := s.service.RetryRun(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return redirect(c, web.RunPath(run.ID))
}

func (s *site) reopenRun(c echo.Context) error {
	draft, err := s.service.ReopenRun(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return redirect(c, web.Place{Step: web.ColumnsStep}.Path(draft.ID))
}
