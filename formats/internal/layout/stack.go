package layout

import (
	"slices"
	"strings"
)

const (
	// maxUpperRows is how many rows may stand on a header's last one, and maxGroupName how long their cells may be.
	maxUpperRows, maxGroupName = 3, 160
	// maxSummaryRows is how far below a ragged first row a better header is looked for.
	maxSummaryRows = 6
)

func (r Row) cell(i int) string {
	if i >= len(r.Cells) {
		return ""
	}
	return strings.TrimSpace(r.Cells[i])
}

// isWords reports whether a row has no values but text and years.
func (r Row) isWords() bool {
	for i, class := range r.Classes {
		if class != Empty && class != Text && !isYear(r.cell(i)) {
			return false
		}
	}
	return true
}

// findStack extends the header at start over the rows that share its work, as when "Votes" spans "2017" and "2021".
// It returns the last of them and the number above that one. With atTop, none is above start.
func findStack(rows []Row, start int, atTop bool) (last, upper int) {
	for last = min(start+maxUpperRows, len(rows)-3); last >= start; last-- {
		if !rows[last].isWords() {
			continue
		}
		top := last
		for top > 0 && last-top < maxUpperRows && (top > start || !atTop) && groups(rows[top-1], rows[last]) {
			top--
		}
		for top < last && !hasGaps(rows[top], rows[last]) {
			top++
		}
		if top <= start && top < last && lacksNames(rows[top:last], rows[last]) && headerEvidence(rows[last], rows[last+1:]) >= 2 {
			return last, last - top
		}
	}
	return start, 0
}

// groups reports whether a row could name groups of the header's columns, which a title or a "Made by: Ann" does not.
func groups(row, header Row) bool {
	return row.filled > 1 && row.extent*2 > header.extent && row.isWords() && !isLabelled(row) &&
		!slices.ContainsFunc(row.Cells, func(cell string) bool { return len(cell) > maxGroupName })
}

// hasGaps reports whether top leaves several columns to the row below. One that names them all is a header by itself.
func hasGaps(top, below Row) bool {
	gaps := 0
	for i := range below.extent {
		if top.cell(i) == "" && below.cell(i) != "" {
			gaps++
		}
	}
	return gaps > 1
}

// lacksNames reports whether last by itself would repeat, or miss, several names.
func lacksNames(upper []Row, last Row) bool {
	seen, lacking := map[string]bool{}, 0
	for i := range last.Cells {
		name := last.cell(i)
		if seen[name] || name == "" && slices.ContainsFunc(upper, func(row Row) bool { return row.cell(i) != "" }) {
			lacking++
		}
		seen[name] = name != ""
	}
	return lacking > 1
}

// JoinNames returns the names that the rows of a header give to its columns. A name in an upper row also stands for
// the empty cells to its right, as far as the group above it reaches.
func JoinNames(header []Row, columns int) []string {
	names, current := make([]string, columns), make([]string, len(header))
	for i := range names {
		var parts []string
		lowest := 0
		for level, row := range header {
			if name := row.cell(i); name != "" {
				clear(current[level:])
				current[level], lowest = name, level+1
			}
		}
		for _, part := range current[:lowest] {
			if part != "" {
				parts = append(parts, part)
			}
		}
		names[i] = strings.Join(parts, " ")
	}
	return names
}

// labelsColumns reports whether a row has no values but text, and a different one above each column of numbers.
// A record with text for its numbers repeats a word such as "withheld", or shares it with other records.
func labelsColumns(row Row, body []Row) bool {
	if !row.isWords() || row.filled < row.extent {
		return false
	}
	body = body[:min(len(body), bodyRows)]
	var labels []string
	long := 0
	for i := range min(row.extent, witnessColumns) {
		label := row.cell(i)
		c := summarise(body, i, label)
		if c.repeats > 0 {
			return false
		}
		if c.filled < 3 || c.classes[Number] < c.filled {
			continue
		}
		if row.Classes[i] != Text || slices.Contains(labels, label) {
			return false
		}
		if labels = append(labels, label); len(label) > 14 {
			long++
		}
	}
	return len(labels) > 3 || long > 1
}

// pastSummary passes a few ragged rows of figures that stand right above a full header.
func pastSummary(rows []Row, start int) int {
	if rows[start].filled == rows[start].extent || rows[start].isWords() {
		return start
	}
	for i := start + 1; i < min(len(rows), start+maxSummaryRows); i++ {
		if rows[i].filled > rows[start].filled && labelsColumns(rows[i], rows[i+1:]) {
			return i
		}
	}
	return start
}

// countFigures counts the rows that look like records of some table: several cells, with a number among them.
func countFigures(rows []Row) int {
	n := 0
	for _, row := range rows {
		if row.filled > 1 && slices.Contains(row.Classes, Number) && !isLabelled(row) {
			n++
		}
	}
	return n
}
