// Package csv reads delimited text as people save it. It works out the syntax and where the table starts from a
// sample, then splits the text in place: ordinary rows by bit masks (fast.go), all others by the plain splitter.
package csv

import (
	"bytes"
	"io"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/source"
)

// Format is the name of the format.
const Format = "csv"

// Options are the settings that a person has forced. The zero value of each means detect.
type Options struct {
	Delimiter, Quote, Escape, Comment string
	Header                            *bool
	SkipLines                         *int
}

// Reader reads records from delimited text.
type Reader struct {
	table
	splitter *splitter
	input    *source.Input
	info     source.Info
	// window is how much text a batch starts with. plainOnly turns the fast path off.
	window    int
	plainOnly bool

	line    int64
	started bool
	// lastEmpty is the number of the latest empty line.
	lastEmpty int64
	// consumed and rescanned bound the work that unclosed quotes can cause.
	consumed, rescanned   int64
	shortRows, mergedRows tally

	// The batch being filled: its text, whether that is all UTF-8, and the rows so far.
	text         []byte
	atEnd, valid bool
	rows         int

	marks   []uint64
	watched [256]bool
	escaped []int
}

// tally counts the rows that a warning is about, and keeps the line of the first.
type tally struct{ count, first int64 }

func (t *tally) add(line int64) {
	if t.count++; t.count == 1 {
		t.first = line
	}
}

// NewReader examines the start of UTF-8 text and returns a reader that stands at its first row.
func NewReader(input *source.Input, options Options) (*Reader, error) {
	r := &Reader{input: input, info: source.Info{Format: Format}, line: 1}
	if err := r.start(options); err != nil {
		return nil, err
	}
	r.splitter, r.window = newSplitter(r.syntax), source.BatchBytes(len(r.fields))
	r.watchRowStarts()
	return r, nil
}

// Info implements source.Reader.
func (r *Reader) Info() source.Info {
	info := r.info.Clone()
	if r.shortRows.count > 0 {
		info.Warn("%s had fewer than %d fields, the first at line %d. The missing fields were read as null.",
			source.Count(r.shortRows.count, "row"), len(r.fields), r.shortRows.first)
	}
	if r.mergedRows.count > 0 {
		info.Warn("In %s, the first at line %d, quotes enclose lines that look like rows of their own. Check for a stray quote.",
			source.Count(r.mergedRows.count, "row"), r.mergedRows.first)
	}
	return info
}

// Close implements source.Reader.
func (r *Reader) Close() error { return nil }

// Next implements source.Reader.
func (r *Reader) Next(out *batch.Records) error {
	out.Reset(r.fields)
	for size := r.window; ; {
		var err error
		if out.Data, r.atEnd, err = r.input.Fill(out.Data[:0], size); err != nil {
			return err
		}
		if r.atEnd {
			out.Data = bytes.TrimRight(out.Data, "\x1A")
		}
		used, err := r.readBatch(out)
		if err != nil {
			return err
		}
		r.consumed += int64(used)
		r.input.Unread(out.Data[used:])
		switch {
		case out.Len()+len(out.Faults) > 0 || r.atEnd && !r.started:
			r.started = true
			return nil
		case r.atEnd:
			return io.EOF
		case used > 0:
			size = r.window
		case size > source.MaxRecordBytes:
			return source.RecordTooLong(r.line)
		default:
			size = source.NextWindow(size)
		}
	}
}

// readBatch reads the whole records in out.Data and returns how many bytes they took.
func (r *Reader) readBatch(out *batch.Records) (used int, err error) {
	r.text, r.rows = out.Data, 0
	whole := len(r.text)
	for !r.atEnd && whole > 0 && !isBreak(r.text[whole-1]) {
		whole--
	}
	r.valid = utf8.Valid(r.text[:whole])
	fast := r.valid && !r.plainOnly && len(r.delimiter) == 1 && !r.padded
	if fast {
		r.markSpecialBytes()
	}
	maxRows := source.BatchRows(len(r.fields))
	for used < whole && r.rows < maxRows && len(out.Faults) < source.BatchFaults {
		room := r.makeRoom(out, used, maxRows)
		if fast {
			if used = r.readOrdinaryRows(out, used, room); r.rows == room || used == whole {
				continue
			}
		}
		var next int
		if next, err = r.readRecord(out, used); next == used || err != nil {
			break
		}
		used = next
	}
	for i := range out.Columns {
		out.Columns[i] = out.Columns[i][:r.rows]
	}
	out.Lines, r.text = out.Lines[:r.rows], nil
	return used, err
}

// makeRoom lengthens the columns of out to take at least one more row, and returns their length.
func (r *Reader) makeRoom(out *batch.Records, used, maxRows int) int {
	if r.rows < len(out.Lines) {
		return len(out.Lines)
	}
	room := min(maxRows, cap(out.Lines))
	for _, column := range out.Columns {
		room = min(room, cap(column))
	}
	if room <= r.rows {
		room = 16
		if r.rows > 0 {
			room += r.rows * len(r.text) / used * 9 / 8
		}
		// One slab, with columns an odd number of cache lines apart, keeps a row's cells from evicting each other.
		room = min(room, maxRows)
		stride := (room+7)&^7 | 8
		slab := make([]batch.Cell, stride*len(out.Columns))
		for i, column := range out.Columns {
			out.Columns[i] = append(slab[i*stride:i*stride:(i+1)*stride], column[:r.rows]...)
		}
		out.Lines = append(make([]int64, 0, room), out.Lines[:r.rows]...)
	}
	for i := range out.Columns {
		out.Columns[i] = out.Columns[i][:room]
	}
	out.Lines = out.Lines[:room]
	return room
}
