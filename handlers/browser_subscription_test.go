package handlers_test

import (
	"path"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors/all"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/pubsubserver"
)

func TestBrowserGoesFromASubscriptionToARightCount(t *testing.T) {
	t.Parallel()
	server, table := pubsubserver.Start(t), testenv.TableName(t)
	topic := server.Topic(t)
	subscription := path.Base(server.Subscription(t, &pubsubpb.Subscription{Topic: topic}))
	server.Publish(t, topic, nil, orderMessages(0, 60, "new")...)
	s, b := signedInBrowserWith(t, servicetest.Options{Connectors: all.Registry()})
	_, err := s.Service.CreateConnection(t.Context(), s.Admin, service.ConnectionInput{Kind: "pubsub", Name: "Events", Settings: server.Settings(t)})
	require.NoError(t, err)
	b.press("New dataset")
	b.press("Browse")
	b.press("subscriptions")
	b.click(`[aria-label="Choose ` + subscription + `"]`)
	b.waitForText("#preview-summary", "60 rows")
	b.click("#to-reader")
	b.waitForText("#format", "JSON (detected)")
	b.nameTable(table)
	b.click("#to-review")
	b.waitForText("#step-body", "acknowledges each message once its rows are stored")
	b.createStreamTable()

	b.waitForText("#writes-published", "60")
	assert.NotContains(t, b.text("main"), "Sync now")
	b.press("Pause")
	b.waitForText("#subscription-health", "Paused")
	server.Publish(t, topic, nil, append(orderMessages(60, 75, "paid"), `{"order_id": "<b>none</b>"}`)...)
	b.press("Resume")
	b.waitForText("#write-rejects", "<b>none</b>")
	b.waitForText("#dataset-rows", "75")
	awaitCount(t, 150, "SELECT sum(quantity) FROM "+table)

	_, err = server.API.DeleteSubscription(t.Context(), &pubsubpb.DeleteSubscriptionRequest{Subscription: pubsubserver.Project + "/subscriptions/" + subscription})
	require.NoError(t, err)
	b.waitForText("#subscription-reason", subscription)
}

func TestBrowserGoesFromAnEventHubToARightCount(t *testing.T) {
	t.Parallel()
	kafka, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	hub, table := kafka.Topic(t, 2), testenv.TableName(t)
	kafka.Produce(t, hub, 0, orderMessages(0, 30, "new")...)
	b := openStream(t, "event-hubs", security.EventHubs(), hub, "2 partitions")
	b.waitForText("#preview-summary", "30 rows")
	b.nameTable(table)
	b.click("#to-review")
	b.waitFor("#stream-secrets")
	page := evaluate[string](b, "document.documentElement.outerHTML")
	assert.Contains(t, page, "connections.max.idle.ms")
	assert.NotContains(t, page, "SharedAccessKey=")
	b.createStreamTable()
	kafka.Produce(t, hub, 1, orderMessages(30, 50, "paid")...)
	awaitCount(t, 100, "SELECT sum(quantity) FROM "+table)
	assert.NotContains(t, b.site.Dump(t), "SharedAccessKey=")
}
