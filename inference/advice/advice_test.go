package advice_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/inference/advice"
	"decant/inference/workload"
)

const sampled = 8000

// visits returns a table, and a sample that stands for so many rows.
func visits(rows int64) (dataset.Spec, advice.Data) {
	random := rand.New(rand.NewPCG(1, 2))
	spec := dataset.Spec{Name: "t", Table: dataset.Table{TimeColumn: dataset.NoTimeColumn}}
	data := advice.Data{Rows: rows, Open: map[string]bool{}}
	add := func(name string, t batch.Type, encoding dataset.Encoding, value func(row int) int) {
		column, v := dataset.Column{Name: name, Type: t, Role: dataset.Dimension, Encoding: encoding}, batch.Vector{Type: t}
		if t == batch.Timestamp {
			column.Role = dataset.DateTime
		}
		for row := range sampled {
			if t.Storage() == batch.InText {
				v.AddText(fmt.Append(nil, "v", value(row)))
			} else {
				v.AddInt(int64(value(row)))
			}
			v.EndRow()
		}
		spec.Mapping.Columns, data.Sample, data.Open[name] = append(spec.Mapping.Columns, column), append(data.Sample, v), true
	}
	among := func(n int) func(int) int { return func(int) int { return random.IntN(n) } }
	add("at", batch.Timestamp, dataset.Raw, among(1<<40))
	add("id", batch.String, dataset.Raw, among(1<<40))
	add("user", batch.String, dataset.Dictionary, among(20_000))
	add("whale", batch.String, dataset.Dictionary, func(row int) int { return row % 2 * random.IntN(20_000) })
	add("country", batch.String, dataset.Dictionary, among(30))
	add("device", batch.String, dataset.Dictionary, among(4))
	add("status", batch.String, dataset.Dictionary, func(row int) int { return max(row%100-96, 0) })
	add("batch", batch.Int, dataset.Dictionary, func(row int) int { return row / 500 })
	add("doc", batch.JSON, dataset.Dictionary, among(9))
	add("point", batch.Bytes, dataset.Dictionary, among(9))
	add("n", batch.Int, dataset.Dictionary, among(5000))
	return spec, data
}

func advise(t *testing.T, spec dataset.Spec, data advice.Data, script string) (dataset.Spec, *advice.Report) {
	t.Helper()
	spec.Table.Advice.Queries = workload.Split(script)
	advised, report, err := advice.Advise(spec, data, true)
	require.NoError(t, err)
	require.NoError(t, advised.Validate())
	return advised, report
}

// followed lists the suggestions that are on, without those that only keep a column raw.
func followed(report *advice.Report) string {
	var ids []string
	for _, s := range report.Suggestions {
		if s.Enabled && !strings.HasPrefix(s.ID, "raw:") {
			ids = append(ids, s.ID)
		}
	}
	return strings.Join(ids, " ")
}

func TestEachKindOfQueryGetsItsIndex(t *testing.T) {
	for script, want := range map[string]string{
		"": "inverted:country inverted:device bloom:id",
		"SELECT n FROM t WHERE id = 'v1' AND n > 4000":                       "sorted bloom:id range:n",
		"SELECT n FROM t WHERE country = 'v1' OR at > 5":                     "range:at inverted:country",
		"SELECT device, SUM(N) FROM t WHERE Country = 'v1' GROUP BY device":  "star_tree:country,device sorted",
		"SELECT user, n, COUNT(*) FROM t GROUP BY user, n":                   "",
		"SELECT AVG(n) FROM t; SELECT COUNT(*) FROM t":                       "star_tree:status",
		"SELECT n FROM t WHERE TEXT_MATCH(id, 'x') AND JSON_MATCH(doc, 'y')": "text:id json:doc",
		"SELECT n FROM t WHERE ST_Distance(point, ST_Point(1, 2, 1)) < 9":    "h3:point",
		"SELECT dateTrunc('HOUR', at), MAX(n) FROM t GROUP BY 1":             "timestamp:at",
		"SELECT n FROM t WHERE id LIKE '%7%'":                                "codec:id",
	} {
		spec, data := visits(200_000)
		_, report := advise(t, spec, data, script)
		assert.ElementsMatch(t, strings.Fields(want), strings.Fields(followed(report)), script)
	}
}

