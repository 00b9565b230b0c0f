package handlers

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/handlers/api"
	"decant/service"
	"decant/web"
)

func (s *site) showSnapshots(c echo.Context) error {
	return s.show(c, web.SnapshotsPage(service.SnapshotFiles{}, web.Form{}))
}

func (s *site) compareSnapshots(c echo.Context) error {
	result, err := s.service.CompareSnapshots(c.Request().Context(), actor(c), api.FilesOf(c.Request()))
	if err != nil {
		return s.showRefusal(c, err, func(form web.Form) templ.Component { return web.SnapshotsPage(result, form) })
	}
	return s.show(c, web.SnapshotsPage(result, web.Form{}))
}
