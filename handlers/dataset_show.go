package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

const runsPerPage = 10

func (s *site) showDataset(c echo.Context) (err error) {
	ctx, view := c.Request().Context(), web.DatasetView{Cursor: c.QueryParam("cursor")}
	if view.Dataset, err = s.service.Dataset(ctx, actor(c), c.Param("id")); err != nil {
		return err
	}
	if view.Runs, err = s.service.Runs(ctx, actor(c), view.ID, service.Paging{Cursor: view.Cursor, Limit: runsPerPage}); err != nil {
		return err
	}
	if view.Spec.IsStream() && view.Loaded && view.State == service.Active {
		return s.showStream(c, view)
	}
	return s.show(c, web.DatasetPage(view))
}
