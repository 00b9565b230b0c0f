package csv

import (
	"slices"
	"strings"

	"decant/formats/internal/layout"
)

const scoredRows = 120

// plausibility is from 0 to 1: how regular the rows are under a syntax, times how much their cells look like values.
func plausibility(s sample, syn syntax, comment string, options Options) float64 {
	sampled := splitSample(s, syn, comment, scoredRows)
	found := layout.Find(sampled.cells, options.Header, options.SkipLines != nil)
	if found.Start == len(sampled.cells) {
		return min(float64(len(sampled.cells)), 1) // rows of nothing but delimiters
	}
	if syn.delimiter != "" && len(sampled.cells[found.Start].Cells) < 2 {
		return 0.01 * wellFormedShare(sampled.records)
	}
	score := shapeScore(sampled, found, syn.padded) * cellScore(sampled, found, syn)
	if syn.delimiter == " " || syn.delimiter == ":" {
		score *= structureScore(s, sampled, found)
	}
	return score
}

func wellFormedShare(records []record) float64 {
	good := 0
	for _, rec := range records {
		if rec.outcome == wellFormed {
			good++
		}
	}
	return float64(good) / float64(len(records))
}

// shapeScore is the share of rows that have the table's width. Short rows and titles are common, so they count in part.
func shapeScore(sampled rows, found layout.Table, padded bool) float64 {
	width := len(sampled.cells[found.Start].Cells)
	var sum, count float64
	for i, row := range sampled.cells {
		if row.Blank() {
			continue
		}
		count++
		switch n := len(row.Cells); {
		case i < found.Start && n == width: // a title that a spreadsheet has padded
			sum++
		case i < found.Start && (found.Evident || found.Start <= len(sampled.cells)-found.Start):
			sum += 0.6
		case sampled.records[i].outcome != wellFormed:
			sum += 0.2
			if n >= width {
				sum += 0.35
			}
		case n == width:
			sum++
		case n > width && row.Extent() <= width || n == found.Columns:
			sum += 0.95
		case n > width:
			sum += 0.3
		case n > 1:
			sum += 0.7
		default:
			sum += 0.25
		}
	}
	score := sum / count
	titles := 0
	for _, row := range sampled.cells[:found.Start] {
		if !row.Blank() && len(row.Cells) != width {
			titles++
		}
	}
	// One line right above rows that split in two or three, with no sign of a header among them, is more likely the
	// header of one column of lists or "Last, First". A title is mostly followed by a header.
	switch {
	case titles == 1 && found.Start == 1 && !found.Evident && (width <= 3 || padded):
		score *= 0.35
	case titles > 0 && !found.Header:
		score *= 0.55
	case titles > 0:
		score *= 0.9
	}
	// The more columns agree, the less likely it is chance.
	if width > 1 {
		score *= 1 - 0.1/float64(width)
	}
	return score
}

// cellScore is the mean over the header and the body of how much each cell looks like one value.
func cellScore(sampled rows, found layout.Table, syn syntax) float64 {
	var top, body, bodyCells float64
	for i, row := range sampled.cells[found.Start:] {
		rec := sampled.records[found.Start+i]
		for n, cell := range row.Cells {
			value := valueScore(cell, row.Classes[n], rec.fields[n].quoted, syn)
			if n > 0 && !rec.fields[n].quoted && syn.delimiter == "," && !syn.padded && strings.HasPrefix(cell, " ") && row.Classes[n] == layout.Text {
				value *= 0.7 // a comma in prose
			}
			if i == 0 {
				top += value / float64(len(row.Cells))
			} else {
				body, bodyCells = body+value, bodyCells+1
			}
		}
	}
	if bodyCells == 0 {
		return top
	}
	return 0.3*top + 0.7*body/bodyCells
}

// valueScore is 1 for a cell that is plainly one value, and less for one with signs of a wrong split: delimiters that
// were passed over, quotes that were not understood, brackets that were cut apart.
func valueScore(cell string, class layout.Class, quoted bool, syn syntax) float64 {
	if class != layout.Text && class != layout.Empty || quoted {
		return 1
	}
	if class == layout.Empty {
		return 0.9
	}
	cell = strings.TrimSpace(cell)
	score, depth := 0.95, 0
	for i := range min(len(cell), 256) {
		switch c := cell[i]; c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '\t':
			score = min(score, 0.3)
		case ',', ';', '|':
			if depth > 0 || i+1 < len(cell) && cell[i+1] == ' ' && c != '|' {
				score = min(score, 0.8)
			} else {
				score = min(score, 0.5)
			}
		}
	}
	first, last := cell[0], cell[len(cell)-1]
	switch {
	case first == '"' || last == '"' && strings.Count(cell, `"`) == 1 && syn.quote == '"':
		score *= 0.6
	case first == '\'' && last == '\'':
		score *= 0.7
	case first == '\'' || last == '\'' || last == '\\':
		score *= 0.85
	}
	if depth != 0 && len(cell) <= 256 {
		score *= 0.5
	}
	return score
}

// hasFixedWord recognises values such as "Room 101" and "5 kg", of which one half never changes.
func hasFixedWord(body []layout.Row) bool {
	for i, word := range body[0].Cells {
		differs := func(row layout.Row) bool { return i < len(row.Cells) && !row.Blank() && row.Cells[i] != word }
		if len(body) > 1 && body[0].Classes[i] == layout.Text && !slices.ContainsFunc(body, differs) {
			return true
		}
	}
	return false
}

func isTime(line []byte) bool { return len(line) < 50 && layout.Classify(string(line)) == layout.Time }

// structureScore guards against spaces and colons that belong to the values. Names and phrases often have the same
// number of words, so regular rows are not enough: some column must hold numbers, times or quoted text.
func structureScore(s sample, sampled rows, found layout.Table) float64 {
	body := sampled.cells[found.Start:]
	records := sampled.records[found.Start:]
	width := len(body[0].Cells)
	if found.Header {
		body, records = body[1:], records[1:]
	}
	var typed, cells, filled, regular float64
	for i, row := range body {
		if row.Blank() {
			continue
		}
		// A line that is one value as it stands, such as a date with a time, speaks against splitting it.
		if filled++; len(row.Cells) == width && !isTime(s.text[records[i].start:records[i].end]) {
			regular++
		}
		for n, class := range row.Classes {
			if cells++; class != layout.Text && class != layout.Empty || records[i].fields[n].quoted {
				typed++
			}
		}
	}
	switch {
	case filled == 0:
		return 0.5
	case typed*float64(width) < 0.9*cells || !found.Header && typed*2 < cells || width == 2 && hasFixedWord(body):
		return 0.6 * regular / filled
	}
	return regular / filled
}
