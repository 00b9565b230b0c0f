package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) listDatasets(c echo.Context) (err error) {
	ctx := c.Request().Context()
	list := web.DatasetList{Cursor: c.QueryParam("cursor"), DraftsCursor: c.QueryParam("drafts")}
	if list.Datasets, err = s.service.Datasets(ctx, actor(c), service.Paging{Cursor: list.Cursor}); err != nil {
		return err
	}
	list.Kinds = s.service.Registry()
	if list.Health, err = s.service.Healths(ctx, actor(c), list.Datasets.Items); err != nil {
		return err
	}
	if list.Drafts, err = s.service.Drafts(ctx, actor(c), service.Paging{Cursor: list.DraftsCursor}); err != nil {
		return err
	}
	return s.show(c, web.DatasetsPage(list))
}
