package expr_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/expr"
	"decant/expr/internal/builtin"
	"decant/pinot"
	"decant/testenv"
)

// TestAgreesWithPinotCluster has a real cluster ingest rows through our transforms, for the functions that both
// releases have. One failing row would fail the whole file, so it keeps to expressions that fail on none.
func TestAgreesWithPinotCluster(t *testing.T) {
	t.Parallel()
	cluster := testenv.Pinot(t)
	random := rand.New(rand.NewPCG(*seed, 11))
	tb := randomRows(random, 24)
	// A JSON record has no such types.
	maps.DeleteFunc(tb, func(name string, v *batch.Vector) bool {
		return name == "edgeNumber" || slices.Contains([]batch.Type{batch.Float, batch.BigDecimal, batch.Timestamp, batch.Bytes}, v.Type)
	})
	tb["doc"] = column(batch.String, slices.Repeat([]string{`{"a":1,"b":{"c":"x","d":[1,2,3]},"e":[{"k":"p","v":1.50},{"k":"q","v":2e3}]}`, `{"a":"7"}`, null}, 8)...)
	tb["stamp"] = column(batch.String, slices.Repeat([]string{"2023-10-29 02:30:00", "2024-02-29 23:59:59", null}, 8)...)
	inBoth := func(f *builtin.Function) bool { return !f.Newer && f.OnOlder == "" && !f.UsesClock }
	g := newGenerator(random, tb, inBoth)
	// Pinot fails on a default that is null, on rounding Infinity, and on storing a list of objects.
	plainPaths := texts("$.b.d", "$.e[*].k", "$.a", "$..v", "$.none")
	maps.Copy(g.settings, map[string][]string{
		"jsonPathLong.default": {"0"}, "jsonPathDouble.default": {"0.5"},
		"roundDecimal.number": {"price", "big / 7"}, "truncate.number": {"price", "count / 7"},
		"jsonPathArray.path": plainPaths, "jsonPathArrayDefaultEmpty.path": plainPaths,
	})
	var trials []trial
	for _, f := range builtin.All() {
		if !inBoth(f) {
			continue
		}
		keep := func(tr trial) bool { return len(tr.failures) == 0 && len(tr.transform.NeedsPinot15) == 0 }
		found := g.trials(f, 4, func(tr trial) bool { return keep(tr) && len(must(expr.Parse(tr.source)).Columns()) > 0 })
		if example, _ := tb.try(f.Name, f.Example); keep(example) {
			found = append(found, example)
		}
		assert.NotEmpty(t, found, f.Name)
		trials = append(trials, found...)
	}

	stored := ingest(t, cluster, tb, trials)
	for i, tr := range trials {
		for row, cells := range stored {
			if theirs := storedValues(cells[i]); !tr.agrees(row, theirs) && !tr.isStoredAsNull(row, theirs) {
				t.Errorf("%s\n\tPinot %q", tr.describe(tb, row), theirs)
				break
			}
		}
	}
	t.Logf("%d expressions, %d results", len(trials), len(trials)*len(stored))
}

// storedType avoids the types that a release cannot store as a dimension, or answers in its own way.
func storedType(t batch.Type) batch.Type {
	switch t {
	case batch.Timestamp:
		return batch.Long
	case batch.JSON, batch.BigDecimal, batch.Boolean:
		return batch.String
	default:
		return t
	}
}

// nullStandIn is a value of each type that no trial gives.
func nullStandIn(t batch.Type) string {
	if t == batch.Bytes {
		return "0badc0de"
	}
	return "-1234567"
}

func (tr trial) isStoredAsNull(row int, theirs []string) bool {
	// Pinot 1.5 takes NaN for null when it stores a row.
	isNull := tr.result.Nulls[row] || slices.Equal(valuesAt(tr.result, row), []string{"NaN"})
	return isNull && len(theirs) == 1 && strings.TrimSuffix(theirs[0], ".0") == nullStandIn(tr.result.Type)
}

func storedValues(cell pinot.Value) []string {
	if cell.List == nil {
		return []string{cell.Text}
	}
	var values []string
	for _, element := range cell.List {
		values = append(values, element.Text)
	}
	return values
}

// ingest returns, for each row, the cell that Pinot stored for each trial.
func ingest(t *testing.T, cluster testenv.Cluster, tb table, trials []trial) [][]pinot.Value {
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	name := testenv.TableName(t)
	schema := pinot.Schema{Name: name, Dimensions: []pinot.FieldSpec{{Name: "position", DataType: string(batch.Int)}}}
	config := pinot.TableConfig{Name: name, Type: pinot.Offline, Segments: pinot.SegmentsConfig{Replication: "1"}, Ingestion: &pinot.IngestionConfig{}}
	var derived []string
	for i, tr := range trials {
		field := pinot.FieldSpec{
			Name: "e" + strconv.Itoa(i), DataType: string(storedType(tr.result.Type)), SingleValue: new(!tr.result.MultiValue),
			MaxLength: 1 << 20, DefaultNullValue: new(nullStandIn(tr.result.Type)),
		}
		schema.Dimensions, derived = append(schema.Dimensions, field), append(derived, field.Name)
		config.Ingestion.Transforms = append(config.Ingestion.Transforms, pinot.TransformConfig{Column: field.Name, Function: tr.transform.Text})
	}
	require.NoError(t, client.CreateTable(t.Context(), schema, config, func(string) {}))
	ingestFromFile(t, cluster, name, jsonLines(tb))

	var result *pinot.QueryResult
	query := fmt.Sprintf(`SELECT %s FROM %s ORDER BY "position" LIMIT %d`, strings.Join(derived, ", "), pinot.Quote(name), tb.rows())
	waited := pinot.Poll(t.Context(), time.Minute, func() (bool, error) {
		result, err = client.Query(t.Context(), query)
		return err == nil && len(result.Rows) == tb.rows(), nil
	})
	require.NoError(t, waited, "the last query gave %v", err)
	return result.Rows
}

func jsonLines(tb table) []byte {
	var lines bytes.Buffer
	for row := range tb.rows() {
		fmt.Fprintf(&lines, `{"position":%d`, row)
		for name, v := range tb {
			values := valuesAt(v, row)
			for i, value := range values {
				if v.Type == batch.String {
					values[i] = string(must(json.Marshal(value)))
				} else if v.Type == batch.Double && !strings.Contains(value, ".") {
					values[i] += ".0"
				}
			}
			if cell := strings.Join(values, ","); v.MultiValue && cell != "" {
				fmt.Fprintf(&lines, ",%q:[%s]", name, cell)
			} else if cell != "" {
				fmt.Fprintf(&lines, ",%q:%s", name, cell)
			}
		}
		lines.WriteString("}\n")
	}
	return lines.Bytes()
}

func ingestFromFile(t *testing.T, cluster testenv.Cluster, table string, content []byte) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(must(form.CreateFormFile("file", "rows.json")).Write(content))
	require.NoError(t, form.Close())
	query := url.Values{"tableNameWithType": {pinot.OfflineName(table)}, "batchConfigMapStr": {`{"inputFormat":"json"}`}}
	response, err := http.Post(cluster.Controller+"/ingestFromFile?"+query.Encode(), form.FormDataContentType(), &body)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode, string(must(io.ReadAll(response.Body))))
}
