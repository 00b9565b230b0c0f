package handlers

import "github.com/labstack/echo/v4"

func (s *site) deleteConnection(c echo.Context) error {
	if err := s.service.DeleteConnection(c.Request().Context(), actor(c), c.Param("id")); err != nil {
		return err
	}
	return s.redirectWithNotice(c, "/connections", connectionDeleted)
}
