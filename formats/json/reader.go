// Package json reads JSON Lines, JSON arrays and concatenated JSON. Each object is a record and each of its keys a field.
package json

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/charset"
	"decant/formats/internal/source"
	"decant/problem"
)

// The formats.
const (
	Lines    = "jsonl"
	Document = "json"
)

// Reader reads records from JSON text.
type Reader struct {
	builder
	input *source.Input
	info  source.Info
	// window is how much text a batch starts with, or 0 for what suits the fields so far.
	window int
	line   int64
	place  place
	// text is the batch's text; valid says that all of it is UTF-8.
	text         []byte
	atEnd, valid bool
}

// NewReader reads UTF-8 text in the given format, Lines or Document.
func NewReader(input *source.Input, format string) *Reader {
	return &Reader{
		builder: builder{byText: map[string]int{}, names: map[string]bool{}},
		input:   input, info: source.Info{Format: format}, line: 1,
	}
}

// Info implements source.Reader.
func (r *Reader) Info() source.Info { return r.info.Clone() }

// Close implements source.Reader.
func (r *Reader) Close() error { return nil }

// Next implements source.Reader.
func (r *Reader) Next(out *batch.Records) error {
	out.Reset(r.fields)
	window := cmp.Or(r.window, source.BatchBytes(len(r.fields)))
	for size := window; ; {
		var err error
		if out.Data, r.atEnd, err = r.input.Fill(out.Data[:0], size); err != nil {
			return err
		}
		r.text = out.Data
		r.valid = utf8.Valid(r.text[:bytes.LastIndexAny(r.text, "}]\n")+1])
		var used int
		if r.info.Format == Lines {
			used, err = r.readLines(out)
		} else {
			used, err = r.readDocument(out)
		}
		if err != nil {
			return err
		}
		r.input.Unread(r.text[used:])
		r.text, r.data = nil, nil
		switch {
		case out.Len()+len(out.Faults) > 0:
			return nil
		case r.atEnd:
			return r.finish()
		case used > 0:
			size = window
		case size > source.MaxRecordBytes:
			return source.RecordTooLong(r.line)
		default:
			size = source.NextWindow(size)
		}
	}
}

func (r *Reader) finish() error {
	if r.place != outsideArray {
		return problem.New(problem.BadInput, "the JSON array is not closed at line %d, so the file is cut short. Copy or export it again.", r.line)
	}
	return io.EOF
}

// full reports whether the batch has no room for the object just scanned.
func (r *Reader) full(out *batch.Records) bool {
	return out.Len() >= source.BatchRows(len(r.keys)) || len(out.Faults) >= source.BatchFaults
}

// readLines reads whole lines and returns how much of the text it used.
func (r *Reader) readLines(out *batch.Records) (int, error) {
	start := 0
	for start < len(r.text) {
		end, next := lineEnd(r.text, start, r.atEnd)
		if end < 0 {
			break
		}
		r.data = r.text[:end]
		resume, err := r.readLine(out, start)
		if err != nil || resume < end {
			return resume, err
		}
		start = next
		r.line++
	}
	return start, nil
}

// lineEnd returns the end of the line at start and the start of the next, or -1 when more text is needed.
func lineEnd(text []byte, start int, atEnd bool) (end, next int) {
	// Searching a stretch at a time keeps a file without LF from being searched to its end for every line.
	for from := start; from < len(text); from += 4096 {
		stretch := text[from:min(from+4096, len(text))]
		feed := bytes.IndexByte(stretch, '\n')
		if feed >= 0 {
			stretch = stretch[:feed]
		}
		carriage := bytes.IndexByte(stretch, '\r')
		switch end = from + carriage; {
		case carriage < 0 && feed < 0:
			continue
		case carriage < 0:
			return from + feed, from + feed + 1
		case end+1 < len(text) && text[end+1] == '\n':
			return end, end + 2
		case end+1 < len(text) || atEnd:
			return end, end + 1
		}
		return -1, -1
	}
	if atEnd {
		return len(text), len(text)
	}
	return -1, -1
}

// readLine reads the objects from start to the end of r.data, and returns where it stopped if the batch filled up.
func (r *Reader) readLine(out *batch.Records, start int) (int, error) {
	i := r.skipFiller(start)
	switch {
	case i == len(r.data):
		r.info.Skip(r.line, source.SkippedEmpty, nil)
		return i, nil
	case isComment(r.data[i:]):
		r.info.Skip(r.line, source.SkippedNote, r.data[i:])
		return len(r.data), nil
	}
	for i < len(r.data) {
		end := r.object(out, i)
		if r.full(out) {
			return i, nil
		}
		if end < 0 && r.failure == failedDepth {
			return 0, source.TooDeep(fmt.Sprintf("the record at line %d", r.line))
		}
		next := len(r.data)
		if end >= 0 {
			if next = r.skipFiller(end); r.at(next) == ',' {
				next = r.skipFiller(next + 1)
			}
			if next < len(r.data) && (r.data[next] != '{' || r.cause == causeNotObject) {
				end = r.fail(next, "the end of the line")
			}
		}
		if end < 0 {
			r.reject(out, causeSyntax, "The line is not valid JSON: "+r.describeFailure(start)+".", r.data[i:])
			return len(r.data), nil
		}
		if err := r.accept(out, i, end); err != nil {
			return 0, err
		}
		i = next
	}
	return i, nil
}

// isComment reports whether text starts with a comment, or with the fence of a block of Markdown.
func isComment(text []byte) bool {
	return bytes.HasPrefix(text, []byte("#")) || bytes.HasPrefix(text, []byte("//")) || bytes.HasPrefix(text, []byte("```"))
}

// skipFiller passes what may stand between records: white space, the byte order mark of a file that was appended,
// the record separator of RFC 7464, and Ctrl-Z.
func (r *Reader) skipFiller(i int) int {
	for {
		switch c := r.at(i); {
		case isSpace(c) || c == 0x1E || c == 0x1A:
			i++
		case c == charset.BOM[0] && bytes.HasPrefix(r.data[i:], []byte(charset.BOM)):
			i += len(charset.BOM)
		default:
			return i
		}
	}
}

// accept adds the value just scanned to out, as a row or as a fault.
func (r *Reader) accept(out *batch.Records, start, end int) error {
	switch text := r.data[start:end]; {
	case len(r.keys) > source.MaxColumns:
		return source.TooManyColumns()
	case !r.valid && !utf8.Valid(text):
		r.reject(out, causeEncoding, "The record holds bytes that are not text in the file's encoding.", text)
	case r.cause != "":
		r.reject(out, r.cause, r.reason, text)
	default:
		r.commit(out, r.line)
	}
	return nil
}

func (r *Reader) reject(out *batch.Records, cause, reason string, text []byte) {
	out.Faults = append(out.Faults, batch.Fault{Line: r.line, Cause: cause, Reason: reason, Text: source.Printable(text)})
}

func (r *Reader) describeFailure(lineStart int) string {
	if r.failure == failedShort {
		return "it ends where " + r.expected + " should follow"
	}
	found, _ := utf8.DecodeRune(r.data[r.failedAt:])
	if lineStart < 0 {
		return fmt.Sprintf("expected %s but found %q", r.expected, found)
	}
	return fmt.Sprintf("expected %s but found %q at character %d", r.expected, found, utf8.RuneCount(r.data[lineStart:r.failedAt])+1)
}
