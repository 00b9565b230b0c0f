package handlers

import (
	"github.com/labstack/echo/v4"

	"decant/service"
	"decant/web"
)

func (s *site) showSubscription(c echo.Context) error {
	ctx := c.Request().Context()
	progress, err := s.service.SubscriptionProgress(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	owner, err := s.service.Dataset(ctx, actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.show(c, web.SubscriptionProgress(owner, progress))
}

func (s *site) controlSubscription(c echo.Context) error {
	if err := s.service.ControlSubscription(c.Request().Context(), actor(c), c.Param("id"), service.SubscriptionCommand{Action: c.Param("action")}); err != nil {
		return err
	}
	return redirect(c, web.DatasetPath(c.Param("id")))
}
