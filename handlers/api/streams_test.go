package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"decant/connectors"
	"decant/connectors/kafka"
	"decant/ingest/streams"
	"decant/pinot"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

// streamDraft returns the path of a draft that reads a new topic, and the start of its Spec.
func streamDraft(t *testing.T, messages ...string) (c *client, path, spec string) {
	t.Parallel()
	broker := testenv.Kafka(t)
	topic := broker.Topic(t, 1)
	broker.Produce(t, topic, 0, messages...)
	c = start(t, servicetest.Options{Connectors: connectors.Registry{kafka.Connector()}})
	connection, err := c.Service.CreateConnection(t.Context(), c.Admin, service.ConnectionInput{Kind: "kafka", Name: "Events", Settings: connectors.Values{"brokers": broker.Address}})
	require.NoError(t, err)
	draft, err := c.Service.CreateDraft(t.Context(), c.Admin, service.DraftInput{ConnectionID: connection.ID})
	require.NoError(t, err)
	return c, "drafts/" + draft.ID, fmt.Sprintf(`{"revision":%d,"spec":{"name":%q,"source":{"connection":%q,"path":%q}`, draft.Revision, testenv.TableName(t), connection.ID, topic)
}

func TestAStreamIsWatchedAndPausedThroughTheAPI(t *testing.T) {
	now := time.Now().UnixMilli()
	c, draft, spec := streamDraft(t, fmt.Sprintf(`{"id":1,"created_at":%d}`, now), fmt.Sprintf(`{"id":2,"created_at":%d}`, now+1))
	c.send(http.StatusOK, "PATCH "+draft, spec+"}}")
	run := c.Await(t, call[service.Run](c, http.StatusAccepted, "POST "+draft+"/launch", "").ID)
	require.Equal(t, service.Succeeded, run.State, "%v", run.Error)
	path := "datasets/" + run.DatasetID + "/stream"
	await := func(level streams.Level) (progress service.StreamProgress) {
		require.NoError(t, pinot.Poll(t.Context(), servicetest.Patience, func() (bool, error) {
			progress = call[service.StreamProgress](c, http.StatusOK, "GET "+path+"?minutes=15", "")
			return progress.Status != nil && progress.Status.Level == level && progress.Status.Rows == 2 && len(progress.History) > 0, nil
		}))
		return progress
	}
	assert.Len(t, await(streams.Healthy).Status.Partitions, 1)

	assert.Equal(t, "minutes", call[failure](c, http.StatusUnprocessableEntity, "GET "+path+"?minutes=99999", "").Error.Field)
	assert.Equal(t, "action", call[failure](c, http.StatusUnprocessableEntity, "POST "+path+"/actions", `{"action":"halt"}`).Error.Field)
	assert.Contains(t, call[failure](c, http.StatusConflict, "POST "+path+"/actions", `{"action":"reset"}`).Error.Message, "twice")
	c.send(http.StatusAccepted, "POST "+path+"/actions", `{"action":"pause"}`)
	assert.True(t, await(streams.Paused).Status.Paused)
}

func TestADraftsProtoFileBecomesADescriptorFile(t *testing.T) {
	c, draft, spec := streamDraft(t, "\x08\x01")
	assert.Equal(t, "stream.format.schema", call[failure](c, http.StatusUnprocessableEntity, "GET "+draft+"/descriptor-set", "").Error.Field)
	const file = `syntax = "proto3"; import "google/protobuf/timestamp.proto"; message Order { int64 id = 1; google.protobuf.Timestamp at = 2; }`
	c.send(http.StatusOK, "PATCH "+draft, spec+fmt.Sprintf(`,"stream":{"format":{"encoding":"protobuf","schema":%q}}}}`, file))
	var set descriptorpb.FileDescriptorSet
	require.NoError(t, proto.Unmarshal(c.send(http.StatusOK, "GET "+draft+"/descriptor-set", ""), &set))
	require.Len(t, set.GetFile(), 2)
	assert.Equal(t, "Order", set.GetFile()[1].GetMessageType()[0].GetName())
}
