package handlers

import (
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"decant/alerts"
	"decant/problem"
	"decant/service"
	"decant/web"
)

func (s *site) routeAlerts(private *echo.Group) {
	private.GET("/alerts", s.listAlerts)
	private.GET("/alerts/destinations/new", s.showDestination)
	private.GET("/alerts/destinations/:id", s.showDestination)
	private.POST("/alerts/destinations", s.saveDestination)
	private.POST("/alerts/destinations/:id", s.saveDestination)
	private.POST("/alerts/destinations/:id/test", s.testDestination)
	private.POST("/alerts/destinations/:id/delete", s.deleteDestination)
}

func (s *site) listAlerts(c echo.Context) error { return s.showAlerts(c, web.AlertList{}) }

func (s *site) testDestination(c echo.Context) error {
	result, err := s.service.TestDestination(c.Request().Context(), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	return s.showAlerts(c, web.AlertList{TestedID: c.Param("id"), Test: result})
}

func (s *site) showAlerts(c echo.Context, list web.AlertList) (err error) {
	ctx := c.Request().Context()
	list.OpenCursor, list.ResolvedCursor = c.QueryParam("open"), c.QueryParam("resolved")
	list.MayChange = actor(c).Role == service.Administrator
	if list.Open, err = s.service.Alerts(ctx, actor(c), false, service.Paging{Cursor: list.OpenCursor}); err != nil {
		return err
	}
	if list.Resolved, err = s.service.Alerts(ctx, actor(c), true, service.Paging{Cursor: list.ResolvedCursor, Limit: 20}); err != nil {
		return err
	}
	if list.Destinations, err = s.service.Destinations(ctx, actor(c), service.Paging{Limit: service.MaxPageSize}); err != nil {
		return err
	}
	return s.show(c, web.AlertsPage(list))
}

// editedDestination returns the one that the path names, or else a new one of the channel that is asked for.
func (s *site) editedDestination(c echo.Context) (service.Destination, error) {
	if id := c.Param("id"); id != "" {
		return s.service.Destination(c.Request().Context(), actor(c), id)
	}
	channel := alerts.Channel(c.QueryParam("channel"))
	if channel != alerts.Slack && channel != alerts.Email {
		channel = alerts.Webhook
	}
	return service.Destination{Settings: alerts.Settings{Channel: channel}}, nil
}

func (s *site) showDestination(c echo.Context) error {
	destination, err := s.editedDestination(c)
	if err != nil {
		return err
	}
	return s.show(c, web.DestinationPage(destination, web.Form{}))
}

func (s *site) saveDestination(c echo.Context) error {
	destination, err := s.editedDestination(c)
	if err != nil {
		return err
	}
	switch ctx, input := c.Request().Context(), destinationInput(c, destination.Settings.Channel); {
	case input.Kinds == nil:
		err = problem.New(problem.Invalid, "Choose at least one kind of alert.").At("kinds")
	case destination.ID == "":
		_, err = s.service.CreateDestination(ctx, actor(c), input)
	default:
		_, err = s.service.UpdateDestination(ctx, actor(c), destination.ID, input)
	}
	if err != nil {
		return s.showRefusal(c, err, func(form web.Form) templ.Component { return web.DestinationPage(destination, form) })
	}
	return redirect(c, "/alerts")
}

// destinationInput leaves Kinds nil if none is chosen, and empty if all are, so that later kinds are sent too.
func destinationInput(c echo.Context, channel alerts.Channel) service.DestinationInput {
	input := service.DestinationInput{
		Name: trimmed(c, "name"),
		Settings: alerts.Settings{
			Channel: channel, Server: trimmed(c, "server"), Security: alerts.Security(posted(c, "security")), Username: trimmed(c, "username"),
			From: trimmed(c, "from"), To: trimmed(c, "to"), CACert: trimmed(c, "ca_cert"),
		},
		Secrets: alerts.Secrets{URL: trimmed(c, "url"), SigningSecret: trimmed(c, "signing_secret"), Password: posted(c, "password")},
	}
	input.Revision, _ = strconv.Atoi(posted(c, "revision")) // a new destination has none
	for _, kind := range alerts.Kinds() {
		if posted(c, string(kind)) != "" {
			input.Kinds = append(input.Kinds, kind)
		}
	}
	if len(input.Kinds) == len(alerts.Kinds()) {
		input.Kinds = []alerts.Kind{}
	}
	return input
}

func (s *site) deleteDestination(c echo.Context) error {
	if err := s.service.DeleteDestination(c.Request().Context(), actor(c), c.Param("id")); err != nil {
		return err
	}
	return redirect(c, "/alerts")
}
