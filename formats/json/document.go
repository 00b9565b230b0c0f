package json

import (
	"bytes"
	"fmt"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/problem"
)

// place is where a document's reader stands in relation to a top-level array.
type place uint8

const (
	outsideArray place = iota
	beforeElement
	afterElement
)

// readDocument reads top-level objects and the elements of top-level arrays, and returns how much text it used.
// Nothing marks where a record starts, so after a syntax error it cannot go on.
func (r *Reader) readDocument(out *batch.Records) (int, error) {
	r.data = r.text
	for used := 0; ; {
		i := r.skipFiller(used)
		// The last bytes may be the first of a CRLF, a byte order mark or a comment mark.
		unsure := !r.atEnd && i+2 >= len(r.data)
		if unsure && i > used && r.data[i-1] == '\r' {
			i--
		}
		if r.line += countLines(r.data[used:i]); unsure || i == len(r.data) {
			return i, nil
		}
		if isComment(r.data[i:]) {
			if used, _ = lineEnd(r.data, i, r.atEnd); used < 0 {
				return i, nil
			}
			r.info.Skip(r.line, source.SkippedNote, r.data[i:used])
			continue
		}
		if r.punctuation(r.data[i]) {
			used = i + 1
			continue
		}
		var end int
		if r.place == afterElement {
			end = r.fail(i, "a comma or ]")
		} else {
			end = r.object(out, i)
		}
		if cut := end == len(r.data) || end < 0 && r.failure == failedShort; cut && !r.atEnd || r.full(out) {
			return i, nil
		}
		if end < 0 {
			return 0, r.documentError(i)
		}
		if err := r.accept(out, i, end); err != nil {
			return 0, err
		}
		if r.place == beforeElement {
			r.place = afterElement
		}
		r.line += countLines(r.data[i:end])
		used = end
	}
}

// punctuation moves past c if it opens, divides or closes a top-level array. A spare comma loses nothing, so it passes.
func (r *Reader) punctuation(c byte) bool {
	switch {
	case c == '[' && r.place == outsideArray, c == ',' && r.place == afterElement:
		r.place = beforeElement
	case c == ']' && r.place != outsideArray:
		r.place = outsideArray
	default:
		return c == ',' && r.place == outsideArray
	}
	return true
}

func (r *Reader) documentError(start int) error {
	line := r.line + countLines(r.data[start:r.failedAt])
	switch r.failure {
	case failedDepth:
		return source.TooDeep(fmt.Sprintf("the value at line %d", line))
	case failedShort:
		return problem.New(problem.BadInput, "the JSON is cut short at line %d: %s. Copy or export the file again.", line, r.describeFailure(-1))
	default:
		return problem.New(problem.BadInput, "line %d is not valid JSON: %s. Mend it, or save the file as JSON Lines, where a bad record does not stop the rest.",
			line, r.describeFailure(-1))
	}
}

func countLines(text []byte) int64 {
	n := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(n)
}
