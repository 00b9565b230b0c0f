package formats_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats"
	"decant/problem"
)

// drain reads data without keeping it, and returns the number of records and the most cells in one batch.
func drain(data []byte) (records, mostCells int, err error) {
	reader, err := formats.Open("data", bytes.NewReader(data), formats.Options{}, "")
	if err != nil {
		return 0, 0, err
	}
	var out batch.Records
	for err = reader.Next(&out); err == nil; err = reader.Next(&out) {
		records, mostCells = records+out.Len(), max(mostCells, out.Len()*len(out.Fields))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, mostCells, errors.Join(err, reader.Close())
}

func numbered(count int, format, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func TestInputPastALimitIsRefused(t *testing.T) {
	long := strings.Repeat("x", formats.MaxRecordBytes+10)
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	bomb := func() []byte {
		megabyte := compressed(t, "zstd", []byte(strings.Repeat("1,"+long[:1021]+"\n", 1024)))
		return bytes.Repeat(megabyte, 20_000)
	}
	layers := []byte("a\n1\n")
	for range formats.MaxArchiveDepth + 1 {
		layers = compressed(t, "gzip", layers)
	}
	for name, c := range map[string]struct {
		data func() []byte
		want string
	}{
		"first CSV line": {func() []byte { return []byte(long) }, "line 1 is longer"},
		"later CSV line": {func() []byte { return []byte("a,b\n" + strings.Repeat("1,2\n", 99) + long) }, "line 101 is longer"},
		"JSON line":      {func() []byte { return []byte("{}\n{\"a\":\"" + long + `"}`) }, "line 2 is longer"},
		"CSV columns":    {func() []byte { return []byte(numbered(formats.MaxColumns+1, "c%d", ",")) }, "10000 columns"},
		"JSON keys":      {func() []byte { return []byte(numbered(formats.MaxColumns+1, `{"k%d":1}`, "\n")) }, "10000 columns"},
		"JSON depth":     {func() []byte { return []byte(nested(formats.MaxDepth + 1)) }, "100 levels"},
		"only brackets":  {func() []byte { return []byte(strings.Repeat("[", 1<<20)) }, "100 levels"},
		"Avro depth": {func() []byte {
			return avroFile(t, strings.Repeat(`{"type":"array","items":`, 201)+`"int"`+strings.Repeat("}", 201), nil)
		}, "100 levels"},
		"expansion": {bomb, "500 times"},
		"layers":    {func() []byte { return layers }, "3 layers"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := drain(c.data())
			require.ErrorContains(t, err, c.want)
			assert.Equal(t, problem.Limit, problem.CodeOf(err))
		})
	}
	assert.Len(t, read(t, nested(formats.MaxDepth), formats.Options{}).rows, 1)
}

func TestBatchesOfWideTablesStayBounded(t *testing.T) {
	for _, text := range []string{
		numbered(formats.MaxColumns, "c%d", ",") + strings.Repeat("\n1,2", 500),
		strings.Repeat("{\"k0\":1}\n", 250) + "{" + numbered(formats.MaxColumns, `"k%d":1`, ",") + "}" + strings.Repeat("\n{}", 249),
	} {
		records, mostCells, err := drain([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, 500, records)
		assert.LessOrEqual(t, mostCells, 1<<20)
	}
}

func TestAQuoteLeftOpenInALargeFileCostsOneLine(t *testing.T) {
	row := "1," + strings.Repeat("x", 997) + "\n"
	const rows = formats.MaxRecordBytes/1000 + 2000
	records, _, err := drain([]byte("a,b\n2,\"open\n" + strings.Repeat(row, rows)))
	require.NoError(t, err)
	assert.Equal(t, rows, records)
}

func TestCutFilesAreErrorsNotShortReads(t *testing.T) {
	for _, format := range []string{"parquet", "avro", "xlsx"} {
		data := sampleFiles(t)[format]
		for size := 8; size < len(data); size++ {
			// Avro has no footer, so its header alone is a whole file.
			if records, _, err := drain(data[:size]); format != "avro" || records > 0 || err != nil {
				require.ErrorContains(t, err, "cut short or damaged", "%s cut to %d bytes", format, size)
			}
		}
	}
}

// checkAnyInput holds whatever the bytes: batches are sound, and a failure is a problem that blames the input.
func checkAnyInput(t *testing.T, data []byte) {
	t.Helper()
	if _, _, err := drain(data); err != nil {
		require.Contains(t, []problem.Code{problem.BadInput, problem.Limit}, problem.CodeOf(err), err)
		require.NotContains(t, err.Error(), "runtime error")
		return
	}
	if got := read(t, data, formats.Options{}); len(got.rows) > 0 {
		require.NotEmpty(t, got.info.Format)
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	for _, format := range []string{"parquet", "avro"} {
		whole := sampleFiles(t)[format]
		r := rand.New(rand.NewPCG(1, 6))
		for range 1500 {
			data := bytes.Clone(whole)
			data[r.IntN(len(data))] = byte(r.IntN(256))
			checkAnyInput(t, data)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, data := range sampleFiles(f) {
		f.Add(data)
	}
	f.Add(compressed(f, "gzip", []byte("a;b\n1;\xE9")))
	f.Add([]byte("\xFF\xFEa\x00,\x00b\x00\n\x00"))
	f.Fuzz(checkAnyInput)
}

func FuzzParquet(f *testing.F) {
	f.Add(parquetFile(f, orders())[4:])
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyInput(t, append([]byte("PAR1"), data...)) })
}

func FuzzAvro(f *testing.F) {
	f.Add(avroOrders(f)[4:])
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyInput(t, append([]byte("Obj\x01"), data...)) })
}

func FuzzExcelSheet(f *testing.F) {
	f.Add(grid("Title\n\na,b\n,kg\n1,2\n3,4\nTotal,6") + `<row><c s="2"><v>1.5</v></c><c t="s"><v>0</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) { checkAnyInput(t, workbook(t, "", rows)) })
}
