package pubsub_test

import (
	"fmt"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/iam/apiv1/iampb"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/pubsub"
	"decant/problem"
	"decant/stream"
	"decant/testenv/pubsubserver"
)

type source interface {
	connectors.DataSourceExplorer
	connectors.SubscriptionSource
}

func start(t *testing.T) (*pubsubserver.Server, source) {
	t.Parallel()
	server := pubsubserver.Start(t)
	explorer, err := pubsub.Connector().Connect(t.Context(), server.Settings(t), connectors.Environment{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return server, explorer.(source)
}

func latest(t *testing.T, from source, name string) []connectors.Message {
	t.Helper()
	messages, err := from.Latest(t.Context(), name, 100)
	require.NoError(t, err)
	return messages
}

// awaitLatest looks again while a pull that was cut off hides the messages.
func awaitLatest(t *testing.T, from source, name string, count int) (messages []connectors.Message) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); len(messages) < count && time.Now().Before(deadline); {
		messages = latest(t, from, name)
	}
	return messages
}

func TestConformance(t *testing.T) {
	server, topicOf := pubsubserver.Start(t), map[string]string{}
	connectortest.Run(t, connectortest.Subject{
		Connector: pubsub.Connector(), Values: server.Settings(t), WrongCredential: server.WrongSettings(t),
		LoginAttempts: func() int { return int(server.Refusals.Load()) },
		At: func(address string) connectors.Values {
			return connectors.Values{"project": "test-project", "auth": "emulator", "endpoint": "http://" + address}
		},
		NewStream: func(t *testing.T, _ int) string {
			topic := server.Topic(t)
			name := server.Subscription(t, &pubsubpb.Subscription{Topic: topic})
			topicOf[name] = topic
			return name
		},
		PutMessages: func(t *testing.T, name string, _ int, values []string) {
			server.Publish(t, topicOf[name], nil, values...)
		},
		Crowded: func(t *testing.T) (folder string, names []string) {
			for _, topic := range topicOf {
				names = append(names, path.Base(topic))
			}
			for range 201 {
				names = append(names, path.Base(server.Topic(t)))
			}
			return "topics", names
		},
		Lingering: []string{"pstest."},
	})
}

func TestTopicGetsItsOwnSubscriptions(t *testing.T) {
	server, source := start(t)
	topic := server.Topic(t)
	theirs := server.Subscription(t, &pubsubpb.Subscription{Topic: topic})
	require.Empty(t, latest(t, source, path.Base(topic)), "the topic keeps no messages")
	server.Publish(t, topic, nil, "before")
	assert.Equal(t, []string{"before"}, connectortest.Values(awaitLatest(t, source, topic, 1)), "the preview's subscription has gathered since the first look")
	preview, err := server.API.GetSubscription(t.Context(), &pubsubpb.GetSubscriptionRequest{Subscription: server.Subscriptions(t, topic)[0]})
	require.NoError(t, err)
	assert.Equal(t, 24*time.Hour, preview.GetExpirationPolicy().GetTtl().AsDuration())

	own := connectortest.Subscribe(t, source, topic, false)
	require.True(t, own.Made)
	assert.ElementsMatch(t, []string{theirs, own.Name}, server.Subscriptions(t, topic), "the preview's is removed")
	made, err := server.API.GetSubscription(t.Context(), &pubsubpb.GetSubscriptionRequest{Subscription: own.Name})
	require.NoError(t, err)
	assert.True(t, proto.Equal(&pubsubpb.ExpirationPolicy{}, made.GetExpirationPolicy()), "a long pause must not remove it")
	page, err := source.Explore(t.Context(), "subscriptions", "")
	require.NoError(t, err)
	require.Len(t, page.Nodes, 1, "Decant's own are not on offer")

	server.Publish(t, topic, nil, "after")
	assert.Equal(t, []string{"after"}, connectortest.Values(connectortest.Receive(t, connectortest.Attach(t, source, topic, own), 1)))
	require.NoError(t, source.Unsubscribe(t.Context(), topic, own))
	require.NoError(t, source.Unsubscribe(t.Context(), theirs, connectortest.Subscribe(t, source, theirs, false)))
	assert.Equal(t, []string{theirs}, server.Subscriptions(t, topic))
	_, err = source.Attach(t.Context(), topic, own)
	assert.ErrorContains(t, err, "has been deleted")
}

