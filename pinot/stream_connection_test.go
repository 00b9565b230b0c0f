package pinot_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
)

func TestUpdateStreamKeepsWhatWasTunedInPinot(t *testing.T) {
	table := func(connection string) string {
		return `{"ingestionConfig": {"streamIngestionConfig": {"trackFilteredMessageOffsets": true, "streamConfigMaps": [
			{"max.poll.records": "9", "realtime.segment.flush.threshold.time": "1h", ` + connection + `}, {"stream.kafka.broker.list": "second:9092"}]}}}`
	}
	sent := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			body, _ := io.ReadAll(r.Body)
			sent <- body
		}
		_, _ = io.WriteString(w, `{"REALTIME": `+table(`"stream.kafka.broker.list": "old:9092", "sasl.jaas.config": "old"`)+`}`)
	}))
	defer server.Close()
	client, err := pinot.New(pinot.Config{Controller: server.URL, Broker: server.URL})
	require.NoError(t, err)
	require.NoError(t, client.UpdateStream(t.Context(), pinot.TableConfig{Name: "t", Ingestion: &pinot.IngestionConfig{
		Stream: &pinot.StreamIngestionConfig{Streams: []map[string]string{
			{"stream.kafka.broker.list": "new:9092", "security.protocol": "SSL", "realtime.segment.flush.threshold.time": "6h"},
		}},
	}}))
	assert.JSONEq(t, table(`"stream.kafka.broker.list": "new:9092", "security.protocol": "SSL"`), string(<-sent))
}
