// Package layout finds the table in the first rows of a CSV file or a sheet: where it starts, how wide it is,
// and whether its first row is a header.
package layout

import (
	"slices"
	"strings"
)

// maxTitleRows is how far down the search for a table goes.
const maxTitleRows = 100

// Row is one row of a sample.
type Row struct {
	Cells   []string
	Classes []Class
	// filled counts the cells that are not blank, and extent those up to the last such cell.
	filled, extent int
}

// NewRow classifies the cells of a row.
func NewRow(cells []string) Row {
	row := Row{Cells: cells, Classes: make([]Class, len(cells))}
	for i, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			row.Classes[i] = Classify(cell)
			row.filled, row.extent = row.filled+1, i+1
		}
	}
	return row
}

// Extent returns the number of cells up to the last one that is not blank.
func (r Row) Extent() int { return r.extent }

// Blank reports whether all cells are.
func (r Row) Blank() bool { return r.filled == 0 }

func (r Row) equals(other Row) bool {
	return slices.Equal(r.Cells[:r.extent], other.Cells[:other.extent])
}

// Table is the place of a table among rows.
type Table struct {
	// Start is the index of the header, or without one of the first record. It is len(rows) if all rows are blank.
	Start  int
	Header bool
	// Columns leaves out trailing columns that have neither a name nor a value.
	Columns int
	// TypedFirst says that the first column holds numbers, times or the like, so that text in it stands out.
	TypedFirst bool
}

// Find locates the table. header, unless nil, says whether it has one; with atTop it starts at the first row that is
// not blank.
func Find(rows []Row, header *bool, atTop bool) Table {
	t := Table{Start: nextFilled(rows, 0)}
	if t.Start == len(rows) {
		return t
	}
	if !atTop {
		t.Start = tableStart(rows, t.Start)
	}
	first, body := rows[t.Start], rows[t.Start+1:]
	if header != nil {
		t.Header = *header
	} else {
		t.Header = headerEvidence(first, body) > headerThreshold
	}
	t.TypedFirst = summarise(body[:min(len(body), bodyRows)], 0, "").class() != Text
	t.Columns = first.extent
	if !t.Header {
		t.Columns = max(len(first.Cells), usual(rows[t.Start:], func(r Row) int { return len(r.Cells) }))
		return t
	}
	// A column that the header has a place for but no name counts if anything is in it.
	for _, row := range body {
		if row.extent <= len(first.Cells) {
			t.Columns = max(t.Columns, row.extent)
		}
	}
	return t
}

// headerThreshold is below zero, because a table of nothing but text usually has a header.
const headerThreshold = -0.21

func nextFilled(rows []Row, i int) int {
	for i < len(rows) && rows[i].Blank() {
		i++
	}
	return i
}

// usual returns the most common measure among the rows that are not blank; of equally common ones, the largest.
func usual(rows []Row, measure func(Row) int) int {
	counts := map[int]int{}
	best := 0
	for _, row := range rows {
		if row.Blank() {
			continue
		}
		n := measure(row)
		if counts[n]++; counts[n] > counts[best] || counts[n] == counts[best] && n > best {
			best = n
		}
	}
	return best
}

// tableStart passes the titles and notes above a table, of which first is the first row that is not blank.
func tableStart(rows []Row, first int) int {
	// The lower half is the surest to be table.
	lower := rows[(first+len(rows))/2:]
	if nextFilled(lower, 0) == len(lower) {
		lower = rows[first:]
	}
	width := usual(lower, func(r Row) int { return len(r.Cells) })
	extent := usual(lower, func(r Row) int { return r.extent })
	start := first
	for i := first; i < min(len(rows), first+maxTitleRows); i = nextFilled(rows, i+1) {
		row := rows[i]
		sparse := row.filled*2 <= extent && row.extent < extent
		if sparse || len(row.Cells) != width && row.extent != extent && !(row.extent > extent && row.extent <= width) {
			continue
		}
		start = settle(rows, first, i, extent)
		break
	}
	return pastLeadingBlock(rows, start)
}

// settle decides whether the rows from first up to candidate, the first of the table's shape, are really titles.
func settle(rows []Row, first, candidate, extent int) int {
	if candidate == first {
		return first
	}
	evidence := headerEvidence(rows[candidate], rows[candidate+1:])
	if evidence >= 0.5 {
		return candidate
	}
	// The candidate may be a record, below a header that is longer or shorter than the usual row.
	for i := first; i < candidate; i++ {
		row := rows[i]
		adjoins := !slices.ContainsFunc(rows[i:candidate], Row.Blank)
		switch {
		case row.filled*2 > extent && row.filled > 1 && (adjoins || evidence <= headerThreshold):
			return i
		case evidence <= headerThreshold && adjoins && (row.filled > 1 || row.Classes[0] != Text):
			return i
		}
	}
	return candidate
}

// pastLeadingBlock passes a few rows that an empty row sets apart from a header, if none of them could be a record.
// Such notes can be as wide as the table.
func pastLeadingBlock(rows []Row, start int) int {
	gap := slices.IndexFunc(rows[start:min(len(rows), start+maxTitleRows)], Row.Blank)
	if gap < 0 {
		return start
	}
	next := nextFilled(rows, start+gap)
	if next+1 >= len(rows) || rows[next].equals(rows[start]) || rows[next].filled < rows[start].filled {
		return start
	}
	header, body := rows[next], rows[next+1:]
	if slices.ContainsFunc(header.Classes, func(c Class) bool { return c == Number || c == Token }) && header.filled <= rows[start].filled ||
		headerEvidence(header, body) < 1.5 {
		return start
	}
	for _, row := range rows[start : start+gap] {
		labelled := strings.HasSuffix(strings.TrimSpace(row.Cells[0]), ":")
		if row.extent >= header.extent && !labelled && headerEvidence(row, body) < 0 {
			return start
		}
	}
	return pastLeadingBlock(rows, next)
}
