package ingest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/testenv"
	"decant/testenv/corpus"
)

// table is one test's table in the real cluster.
type table struct {
	t      *testing.T
	client *pinot.Client
	name   string
}

func newTable(t *testing.T) table {
	t.Helper()
	t.Parallel()
	return newSerialTable(t)
}

func newSerialTable(t *testing.T) table {
	t.Helper()
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return table{t: t, client: client, name: testenv.TableName(t)}
}

func (tb table) try(spec string, options ingest.Options, inputs []ingest.Input) (*ingest.Result, error) {
	draft := parseSpec(tb.t, spec)
	draft.Name = tb.name
	return ingest.Load(tb.t.Context(), tb.client, inputs, draft, options)
}

func (tb table) load(spec string, options ingest.Options, inputs []ingest.Input) *ingest.Result {
	tb.t.Helper()
	result, err := tb.try(spec, options, inputs)
	require.NoError(tb.t, err)
	require.True(tb.t, result.Verified)
	return result
}

// ask returns the first cell of a query's answer.
func (tb table) ask(selection, rest string) string {
	tb.t.Helper()
	result, err := tb.client.Query(tb.t.Context(), "SELECT "+selection+" FROM "+pinot.Quote(tb.name)+" "+rest)
	require.NoError(tb.t, err)
	require.NotEmpty(tb.t, result.Rows)
	return result.Rows[0][0].Text
}

// requirePreviewIsStored loads content and holds Pinot's rows to the preview's.
func (tb table) requirePreviewIsStored(spec, content string) *ingest.Report {
	tb.t.Helper()
	report := inspect(tb.t, spec, content)
	result := tb.load(spec, ingest.Options{}, files(tb.t, content))
	require.Equal(tb.t, report.Receipt, result.Receipt)
	rows, err := ingest.FirstRows(tb.t.Context(), tb.client, result.Spec, result.Segments, 100)
	require.NoError(tb.t, err)
	require.ElementsMatch(tb.t, report.Rows, rows)
	return report
}

func TestThePreviewIsWhatPinotStores(t *testing.T) {
	for _, encoding := range []dataset.Encoding{dataset.Dictionary, dataset.Raw} {
		t.Run(string(encoding), func(t *testing.T) {
			spec := "mapping:\n  columns:\n"
			for _, c := range []string{
				"select", "long", "double", "float, type: FLOAT", "money", "flag", "at", "also", "doc", "hex, type: BYTES", "tags", "sizes", "text",
			} {
				spec += fmt.Sprintf("    - {name: %s, encoding: %s}\n", c, encoding)
			}
			newTable(t).requirePreviewIsStored(spec, `{"select":-5,"long":9007199254740993,"double":1e-7,"float":0.1,"money":12345678901234567890.12,`+
				`"flag":true,"at":"2023-04-26T10:00:00.123+02:00","also":"1950-01-01","doc":{"a":[1,"é"]},"hex":"00ff","tags":["a,b","👍"],"sizes":[1.5,2],"text":" null "}
{"at":"2023-04-26","text":"null"}
{"at":"2023-04-27","select":0,"double":12345678.5,"flag":false,"text":"","money":0}`)
		})
	}
}

func TestR02LongStringsAreStoredWhole(t *testing.T) {
	tb := newTable(t)
	long := strings.Repeat("é", 2000)
	tb.load("", ingest.Options{}, files(t, lines("id,note", 30_000, func(i int) string { return fmt.Sprintf("%d,note %d", i, i%50) })+"30000,"+long+"\n"))
	assert.Equal(t, long, tb.ask("note", "WHERE id = 30000"))
}

func TestR03JSONInACell(t *testing.T) {
	tb := newTable(t)
	payload := `{""pad"":""` + strings.Repeat("x", 900) + `"",""last"":7}`
	report := tb.requirePreviewIsStored("", "id,payload\n1,\""+payload+"\"\n")
	assert.Equal(t, "id INT, payload JSON", shape(report))
	assert.Equal(t, "7", tb.ask("JSONEXTRACTSCALAR(payload, '$.last', 'INT')", ""))
}

func TestR13NullsStayNull(t *testing.T) {
	tb := newTable(t)
	tb.load("", ingest.Options{}, files(t, "id,qty\n1,5\n2,0\n3,\n"))
	assert.Equal(t, "1", tb.ask("COUNT(*)", "WHERE qty IS NULL"))
	assert.Equal(t, "3", tb.ask("id", "WHERE qty IS NULL"))
}

func TestR15UnfitTimesDoNotFailTheLoad(t *testing.T) {
	tb := newTable(t)
	result := tb.load("table: {time_column: at}", ingest.Options{}, files(t, "at,n\n2023-04-26,1\n0,2\n1965-03-01,3\n2070-12-31T23:59:59.999Z,4\n1971-01-01,5\n"))
	assert.Equal(t, ingest.Receipt{Read: 5, Loaded: 3, Rejected: 2}, result.Receipt)
	assert.Contains(t, result.Rejects[1].Reason, "1965-03-01T00:00:00Z is outside 1971 to 2070")
}

