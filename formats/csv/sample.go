package csv

import (
	"bytes"
	"slices"
	"strings"

	"decant/formats/internal/layout"
	"decant/formats/internal/source"
)

// rows are the first records of a sample, each also as cells.
type rows struct {
	records []record
	cells   []layout.Row
}

// splitSample splits up to limit records, leaving out lines that start with comment and a last record that is cut.
func splitSample(s sample, syn syntax, comment string, limit int) rows {
	var result rows
	p := newSplitter(syn)
	cells, scanned := 0, 0
	for start := 0; start < len(s.text) && len(result.records) < limit && scanned < 4*len(s.text); {
		if startsWithMark(s.text[start:], comment) {
			start = afterBreak(s.text, lineEnd(s.text, start))
			continue
		}
		rec := p.split(s.text, pastBOM(s.text, start), s.atEnd)
		rec.start = start
		if rec.outcome == needsMore && (len(result.records) > 1 || rec.breaks == 0) {
			break
		}
		scanned += rec.end - start
		if rec.outcome != wellFormed {
			// Judge the line by itself, with its quotes as text, and go on from the next.
			bare := syn
			bare.quote = 0
			outcome := max(rec.outcome, textAfterQuote)
			if rec.breaks > 0 || rec.outcome != textAfterQuote {
				rec = newSplitter(bare).split(s.text, start, true)
			}
			rec.outcome = outcome
		}
		rec.fields = slices.Clone(rec.fields)
		values := syn.values(s.text, rec.fields)
		row := layout.NewRow(values)
		start = rec.next
		// A run of empty lines says no more than one.
		if n := len(result.cells); n > 0 && row.Blank() && result.cells[n-1].Blank() {
			continue
		}
		result.records, result.cells = append(result.records, rec), append(result.cells, row)
		if cells += len(values); cells > layoutCells && len(result.records) > 2 {
			break
		}
	}
	return result
}

// sampleRows decides what lines starting with # are, and returns the sample's records without the comments.
func (r *Reader) sampleRows(s sample, options Options) rows {
	switch options.Comment {
	case source.None:
		return splitSample(s, r.syntax, "", layoutRows)
	case "":
		r.comment = "#"
	default:
		r.comment, r.comments = options.Comment, commentsCertain
		return splitSample(s, r.syntax, r.comment, layoutRows)
	}
	plain := splitSample(s, r.syntax, r.comment, layoutRows)
	if bytes.IndexByte(s.text, '#') < 0 {
		return plain
	}
	found := layout.Find(plain.cells, nil, false)
	if found.Start == len(plain.cells) {
		return splitSample(s, r.syntax, "", layoutRows)
	}
	// Lines with # lie between the other records. Put back those that are rows, or the header.
	var merged rows
	width, from := len(plain.cells[found.Start].Cells), 0
	for i := 0; i <= len(plain.records); i++ {
		to := len(s.text)
		if i < len(plain.records) {
			to = plain.records[i].start
		}
		for from < to && startsWithMark(s.text[from:], r.comment) {
			end := lineEnd(s.text, from)
			line := splitSample(sample{s.text[from:afterBreak(s.text, end)], true}, r.syntax, "", 1)
			rec, row := line.records[0], line.cells[0]
			rec.start, rec.end, rec.next = from, end, afterBreak(s.text, end)
			fits := len(row.Cells) == width || row.Extent() == found.Columns
			isHeader := i == found.Start && rec.next == to && width > 1 && namesColumns(row, plain.cells[i:], found.Header)
			switch {
			case fits && (isHeader || !readsAsComment(s.text[from:end])):
				merged.records, merged.cells = append(merged.records, rec), append(merged.cells, row)
			case rec.outcome != unclosedQuote && (end < len(s.text) || s.atEnd):
				r.comments = commentsSeen
			}
			from = rec.next
		}
		if i < len(plain.records) {
			merged.records, merged.cells = append(merged.records, plain.records[i]), append(merged.cells, plain.cells[i])
			from = plain.records[i].next
		}
	}
	return merged
}

// namesColumns reports whether a line such as "# of items,price" or "# x,y" is the header of the rows below it.
func namesColumns(row layout.Row, below []layout.Row, headerBelow bool) bool {
	if !headerBelow {
		return true
	}
	first := strings.ToLower(strings.TrimSpace(row.Cells[0]))
	return (first == "#" || strings.HasPrefix(first, "# of ")) && row.Extent() >= below[0].Extent()
}

// readsAsComment tells "# a note" and "##" from values such as #FF0000 and #1.
func readsAsComment(line []byte) bool {
	line = bytes.TrimLeft(line, " ")
	return len(line) == 1 || line[1] == ' ' || line[1] == '#'
}

// startsWithMark reports whether text starts with a comment mark, which may be indented.
func startsWithMark(text []byte, mark string) bool {
	if mark == "" || !bytes.HasPrefix(text, []byte(mark)) && !bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte(mark)) {
		return false
	}
	for _, spreadsheetError := range [...]string{"#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"} {
		if bytes.HasPrefix(text, []byte(spreadsheetError)) {
			return false
		}
	}
	return true
}

func hasLineStarting(text []byte, c byte) bool {
	return len(text) > 0 && text[0] == c || bytes.Contains(text, []byte{'\n', c}) || bytes.Contains(text, []byte{'\r', c})
}
