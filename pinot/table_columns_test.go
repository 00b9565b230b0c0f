package pinot

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot/segment"
	"decant/problem"
	"decant/testenv"
)

func uploadOneRow(t *testing.T, client *Client, table, name string) {
	v := &batch.Vector{Type: batch.String}
	v.AddText([]byte("x"))
	v.EndRow()
	var w segment.Writer
	w.Start(segment.Meta{Name: name, Table: table})
	w.Attach("note", []byte("survives a reload"))
	require.NoError(t, w.Add(segment.Column{Name: "a"}, v))
	var archive bytes.Buffer
	_, err := w.Finish(&archive)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, archive.Bytes(), 0o600))
	require.NoError(t, client.UploadSegment(t.Context(), table, path, nil))
	require.NoError(t, Poll(t.Context(), time.Minute, func() (bool, error) {
		states, err := client.SegmentStates(t.Context(), table)
		result, unready := client.Query(t.Context(), "SELECT a FROM "+table+" WHERE $segmentName = "+Literal(name))
		return states[name].Ready() && unready == nil && len(result.Rows) == 1, err
	}))
}

func TestAddColumnsKeepsUnknownSettingsAndReachesOldRows(t *testing.T) {
	client, name, ctx := realClient(t), testenv.TableName(t), t.Context()
	for _, object := range [][2]string{
		{"/schemas", `{"schemaName":"` + name + `","dimensionFieldSpecs":[{"name":"a","dataType":"STRING","transformFunction":"upper(b)"}]}`},
		{"/tables", `{"tableName":"` + name + `","tableType":"OFFLINE","segmentsConfig":{"replication":"2"},"tenants":{},"query":{"timeoutMs":45678},
			"tableIndexConfig":{"nullHandlingEnabled":true},"metadata":{"customConfigs":{"kept":"1","spec":"old"}}}`},
	} {
		require.NoError(t, client.do(ctx, call{method: http.MethodPost, path: object[0], body: json.RawMessage(object[1])}, nil))
	}
	require.NoError(t, client.AddColumns(ctx, name, Schema{Dimensions: []FieldSpec{{Name: "early", DataType: "INT"}}}, nil, nil))
	uploadOneRow(t, client, name, "s0")
	uploadOneRow(t, client, name, "s1")

	more := Schema{
		Dimensions: []FieldSpec{{Name: "city", DataType: "STRING"}, {Name: "tags", DataType: "STRING", SingleValue: new(false)}},
		Metrics:    []FieldSpec{{Name: "n", DataType: "LONG"}, {Name: "amount", DataType: "BIG_DECIMAL"}},
		DateTimes:  []FieldSpec{{Name: "seen", DataType: "TIMESTAMP", Format: TimestampFormat, Granularity: TimestampGranularity}},
	}
	capabilities, err := client.Capabilities(ctx)
	require.NoError(t, err)
	for range 2 {
		require.NoError(t, client.AddColumns(ctx, name, more, map[string]string{"spec": "new"}, nil))
		for range 4 { // The broker alternates between replicas.
			result, err := client.Query(ctx, "SELECT a, city, n, tags, amount, seen FROM "+name)
			require.NoError(t, err)
			require.Len(t, result.Rows, 2)
			assert.Equal(t, []Value{{Text: "x"}, {Text: "null"}, {Text: "0"}}, result.Rows[0][:3])
			result, err = client.Query(ctx, "SELECT a FROM "+name+" WHERE city IS NULL AND n IS NULL")
			require.NoError(t, err)
			assert.Equal(t, capabilities.NullsInAddedColumns, len(result.Rows) == 2)
		}
	}

	table, err := client.Table(ctx, name)
	require.NoError(t, err)
	assert.Len(t, table.Schema.Fields(), 7)
	assert.Equal(t, map[string]string{"kept": "1", "spec": "new"}, table.TableConfig.Metadata.CustomConfigs)
	for path, setting := range map[string]string{route("schemas", name): "upper(b)", route("tables", name): "45678"} {
		var stored json.RawMessage
		require.NoError(t, client.get(ctx, "", path, nil, &stored))
		assert.Contains(t, string(stored), setting)
	}

	for _, field := range []FieldSpec{{Name: "city", DataType: "INT"}, {Name: "City", DataType: "STRING"}} {
		requireProblem(t, client.AddColumns(ctx, name, Schema{Dimensions: []FieldSpec{field}}, nil, nil), problem.Conflict, "", "different column named city")
	}
}