func TestR23ListsInObjectsInLists(t *testing.T) {
	report := newTable(t).requirePreviewIsStored("mapping: {unnest: [items, items.box.tags]}",
		`{"order":1,"items":[{"sku":"a","box":{"tags":[{"k":"x"},{"k":"y"}]}},{"sku":"b","box":{"tags":[]}}]}`+"\n"+`{"order":2,"items":[]}`)
	assert.Equal(t, "order INT, items_sku STRING, items_box_tags_k STRING", shape(report))
	assert.JSONEq(t, `[["1","a","x"],["1","a","y"],["1","b",null],["2",null,null]]`, asJSON(t, report.Rows))
	assert.Equal(t, ingest.Receipt{Read: 2, Unnested: 2, Loaded: 4}, report.Receipt)
}

func TestR12ColumnsThatMatchNone(t *testing.T) {
	tb := newTable(t)
	tb.load("", ingest.Options{}, files(t, "customer_id,amount\n1,2\n"))
	_, err := tb.try("", ingest.Options{}, files(t, "cust_id,amount_eur\n3,4\n"))
	require.ErrorContains(t, err, "cust_id and amount_eur")
	require.ErrorContains(t, err, "customer_id and amount,")
	require.ErrorContains(t, err, "Perhaps cust_id is customer_id and amount_eur is amount")

	tb.load("mapping: {columns: [{name: customer_id, source: cust_id}, {name: amount, source: amount_eur}]}", ingest.Options{}, files(t, "cust_id,amount_eur\n3,4\n"))
	assert.Equal(t, "4", tb.ask("amount", "WHERE customer_id = 3"))
}

func TestARepeatedLoadDoublesNothing(t *testing.T) {
	tb := newTable(t)
	inputs := files(t, "id,n\n1,1\n", "id,n\n", "id,n\n2,2\n3,3\n")
	tb.load("", ingest.Options{}, inputs[:2])

	repeat := tb.load("", ingest.Options{}, inputs[:2])
	assert.Equal(t, []string{"a", "b"}, repeat.AlreadyLoaded)
	assert.Zero(t, repeat.Receipt)
	assert.EqualValues(t, 2, tb.load("", ingest.Options{}, inputs).Receipt.Loaded, "only the new file")
	assert.Equal(t, "3", tb.ask("COUNT(*)", ""))

	for range 2 {
		assert.EqualValues(t, 3, tb.load("", ingest.Options{Again: true, Run: "same"}, inputs).Receipt.Loaded)
		assert.Equal(t, "6", tb.ask("COUNT(*)", ""), "a run that is repeated after a crash loads once")
	}
}

