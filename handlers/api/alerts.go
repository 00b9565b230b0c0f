package api

import (
	"net/http"

	"decant/service"
)

func (s *server) alertRoutes() []route {
	const all, one = prefix + "/alert-destinations", prefix + "/alert-destinations/:id"
	return tagged("Alerts",
		listing(prefix+"/alerts", "listAlerts", "List the open alerts, with what became of their messages.",
			func(c call, paging service.Paging) (service.Page[service.Alert], error) {
				return s.service.Alerts(c.ctx, c.actor, c.QueryParam("resolved") == "true", paging)
			}).with("resolved", "boolean", "List the resolved alerts instead."),
		listing(all, "listAlertDestinations", "List where alerts go.",
			func(c call, paging service.Paging) (service.Page[service.Destination], error) {
				return s.service.Destinations(c.ctx, c.actor, paging)
			}),
		exchanging(http.MethodPost, all, "createAlertDestination", "Add a destination. Its secrets are never returned.",
			func(c call, input service.DestinationInput) (service.Destination, error) {
				return s.service.CreateDestination(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		replying(http.MethodGet, one, "getAlertDestination", "Get a destination.",
			func(c call) (service.Destination, error) { return s.service.Destination(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPut, one, "updateAlertDestination", "Replace a destination's settings. An empty secret keeps the stored one, unless an address changes.",
			func(c call, input service.DestinationInput) (service.Destination, error) {
				return s.service.UpdateDestination(c.ctx, c.actor, c.id, input)
			}),
		silent(http.MethodDelete, one, "deleteAlertDestination", "Delete a destination.",
			func(c call) error { return s.service.DeleteDestination(c.ctx, c.actor, c.id) }),
		replying(http.MethodPost, one+"/test", "testAlertDestination", "Send a test message.",
			func(c call) (service.SendResult, error) { return s.service.TestDestination(c.ctx, c.actor, c.id) }),
	)
}
