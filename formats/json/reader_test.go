package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats/internal/source"
)

type readout struct {
	Records []map[string]any
	Lines   []int64
	Faults  []batch.Fault
	Info    source.Info
	Err     error
}

func decode(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := stdjson.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value), "%q", text)
	return value
}

func readAll(t *testing.T, text, format string, window int) (got readout) {
	t.Helper()
	r := NewReader(source.NewInput(strings.NewReader(text)), format)
	r.window = window
	var out batch.Records
	for got.Err = r.Next(&out); got.Err == nil; got.Err = r.Next(&out) {
		for i := range out.Len() {
			record := map[string]any{}
			for n, column := range out.Columns {
				switch cell, name := column[i].In(out.Data), out.Fields[n].Name; column[i].Kind() {
				case batch.NullCell:
				case batch.StringCell:
					record[name] = string(cell)
				case batch.NumberCell:
					record[name] = stdjson.Number(cell)
				default:
					record[name] = decode(t, cell)
				}
			}
			got.Records = append(got.Records, record)
		}
		got.Lines, got.Faults = append(got.Lines, out.Lines...), append(got.Faults, out.Faults...)
	}
	got.Info = r.Info()
	return got
}

// checkAgainstStandard holds the scanner and the reader to encoding/json, apart from the documented differences.
func checkAgainstStandard(t *testing.T, text string, window int) {
	t.Helper()
	Detect([]byte(text))
	for _, format := range []string{Lines, Document} {
		if whole := readAll(t, text, format, len(text)+1); errors.Is(whole.Err, io.EOF) {
			require.Equal(t, whole, readAll(t, text, format, window), "%s in windows of %d: %q", format, window, text)
		} else {
			require.NotErrorIs(t, readAll(t, text, format, window).Err, io.EOF)
		}
	}
	s := scanner{data: []byte(text)}
	end, kind := s.value(s.skipSpace(0), 0)
	if s.failure == failedDepth || strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") {
		return
	}
	valid := end >= 0 && s.skipSpace(end) == len(text)
	require.Equal(t, stdjson.Valid([]byte(text)), valid, "%q", text)
	if !valid || kind != batch.ObjectCell {
		return
	}
	got := readAll(t, text, Document, window)
	if len(got.Faults) > 0 {
		surrogate := regexp.MustCompile(`(?i)\\ud[89a-f]`).MatchString(text)
		require.True(t, got.Faults[0].Cause == causeRepeat || surrogate || !utf8.ValidString(text), "%q: %v", text, got.Faults)
		return
	}
	want, _ := decode(t, []byte(text)).(map[string]any)
	if _, renamed := want[""]; renamed {
		return
	}
	for name, value := range want {
		if value == nil {
			delete(want, name)
		}
	}
	require.Equal(t, []map[string]any{want}, got.Records, "%q", text)
}

func seeds() []string {
	return []string{
		`{"a":1,"b":"x\n\u00e9\ud83d\udc4d long enough for a word","c":[1, {"d": null}],"e":-0.10E+3,"f":true}`,
		"[{\"a\": 1},\r\n {\"a\": 22, \"b\": {}}]\n", "{\"a\":1}\n\n{\"a\":2}{\"b\":[]}\r// c\n", `{"a":1,"a":1,"\u0061":2}`,
	}
}

func TestMutatedJSONAgreesWithTheStandardLibrary(t *testing.T) {
	const alphabet = "{}[]\",:\\ \n\r0-.eEu\x00é"
	r := rand.New(rand.NewPCG(1, 5))
	for range 2000 {
		text := []byte(seeds()[r.IntN(len(seeds()))])
		for range r.IntN(3) {
			text[r.IntN(len(text))] = alphabet[r.IntN(len(alphabet))]
		}
		checkAgainstStandard(t, string(text), 1+r.IntN(40))
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range seeds() {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, window uint8) { checkAgainstStandard(t, text, 1+int(window)) })
}

func steadyReader(t testing.TB, batches int) (*Reader, *batch.Records) {
	t.Helper()
	const line = `{"at":"2025-01-01T00:00:00.000Z","user":"user_000123","account":7000007919,"city":null,"note":"café \"late\"","price":12.50}` + "\n"
	text := strings.Repeat(line, source.BatchBytes(20)/len(line))
	streams := make([]io.Reader, batches+4)
	for i := range streams {
		streams[i] = strings.NewReader(text)
	}
	r, out := NewReader(source.NewInput(io.MultiReader(streams...)), Lines), new(batch.Records)
	require.NoError(t, errors.Join(r.Next(out), r.Next(out), r.Next(out)))
	return r, out
}

func TestAWarmReaderAllocatesNothing(t *testing.T) {
	r, out := steadyReader(t, 12)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		if err := r.Next(out); err != nil || out.Len() < 1000 {
			t.Fatal(out.Len(), err)
		}
	}))
}

func BenchmarkReader(b *testing.B) {
	r, out := steadyReader(b, b.N)
	b.SetBytes(int64(source.BatchBytes(20)))
	b.ResetTimer()
	for range b.N {
		require.NoError(b, r.Next(out))
	}
}
