package streams_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/kafka"
	"decant/connectors/kinesis"
	"decant/ingest/streams"
	"decant/testenv"
	"decant/testenv/kinesisserver"
	"decant/testenv/securekafka"
)

func (f *fixture) probe() connectors.Check {
	f.Helper()
	check := streams.Probe(f.Context(), f.Pinot, f.Source, f.topic)
	assert.Equal(f, connectors.Pinot, check.Stage)
	return check
}

// consumersOfTopic returns the tables that read the fixture's stream.
func (f *fixture) consumersOfTopic() (names []string) {
	tables, err := f.Pinot.Tables(f.Context())
	require.NoError(f, err)
	for _, name := range tables {
		if !strings.HasPrefix(name, "decant_trial_") {
			continue
		}
		if table, err := f.Pinot.RealtimeTable(f.Context(), name); err == nil && strings.Contains(fmt.Sprint(table.TableConfig.Ingestion.Stream), f.topic) {
			names = append(names, name)
		}
	}
	return names
}

func TestAProbeConnectsFromPinotAndLeavesNoTable(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	values := security.Connections("")["SCRAM-SHA-512 on TLS"]
	f := onStream(t, kafka.Connector(), values, broker.Topic(t, 2))
	broker.Produce(t, f.topic, 0, events(0, 1)...)
	f.preview(`{}`)
	abandoned := f.Table
	abandoned.Spec.Name, abandoned.Owner = fmt.Sprintf("decant_trial_%d_%s", time.Now().Add(-time.Hour).Unix(), f.topic[len(f.topic)-10:]), "connection-test"
	// Another test's probe may sweep it away first.
	_ = abandoned.Create(t.Context(), func(string) {})

	check := f.probe()
	require.Equal(t, connectors.Passed, check.Verdict, "%+v", check)
	assert.Contains(t, check.Detail, " at "+values["brokers"])
	assert.Empty(t, f.consumersOfTopic())
}

func TestAProbeConnectsToKinesis(t *testing.T) {
	t.Parallel()
	server := kinesisserver.Start(t)
	f := onStream(t, kinesis.Connector(), server.Settings(), server.Stream(t, 1))
	server.Put(t, f.topic, 0, "not JSON", `{"id": 1}`)
	check := f.probe()
	assert.Equal(t, connectors.Passed, check.Verdict, "%+v", check)
	assert.Empty(t, f.consumersOfTopic())
}

func TestR29AProbeSaysThatPinotCannotConnectWhereDecantCan(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	values := connectors.Values{"brokers": broker.Address, "pinot_brokers": security.Listeners[securekafka.Astray]}
	f := onStream(t, kafka.Connector(), values, broker.Topic(t, 1))
	check := f.probe()
	assert.Equal(t, connectors.Failed, check.Verdict)
	assert.Equal(t, "Pinot cannot reach the stream.", check.Detail)
	assert.Contains(t, check.Remedy, "advertised address")
	assert.Empty(t, f.consumersOfTopic())
}