func TestOnlyAnEvenColumnOfALargeTableIsPartitioned(t *testing.T) {
	partition := func(rows int64, column string) dataset.Partition {
		spec, data := visits(rows)
		advised, _ := advise(t, spec, data, "SELECT n FROM t WHERE "+column+" = 'v1'")
		return advised.Table.Partition
	}
	assert.Equal(t, dataset.Partition{Column: "user", Count: 8}, partition(3_000_000, "user"))
	assert.Zero(t, partition(3_000_000, "whale"))
	assert.Zero(t, partition(300_000, "user"))
}

func TestChoicesStand(t *testing.T) {
	spec, data := visits(200_000)
	data.Open["id"], spec.Table.SortedColumn = false, "device"
	_, report := advise(t, spec, data, "SELECT n FROM t WHERE id = 'v1' AND device = 'v2'; SELECT nope FROM t")
	assert.Equal(t, "bloom:id", followed(report))
	assert.Contains(t, report.Queries[0].Notes[0], "no inverted index, because it is stored raw")
	assert.Equal(t, []string{`Query 2 gave no advice, because the table has no column "nope".`}, report.Warnings)
}

func TestAnyWorkloadGivesAValidTableAndEverySuggestionCanBeSwitchedOff(t *testing.T) {
	spec, data := visits(2_000_000)
	random := rand.New(rand.NewPCG(3, 4))
	column := func() string { return spec.Mapping.Columns[random.IntN(len(spec.Mapping.Columns))].Name }
	for range 12 {
		var script strings.Builder
		for range 6 {
			fmt.Fprintf(&script, "SELECT %s(%s) FROM t WHERE %s %s 1 GROUP BY %s;", dataset.AggregateFunctions()[random.IntN(5)], column(),
				column(), []string{"=", ">", "<>", "LIKE"}[random.IntN(4)], column())
		}
		draft := spec.Clone()
		advised, report := advise(t, draft, data, script.String())
		// Without the order, its column's own indexes come up.
		for followed(report) != "" {
			require.Less(t, len(draft.Table.Advice.Skip), 100, script.String())
			draft.Table.Advice.Skip = append(draft.Table.Advice.Skip, strings.Fields(followed(report))...)
			advised, report = advise(t, draft, data, script.String())
		}
		assert.Equal(t, spec.TableConfig().Index, advised.TableConfig().Index, script.String())
		assert.Equal(t, spec.Mapping, advised.Mapping)
	}
}

func TestAStarTreeThatWouldExplodeIsWarnedOf(t *testing.T) {
	spec, data := visits(200_000)
	count := []dataset.Aggregate{{Function: dataset.Count}}
	spec.Table.StarTrees = []dataset.StarTree{
		{Dimensions: []string{"country", "device"}, Aggregates: count, LeafRecords: 1},
		{Dimensions: []string{"country", "device", "user", "n"}, Aggregates: count},
	}
	_, report, err := advice.Advise(spec, data, false)
	require.NoError(t, err)
	assert.InDelta(t, (30+1)*(4+1), report.StarTrees[0].Records, 2, "each value and a star, in both dimensions")
	require.Len(t, report.Warnings, 1)
	assert.Regexp(t, "Star-tree 2: It would explode .* Leave out user", report.Warnings[0])
}

func TestTheSampleIsTheSameHoweverInputsAreDivided(t *testing.T) {
	const inputs, rows = 4, 50_000
	var whole, merged advice.Sampler
	for input := range inputs {
		var lane advice.Sampler
		for first := 0; first < rows; first += 1000 {
			v := &batch.Vector{Type: batch.Long}
			for row := range 1000 {
				v.AddInt(int64(input*rows + first + row))
				v.EndRow()
			}
			whole.Add(input, []*batch.Vector{v})
			lane.Add(input, []*batch.Vector{v})
		}
		merged.Merge(&lane)
	}
	sample := whole.Data().Sample[0].Ints
	assert.Equal(t, sample, merged.Data().Sample[0].Ints)
	assert.EqualValues(t, inputs*rows, merged.Data().Rows)
	assert.IsIncreasing(t, sample)
	assert.InEpsilon(t, inputs*rows/2, sample[len(sample)/2], 0.06)
	assert.Less(t, len(sample), rows)
}