func TestRacingLoadsOfOneFileIntoANewTable(t *testing.T) {
	tb := newTable(t)
	inputs := files(t, "id,n\n1,1\n2,2\n")
	var group errgroup.Group
	for range 3 {
		group.Go(func() error {
			if _, err := tb.try("", ingest.Options{}, inputs); problem.CodeOf(err) != problem.Conflict {
				return err
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	tb.load("", ingest.Options{}, inputs)
	assert.Equal(t, "2", tb.ask("COUNT(*)", ""))
}

func TestALaterLoadReadsTheSameWay(t *testing.T) {
	tb := newTable(t)
	tb.load("mapping: {add_fields: true, columns: [{source: Tag, name: day}]}", ingest.Options{}, files(t, "Tag;price\n26/04/2023;2,5\n"))
	tb.load("", ingest.Options{}, files(t, "price;tag\n1.200;03/04/2023\n"))
	assert.Equal(t, "1680480000000", tb.ask(`CAST("day" AS LONG)`, "WHERE price = 1200"))

	american := files(t, "Tag,price\n04/27/2023,1.5\n05/06/2023,3.5\n")
	_, err := tb.try("", ingest.Options{}, american)
	require.Equal(t, problem.Question, problem.CodeOf(err))
	tb.load("mapping: {date_order: mdy}", ingest.Options{}, american)
	assert.Equal(t, "1683331200000", tb.ask(`CAST("day" AS LONG)`, "WHERE price = 3.5"))

	_, err = tb.try("mapping: {add_fields: true, columns: [{source: price, type: STRING}]}", ingest.Options{}, files(t, "Tag,price\n2023-01-01,x\n"))
	assert.ErrorContains(t, err, "cannot change a column's type")
}

func TestOverBudgetPublishesNothingAndMendedRowsLoadOnce(t *testing.T) {
	tb := newTable(t)
	inputs := files(t, "id,n\n1,1\n2,none given\n3,3\n4,none given\n")
	const columns = "columns: [{name: id}, {name: n, type: INT%s}]"
	only := map[string][]int64{}
	collect := ingest.Options{Rejects: func(r ingest.Reject) error {
		only[r.File] = append(only[r.File], r.Line)
		return nil
	}}

	result, err := tb.try("mapping: {max_rejected: 1, "+fmt.Sprintf(columns, "")+"}", ingest.Options{}, inputs)
	require.Equal(t, problem.OverBudget, problem.CodeOf(err))
	assert.EqualValues(t, 2, result.RejectCauses[0].Count)
	_, err = tb.client.Table(t.Context(), tb.name)
	require.Equal(t, problem.NotFound, problem.CodeOf(err))

	tb.load("mapping: {"+fmt.Sprintf(columns, "")+"}", collect, inputs)
	require.Equal(t, map[string][]int64{"a": {3, 5}}, only)
	for range 2 {
		tb.load("mapping: {"+fmt.Sprintf(columns, ", null_values: [none given]")+"}", ingest.Options{Only: only}, inputs)
		assert.Equal(t, "4", tb.ask("COUNT(*)", ""))
	}
}

func TestShuffledInputGivesSortedSegmentsThatDoNotOverlap(t *testing.T) {
	tb := newTable(t)
	content := lines("at,user", 3000, func(i int) string { return fmt.Sprintf("2023-04-%02dT10:00:00Z,u%d", 1+i*7%30, i*31%97) })
	result := tb.load("table: {segment_rows: 1000, sorted_column: user}", ingest.Options{}, files(t, content))
	require.Len(t, result.Segments, 3)
	for i, days := range []string{"2023-04-01_2023-04-10", "2023-04-11_2023-04-20", "2023-04-21_2023-04-30"} {
		assert.Contains(t, result.Segments[i], days)
		assert.Equal(t, "u0", tb.ask(`"user"`, "WHERE $segmentName = "+pinot.Literal(result.Segments[i])))
	}
}

func TestACanceledLoadLeavesNoRows(t *testing.T) {
	tb := newTable(t)
	tb.load("", ingest.Options{}, files(t, "id,n\n1,1\n"))
	for _, stage := range []ingest.Stage{ingest.Reading, ingest.Building, ingest.Uploading} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := ingest.Load(ctx, tb.client, files(t, "id,n\n2,2\n"), dataset.Spec{Name: tb.name}, ingest.Options{Progress: func(p ingest.Progress) {
			if p.Stage == stage {
				cancel()
			}
		}})
		cancel()
		require.ErrorIs(t, err, context.Canceled, stage)
		assert.Equal(t, "1", tb.ask("COUNT(*)", ""))
	}
}

func TestATableOfAnotherToolIsFollowedOrRefused(t *testing.T) {
	tb := newTable(t)
	schema := pinot.Schema{
		Name: tb.name, Dimensions: []pinot.FieldSpec{{Name: "zip", DataType: "STRING"}}, Metrics: []pinot.FieldSpec{{Name: "n", DataType: "LONG"}},
	}
	config := pinot.TableConfig{Name: tb.name, Type: pinot.Offline, Segments: pinot.SegmentsConfig{Replication: "1"}}
	require.NoError(t, tb.client.CreateTable(t.Context(), schema, config, nil))
	tb.load("", ingest.Options{}, files(t, "ZIP,n\n123,4\n"))
	assert.Equal(t, "4", tb.ask("n", "WHERE zip = '123'"))

	_, err := tb.try("", ingest.Options{MustCreate: true, Owner: "me"}, files(t, "zip,n\n1,2\n"))
	require.Equal(t, problem.Conflict, problem.CodeOf(err))
	dropped, err := ingest.Drop(t.Context(), tb.client, tb.name, "me", nil)
	require.NoError(t, err)
	assert.False(t, dropped)

	config.Ingestion = &pinot.IngestionConfig{Filter: &pinot.FilterConfig{Function: "Groovy({n < 0}, n)"}}
	_, err = dataset.FromTable(&pinot.Table{Schema: schema, TableConfig: config})
	assert.ErrorContains(t, err, "its filter")
}

func TestPinotsExamplesLoadWithNoSpec(t *testing.T) {
	for _, example := range corpus.Table(t, "pinot-examples", "expected.tsv") {
		if example["format"] == "orc" {
			continue
		}
		t.Run(example["dataset"], func(t *testing.T) {
			tb := newTable(t)
			inputs, err := ingest.FindFiles([]string{filepath.Join(corpus.Path(t, "pinot-examples"), example["file"])})
			require.NoError(t, err)
			assert.Zero(t, tb.load("", ingest.Options{}, inputs).Receipt.Rejected)
			assert.Equal(t, example["rows"], tb.ask("COUNT(*)", ""))
		})
	}
}
