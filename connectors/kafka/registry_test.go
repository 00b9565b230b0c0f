package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/stream"
	"decant/testenv"
)

func TestR26AMessageWithoutTheFrameIsReportedWithItsPlace(t *testing.T) {
	t.Parallel()
	broker, registry := testenv.Kafka(t), srfake.New()
	defer registry.Close()
	registry.SeedSchema("orders-value", 1, 1, sr.Schema{Schema: `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}]}`})
	topic := broker.Topic(t, 2)
	for id := range byte(9) {
		if broker.Produce(t, topic, int(id%2), string([]byte{0, 0, 0, 0, 1, 2 * id})); id == 3 {
			broker.Produce(t, topic, 1, `{"id": 99}`)
		}
	}
	from := connect(t, with(at(broker.Address), "registry_url", registry.URL()))
	checks := from.Test(t.Context(), connectors.Selection{Path: topic})
	connectortest.RequireFailureAt(t, checks, "")
	assert.Equal(t, connectors.Check{Stage: connectors.SchemaRegistry, Verdict: connectors.Passed, Detail: "Found 1 subject."}, checks[len(checks)-1])

	messages, err := from.Latest(t.Context(), topic, 100)
	require.NoError(t, err)
	format, err := from.Detect(t.Context(), messages, stream.Format{})
	require.NoError(t, err)
	assert.True(t, format.Framed && format.Encoding == stream.Avro, "%+v", format)
	records, err := from.Decode(t.Context(), messages, format)
	require.NoError(t, err)
	assert.Equal(t, 9, records.Len())
	require.Len(t, records.Faults, 1)
	fault := records.Faults[0]
	assert.Contains(t, fault.Reason, "unknown magic byte")
	assert.Equal(t, `{"id": 99}`, fault.Text)
	assert.Equal(t, 1, messages[fault.Line-1].Partition)
	assert.Equal(t, connectors.Offset("2"), messages[fault.Line-1].Offset)
}
