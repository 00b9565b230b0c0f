package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/handlers/api"
	"decant/service"
	"decant/web"
)

func (s *site) showAuditLog(c echo.Context) error {
	view := web.AuditList{Filter: api.AuditFilterOf(c), Cursor: c.QueryParam("cursor")}
	page, err := s.service.AuditLog(c.Request().Context(), actor(c), view.Filter, service.Paging{Cursor: view.Cursor})
	status, form, err := outcome(c, "", err)
	if err != nil {
		return err
	}
	view.Page, view.Form = page, form
	return s.render(c, status, web.AuditPage(view))
}

func (s *site) exportAuditLog(format string) echo.HandlerFunc {
	return func(c echo.Context) error { return api.ExportAuditLog(c, s.service, actor(c), format) }
}
