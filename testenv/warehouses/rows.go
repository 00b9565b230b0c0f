package warehouses

import (
	"cmp"
	"errors"
	"io"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
)

// Cell is one value that a source gave.
type Cell struct {
	Kind batch.Kind
	Text string
}

// Table is all that a source gave.
type Table struct {
	Fields []batch.Field
	Rows   [][]Cell
}

// Collect reads and closes rows, and sorts them by their first column, which holds whole numbers from 0 up.
func Collect(rows connectors.Rows, err error) (Table, error) {
	var table Table
	if err != nil {
		return table, err
	}
	defer rows.Close()
	var records batch.Records
	for err = rows.Next(&records); err == nil; err = rows.Next(&records) {
		table.Fields = records.Fields
		for i := range records.Len() {
			var row []Cell
			for _, column := range records.Columns {
				row = append(row, Cell{column[i].Kind(), string(column[i].In(records.Data))})
			}
			table.Rows = append(table.Rows, row)
		}
	}
	slices.SortStableFunc(table.Rows, func(a, b []Cell) int {
		return cmp.Or(len(a[0].Text)-len(b[0].Text), cmp.Compare(a[0].Text, b[0].Text))
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return table, err
}

// Column returns the texts of one column.
func (t Table) Column(i int) (texts []string) {
	for _, row := range t.Rows {
		texts = append(texts, row[i].Text)
	}
	return texts
}

// Stream is a benchmark's loop. It reads a selection of count rows, and reports rows a second and the peak of the heap.
func Stream(b *testing.B, source connectors.RowSource, selection connectors.Selection, count int) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	var peak uint64
	var records batch.Records
	runtime.GC()
	for b.Loop() {
		rows, err := source.Read(b.Context(), selection, nil)
		require.NoError(b, err)
		seen := 0
		for err = rows.Next(&records); err == nil; err = rows.Next(&records) {
			seen += records.Len()
			metrics.Read(heap)
			peak = max(peak, heap[0].Value.Uint64())
		}
		require.ErrorIs(b, err, io.EOF)
		require.NoError(b, rows.Close())
		require.Equal(b, count, seen)
	}
	b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "rows/s")
	b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MiB")
}
