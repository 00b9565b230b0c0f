package csv

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/charset"
	"decant/formats/internal/layout"
	"decant/formats/internal/source"
	"decant/problem"
)

// The causes of faults.
const (
	causeExtraFields = "more fields than the header"
	causeAfterQuote  = "text after a closing quote"
	causeUnclosed    = "a quote is never closed"
	causeEncoding    = "damaged text"
)

// footerBytes is the size of the longest run of notes that is recognised below a table.
const footerBytes = 4096

// readRecord deals with the record at start, whatever it is, and returns the start of the next one.
// It returns start itself when it needs more text.
func (r *Reader) readRecord(out *batch.Records, start int) (int, error) {
	text := r.text
	if r.isComment(start) {
		return r.skipLine(start, source.SkippedNote), nil
	}
	rec := r.splitter.split(text, pastBOM(text, start), r.atEnd)
	if rec.outcome == needsMore && (len(text)-start <= source.MaxRecordBytes || rec.breaks == 0) {
		return start, nil
	}
	width, extent := len(r.fields), rec.extent(text)
	misshapen := rec.outcome != wellFormed || extent > width || len(rec.fields) < width
	if rec.outcome == needsMore || rec.outcome == unclosedQuote || misshapen && rec.breaks > 0 && r.quoteRanOn(rec) {
		return r.rejectUnclosed(out, rec, start)
	}
	raw := text[start:rec.end]
	switch {
	case rec.outcome == textAfterQuote:
		r.reject(out, causeAfterQuote, fmt.Sprintf("Text follows a closing quote. Inside a quoted value, write a quote as %c%[1]c; if quotes are plain text in this file, set the quote to none.", r.quote), raw)
	case rec.blank(text):
		r.lastEmpty = r.line
		r.info.Skip(r.line, source.SkippedEmpty, raw)
	case r.repeatsHeader(rec):
		r.info.SkipRepeatedHeader(r.line, raw, r.layout)
	case extent > width:
		r.reject(out, causeExtraFields, fmt.Sprintf("The row has %d fields and the table has %d. Put quotes around a value that holds the delimiter.", extent, width), raw)
	case !r.valid && !utf8.Valid(raw):
		r.reject(out, causeEncoding, "The row holds bytes that are not text in the file's encoding.", raw)
	case len(text)-start >= footerBytes:
		r.addRow(out, rec)
	default:
		footer := r.layout.Footer(r.cells(rec), r.lastEmpty == r.line-1)
		if footer != layout.NoFooter && !r.atEnd {
			return start, nil
		}
		if footer != layout.NoFooter && r.onlyNotesFrom(rec.next) && r.info.IsFooter(r.line, footer) {
			for start < len(text) {
				start = r.skipLine(start, source.SkippedFooter)
			}
			return start, nil
		}
		r.addRow(out, rec)
	}
	r.line += int64(rec.breaks) + 1
	return rec.next, nil
}

// pastBOM passes the byte order mark that a file leaves at the start of a line when it is appended to another.
func pastBOM(text []byte, start int) int {
	if bytes.HasPrefix(text[start:], []byte(charset.BOM)) {
		return start + len(charset.BOM)
	}
	return start
}

// noteMergedRows counts a row of several lines that each have the delimiters of a whole row. It is valid, but more
// likely two stray quotes than one value.
func (r *Reader) noteMergedRows(raw []byte, breaks int) {
	delimiter, perRow := []byte(r.delimiter), len(r.fields)-1
	if perRow > 1 && bytes.Count(raw, delimiter) == perRow*(breaks+1) && bytes.Count(raw[:lineEnd(raw, 0)], delimiter) == perRow {
		r.mergedRows.add(r.line)
	}
}

func (r *Reader) addRow(out *batch.Records, rec record) {
	if rec.breaks > 0 {
		r.noteMergedRows(r.text[rec.start:rec.end], rec.breaks)
	}
	for i, column := range out.Columns {
		column[r.rows] = batch.Cell{}
		if i >= len(rec.fields) {
			continue
		}
		f := rec.fields[i]
		if f.escaped {
			f.end = f.start + r.unescape(r.text[f.start:f.end], f.quoted)
		}
		if f.end > f.start {
			column[r.rows] = batch.NewCell(batch.TextCell, f.start, f.end)
		}
	}
	if len(rec.fields) < len(out.Columns) {
		r.shortRows.add(r.line)
	}
	out.Lines[r.rows] = r.line
	r.rows++
}

func (r *Reader) reject(out *batch.Records, cause, reason string, raw []byte) {
	out.Faults = append(out.Faults, batch.Fault{Line: r.line, Cause: cause, Reason: reason, Text: source.Printable(raw)})
}

