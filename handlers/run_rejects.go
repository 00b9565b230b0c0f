package handlers

import (
	"fmt"
	"mime"

	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func rejectFilter(c echo.Context) service.RejectFilter {
	return service.RejectFilter{Column: c.QueryParam("column"), Cause: c.QueryParam("cause")}
}

func (s *site) listRejects(c echo.Context) (err error) {
	ctx, list := c.Request().Context(), web.RejectList{Filter: rejectFilter(c), Cursor: c.QueryParam("cursor")}
	if list.Run, err = s.service.Run(ctx, actor(c), c.Param("id")); err != nil {
		return err
	}
	if list.Page, err = s.service.Rejects(ctx, actor(c), list.Run.ID, list.Filter, service.Paging{Cursor: list.Cursor}); err != nil {
		return err
	}
	return s.show(c, web.RejectsPage(list))
}

func (s *site) downloadRejects(c echo.Context) error {
	ctx := c.Request().Context()
	run, err := s.service.Run(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s-run-%d-rejects.csv", run.DatasetName, run.Number)
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	return s.service.WriteRejects(ctx, actor(c), run.ID, rejectFilter(c), c.Response())
}
