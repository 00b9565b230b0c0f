package formats_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/formats"
)

// export is a generated file in the manner of open-data portals, with the table that it holds.
type export struct {
	text, delimiter string
	rows            [][]string
	header          bool
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func joined(r *rand.Rand, most int, separator string, part func() string) string {
	parts := make([]string, 1+r.IntN(most))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func columnMakers(r *rand.Rand, decimalMark string) []func() string {
	word := func() string {
		return oneOf(r, "road", "Council", "école", "north", "O'Neil", "works", "grant", "Park", "of", "the")
	}
	phrase := func() string { return joined(r, 6, " ", word) }
	point := func() string { return fmt.Sprintf("%.5f %.5f", r.Float64()*9, 50+r.Float64()) }
	listMark := oneOf(r, ";", "|", ",", "; ", " | ")
	return []func() string{
		func() string { return fmt.Sprint(r.IntN(100_000)) },
		func() string { return fmt.Sprintf("%d%s%02d", r.IntN(900)-100, decimalMark, r.IntN(100)) },
		func() string { return fmt.Sprintf("%02d/%02d/2023 %02d:15:00", 1+r.IntN(28), 1+r.IntN(12), r.IntN(24)) },
		func() string { return fmt.Sprintf("£%d,%03d.00", 1+r.IntN(90), r.IntN(1000)) },
		word, phrase,
		func() string { return word() + ", " + word() },
		func() string { return joined(r, 5, listMark, word) },
		func() string { return joined(r, 12, oneOf(r, ", ", ".\n", "; ", ` "so" `, ": "), phrase) },
		func() string { return "POLYGON ((" + joined(r, oneOf(r, 5, 5, 300), ", ", point) + "))" },
		func() string {
			return fmt.Sprintf(`{"type": "Point", "coordinates": [%d.5, %d.25]}`, r.IntN(9), r.IntN(60))
		},
		func() string { return fmt.Sprintf("%.4f, %.4f", r.Float64()*60, r.Float64()*9) },
		func() string { return fmt.Sprintf("https://data.example/d?id=%d;v=2", r.IntN(999)) },
	}
}

func newExport(r *rand.Rand) export {
	e := export{delimiter: oneOf(r, ",", ",", ",", ";", ";", "\t", "|"), header: r.IntN(10) > 0}
	decimalMark := "."
	if e.delimiter == ";" {
		decimalMark = ","
	}
	makers := columnMakers(r, decimalMark)
	columns, names := make([]func() string, oneOf(r, 2, 3, 4, 6, 9, 15, 40, 300)), []string{}
	for i := range columns {
		columns[i] = oneOf(r, makers...)
		names = append(names, oneOf(r, "Ward", "Amount (£, net)", "Opened on", "geo_shape", "Libellé", "Area; total")+string(rune('a'+i%26)))
	}
	if !e.header {
		columns[r.IntN(len(columns))] = makers[r.IntN(3)]
	}
	var text strings.Builder
	quoteAll, lineEnd, trailing := r.IntN(5) == 0, oneOf(r, "\n", "\r\n"), strings.Repeat(e.delimiter, oneOf(r, 0, 0, 0, 1, 7))
	if !e.header {
		trailing = ""
	}
	write := func(cells []string) {
		cells = slices.Clone(cells)
		for i, cell := range cells {
			if quoteAll && cell != "" || strings.ContainsAny(cell, e.delimiter+"\"\n") {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		text.WriteString(strings.Join(cells, e.delimiter) + trailing + lineEnd)
	}
	padding := make([]string, oneOf(r, 0, len(columns)-1))
	if e.header {
		if r.IntN(4) == 0 {
			for range 1 + r.IntN(5) {
				write(append([]string{oneOf(r, "Spending over £500, by ward", "Published: 3 May 2023", "Figures are provisional; see notes")}, padding...))
			}
			text.WriteString(oneOf(r, "", lineEnd))
		}
		write(names)
	}
	missing := oneOf(r, 0, 0, 0.1, 0.5)
	for rows := oneOf(r, 5, 30, 400); len(e.rows) < rows && text.Len() < 150_000; {
		row := make([]string, len(columns))
		for i, column := range columns {
			if i == 0 || len(e.rows) == 0 || r.Float64() >= missing {
				row[i] = column()
			}
		}
		write(row)
		e.rows = append(e.rows, row)
	}
	if r.IntN(6) == 0 {
		text.WriteString(lineEnd)
		write(append([]string{"Source: the council, finance office"}, padding...))
	}
	e.text = text.String()
	return e
}

// TestGeneratedExports prints, with -v, the scores that docs/formats.md reports.
func TestGeneratedExports(t *testing.T) {
	var delimiter, whole score
	for seed := range uint64(500) {
		e := newExport(rand.New(rand.NewPCG(seed, 1)))
		got := read(t, e.text, formats.Options{})
		name := fmt.Sprintf("seed %d", seed)
		delimiter.add(t, "delimiter", name, got.info.Dialect.Delimiter, e.delimiter)
		same := slices.EqualFunc(e.rows, got.rows, func(want, got []string) bool {
			return slices.EqualFunc(want, got, func(want, got string) bool { return want == strings.TrimPrefix(got, null) })
		})
		whole.add(t, "every cell", name, fmt.Sprint(same), "true")
	}
	t.Logf("delimiter %d of %d, every cell %d of %d", delimiter.right, delimiter.total, whole.right, whole.total)
	assert.GreaterOrEqual(t, delimiter.percent(), 99.0)
	assert.GreaterOrEqual(t, whole.percent(), 98.0)
}

func BenchmarkOpen(b *testing.B) {
	var files [][]byte
	for seed := range uint64(100) {
		files = append(files, []byte(newExport(rand.New(rand.NewPCG(seed, 1))).text))
	}
	for i := 0; b.Loop(); i++ {
		reader, err := formats.Open("export", bytes.NewReader(files[i%len(files)]), formats.Options{}, "")
		require.NoError(b, err)
		require.NoError(b, reader.Close())
	}
}
