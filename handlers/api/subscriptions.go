package api

import (
	"net/http"

	"decant/service"
)

func (s *server) subscriptionRoutes() []route {
	const subscription = prefix + "/datasets/:id/subscription"
	return tagged("Streams",
		replying(http.MethodGet, subscription, "getSubscription", "Get the health, backlog, counts and latest rejects of a dataset that Decant fills from Pulsar or Pub/Sub.",
			func(c call) (service.SubscriptionProgress, error) {
				return s.service.SubscriptionProgress(c.ctx, c.actor, c.id)
			}),
		exchanging(http.MethodPost, subscription+"/actions", "controlSubscription", "Pause or resume consuming a dataset's subscription.",
			func(c call, command service.SubscriptionCommand) (accepted, error) {
				return accepted{}, s.service.ControlSubscription(c.ctx, c.actor, c.id, command)
			}).answering(http.StatusAccepted),
	)
}
