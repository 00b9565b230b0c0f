package formats_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats"
)

// null stands for a null cell in the rows of a result.
const null = "<null>"

// result is everything that a reader gave.
type result struct {
	fields  []batch.Field
	rows    [][]string
	kinds   [][]batch.Kind
	lines   []int64
	members []string
	faults  []batch.Fault
	info    formats.Info
}

func (r result) names() []string {
	var names []string
	for _, field := range r.fields {
		names = append(names, field.Name)
	}
	return names
}

func (r result) faultLines() []int64 {
	var lines []int64
	for _, fault := range r.faults {
		lines = append(lines, fault.Line)
	}
	return lines
}

// tryRead reads all of data, and checks the promises that every batch makes.
func tryRead(t testing.TB, data []byte, options formats.Options) (result, error) {
	t.Helper()
	var got result
	reader, err := formats.Open("data", bytes.NewReader(data), options, "")
	if err != nil {
		return got, err
	}
	defer func() { require.NoError(t, reader.Close()) }()
	var records batch.Records
	for {
		if err := reader.Next(&records); err != nil {
			if got.info = reader.Info(); errors.Is(err, io.EOF) {
				err = nil
			}
			return got, err
		}
		require.Len(t, records.Columns, len(records.Fields))
		got.fields, got.lines, got.faults = records.Fields, append(got.lines, records.Lines...), append(got.faults, records.Faults...)
		for _, column := range records.Columns {
			require.Len(t, column, records.Len())
		}
		for i := range records.Len() {
			row, kinds := make([]string, len(records.Columns)), make([]batch.Kind, len(records.Columns))
			for n, column := range records.Columns {
				row[n], kinds[n] = string(column[i].In(records.Data)), column[i].Kind()
				if kinds[n] == batch.NullCell {
					row[n] = null
				}
				if kinds[n] != batch.BinaryCell && !utf8.ValidString(row[n]) {
					t.Fatalf("cell %q is not UTF-8", row[n])
				}
			}
			got.rows, got.kinds, got.members = append(got.rows, row), append(got.kinds, kinds), append(got.members, records.Member)
		}
	}
}

func read[T string | []byte](t testing.TB, data T, options formats.Options) result {
	t.Helper()
	got, err := tryRead(t, []byte(data), options)
	require.NoError(t, err)
	return got
}