// wholeLine returns the end of the line at start, and whether the text holds all of it and of its line break.
func (r *Reader) wholeLine(start int) (end int, ok bool) {
	end = lineEnd(r.text, start)
	return end, r.atEnd || end+1 < len(r.text) || end < len(r.text) && r.text[end] == '\n'
}

func (r *Reader) skipLine(start int, reason string) int {
	end, ok := r.wholeLine(start)
	if !ok {
		return start
	}
	r.info.Skip(r.line, reason, r.text[start:end])
	r.line++
	return afterBreak(r.text, end)
}

// isComment reports whether the line at start is a comment. Data can start with # too, so unless the mark is certain,
// a line that has the table's shape is a row.
func (r *Reader) isComment(start int) bool {
	if !startsWithMark(r.text[start:], r.comment) {
		return false
	}
	end, ok := r.wholeLine(start)
	if !ok || r.comments == commentsCertain {
		return true
	}
	rec := r.splitter.split(r.text[:end], start, true)
	if rec.outcome == unclosedQuote {
		return false
	}
	if r.comments == commentsUnseen {
		return len(r.fields) > 1 && len(rec.fields) == 1
	}
	return len(rec.fields) < len(r.fields) || rec.extent(r.text) > len(r.fields) || readsAsComment(r.text[start:end])
}

func (r *Reader) repeatsHeader(rec record) bool {
	// In one column of text, the header's word may well be a value.
	if len(r.header) == 0 || len(r.fields) == 1 && !r.layout.TypedFirst || rec.extent(r.text) != len(r.header) {
		return false
	}
	if !bytes.HasPrefix(r.text[rec.start:], r.headerStart) {
		return false
	}
	for i, name := range r.header {
		if strings.TrimSpace(r.value(r.text, rec.fields[i])) != name {
			return false
		}
	}
	return true
}

// quoteRanOn reports whether a misshapen record of several lines comes from a quote that was left open on its first
// line, rather than from a value that really has line breaks.
func (r *Reader) quoteRanOn(rec record) bool {
	text := r.text
	if rec.outcome == textAfterQuote {
		// The quote that seemed to close the value stands where one would open another.
		before := bytes.TrimRight(text[:rec.badQuote], " ")
		if len(before) > 0 && isBreak(before[len(before)-1]) || r.delimiter != "" && bytes.HasSuffix(before, []byte(r.delimiter)) {
			return true
		}
	}
	// Otherwise the lines must look like rows of their own.
	first := lineEnd(text, rec.start)
	second := afterBreak(text, first)
	delimiters := func(line []byte) int { return bytes.Count(line, []byte(r.delimiter)) }
	return len(r.fields) > 1 && delimiters(text[rec.start:first]) >= len(r.fields)-1 &&
		delimiters(text[second:min(lineEnd(text, second), rec.end)]) >= len(r.fields)-1
}

// rejectUnclosed rejects the first line of rec, so that reading resumes on the next.
func (r *Reader) rejectUnclosed(out *batch.Records, rec record, start int) (int, error) {
	end, ok := r.wholeLine(start)
	if !ok {
		return start, nil
	}
	if r.rescanned += int64(rec.end - end); r.rescanned > 3*source.MaxRecordBytes+16*(r.consumed+int64(start)) {
		return start, problem.New(problem.BadInput, "quotes are left open on many lines, such as line %d. If quotes are plain text in this file, set the quote to none.", r.line)
	}
	r.reject(out, causeUnclosed, "A quote opens a value and nothing closes it. Add the closing quote, or remove this one.", r.text[start:end])
	r.line++
	return afterBreak(r.text, end), nil
}

// cells returns a record as the layout sees it, or an empty row if it plainly is no footer, which saves the copying.
func (r *Reader) cells(rec record) layout.Row {
	extent := rec.extent(r.text)
	for _, f := range rec.fields[:max(extent-1, 0)] {
		if f.end > f.start {
			if !layout.IsTotalLabel(r.text[f.start:f.end]) {
				return layout.Row{}
			}
			break
		}
	}
	if len(r.fields) == 1 && r.text[rec.start] != '`' {
		return layout.Row{}
	}
	return layout.NewRow(r.values(r.text, rec.fields))
}

func (r *Reader) onlyNotesFrom(start int) bool {
	ahead := newSplitter(r.syntax)
	for start < len(r.text) {
		rec := ahead.split(r.text, start, true)
		if rec.outcome != wellFormed || rec.extent(r.text) > 1 {
			return false
		}
		start = rec.next
	}
	return true
}
