package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// twoFiles holds 100 records, each with a quoted line break that is followed by what looks like a record's start.
func twoFiles(t *testing.T) input {
	in, err := cached(input{dir: filepath.Join(t.TempDir(), "rows"), format: csvFormat, rows: 100}, func(dir string) error {
		for file := range 2 {
			text := "at,note\n"
			for row := range 50 {
				text += fmt.Sprintf("2025-01-01,\"say \"\"%d\"\"\n2025\"\n", file*50+row)
			}
			require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(file, ".csv")), []byte(text), 0o600))
		}
		return nil
	})
	require.NoError(t, err)
	return in
}

// recordsOf also checks the number of rows that the input claims.
func recordsOf(t *testing.T, in input) (all [][]string) {
	for _, path := range in.files {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		require.NoError(t, err)
		all = append(all, records[1:]...)
	}
	require.Len(t, all, in.rows)
	return all
}

func TestReshapingKeepsEveryCell(t *testing.T) {
	from := twoFiles(t)
	want := recordsOf(t, from)
	for _, files := range []int{1, 7} {
		dealt, err := deal(from, fmt.Sprint(files), files)
		require.NoError(t, err)
		assert.Len(t, dealt.files, files)
		assert.Equal(t, want, recordsOf(t, dealt))
	}

	wide, err := widen(from)
	require.NoError(t, err)
	assert.Equal(t, slices.Concat(want...), slices.Concat(recordsOf(t, wide)...))

	repeated, err := repeatYearly(from)
	require.NoError(t, err)
	for i, record := range recordsOf(t, repeated) {
		require.Equal(t, []string{fmt.Sprint(2016+i/100, "-01-01"), want[i%100][1]}, record)
	}
}

func TestAnObjectIsWholeRecords(t *testing.T) {
	from := twoFiles(t)
	b, err := newBucket(from, map[string]int64{"a.csv": 2 * megabyte})
	require.NoError(t, err)
	assert.InEpsilon(t, 2*megabyte, b.sizes["a.csv"], 0.001)
	records, err := csv.NewReader(io.NewSectionReader(b, 0, b.sizes["a.csv"])).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{"at", "note"}, records[0])
	assert.Equal(t, recordsOf(t, from), records[1:101])
	assert.Equal(t, records[1:len(records)/2+1], records[len(records)/2+1:])
}
