package writes

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/problem"
)

func visits() dataset.Spec {
	return dataset.Spec{Name: "visits", Mapping: dataset.Mapping{Columns: []dataset.Column{
		{Name: "page", Type: batch.String, Role: dataset.Dimension}, {Name: "n", Type: batch.Int, Role: dataset.Metric},
	}}}
}

func read(t testing.TB, spec dataset.Spec, mediaType, text string) (*Rows, error) {
	return Read(spec, Body{Data: []byte(text), MediaType: mediaType}, time.Now(), t.TempDir())
}

// stored returns the rows that packs hold, each with its cells joined by bars.
func stored(t testing.TB, spec dataset.Spec, writes ...*Rows) []string {
	columns := spec.Mapping.Stored()
	vectors := dataset.EmptyVectors(columns)
	for _, rows := range writes {
		pack, _, err := rows.Pack()
		require.NoError(t, err)
		if pack != nil {
			require.NoError(t, unpack(pack, columns, vectors))
		}
	}
	var lines []string
	for row := range vectors[0].Rows() {
		var cells []string
		for _, v := range vectors {
			var values []string
			for i, end := v.ValuesOf(row); i < end && !v.Nulls[row]; i++ {
				values = append(values, v.Format(i))
			}
			cells = append(cells, strings.Join(values, "+"))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func TestEveryFormatGivesTheSameRowsAndNamesTheSameReject(t *testing.T) {
	const lines = `{"page":"it's","n":1}` + "\n" + `{"page":"b","n":"many"}` + "\n" + `{"page":"#c"}` + "\n"
	list := "[" + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",") + "]"
	for _, body := range []Body{
		{[]byte(list), "application/json; charset=UTF-8"},
		{[]byte(list), "application/x-www-form-urlencoded"},
		{[]byte(lines), "application/x-ndjson"},
		{[]byte(lines), "application/json"},
		{[]byte(gzipped(lines)), ""},
		{[]byte("\ufeffpage,n\r\nit's,1\r\nb,many\r\n#c,\r\n"), "text/csv"},
		{[]byte("N;Page\n1;it's\nmany;b\n;#c"), "text/plain"},
		{[]byte("page\tn\nit's\t1\nb\tmany\n#c\t\n"), "text/tab-separated-values"},
	} {
		rows, err := Read(visits(), body, time.Now(), t.TempDir())
		require.NoError(t, err, body.MediaType)
		require.NoError(t, rows.Check())
		assert.Equal(t, []string{"it's|1", "#c|"}, stored(t, visits(), rows), body.MediaType)
		assert.Equal(t, ingest.Receipt{Read: 3, Loaded: 2, Rejected: 1}, rows.Receipt, body.MediaType)
		require.Len(t, rows.Rejects, 1)
		assert.Equal(t, `row 2, column n: The value "many" is not a number.`, rows.Rejects[0].String(), body.MediaType)
	}
}

func TestNoLineOfACSVBodyVanishes(t *testing.T) {
	for _, text := range []string{"page,n\nunits,count\na,1\nb,2\n", "page,n\na,1\nb,2\nTotal,3\n", "page,n\na,1\npage,n\nb,2\n", "page,n\na,1\nb,2\nSource: us\n"} {
		rows, err := read(t, visits(), "text/csv", text)
		require.NoError(t, err)
		assert.EqualValues(t, 3, rows.Receipt.Read, text)
		assert.Equal(t, 3, len(stored(t, visits(), rows))+len(rows.Rejects), text)
	}
}

func TestABrokenRecordCostsOnlyItself(t *testing.T) {
	rows, err := read(t, visits(), "application/x-ndjson", "{\"n\":1}\n{\"n\":\n{\"n\":3,\"colour\":\"red\"}\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"|1", "|3"}, stored(t, visits(), rows))
	assert.EqualValues(t, 2, rows.Rejects[0].Row)
	assert.Equal(t, []string{"colour"}, rows.NewFields)

	rows, err = read(t, visits(), "application/json", `[7, {"n":"x"}, {"n":3}]`)
	require.NoError(t, err)
	require.Len(t, rows.Rejects, 2)
	for _, reject := range rows.Rejects {
		assert.Zero(t, reject.Row, "no number is better than a wrong one")
	}
}

func TestWritesThatAreRefusedWhole(t *testing.T) {
	strict := visits()
	strict.Mapping.MaxRejected = "0"
	for name, refused := range map[string]struct {
		spec       dataset.Spec
		body, says string
		code       problem.Code
	}{
		"empty":          {visits(), " \n", "is empty", problem.BadInput},
		"cut short":      {visits(), `[{"n":1},{"n":2}`, "cut short", problem.BadInput},
		"no header":      {visits(), "a,1\nb,2\n", "first line is the header", problem.BadInput},
		"other fields":   {visits(), `{"colour":"red"}`, "colour", problem.BadInput},
		"all rejected":   {visits(), `{"n":"x"}`, "row 1, column n", problem.OverBudget},
		"over budget":    {strict, `[{"n":1},{"n":"x"}]`, "error budget (0)", problem.OverBudget},
		"endless errors": {visits(), "page,n\na,1\n" + strings.Repeat("a,x\n", MaxRejects+1), "more than 10,000", problem.OverBudget},
		"too deep":       {visits(), `{"page":` + strings.Repeat("[", 500), "nested deeper", problem.Limit},
	} {
		rows, err := read(t, refused.spec, "", refused.body)
		if err == nil {
			err = rows.Check()
		}
		assert.ErrorContains(t, err, refused.says, name)
		assert.Equal(t, refused.code, problem.CodeOf(err), name)
	}
}

func TestPacksGiveBackTheirRowsUnderALaterSpec(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	spec := visits()
	spec.Mapping.Columns = append(spec.Mapping.Columns, dataset.Column{Name: "tags", Type: batch.String, MultiValue: true}, dataset.Column{Name: "x", Type: batch.Double})
	var writes []*Rows
	var want []string
	for range 30 {
		var body strings.Builder
		for range 1 + random.IntN(40) {
			page, n, tags := strings.Repeat("é", 1+random.IntN(9)), random.Int32(), []string{"", "a", "a+bc"}[random.IntN(3)]
			list := strings.ReplaceAll(`["`+strings.ReplaceAll(tags, "+", `","`)+`"]`, `""`, "")
			fmt.Fprintf(&body, `{"page":%q,"n":%d,"tags":%s,"x":%d.5}`+"\n", page, n, list, n)
			want = append(want, fmt.Sprintf("%s|%d|%s|%d.5|", page, n, tags, n))
		}
		rows, err := read(t, spec, "", body.String())
		require.NoError(t, err)
		writes = append(writes, rows)
	}
	later := spec.Clone()
	later.Mapping.Columns[1].Type = batch.Long
	later.Mapping.Columns = append(later.Mapping.Columns, dataset.Column{Name: "added", Type: batch.Long})
	assert.Equal(t, want, stored(t, later, writes...))

	later.Mapping.Columns[0].Type = batch.Long
	pack, _, err := writes[0].Pack()
	require.NoError(t, err)
	assert.ErrorContains(t, unpack(pack, later.Mapping.Columns, dataset.EmptyVectors(later.Mapping.Columns)), "column page as STRING")
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`[{"page":"a","n":1},7]`, "page,n\na,1\n\"b,2\n", "{\"n\":1}\n{\n"} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, err := Read(visits(), Body{Data: data}, time.Now(), dir)
		if err != nil {
			require.NotEmpty(t, problem.All(err), "%v", err)
			return
		}
		require.Equal(t, rows.Receipt.Read, rows.Receipt.Loaded+rows.Receipt.Rejected)
		require.Len(t, stored(t, visits(), rows), int(rows.Receipt.Loaded))
		require.Len(t, rows.Rejects, int(rows.Receipt.Rejected))
	})
}
