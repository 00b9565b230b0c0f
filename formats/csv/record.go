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
	content := start
	if bytes.HasPrefix(text[start:], []byte(charset.BOM)) {
		content += len(charset.BOM) // of a file that was appended
	}
	rec := r.splitter.split(text, content, r.atEnd)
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
		r.reject(out, causeAfterQuote, fmt.Sprintf("Text follows a closing quote. Inside a quoted value, write a quote as %c%[1]c.", r.quote), raw)
	case rec.blank(text):
		r.lastEmpty = r.line
		r.info.Skip(r.line, source.SkippedEmpty, raw)
	case r.repeatsHeader(rec):
		r.info.Skip(r.line, source.SkippedHeader, raw)
	case extent > width:
		r.reject(out, causeExtraFields, fmt.Sprintf("The row has %d fields and the table has %d. Put quotes around a value that holds the delimiter.", extent, width), raw)
	case !r.valid && !utf8.Valid(raw):
		r.reject(out, causeEncoding, "The row holds bytes that are not text in the file's encoding.", raw)
	case extent == 1 && width > 1 && len(text)-start < footerBytes && r.mayBeFooter(rec):
		if !r.atEnd {
			return start, nil
		}
		if r.onlyNotesFrom(rec.next) {
			for start < len(text) {
				start = r.skipLine(start, source.SkippedFooter)
			}
			return start, nil
		}
		fallthrough
	default:
		r.addRow(out, rec)
	}
	r.line += int64(rec.breaks) + 1
	return rec.next, nil
}

func (r *Reader) addRow(out *batch.Records, rec record) {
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
		if r.shortRows++; r.shortRows == 1 {
			r.firstShort = r.line
		}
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
	if r.comment == "" || !bytes.HasPrefix(r.text[start:], []byte(r.comment)) {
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
	if len(r.header) == 0 || len(r.fields) == 1 && !r.typedFirst || rec.extent(r.text) != len(r.header) {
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
	if r.rescanned += int64(rec.end - end); r.rescanned > 8*source.MaxRecordBytes+16*(r.consumed+int64(start)) {
		return start, problem.New(problem.BadInput, "quotes are left open on many lines, such as line %d. If quotes are plain text in this file, set the quote to none.", r.line)
	}
	r.reject(out, causeUnclosed, "A quote opens a value and nothing closes it. Add the closing quote, or remove this one.", r.text[start:end])
	r.line++
	return afterBreak(r.text, end), nil
}

// mayBeFooter reports whether a record with only a first field stands apart from the rows above it.
func (r *Reader) mayBeFooter(rec record) bool {
	first := r.value(r.text, rec.fields[0])
	if layout.Classify(first) != layout.Text {
		return false
	}
	return layout.IsNote(first, r.typedFirst, r.lastEmpty == r.line-1)
}

func (r *Reader) onlyNotesFrom(start int) bool {
	ahead := newSplitter(r.syntax)
	for start < len(r.text) {
		rec := ahead.split(r.text, start, true)
		if rec.outcome != wellFormed || rec.extent(r.text) >= max(len(r.fields)/2+1, 2) {
			return false
		}
		start = rec.next
	}
	return true
}
