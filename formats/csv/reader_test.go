package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats/internal/source"
)

// readout is all that a reader says about a text.
type readout struct {
	Rows   [][]string
	Lines  []int64
	Faults []batch.Fault
	Info   source.Info
	Err    error
}

func readAll(text string, options Options, window int, plainOnly bool) (got readout) {
	r, err := NewReader(source.NewInput(strings.NewReader(text)), options)
	if err != nil {
		return readout{Err: err}
	}
	r.window, r.plainOnly = window, plainOnly
	var out batch.Records
	for got.Err = r.Next(&out); got.Err == nil; got.Err = r.Next(&out) {
		for i := range out.Len() {
			var row []string
			for _, column := range out.Columns {
				row = append(row, string(column[i].In(out.Data)))
			}
			got.Rows = append(got.Rows, row)
		}
		got.Lines, got.Faults = append(got.Lines, out.Lines...), append(got.Faults, out.Faults...)
	}
	got.Info = r.Info()
	return got
}

// checkAgreement reads text plainly in one piece, and then by the fast path and in small windows.
func checkAgreement(t *testing.T, text string, options Options, window int) {
	t.Helper()
	// The fast path leaves the end of a text to the plain one.
	text += "\n" + strings.Repeat(strings.Repeat("x", 500)+",y,z\n", 10)
	want := readAll(text, options, len(text)+1, true)
	require.Equal(t, want, readAll(text, options, len(text)+1, false), "fast path on %q", text)
	require.Equal(t, want, readAll(text, options, 1+window, false), "window %d on %q", window, text)
	require.Equal(t, want, readAll(text, options, footerBytes+1+window, false), "window %d on %q", window, text)
}

func TestFastPathAndWindowsAgreeWithThePlainReader(t *testing.T) {
	pieces := []string{",", ",", ",", `"`, `""`, `","`, "\n", "\n", "\r\n", "\r", "a", "é", "12", " ", `\`, "#", "a,b,c\n", "1,\"x\",3\n", "\xFF", "\uFEFF", strings.Repeat("long", 20)}
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 2))
		text := "a,b,c\n"
		for range r.IntN(60) {
			if piece := pieces[r.IntN(len(pieces))]; piece != "\xFF" || seed%10 == 0 {
				text += piece
			}
		}
		options := Options{Delimiter: ",", Header: new(true), SkipLines: new(0), Escape: []string{"", "none", `\`}[seed%3]}
		checkAgreement(t, text, options, r.IntN(80))
	}
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	pieces := []string{",", `"`, "\n", "a", "é", " ", ";", `\`, "'", "#"}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 3))
		rows := [][]string{{"id", "a", "b"}}
		for i := range 1 + r.IntN(1000) {
			row := []string{fmt.Sprint(i), "", ""}
			for range r.IntN(12) {
				row[1+r.IntN(2)] += pieces[r.IntN(len(pieces))]
			}
			rows = append(rows, row)
		}
		var text strings.Builder
		require.NoError(t, stdcsv.NewWriter(&text).WriteAll(rows))
		require.Equal(t, rows[1:], readAll(text.String(), Options{}, 6000, false).Rows, "seed %d", seed)
	}
}

func TestMarksAgreeWithAPlainLoop(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	text := make([]byte, 64*500)
	for i := range text {
		text[i] = byte(r.IntN(256))
	}
	special := specialBytes{',', 0xFE, 1}
	want, native, portable := make([]uint64, 500), make([]uint64, 500), make([]uint64, 500)
	for i, c := range text {
		if isBreak(c) || bytes.IndexByte(special[:], c) >= 0 {
			want[i/64] |= 1 << (i % 64)
		}
	}
	markBlocks(native, text, special)
	markBlocksPortable(portable, text, special)
	require.Equal(t, want, native)
	require.Equal(t, want, portable)
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{"a,b,c\n1,\"x\"\"y\",3\r\n", "T\n\n# c\na;b;c\n1;2\n\"open", "sep=|\n'a'|b\\|c", "a b  c\n1 2 3\nTotal,4,5"} {
		f.Add(seed, uint8(7))
	}
	f.Fuzz(func(t *testing.T, text string, window uint8) {
		readAll(text, Options{}, 1+int(window), false)
		checkAgreement(t, text, Options{}, int(window))
	})
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func steadyReader(t testing.TB) (*Reader, *batch.Records) {
	t.Helper()
	rows := strings.Repeat("2025-01-01T00:00:00.000Z,user_000123,7000007919,view,,https://shop.example/p?ref=1,café late,200,12.50\n", 7) +
		"2025-01-01T00:00:00.000Z,user_000124,7000007919,view,US,https://shop.example/p?ref=2,\"wet, \"\"very\"\"\",200,3.10\n"
	r, err := NewReader(source.NewInput(io.MultiReader(strings.NewReader("a,b,c,d,e,f,g,h,i\n"), &endless{text: strings.Repeat(rows, 100)})), Options{})
	require.NoError(t, err)
	out := new(batch.Records)
	require.NoError(t, errors.Join(r.Next(out), r.Next(out), r.Next(out)))
	return r, out
}

func TestAWarmReaderAllocatesNothing(t *testing.T) {
	r, out := steadyReader(t)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		if err := r.Next(out); err != nil || out.Len() < 1000 {
			t.Fatal(out.Len(), err)
		}
	}))
}

func BenchmarkReader(b *testing.B) {
	r, out := steadyReader(b)
	b.SetBytes(int64(source.BatchBytes(20)))
	for b.Loop() {
		require.NoError(b, r.Next(out))
	}
}