// pstest's own Seek loses the messages' content, so only the request is checked.
func TestEarliestSeeksIntoTheTopicsRetention(t *testing.T) {
	server, source := start(t)
	topic, err := server.API.CreateTopic(t.Context(), &pubsubpb.Topic{Name: pubsubserver.Project + "/topics/kept", MessageRetentionDuration: durationpb.New(48 * time.Hour)})
	require.NoError(t, err)
	seeks := make(chan *pubsubpb.SeekRequest, 10)
	server.Intercept(func(_ string, request proto.Message) (proto.Message, error) {
		if seek, is := request.(*pubsubpb.SeekRequest); is {
			seeks <- seek
			return &pubsubpb.SeekResponse{}, nil
		}
		return nil, nil
	})
	connectortest.Subscribe(t, source, topic.GetName(), true)
	require.Empty(t, seeks)
	own := connectortest.Subscribe(t, source, topic.GetName(), false)
	require.Len(t, seeks, 1)
	seek := <-seeks
	assert.Equal(t, own.Name, seek.GetSubscription())
	assert.WithinDuration(t, time.Now().Add(-48*time.Hour), seek.GetTime().AsTime(), 10*time.Minute)
}

func TestPreviewNeverPullsWhereThatWouldDeadLetter(t *testing.T) {
	server, source := start(t)
	topic := server.Topic(t)
	theirs := server.Subscription(t, &pubsubpb.Subscription{Topic: topic, DeadLetterPolicy: &pubsubpb.DeadLetterPolicy{DeadLetterTopic: server.Topic(t), MaxDeliveryAttempts: 5}})
	latest(t, source, theirs)
	server.Publish(t, topic, nil, "one")
	server.Intercept(func(_ string, request proto.Message) (proto.Message, error) {
		if pull, is := request.(*pubsubpb.PullRequest); is {
			assert.NotEqual(t, theirs, pull.GetSubscription())
		}
		return nil, nil
	})
	assert.Equal(t, []string{"one"}, connectortest.Values(awaitLatest(t, source, theirs, 1)))
}

func TestRefusals(t *testing.T) {
	server, source := start(t)
	topic := server.Topic(t)
	pushed := server.Subscription(t, &pubsubpb.Subscription{Topic: topic, PushConfig: &pubsubpb.PushConfig{PushEndpoint: "https://127.0.0.1/hook"}})
	pulled := server.Subscription(t, &pubsubpb.Subscription{Topic: topic})
	for name, want := range map[string]string{pushed: "pushes or exports", "a b": "names no topic", "topics/../x": "names no topic"} {
		_, err := source.Latest(t.Context(), name, 1)
		require.ErrorContains(t, err, want)
	}
	_, err := source.Subscribe(t.Context(), pulled, "owner", true)
	require.ErrorContains(t, err, "discards none of its messages")

	server.Intercept(func(method string, _ proto.Message) (proto.Message, error) {
		switch method {
		case "ListTopics", "CreateSubscription":
			return nil, status.Error(codes.PermissionDenied, "User not authorized to perform this action.")
		case "TestIamPermissions":
			return &iampb.TestIamPermissionsResponse{}, nil
		}
		return nil, nil
	})
	failure := connectortest.RequireFailureAt(t, source.Test(t.Context(), connectors.Selection{Path: pulled}), connectors.Read)
	assert.Contains(t, failure.Detail, "pubsub.subscriptions.consume")
	_, err = source.Latest(t.Context(), topic, 1)
	assert.Equal(t, problem.Forbidden, problem.CodeOf(err))
	assert.ErrorContains(t, err, "Editor role")
}

