package layout

import (
	"slices"
	"strconv"
	"strings"
)

const (
	bodyRows       = 100
	witnessColumns = 200
	digits         = "0123456789"
)

// column sums up the cells below a possible header.
type column struct {
	filled, years, integers, percents int
	classes                           [classCount]int
	// repeats counts the cells equal to the one above them all, sameShape those spelled like it, and siblings those of
	// them that could be numbered in one series with it.
	repeats, sameShape, siblings int
	// uniform says that all cells are spelled alike.
	uniform bool
}

func summarise(body []Row, index int, top string) column {
	c := column{uniform: true}
	topShape, firstShape := shape(top), ""
	longNumber := len(top)-len(strings.TrimRight(top, digits)) > 2 || leadingDigits(top) > 0 || strings.Count(topShape, "9") > 1
	for _, row := range body {
		if index >= len(row.Cells) || row.Classes[index] == Empty {
			continue
		}
		cell := strings.TrimSpace(row.Cells[index])
		c.filled++
		c.classes[row.Classes[index]]++
		if isYear(cell) {
			c.years++
		}
		if leadingDigits(cell) == len(cell) {
			c.integers++
		}
		if strings.HasSuffix(cell, "%") {
			c.percents++
		}
		if row.Classes[index] != Text {
			continue
		}
		if cell == top {
			c.repeats++
		}
		s := shape(cell)
		if firstShape == "" {
			firstShape = s
		}
		c.uniform = c.uniform && s == firstShape
		if s == topShape {
			c.sameShape++
			// Numbered names such as col1 are spelled like many values, so siblings must share more than that.
			if longNumber || strings.TrimRight(cell, digits) == strings.TrimRight(top, digits) {
				c.siblings++
			}
		}
	}
	return c
}

// class returns the class of most of the column's cells.
func (c column) class() Class {
	for class := Number; class < classCount; class++ {
		if c.classes[class]*3 >= c.filled*2 && c.filled > 0 {
			return class
		}
	}
	return Text
}

// shape reduces text to its pattern: "SKU-00123" and "AB-7" both give "A-9".
func shape(text string) string {
	const longest = 40
	pattern := make([]byte, 0, longest)
	for i := range min(len(text), longest) {
		c := text[i]
		switch {
		case isDigit(c):
			c = '9'
		case c >= 'A' && c <= 'Z':
			c = 'A'
		case isLetter(c) || c >= 0x80:
			c = 'a'
		}
		if len(pattern) == 0 || pattern[len(pattern)-1] != c {
			pattern = append(pattern, c)
		}
	}
	return string(pattern)
}

func isYear(cell string) bool {
	return len(cell) == 4 && leadingDigits(cell) == 4 && cell >= "1800" && cell <= "2100"
}

// headerEvidence is positive when row stands out from the rows below it as a header does, negative when it is one
// of them, and zero when nothing tells.
func headerEvidence(row Row, body []Row) float64 {
	body = body[:min(len(body), bodyRows)]
	rows := make([]Row, 0, len(body))
	copies := 0
	for _, other := range body {
		switch {
		case other.filled == 0:
		case other.equals(row):
			copies++
		default:
			rows = append(rows, other)
		}
	}
	evidence := cellEvidence(row, rows)
	// Joined files repeat their header now and then. Records repeat often, or at once, and no header is all NA.
	recurs := row.extent > 1 && copies > 0 && (body[0].equals(row) || copies > 1 && copies*4 > len(rows))
	if evidence <= clearEvidence && recurs || len(body) > 0 && row.filled > 1 && row.isMissing() {
		return min(evidence, -1)
	}
	return evidence
}

// isMissing reports whether every cell is empty or a marker such as NA.
func (r Row) isMissing() bool {
	return !slices.ContainsFunc(r.Classes, func(c Class) bool { return c != Empty })
}

