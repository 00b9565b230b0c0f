package connectortest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
)

// manyRows is more than a sample or a batch holds.
const manyRows = 25_000

// table is the text of some rows.
type table struct {
	names []string
	rows  [][]string
}

// drain reads and closes rows.
func drain(rows connectors.Rows) (all table, err error) {
	defer func() { err = cmp.Or(err, rows.Close()) }()
	var records batch.Records
	for {
		if err := rows.Next(&records); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all.names = all.names[:0]
		for _, field := range records.Fields {
			all.names = append(all.names, field.Name)
		}
		for i, line := range records.Lines {
			var row []string
			for _, column := range records.Columns {
				row = append(row, string(column[i].In(records.Data)))
			}
			if all.rows = append(all.rows, row); line != int64(len(all.rows)) {
				return all, fmt.Errorf("row %d is numbered %d", len(all.rows), line)
			}
		}
	}
}

// sortByID sorts the rows, and returns their ids.
func (all table) sortByID(t *testing.T) []int {
	column := slices.IndexFunc(all.names, func(name string) bool { return strings.EqualFold(name, "id") })
	require.GreaterOrEqual(t, column, 0, "no id among the fields %q", all.names)
	id := func(row []string) int {
		n, err := strconv.Atoi(row[column])
		require.NoError(t, err)
		return n
	}
	slices.SortFunc(all.rows, func(a, b []string) int { return id(a) - id(b) })
	var ids []int
	for _, row := range all.rows {
		ids = append(ids, id(row))
	}
	return ids
}

func requireIDs(t *testing.T, all table, first, last int) {
	t.Helper()
	ids := all.sortByID(t)
	require.Equal(t, last-first+1, len(ids), "the number of rows") //nolint:testifylint // Len would print them all
	for i, id := range ids {
		require.Equal(t, first+i, id, "a row is lost or repeated")
	}
}

func read(t *testing.T, source connectors.RowSource, selection connectors.Selection, from *connectors.Cursor) table {
	rows, err := source.Read(t.Context(), selection, from)
	require.NoError(t, err)
	all, err := drain(rows)
	require.NoError(t, err)
	return all
}

func sampleRows(t *testing.T, explorer connectors.DataSourceExplorer, selection connectors.Selection) table {
	sample, err := explorer.Sample(t.Context(), selection)
	require.NoError(t, err)
	require.NotNil(t, sample.Rows)
	all, err := drain(sample.Rows)
	require.NoError(t, err)
	return all
}

func (s Subject) exactRows(t *testing.T) {
	selection := s.PutRows(t, manyRows)
	explorer := s.open(t)
	source := explorer.(connectors.RowSource)
	all := read(t, source, selection, nil)
	requireIDs(t, all, 1, manyRows)

	description, err := source.Describe(t.Context(), selection)
	require.NoError(t, err)
	var names []string
	for _, column := range description.Columns {
		names = append(names, column.Name)
		assert.NotEmpty(t, column.SourceType, column.Name)
	}
	assert.Equal(t, all.names, names)

	sample := sampleRows(t, explorer, selection)
	require.Equal(t, all.names, sample.names)
	require.NotEmpty(t, sample.rows)
	assert.Less(t, len(sample.rows), manyRows, "the sample is the whole table")
	for i, id := range sample.sortByID(t) {
		require.Equal(t, all.rows[id-1], sample.rows[i], "the sample differs from a full read")
	}
}

func (s Subject) noRows(t *testing.T) {
	selection := s.PutRows(t, 0)
	explorer := s.open(t)
	requireIDs(t, read(t, explorer.(connectors.RowSource), selection, nil), 1, 0)
	requireIDs(t, sampleRows(t, explorer, selection), 1, 0)
	RequireFailureAt(t, explorer.Test(t.Context(), selection), "")
}

func (s Subject) cursor(t *testing.T) {
	const count = 50
	selection := s.PutRows(t, count)
	source := s.open(t).(connectors.RowSource)
	description, err := source.Describe(t.Context(), selection)
	require.NoError(t, err)
	all := read(t, source, selection, nil)
	requireIDs(t, all, 1, count)
	require.True(t, slices.ContainsFunc(description.Columns, func(c connectors.Column) bool { return c.CanBeCursor }), "id can be a cursor")
	for i, column := range description.Columns {
		if !column.CanBeCursor {
			continue
		}
		for _, at := range []int{0, 9, count - 1} {
			from := connectors.Cursor{Column: column.Name, Value: all.rows[at][i]}
			first := slices.IndexFunc(all.rows, func(row []string) bool { return row[i] == from.Value })
			t.Logf("reading from %+v", from)
			requireIDs(t, read(t, source, selection, &from), first+1, count)
		}
	}
}

func (s Subject) abandonedRows(t *testing.T) {
	selection := s.PutRows(t, manyRows)
	source := s.open(t).(connectors.RowSource)
	var records batch.Records

	rows, err := source.Read(t.Context(), selection, nil)
	require.NoError(t, err)
	require.NoError(t, rows.Next(&records))
	require.NoError(t, rows.Close())

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err = source.Read(ctx, selection, nil)
	require.NoError(t, err)
	defer rows.Close()
	count := 0
	for err = rows.Next(&records); err == nil; err = rows.Next(&records) {
		count += records.Len()
		cancel()
	}
	if count < manyRows {
		assert.ErrorIs(t, err, context.Canceled, "a canceled read must not look complete")
	}
}
