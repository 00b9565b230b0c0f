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
	// Upper counts the rows right above Start that belong to the header.
	Upper int
	// FiguresAbove counts the rows above the table that look like the records of another.
	FiguresAbove int
	// Columns leaves out trailing columns that have neither a name nor a value.
	Columns int
	// TypedFirst says that the first column holds numbers, times or the like, so that text in it stands out.
	TypedFirst bool
	// Evident says that the header stands out from the records, and is not just presumed.
	Evident bool
	// Presumed says that nothing but its place speaks for the header.
	Presumed bool
	// Certain says that the header stands out so far that a row equal to it cannot be a record.
	Certain bool
	// Subheader says that the row after the header holds units, labels or a rule.
	Subheader bool

	// addsUp says that a row labelled as a total is the sum of those above, and hasSubtotals that there are several.
	addsUp, hasSubtotals bool
	// longestFirst is the length of the longest first cell of a record that has other values too.
	longestFirst int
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
	if header == nil || *header {
		if !atTop {
			t.Start = pastSummary(rows, t.Start)
		}
		t.Start, t.Upper = findStack(rows, t.Start, atTop)
	}
	t.FiguresAbove = countFigures(rows[:t.Start-t.Upper])
	first, body := rows[t.Start], rows[t.Start+1:]
	if header != nil {
		t.Header, t.Certain = *header, *header
	} else {
		evidence := headerEvidence(first, body)
		t.Header, t.Evident, t.Certain = evidence > headerThreshold, evidence >= clearEvidence, evidence >= firmEvidence
		t.Presumed = t.Header && evidence <= 0 && len(body) > 1
	}
	if t.Subheader = t.Header && len(body) > 0 && isSubheader(body[0], body[1:]); t.Subheader {
		body = body[1:]
	}
	t.noteTotals(body)
	for _, row := range body {
		if row.filled > 1 {
			t.longestFirst = max(t.longestFirst, len(row.Cells[0]))
		}
	}
	t.TypedFirst = summarise(body[:min(len(body), bodyRows)], 0, "").class() != Text
	t.Columns = first.extent
	if !t.Header {
		t.Columns = max(len(first.Cells), usual(rows[t.Start:], func(r Row) int { return len(r.Cells) }))
		return t
	}
	// A column that the header has a place for but no name counts if anything is in it.
	for _, row := range slices.Concat(rows[t.Start-t.Upper:t.Start], body) {
		if row.extent <= len(first.Cells) {
			t.Columns = max(t.Columns, row.extent)
		}
	}
	return t
}

const (
	// headerThreshold is below zero, because a table of nothing but text usually has a header.
	headerThreshold = -0.21
	// clearEvidence is that of one telling name, and firmEvidence that of text above a column of nothing but numbers.
	clearEvidence, firmEvidence = 0.4, 1.5
)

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
	// Notes above and below a table have one cell, and of the other rows the lower half is the surest to be table.
	filled := slices.DeleteFunc(slices.Clone(rows), Row.Blank)
	lower := slices.DeleteFunc(slices.Clone(filled), func(r Row) bool { return r.extent < 2 })
	if len(lower) < 2 || len(lower)*8 < len(filled) {
		lower = filled
	}
	lower = lower[len(lower)/2:]
	width := usual(lower, func(r Row) int { return len(r.Cells) })
	extent := usual(lower, func(r Row) int { return r.extent })
	start := first
	for i := first; i < min(len(rows), first+maxTitleRows); i = nextFilled(rows, i+1) {
		row := rows[i]
		sparse := row.filled*2 <= extent && row.extent < extent
		if sparse || len(row.Cells) != width && row.extent != extent && (row.extent < extent || row.extent > width) {
			continue
		}
		if isOverline(rows[i:]) {
			return i + 1
		}
		start = settle(rows, first, i, extent)
		break
	}
	return pastLeadingBlock(rows, start)
}

// isOverline reports whether the first row, with gaps from its start on, only groups the columns that the second names.
func isOverline(rows []Row) bool {
	if len(rows) < 4 || strings.TrimSpace(rows[0].Cells[0]) != "" {
		return false
	}
	top, next := rows[0], rows[1]
	if next.filled < top.extent || slices.Contains(next.Classes, Number) {
		return false
	}
	evidence := headerEvidence(next, rows[2:])
	return evidence >= 2*firmEvidence || top.filled == 1 && evidence >= 2*clearEvidence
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
		case evidence <= headerThreshold && adjoins && (row.filled > 1 || row.Classes[0] != Text || headerEvidence(row, rows[candidate:]) <= headerThreshold):
			return i
		}
	}
	// Without a header to show for them, only a few lines pass for titles.
	if candidate-first > max(len(rows)-candidate, 4) {
		return first
	}
	return candidate
}

// isLabelled reports whether a row starts like "Made by: Ann".
func isLabelled(row Row) bool {
	return strings.Contains(row.Cells[0]+" ", ": ")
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
	if slices.ContainsFunc(header.Classes, func(c Class) bool { return c == Number || c == Token }) && header.filled <= rows[start].filled {
		return start
	}
	evidence, rival := headerEvidence(header, body), headerEvidence(rows[start], body)
	if evidence <= clearEvidence || evidence <= rival && !isLabelled(rows[start]) && rows[start].filled == header.filled {
		return start
	}
	for i, row := range rows[start : start+gap] {
		// Below a first row, anything that does not stand out from the records may be one.
		if evidence := headerEvidence(row, body); row.extent >= header.extent && !isLabelled(row) && (evidence < 0 || i > 0 && evidence < clearEvidence) {
			return start
		}
	}
	return pastLeadingBlock(rows, next)
}
