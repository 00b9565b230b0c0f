package handlers

import "github.com/labstack/echo/v4"

func (s *site) deleteCluster(c echo.Context) error {
	if err := s.service.DeleteCluster(c.Request().Context(), actor(c), c.Param("id")); err != nil {
		return err
	}
	return s.redirectWithNotice(c, "/clusters", clusterDeleted)
}
