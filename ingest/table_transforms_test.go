package ingest_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
)

// described returns a table with a dimension c of this description, and with more in its schema and its config.
func described(t *testing.T, column, schema, config string) *pinot.Table {
	table := &pinot.Table{}
	require.NoError(t, json.Unmarshal([]byte(`{"dimensionFieldSpecs":[{"name":"c",`+column+`}]`+schema+`}`), &table.Schema))
	require.NoError(t, json.Unmarshal([]byte(`{"tableName":"t"`+config+`}`), &table.TableConfig))
	return table
}

func transformOf(function string) string {
	return `,"ingestionConfig":{"transformConfigs":[{"columnName":"c","transformFunction":"` + function + `"}]}`
}

func TestWhatCannotBeFollowedIsNamed(t *testing.T) {
	const text = `"dataType":"STRING"`
	partitioned := func(settings string) string {
		return `,"tableIndexConfig":{"segmentPartitionConfig":{"columnPartitionMap":{"c":{"numPartitions":4,` + settings + `}}}}`
	}
	for want, table := range map[string]*pinot.Table{
		"the transform Groovy(":          described(t, text, "", transformOf("Groovy({a + b}, a, b)")),
		"the transform noSuchFunction(":  described(t, text, "", transformOf("noSuchFunction(a)")),
		"the lists of BOOLEAN":           described(t, `"dataType":"BOOLEAN","singleValueField":false`, "", ""),
		"the defaultNullValue of column": described(t, `"dataType":"INT","defaultNullValue":"many"`, "", ""),
		"the type MAP of column m":       described(t, text, `,"complexFieldSpecs":[{"name":"m","dataType":"MAP"}]`, ""),
		`the column name "a.b"`:          described(t, text, `,"metricFieldSpecs":[{"name":"a.b","dataType":"INT"}]`, ""),
		"its timeFieldSpec":              described(t, text, `,"timeFieldSpec":{"incomingGranularitySpec":{"name":"d"}}`, ""),
		"the time format 1:WEEKS:EPOCH": described(t, text, `,"dateTimeFieldSpecs":[{"name":"w","dataType":"INT","format":"1:WEEKS:EPOCH"}]`,
			`,"segmentsConfig":{"timeColumnName":"w"}`),
		"its complexTypeConfig":                     described(t, text, "", `,"ingestionConfig":{"complexTypeConfig":{"fieldsToUnnest":["a"]}}`),
		"its enrichmentConfigs":                     described(t, text, "", `,"ingestionConfig":{"enrichmentConfigs":[{"enricherType":"x"}]}`),
		"rows that share a primary key":             described(t, text, "", `,"upsertConfig":{"mode":"FULL"}`),
		"the partition function BoundedColumnValue": described(t, text, "", partitioned(`"functionName":"BoundedColumnValue"`)),
		"the partition function Murmur3":            described(t, text, "", partitioned(`"functionName":"Murmur3","functionConfig":{"seed":"1"}`)),
		"by Murmur of the DOUBLE column c":          described(t, `"dataType":"DOUBLE"`, "", partitioned(`"functionName":"Murmur"`)),
	} {
		_, err := dataset.FromTable(table)
		assert.ErrorContains(t, err, want)
	}
}

func TestATablesTransformsReadFieldsThatItLacks(t *testing.T) {
	const chain = `,"ingestionConfig":{"transformConfigs":[{"columnName":"c","transformFunction":"upper(middle)"},{"columnName":"middle","transformFunction":"trim(a)"}]}`
	for _, c := range []struct{ column, config, input, want string }{
		{`"dataType":"LONG"`, transformOf("fromDateTime(d, 'yyyyMMdd')"), "d,c\n20240102,\n20240102,5\n", `[["1704153600000"],["5"]]`},
		{`"dataType":"STRING"`, transformOf(`\"zip code\"`), "zip code,x\n01234,1\n", `[["01234"]]`},
		{`"dataType":"DOUBLE"`, transformOf("a * b"), "a,b\n1.5,4\n", `[["6"]]`},
		{`"dataType":"STRING"`, transformOf("jsonPathString(doc, '$.k')"), `{"doc":{"k":"v"}}`, `[["v"]]`},
		{`"dataType":"STRING","singleValueField":false`, transformOf("split(tags, ';')"), `{"tags":"a;b"}` + "\n" + `{"c":["z"]}`, `[[["a","b"]],[["z"]]]`},
		{`"dataType":"STRING","transformFunction":"lower(a)"`, "", `{"a":"X"}`, `[["x"]]`},
		{`"dataType":"STRING"`, chain, `{"a":" x "}`, `[["X"]]`},
		{`"dataType":"BIG_DECIMAL"`, "", `{"c":1.25}`, `[["1.25"]]`},
	} {
		table := described(t, c.column, "", c.config)
		spec, err := dataset.FromTable(table)
		require.NoError(t, err, c)
		for range 2 { // a resolved Spec may come back as a draft
			spec, err = spec.WithTransformsOf(table)
			require.NoError(t, err, c)
		}
		spec.Reader.Header = new(true)
		report, err := ingest.Inspect(t.Context(), files(t, c.input), spec, ingest.InspectOptions{Rows: 9})
		if assert.NoError(t, err, c) {
			assert.Empty(t, report.Problems, c)
			assert.Equal(t, c.want, asJSON(t, report.Rows), c)
		}
	}
}