// cellEvidence adds up how each cell of row compares with its column in the other rows.
func cellEvidence(row Row, rows []Row) float64 {
	evidence := 0.0
	for i, class := range row.Classes[:min(len(row.Classes), witnessColumns)] {
		cell := strings.TrimSpace(row.Cells[i])
		if class == Empty {
			continue
		}
		c := summarise(rows, i, cell)
		switch kind := c.class(); {
		case class == Number && inSeries(row, i) && c.years*2 <= c.filled && (isYear(cell) || c.filled > 0 && (row.Classes[0] != Number || c.integers == 0)):
			if isYear(cell) {
				evidence += 0.5
			}
		case class == Number && isYear(cell) && c.years == 0 && c.filled > 0 && row.filled == 1 && i > 0:
			evidence += 0.5 // a table for one year, whose other columns have no names
		case class == Number && isYear(cell) && c.years == 0 && c.filled > 0:
			evidence -= 0.25
		case class == Number && kind == Number && c.percents == 0 && c.integers < c.filled && strings.HasSuffix(cell, "%"):
			evidence += 0.5 // a percentile
		case class == Time && c.filled == 0 && len(rows) > 2:
			// A month that nothing was counted in tells nothing.
		case class != Text && class != Bool && (class == kind || kind == Text || class == Number), class == Bool && kind == Bool:
			evidence--
		case kind != Text && c.classes[kind] == c.filled:
			evidence += 1.5
		case kind != Text:
			evidence += 0.5
		default:
			evidence += textEvidence(cell, c)
		}
	}
	return evidence
}

// textEvidence weighs text above a column of text, where only spelling can tell. It is weak: names repeat their
// values' spelling often enough.
func textEvidence(cell string, c column) float64 {
	hasDigits := strings.ContainsAny(cell, digits)
	switch {
	case c.repeats == 0 && isUsualName(cell):
		return 0.6
	case c.filled < 2:
		return 0
	case c.repeats >= 2 || c.repeats == 1 && len(cell) > 1:
		return -0.4
	case c.uniform && c.sameShape == 0:
		return 0.4
	case c.siblings == c.filled && c.filled >= 4 && isSerial(cell):
		return -0.4
	case hasDigits && c.siblings == c.filled && c.filled >= 4:
		return -0.2
	}
	return 0
}

// isSerial reports whether text ends in more digits than a year or a column's number has.
func isSerial(text string) bool { return len(text)-len(strings.TrimRight(text, digits)) > 4 }

// isUsualName reports whether text is, or ends in, a word that names columns far more often than it fills them.
func isUsualName(text string) bool {
	if len(text) > 30 {
		return false
	}
	word := strings.ToLower(text[strings.LastIndexAny(text, " _.")+1:])
	if len(word) < len(text) && !isOneOf(word, "id name code type date number") {
		return false
	}
	return isOneOf(word, "id name firstname lastname surname username code type date number key value label title description "+
		"category status city country state region address email phone url text comment comments note notes product item "+
		"customer department nom nombre nome ort stadt ville ciudad")
}

// inSeries reports whether cell i is one of evenly spaced whole numbers, as years and numbered columns are.
func inSeries(row Row, i int) bool {
	at := func(i int) (int, bool) {
		if i < 0 || i >= len(row.Cells) {
			return 0, false
		}
		n, err := strconv.Atoi(strings.TrimSpace(row.Cells[i]))
		return n, err == nil
	}
	n, ok := at(i)
	if !ok {
		return false
	}
	year := isYear(strings.TrimSpace(row.Cells[i]))
	for _, side := range [...]int{-1, 1} {
		next, ok := at(i + side)
		if !ok || next == n {
			continue
		}
		if year && next-n >= -10 && next-n <= 10 {
			return true
		}
		beyond, hasBeyond := at(i + 2*side)
		behind, hasBehind := at(i - side)
		if next-n == side && (hasBeyond && beyond-next == side || hasBehind && n-behind == side) {
			return true
		}
	}
	return false
}
