package eventhubs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/eventhubs"
	"decant/stream"
	"decant/testenv"
)

const dummy = "Endpoint=sb://127.0.0.1/;SharedAccessKeyName=listen;SharedAccessKey=dummy+key="

func connect(t testing.TB, values connectors.Values) (connectors.DataSourceExplorer, error) {
	explorer, err := eventhubs.Connector().Connect(t.Context(), values, connectors.Environment{})
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	}
	return explorer, err
}

func TestConformance(t *testing.T) {
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	wrong := security.EventHubs()
	wrong["connection_string"] = dummy
	connectortest.Run(t, connectortest.Subject{
		Connector: eventhubs.Connector(), Values: security.EventHubs(), WrongCredential: wrong,
		At: func(address string) connectors.Values {
			return connectors.Values{"connection_string": dummy, "kafka_endpoint": address}
		},
		Lingering: []string{"segmentio/kafka-go."},
		NewStream: func(t *testing.T, partitions int) string { return broker.Topic(t, partitions) },
		PutMessages: func(t *testing.T, name string, partition int, values []string) {
			broker.Produce(t, name, partition, values...)
		},
	})

	explorer, err := connect(t, wrong)
	require.NoError(t, err)
	failure := connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{}), connectors.Login)
	assert.Equal(t, "Event Hubs refused the connection string.", failure.Detail)
}

func TestAPolicyOfOneEventHubShowsOnlyThatOne(t *testing.T) {
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	hub, other := broker.Topic(t, 2), broker.Topic(t, 1)
	explorer, err := connect(t, security.EventHubs())
	require.NoError(t, err)
	eventhubs.Confine(explorer, hub) // The broker knows only one connection string.
	page, err := explorer.Explore(t.Context(), "", "")
	require.NoError(t, err)
	assert.Equal(t, []connectors.Node{{Name: hub, Path: hub, Kind: "event hub", Selectable: true, Partitions: 2}}, page.Nodes)
	connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{}), "")
	failure := connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{Path: other}), connectors.Read)
	assert.Contains(t, failure.Detail, "only for the event hub")
}

func TestPinotIsSentToTheKafkaEndpoint(t *testing.T) {
	text := " endpoint=sb://acme.example/ ;SharedAccessSignature=SharedAccessSignature sr=a&sig=b%3D&se=1;EntityPath=orders;"
	explorer, err := connect(t, connectors.Values{"connection_string": text})
	require.NoError(t, err)
	source := explorer.(connectors.StreamSource)
	assert.Equal(t, &stream.Kafka{
		Brokers: []string{"acme.example:9093"}, TLS: &stream.TLS{}, IdleSeconds: 180,
		SASL: &stream.SASL{Mechanism: stream.Plain, User: "$ConnectionString", Password: strings.TrimSpace(text)},
	}, source.Access("orders").Kafka)
	_, err = source.Partitions(t.Context(), "payments")
	assert.ErrorContains(t, err, `only for the event hub "orders"`)
}

func TestWrongConnectionStrings(t *testing.T) {
	for text, want := range map[string]string{
		"s3cret": "must start like", "Endpoint=https://127.0.0.1/;SharedAccessKeyName=a;SharedAccessKey=s3cret": "must start like",
		"Endpoint=sb://127.0.0.1/;SharedAccessKey=s3cret":                "lacks SharedAccessKeyName",
		"DefaultEndpointsProtocol=https;AccountName=a;AccountKey=s3cret": "storage account",
		dummy + ";UseDevelopmentEmulator=true":                           "emulator has no TLS",
	} {
		_, err := connect(t, connectors.Values{"connection_string": text})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func FuzzConnectionString(f *testing.F) {
	f.Add("Endpoint=sb://127.0.0.1/;SharedAccessKeyName=a;SharedAccessKey=")
	f.Add("Endpoint=sb://a,b/;SharedAccessSignature=")
	f.Fuzz(func(t *testing.T, start string) {
		const secret = "never-shown"
		explorer, err := connect(t, connectors.Values{"connection_string": start + secret})
		require.NotContains(t, fmt.Sprint(err), secret)
		if err == nil {
			require.Len(t, explorer.(connectors.StreamSource).Access("hub").Kafka.Brokers, 1)
		}
	})
}
