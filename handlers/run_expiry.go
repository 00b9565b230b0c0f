package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/web"
)

func (s *site) acceptExpiry(c echo.Context) error {
	run, err := s.service.AcceptExpiry(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return redirect(c, web.RunPath(run.ID))
}
