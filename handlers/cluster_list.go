package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) listClusters(c echo.Context) error { return s.showClusters(c, web.ClusterList{}) }

func (s *site) testCluster(c echo.Context) error {
	status, err := s.service.TestCluster(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.showClusters(c, web.ClusterList{TestedID: c.Param("id"), Status: status})
}

func (s *site) showClusters(c echo.Context, list web.ClusterList) (err error) {
	list.Cursor = c.QueryParam("cursor")
	if list.Page, err = s.service.Clusters(c.Request().Context(), actor(c), service.Paging{Cursor: list.Cursor}); err != nil {
		return err
	}
	return s.show(c, web.ClustersPage(list))
}
