package layout

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Footer says whether a row at the end of a table belongs to it.
type Footer uint8

// The answers.
const (
	NoFooter Footer = iota
	Note
	Total
	// PossibleTotal is labelled as a total, but fits the table too well to be left out.
	PossibleTotal
)

// rowCount is how SQL clients close their output.
var rowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`)

// Footer judges a row that has nothing but notes below it.
func (t Table) Footer(row Row, afterEmptyRow bool) Footer {
	if row.Blank() {
		return NoFooter
	}
	first := slices.IndexFunc(row.Cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
	label := strings.TrimSpace(row.Cells[first])
	switch {
	case strings.HasPrefix(label, "```") && row.filled == 1:
		return Note // closes a block of Markdown
	case row.filled == 1 && rowCount.MatchString(label):
		return Note
	case t.Columns > 1 && row.filled == 1 && len(label) > 4 && strings.Trim(label, "_-=") == "":
		return Note // a rule
	case t.Columns < 2 || row.Classes[first] != Text:
		return NoFooter
	case row.filled == 1:
		if first == 0 && (isNote(label, t.TypedFirst, afterEmptyRow) || t.isSentence(label)) {
			return Note
		}
		return NoFooter
	case !IsTotalLabel([]byte(label)) || !slices.Contains(row.Classes, Number) || slices.Contains(row.Classes[first+1:], Text) || t.hasSubtotals:
		return NoFooter
	case t.TypedFirst && first == 0 || afterEmptyRow || row.filled < t.Columns || t.addsUp:
		return Total
	}
	return PossibleTotal
}

// isNote tells a note from a row that has lost its other fields. That takes two signs.
func isNote(text string, typedColumn, afterEmptyRow bool) bool {
	prose := strings.Contains(text, " ")
	label, _, labelled := strings.Cut(strings.ToLower(text), ": ")
	if labelled && isOneOf(label, "source sources note notes quelle fuente fonte") {
		return true
	}
	return typedColumn && (prose || afterEmptyRow) || afterEmptyRow && (labelled || strings.IndexAny(text, "*(©") == 0 || strings.Count(text, " ") >= 2)
}

// isSentence reports whether text is prose, and far longer than anything in the first column of a wider table.
func (t Table) isSentence(text string) bool {
	return t.Columns > 2 && t.longestFirst > 0 && len(text) > 2*t.longestFirst && strings.Count(text, " ") >= 7
}

func isOneOf(word, words string) bool {
	for at := 0; word != "" && !strings.Contains(word, " "); at++ {
		found := strings.Index(words[at:], word)
		if found < 0 {
			break
		}
		at += found
		if end := at + len(word); (at == 0 || words[at-1] == ' ') && (end == len(words) || words[end] == ' ') {
			return true
		}
	}
	return false
}

// IsTotalLabel reports whether a cell is a word such as "Total". It is asked of many rows, and allocates nothing.
func IsTotalLabel(cell []byte) bool {
	if cell = bytes.Trim(cell, ": "); len(cell) > 20 {
		return false
	}
	for _, label := range [...]string{
		"total", "totals", "grand total", "sum", "summe", "gesamt", "insgesamt", "totale", "totaal", "suma", "razem", "итого", "合計", "合计", "总计",
	} {
		if len(cell) == len(label) && bytes.EqualFold(cell, []byte(label)) {
			return true
		}
	}
	return false
}

// noteTotals looks at the rows of a sample that are labelled as totals.
func (t *Table) noteTotals(body []Row) {
	totals := 0
	for i, row := range body {
		if row.filled > 1 && IsTotalLabel([]byte(row.Cells[0])) {
			if totals++; totals == 1 {
				t.addsUp = addsUp(body[:i], row)
			}
		}
	}
	t.hasSubtotals = totals > 1
}

// addsUp reports whether some number in total is the sum of the several above it.
func addsUp(rows []Row, total Row) bool {
	number := func(row Row, i int) (float64, bool) {
		if i >= len(row.Cells) || row.Classes[i] != Number {
			return 0, false
		}
		f, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(row.Cells[i]), ",", ".", 1), 64)
		return f, err == nil
	}
	for i := range total.Cells {
		want, ok := number(total, i)
		sum, terms := 0.0, 0
		for _, row := range rows {
			if f, ok := number(row, i); ok {
				sum, terms = sum+f, terms+1
			}
		}
		if ok && terms > 1 && want != 0 && math.Abs(sum-want) <= 1e-6*math.Abs(want) {
			return true
		}
	}
	return false
}

// isSubheader reports whether the row right below a header holds units, labels or a rule of dashes, and no data.
func isSubheader(row Row, body []Row) bool {
	if !row.Blank() && len(body) > 0 && isRule(row) {
		return true
	}
	if row.Blank() || len(row.Cells) < 2 || len(body) == 0 {
		return false
	}
	if labelsColumns(row, body) {
		return true
	}
	aboveNumbers := 0
	for i, cell := range row.Cells[:min(row.extent, witnessColumns)] {
		cell = strings.TrimSpace(cell)
		c := summarise(body[:min(len(body), bodyRows)], i, cell)
		switch numeric := c.filled > 1 && c.classes[Number] == c.filled; {
		case cell == "":
		case len(cell) > 2 && strings.Trim(cell, "-=") == "":
		case cell != "-" && !isUnit(cell) || c.repeats > 0:
			return false
		case numeric && cell != "-": // dashes alone are missing values
			aboveNumbers++
		}
	}
	return aboveNumbers > 0
}

// isRule knows the lines that SQL clients and Markdown draw: each cell underlined, or one line such as ----+-----.
func isRule(row Row) bool {
	isLong := false
	for _, cell := range row.Cells {
		if cell = strings.TrimSpace(cell); strings.Trim(cell, "-=+:") != "" {
			return false
		}
		isLong = isLong || len(cell) > 2
	}
	return isLong
}

func isUnit(cell string) bool {
	if len(cell) > 24 || Classify(cell) != Text {
		return false
	}
	if inner := strings.Trim(cell, "()[]"); len(inner) == len(cell)-2 {
		return true
	}
	parts := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return strings.ContainsRune("/ ^23²³°", r) })
	return !slices.ContainsFunc(parts, func(part string) bool {
		return !isOneOf(part, "$ € £ ¥ % usd eur gbp chf jpy percent pcs count units mm cm m km in ft mi mg µg ug g kg t lb lbs ml l "+
			"ms s sec seconds min minutes h hr hours d days yr years c f k deg degc degrees degrees_north degrees_east utc "+
			"pa hpa kpa bar psi w kw mw wh kwh mwh v mv a ma hz rpm mph ppm ppb db kb mb gb bytes mol mmol yyyy-mm-dd")
	})
}
