package dataset_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/problem"
)

const resolvedColumns = `
version: 1
name: t
mapping:
  columns:
    - {name: at, type: TIMESTAMP, role: datetime, encoding: dictionary}
    - {name: city, type: STRING, role: dimension, encoding: dictionary}
    - {name: note, type: STRING, role: dimension, encoding: raw}
    - {name: tags, type: STRING, role: dimension, encoding: dictionary, multi_value: true}
    - {name: n, type: LONG, role: metric, encoding: raw}
table:
  time_column: at
`

func withTable(t *testing.T, settings string) dataset.Spec {
	t.Helper()
	spec, err := dataset.Parse([]byte(resolvedColumns + settings))
	require.NoError(t, err)
	return spec
}

// configOf leaves out the copy of the Spec.
func configOf(t *testing.T, spec dataset.Spec) string {
	t.Helper()
	require.NoError(t, spec.Validate())
	config := spec.TableConfig()
	config.Metadata.CustomConfigs = nil
	text, err := json.Marshal(config)
	require.NoError(t, err)
	return string(text)
}

func TestASpecFromBeforeIndexesGivesTheSameTable(t *testing.T) {
	spec := withTable(t, "  sorted_column: city\n  replication: 2")
	assert.False(t, spec.WantsAdvice())
	assert.JSONEq(t, `{"tableName": "t", "tableType": "OFFLINE", "segmentsConfig": {"timeColumnName": "at", "replication": "2"}, "tenants": {},
		"tableIndexConfig": {"nullHandlingEnabled": true, "noDictionaryColumns": ["note", "n"], "sortedColumn": ["city"]},
		"fieldConfigList": [{"name": "note", "encodingType": "RAW", "compressionCodec": "ZSTANDARD"}, {"name": "n", "encodingType": "RAW", "compressionCodec": "PASS_THROUGH"}],
		"ingestionConfig": {"batchIngestionConfig": {"segmentIngestionType": "APPEND", "segmentIngestionFrequency": "DAILY"}}, "metadata": {}}`, configOf(t, spec))
}

func TestOverridesAreLaidOverLaterEdits(t *testing.T) {
	spec := withTable(t, `  retention_days: 7
  overrides:
    segmentsConfig: {retentionTimeUnit: HOURS}
    tableIndexConfig: {nullHandlingEnabled: null}
    query: {timeoutMs: 9007199254740993}
    fieldConfigList: [{name: note, properties: {luceneUseCompoundFile: "false"}}, {name: city, encodingType: DICTIONARY, indexTypes: [FST]}]`)
	spec.Table.SetIndex(dataset.TextIndex, "note", true)
	spec, err := dataset.Parse(spec.Clone().YAML())
	require.NoError(t, err)
	config := configOf(t, spec)
	assert.Contains(t, config, `"retentionTimeUnit":"HOURS","retentionTimeValue":"7"`)
	assert.Contains(t, config, `"timeoutMs":9007199254740993`)
	assert.Contains(t, config, `"indexTypes":["TEXT"],"name":"note","properties":{"luceneUseCompoundFile":"false"}`)
	assert.Contains(t, config, `"indexTypes":["FST"]`)
	assert.Contains(t, config, `"PASS_THROUGH"`)
	assert.NotContains(t, config, "nullHandlingEnabled")
}

func TestAnImpossibleSettingIsRefusedAtItsFieldWithTheReason(t *testing.T) {
	const count = ", aggregates: [{function: COUNT}]}]"
	for settings, want := range map[string][2]string{
		"indexes: [{column: note, kind: inverted}]":                                       {"table.indexes[0].column", "needs a dictionary"},
		"indexes: [{column: tags, kind: range}]":                                          {"table.indexes[0].column", "holds lists"},
		"indexes: [{column: at, kind: bloom}]":                                            {"table.indexes[0].column", "no Bloom filter for TIMESTAMP"},
		"indexes: [{column: gone, kind: range}]":                                          {"table.indexes[0].column", `no column "gone"`},
		"indexes: [{column: n, kind: btree}]":                                             {"table.indexes[0].kind", "unknown"},
		"indexes: [{column: at, kind: timestamp, granularities: [FORTNIGHT]}]":            {"table.indexes[0].granularities", "DAY"},
		"star_trees: [{dimensions: [tags]" + count:                                        {"table.star_trees[0].dimensions", "holds lists"},
		"star_trees: [{dimensions: [city], skip_star_nodes: [at]" + count:                 {"table.star_trees[0].skip_star_nodes", "not a dimension"},
		"star_trees: [{dimensions: [city], aggregates: [{function: SUM, column: note}]}]": {"table.star_trees[0].aggregates", "not a number"},
		"partition: {column: city, count: 4, function: Modulo}":                           {"table.partition.function", "whole numbers"},
		"dimension: true":               {"table.primary_key", "needs a primary key"},
		"tenants: {server: a/b}":        {"table.tenants.server", "not a tenant's name"},
		"overrides: {tableName: other}": {"table.overrides", "cannot be overridden"},
		"overrides: {metadata: null}":   {"table.overrides", "cannot be overridden"},
		"overrides: {task: {taskTypeConfigsMap: {T: {input.fs.prop.secretKey: hunter2}}}}": {"table.overrides", "looks like a secret"},
	} {
		faults := problem.All(withTable(t, "  "+settings).Validate())
		if assert.Len(t, faults, 1, settings) {
			assert.Equal(t, want[0], faults[0].Field)
			assert.Contains(t, faults[0].Message, want[1])
			assert.NotContains(t, faults[0].Message, "hunter2")
		}
	}
}

func TestOverridesCannotRedirectAConnectionOrBorrowASchema(t *testing.T) {
	streamKey := func(key string) dataset.Spec {
		return withTable(t, "  overrides: {ingestionConfig: {streamIngestionConfig: {streamConfigMaps: [{"+key+": x}]}}}")
	}
	for _, key := range []string{
		"stream.kafka.broker.list", "bootstrap.servers", "security.protocol", "sasl.mechanism", "sasl.oauthbearer.token.endpoint.url",
		"ssl.truststore.certificates", "stream.kafka.decoder.prop.schema.registry.rest.url", "endpoint", "region", "roleArn",
	} {
		assert.ErrorContains(t, streamKey(key).Validate(), "only the connection decides", key)
	}
	for _, key := range []string{"max.poll.records", "stream.kafka.fetch.timeout.millis", "topic.consumption.rate.limit", "maxRecordsToFetch"} {
		assert.NoError(t, streamKey(key).Validate(), key)
	}
	assert.ErrorContains(t, withTable(t, "  overrides: {segmentsConfig: {schemaName: sales}}").Validate(), "cannot be overridden")
}

func TestSettingsFollowAColumnThatIsRenamedOrDropped(t *testing.T) {
	table := withTable(t, `  indexes: [{column: city, kind: inverted}, {column: n, kind: range}]
  star_trees: [{dimensions: [city], aggregates: [{function: SUM, column: n}, {function: COUNT}]}]
  advice: {skip: ["bloom:city", "bloom:n", "star_tree:at,city"]}`).Table
	table.RenameColumn("city", "town")
	table.RenameColumn("n", "")
	assert.Equal(t, withTable(t, `  indexes: [{column: town, kind: inverted}]
  star_trees: [{dimensions: [town], aggregates: [{function: COUNT}]}]
  advice: {skip: ["bloom:town", "star_tree:at,town"]}`).Table, table)
}
