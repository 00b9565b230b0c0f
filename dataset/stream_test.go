package dataset_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/pinot"
	"decant/problem"
	"decant/stream"
)

func streamSpec(t *testing.T, settings string) dataset.Spec {
	spec, err := dataset.Parse([]byte(`{name: t, source: {connection: c, path: topic}, table: {time_column: at, primary_key: [id]}, stream: ` + settings + `,
  mapping: {columns: [{name: id, type: LONG}, {name: at, type: TIMESTAMP, role: datetime}, {name: note, type: STRING}]}}`))
	require.NoError(t, err)
	return spec
}

func TestStreamSettingsAreRefusedAtTheirField(t *testing.T) {
	for settings, field := range map[string]string{
		`{start: yesterday}`:                               "stream.start",
		`{mode: merge}`:                                    "stream.mode",
		`{comparison_column: at}`:                          "stream.mode",
		`{mode: upsert, comparison_column: gone}`:          "stream.comparison_column",
		`{mode: upsert, delete_column: note}`:              "stream.delete_column",
		`{mode: upsert, offline_after_days: 2}`:            "stream.offline_after_days",
		`{mode: upsert, merge: {note: ignore}}`:            "stream.merge",
		`{mode: partial_upsert, merge: {note: increment}}`: "stream.merge",
		`{mode: partial_upsert, merge: {id: ignore}}`:      "stream.merge",
		`{flush_minutes: -1}`:                              "stream.flush_minutes",
		`{variable_prefix: "A:b}"}`:                        "stream.variable_prefix",
	} {
		faults := problem.All(streamSpec(t, settings).Validate())
		if assert.Len(t, faults, 1, settings) {
			assert.Equal(t, field, faults[0].Field, settings)
		}
	}
}

func TestTheConfigOfFramedAvroFollowsPinotsKeys(t *testing.T) {
	const password = `p"w\ord;`
	spec := streamSpec(t, `{format: {encoding: avro, framed: true}, offline_after_days: 2}`)
	access := stream.Access{
		Name:     "topic",
		Kafka:    &stream.Kafka{Brokers: []string{"a:1", "b:2"}, TLS: &stream.TLS{}, SASL: &stream.SASL{Mechanism: stream.Plain, User: "u", Password: password}},
		Registry: &stream.Registry{URL: "https://registry.example", User: "key", Password: "registry-secret"},
	}
	cluster := dataset.StreamCluster{Capabilities: pinot.Capabilities{Kafka3Plugin: true, StreamVariables: true}}
	table, err := spec.RealtimeTable(access, cluster)
	require.NoError(t, err, "a cluster that lists no plugins may have them all")
	assert.Subset(t, table.Config.Ingestion.Stream.Streams[0], map[string]string{
		"stream.kafka.consumer.factory.class.name":                "org.apache.pinot.plugin.stream.kafka30.KafkaConsumerFactory",
		"stream.kafka.decoder.class.name":                         "org.apache.pinot.plugin.inputformat.avro.confluent.KafkaConfluentSchemaRegistryAvroMessageDecoder",
		"stream.kafka.decoder.prop.schema.registry.rest.url":      "https://registry.example",
		"stream.kafka.decoder.prop.basic.auth.credentials.source": "USER_INFO",
		"stream.kafka.decoder.prop.basic.auth.user.info":          "key:registry-secret",
		"security.protocol":                                       "SASL_SSL",
		"sasl.jaas.config":                                        `org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password="p\"w\\ord;";`,
	})
	assert.Equal(t, "9", table.Config.Segments.RetentionTimeValue)
	assert.Equal(t, "2d", table.Config.Task.Types[dataset.MoveTask]["bufferTimePeriod"])
	masked, err := json.Marshal(table.Config.Masked())
	require.NoError(t, err)
	assert.NotRegexp(t, `ord;|registry-secret`, string(masked))

	spec.Stream.VariablePrefix = "SHOP"
	table, err = spec.RealtimeTable(access, cluster)
	require.NoError(t, err)
	whole, err := json.Marshal([]any{table.Config, table.Variables})
	require.NoError(t, err)
	assert.NotRegexp(t, `ord;|registry-secret`, string(whole))
	assert.Contains(t, string(whole), "${SHOP_REGISTRY_USER_INFO}")
	assert.False(t, table.InClear)

	cluster.Plugins = []string{"pinot-json", "pinot-avro", "pinot-kafka-4.0"}
	table, err = spec.RealtimeTable(access, cluster)
	require.ErrorContains(t, err, "lacks the plugin pinot-confluent-avro")
	assert.Contains(t, table.Config.Ingestion.Stream.Streams[0]["stream.kafka.consumer.factory.class.name"], "kafka40")
}
