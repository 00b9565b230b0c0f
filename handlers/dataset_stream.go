package handlers

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"decant/ingest/streams"
	"decant/service"
	"decant/web"
)

func (s *site) showStream(c echo.Context, dataset web.DatasetView) (err error) {
	view := web.StreamView{DatasetView: dataset, Minutes: service.DefaultStreamMinutes}
	if minutes, err := strconv.Atoi(c.QueryParam("minutes")); err == nil && minutes > 0 {
		view.Minutes = minutes
	}
	if view.Progress, err = s.service.StreamProgress(c.Request().Context(), actor(c), view.ID, view.Minutes); err != nil {
		return err
	}
	return s.show(c, web.StreamPage(view))
}

func (s *site) controlStream(c echo.Context) error {
	action := streams.Action(c.Param("action"))
	if err := s.service.ControlStream(c.Request().Context(), actor(c), c.Param("id"), service.StreamCommand{Action: action}); err != nil {
		return err
	}
	return s.redirectWithNotice(c, web.DatasetPath(c.Param("id")), notice(action))
}
