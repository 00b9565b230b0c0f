package csv

import (
	"bytes"
	"math/bits"
	"slices"

	"decant/batch"
	"decant/formats/internal/charset"
)

// specialBytes are the bytes besides CR and LF at which the fast path stops: delimiter, quote and escape.
type specialBytes [3]byte

// markSpecialBytes sets a bit in r.marks for each byte of the text that can end or quote a field.
func (r *Reader) markSpecialBytes() {
	special := specialBytes{r.delimiter[0], r.quote, r.escape}
	for i, c := range special {
		if c == 0 {
			special[i] = '\n'
		}
	}
	blocks := len(r.text) / 64
	r.marks = slices.Grow(r.marks[:0], blocks+1)[:blocks+1]
	markBlocks(r.marks[:blocks], r.text, special)
	var last [64]byte
	n := copy(last[:], r.text[blocks*64:])
	markBlocks(r.marks[blocks:], last[:], special)
	r.marks[blocks] &= 1<<n - 1
}

// watchRowStarts notes the first bytes of lines that may not be rows.
func (r *Reader) watchRowStarts() {
	for _, prefix := range []string{" ", "\t", "\x1A", r.delimiter, r.comment, charset.BOM, string(r.headerStart)} {
		if prefix != "" {
			r.watched[prefix[0]] = true
		}
	}
}

// mayNotBeRow looks closer at a line that starts with a watched byte.
func (r *Reader) mayNotBeRow(line []byte) bool {
	if len(r.headerStart) > 0 && bytes.HasPrefix(line, r.headerStart) || bytes.HasPrefix(line, []byte(charset.BOM)) ||
		startsWithMark(line, r.comment) {
		return true
	}
	for _, c := range line {
		if c != ' ' && c != '\t' && c != 0x1A && c != r.delimiter[0] {
			return isBreak(c)
		}
	}
	return true
}

// readOrdinaryRows reads rows from start until there are room of them, or it meets a record that is not a well-formed
// row of the table's width. It returns the start of that record, which it leaves untouched for readRecord.
//
//nolint:gocognit // the hot loop keeps its state in registers, which a call for each field would spill
func (r *Reader) readOrdinaryRows(out *batch.Records, start, room int) int {
	text, marks, columns := r.text, r.marks, out.Columns
	delimiter := r.delimiter[0]
	// Near the end a line may be a footer, which takes a look ahead.
	limit := len(text) - footerBytes
	for row := r.rows; row < room && start <= limit; row++ {
		if c := text[start]; isBreak(c) || r.watched[c] && r.mayNotBeRow(text[start:]) {
			break
		}
		r.escaped = r.escaped[:0]
		column, from, breaks := 0, start, 0
		block := start >> 6
		mask := marks[block] &^ (1<<(start&63) - 1)
		var at int
		for {
			for mask == 0 {
				if block++; block >= len(marks) {
					return start
				}
				mask = marks[block]
			}
			at = block<<6 + bits.TrailingZeros64(mask)
			mask &= mask - 1
			c, to := text[at], at
			if c != delimiter && !isBreak(c) {
				if c != r.quote {
					return start
				}
				if at != from {
					continue // a quote inside an unquoted field is text
				}
				var inner int
				if to, inner = r.closingMark(at, column); to < 0 {
					return start
				}
				from, at, breaks = from+1, to+1, breaks+inner
				if c = text[at]; c != delimiter && !isBreak(c) {
					return start
				}
				block = at >> 6
				mask = marks[block] &^ (2<<(at&63) - 1)
			}
			if column < len(columns) {
				var cell batch.Cell
				if to > from {
					cell = batch.NewCell(batch.TextCell, from, to)
				}
				columns[column][row] = cell
			} else if to > from {
				return start
			}
			column, from = column+1, at+1
			if c != delimiter {
				break
			}
		}
		if column < len(columns) || at+1 == len(text) {
			return start
		}
		if breaks > 0 {
			r.noteMergedRows(text[start:at], breaks)
		}
		for i := 0; i < len(r.escaped); i += 3 {
			column, from, to := r.escaped[i], r.escaped[i+1], r.escaped[i+2]
			columns[column][row] = batch.NewCell(batch.TextCell, from, from+r.unescape(text[from:to], true))
		}
		out.Lines[row] = r.line
		r.line += int64(breaks) + 1
		r.rows++
		start = afterBreak(text, at)
	}
	return start
}

// closingMark returns the position of the quote that closes the one at open, and the line breaks between them.
// It returns -1 if the plain splitter must decide. A value with doubled quotes is noted in r.escaped.
func (r *Reader) closingMark(open, column int) (closing, breaks int) {
	text, doubled := r.text, false
	block := open >> 6
	mask := r.marks[block] &^ (2<<(open&63) - 1)
	for second := -1; ; mask &= mask - 1 {
		for mask == 0 {
			if block++; block >= len(r.marks) {
				return -1, 0
			}
			mask = r.marks[block]
		}
		at := block<<6 + bits.TrailingZeros64(mask)
		switch c := text[at]; {
		case at+1 == len(text) || c == r.escape:
			return -1, 0
		case c == '\n' || c == '\r' && text[at+1] != '\n':
			breaks++
		case c != r.quote || at == second:
		case text[at+1] == c:
			doubled, second = true, at+1
		default:
			if doubled {
				r.escaped = append(r.escaped, column, open+1, at)
			}
			return at, breaks
		}
	}
}