func TestAcknowledgementsAreDividedAndRepeated(t *testing.T) {
	server, source := start(t)
	topic := server.Topic(t)
	own := connectortest.Subscribe(t, source, topic, false)
	server.Publish(t, topic, nil, strings.Fields(strings.Repeat("x ", 2500))...)
	var calls, acknowledged atomic.Int64
	server.Intercept(func(_ string, request proto.Message) (proto.Message, error) {
		if ack, is := request.(*pubsubpb.AcknowledgeRequest); is && calls.Add(1) == 2 {
			return nil, status.Error(codes.Unavailable, "try again")
		} else if is {
			assert.LessOrEqual(t, len(ack.GetAckIds()), 1000)
			acknowledged.Add(int64(len(ack.GetAckIds())))
		}
		return nil, nil
	})
	receiver := connectortest.Attach(t, source, topic, own)
	received := connectortest.Receive(t, receiver, 2500)
	require.NoError(t, receiver.Acknowledge(t.Context()))
	assert.EqualValues(t, len(received), acknowledged.Load())
}

func TestEachMessageIsReadByItsSchemasRevision(t *testing.T) {
	server, source := start(t)
	topic := server.Topic(t)
	name := server.Subscription(t, &pubsubpb.Subscription{Topic: topic})
	const record = `{"type": "record", "name": "Order", "fields": [%s{"name": "id", "type": "long"}]}`
	for i, version := range [][2]string{{"", "\x02"}, {`{"name": "city", "type": "string"}, `, "\x08Oslo\x04"}} {
		schema, err := server.API.CreateSchema(t.Context(), &pubsubpb.CreateSchemaRequest{Parent: pubsubserver.Project, SchemaId: fmt.Sprint("orders", i),
			Schema: &pubsubpb.Schema{Type: pubsubpb.Schema_AVRO, Definition: fmt.Sprintf(record, version[0])}})
		require.NoError(t, err)
		server.Publish(t, topic, map[string]string{
			"googclient_schemaencoding": "BINARY", "googclient_schemaname": schema.GetName(), "googclient_schemarevisionid": schema.GetRevisionId(),
		}, version[1])
	}
	messages := awaitLatest(t, source, name, 2)
	format, err := source.Detect(t.Context(), messages, stream.Format{})
	require.NoError(t, err)
	assert.Equal(t, stream.Avro, format.Encoding)
	assert.ElementsMatch(t, []string{"id=1", "city=Oslo id=2"}, connectortest.Decoded(t, source, messages, format))

	server.Intercept(func(method string, _ proto.Message) (proto.Message, error) {
		if method == "GetSchema" {
			return nil, status.Error(codes.PermissionDenied, "User not authorized to perform this action.")
		}
		return nil, nil
	})
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := source.Latest(t.Context(), name, 10)
		assert.ErrorContains(c, err, "may not see", "a guess at the schema could store wrong values")
	}, 2*time.Minute, time.Millisecond)
}

func TestADeletedTopicIsNotTakenForAQuietOne(t *testing.T) {
	server, source := start(t)
	topic := server.Topic(t)
	own := connectortest.Subscribe(t, source, topic, false)
	server.Intercept(func(method string, _ proto.Message) (proto.Message, error) {
		if method == "GetSubscription" {
			return &pubsubpb.Subscription{Name: own.Name, Topic: "_deleted-topic_"}, nil
		}
		return nil, nil
	})
	receiver := connectortest.Attach(t, source, topic, own)
	_, err := receiver.Receive(t.Context(), time.Millisecond)
	require.NoError(t, err)
	_, err = receiver.Backlog(t.Context())
	assert.ErrorContains(t, err, "topic of the subscription")
}
