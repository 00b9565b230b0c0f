package handlers_test

import (
	"encoding/binary"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/all"
	"decant/dataset"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/web"
)

func TestTheStreamStepsAskForWhatIsMissingAndKeepOnlyWhatApplies(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t)
	topic := kafka.Topic(t, 1)
	s, c := signedInWith(t, servicetest.Options{Connectors: all.Registry(), NoWorker: true})
	connection, err := s.Service.CreateConnection(t.Context(), s.Admin, service.ConnectionInput{Kind: "kafka", Name: "Events", Settings: connectors.Values{"brokers": kafka.Address}})
	require.NoError(t, err)
	draft, err := s.Service.CreateDraft(t.Context(), s.Admin, service.DraftInput{ConnectionID: connection.ID})
	require.NoError(t, err)
	path := web.DraftPath(draft.ID)
	assert.Contains(t, c.post(path+"/selection?step=source", "source.path", topic).text(), "has no messages")

	// Avro writes a long as Go writes a varint, and false as a zero.
	kafka.Produce(t, topic, 0, string(append(binary.AppendVarint(binary.AppendVarint(nil, 4711), time.Now().UnixMilli()), 0)))
	assert.Contains(t, c.get(path+"/reader").body, `name="stream.format.schema"`)
	const schema = `{"type": "record", "name": "Event", "fields": [{"name": "id", "type": "long"}, {"name": "created_at", "type": "long"}, {"name": "gone", "type": "boolean"}]}`
	assert.Contains(t, c.post(path+"/format?step=reader", "stream.format.schema", schema).text(), "4711")

	edit := func(pairs ...string) answer { return c.post(path+"/stream?step=stream", pairs...) }
	upsert := []string{"stream.mode", "upsert", "table.primary_key", "id", "stream.delete_column", "gone", "stream.offline_after_days", "3"}
	require.Equal(t, http.StatusOK, edit(append(upsert, "stream.start", "other", "stream.start"+web.OtherSuffix, "2025-03-01T00:00:00Z")...).status)
	format := s.spec(t, draft.ID).Stream.Format
	assert.Equal(t, dataset.Stream{Format: format, Start: "2025-03-01T00:00:00Z", Mode: dataset.Upsert, DeleteColumn: "gone"}, s.spec(t, draft.ID).Stream)

	for says, pairs := range map[string][]string{
		`The start "yesterday" is unknown`: {"stream.start", "other", "stream.start" + web.OtherSuffix, "yesterday"},
		"Enter a whole number of rows":     {"stream.flush_rows", "many"},
		"need a primary key":               {"stream.mode", "dedup"},
	} {
		refused := edit(pairs...)
		assert.Equal(t, http.StatusUnprocessableEntity, refused.status)
		assert.Contains(t, refused.text(), says)
	}
	upsert[1] = ""
	require.Equal(t, http.StatusOK, edit(append(upsert, "stream.start", "latest")...).status)
	assert.Equal(t, dataset.Stream{Format: format, Start: dataset.Latest, OfflineAfterDays: 3}, s.spec(t, draft.ID).Stream)
	assert.Empty(t, s.spec(t, draft.ID).Table.PrimaryKey)

	c.post(path + "/connection")
	assert.Zero(t, s.spec(t, draft.ID).Stream)
	assert.Equal(t, http.StatusSeeOther, c.get(path+"/stream").status)
}
