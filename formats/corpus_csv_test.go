package formats_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/formats"
	"decant/testenv/corpus"
)

type score struct{ right, total int }

func (s *score) add(t *testing.T, what, file string, got, want string) {
	t.Helper()
	if s.total++; got == want {
		s.right++
	} else {
		t.Logf("%s of %s: got %q, want %q", what, file, got, want)
	}
}

func (s score) percent() float64 { return 100 * float64(s.right) / float64(s.total) }

func labels(t *testing.T, path string) []map[string]string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	lines := strings.Split(strings.TrimRight(string(data), "\n"), "\n")
	var rows []map[string]string
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, value := range strings.Split(line, "\t") {
			row[strings.Split(lines[0], "\t")[i]] = value
		}
		rows = append(rows, row)
	}
	return rows
}

// TestCorpusDialects prints the scores that docs/formats.md reports when it is run with -v.
func TestCorpusDialects(t *testing.T) {
	marks := map[string]string{
		"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "colon+colon": "::",
		"dquote": `"`, "squote": "'", "none": formats.None,
	}
	var delimiter, quote, header, shape score
	for _, folder := range []string{"csv-spectrum", "csvsniffer", "w3c-csvw", "csv-jl", "duckdb"} {
		for _, want := range labels(t, corpus.Path(t, folder, "expected.tsv")) {
			name := folder + "/" + want["file"]
			data, err := os.ReadFile(corpus.Path(t, name))
			require.NoError(t, err)
			got, err := tryRead(t, data, formats.Options{})
			if err != nil || got.info.Dialect == nil {
				t.Logf("%s: read as %q, %v", name, got.info.Format, err)
				got.info.Dialect = &formats.Dialect{}
			}
			dialect := *got.info.Dialect
			// Where the label is none, any answer that gives the same table is right.
			if want["delimiter"] == "none" && len(got.fields) == 1 {
				dialect.Delimiter = formats.None
			}
			if want["quote"] == "none" {
				if unquoted, _ := tryRead(t, data, formats.Options{Quote: formats.None}); assert.ObjectsAreEqual(unquoted.rows, got.rows) {
					dialect.Quote = formats.None
				}
			}
			delimiter.add(t, "delimiter", name, dialect.Delimiter, marks[want["delimiter"]])
			quote.add(t, "quote", name, dialect.Quote, marks[want["quote"]])
			if want["header"] != "" {
				header.add(t, "header", name, strconv.FormatBool(dialect.Header), strconv.FormatBool(want["header"] != "0"))
			}
			if want["rows"] != "" {
				shape.add(t, "shape", name, strconv.Itoa(len(got.rows))+"x"+strconv.Itoa(len(got.fields)), want["rows"]+"x"+want["columns"])
			}
		}
	}
	for _, s := range []struct {
		name  string
		score score
		least float64
	}{{"delimiter", delimiter, 98}, {"quote", quote, 98}, {"header", header, 95}, {"shape", shape, 90}} {
		t.Logf("%-9s %3d of %3d  %.1f%%", s.name, s.score.right, s.score.total, s.score.percent())
		assert.GreaterOrEqual(t, s.score.percent(), s.least, s.name)
	}
}

func TestCorpusSpectrumValues(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(corpus.Path(t, "csv-spectrum"), "*.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		expected, err := os.ReadFile(strings.TrimSuffix(path, ".csv") + ".json")
		require.NoError(t, err)
		var want, records []map[string]string
		require.NoError(t, json.Unmarshal(expected, &want))
		got := read(t, data, formats.Options{})
		for _, row := range got.rows {
			record := map[string]string{}
			for i, name := range got.names() {
				record[name] = strings.TrimPrefix(row[i], null)
			}
			records = append(records, record)
		}
		assert.Equal(t, want, records, path)
	}
}
