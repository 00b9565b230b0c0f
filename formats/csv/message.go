package csv

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/source"
)

// MessageReader reads messages that are one row each, with doubled quotes. It is for one goroutine.
type MessageReader struct {
	splitter *splitter
	fields   []batch.Field
}

// NewMessageReader reads rows whose fields have the header's names.
func NewMessageReader(delimiter string, header []string) *MessageReader {
	return &MessageReader{splitter: newSplitter(syntax{delimiter: delimiter, quote: '"'}), fields: source.Fields(header)}
}

// Width returns the number of fields in a message.
func (r *MessageReader) Width(message []byte) int {
	return len(r.splitter.split(message, 0, true).fields)
}

// Read replaces the content of out with one record or one Fault.
func (r *MessageReader) Read(message []byte, out *batch.Records) {
	rec := r.splitter.split(message, 0, true)
	switch {
	case !utf8.Valid(message):
		source.RejectMessage(out, "damaged text", "The message holds bytes that are not UTF-8 text.")
	case rec.outcome == unclosedQuote:
		source.RejectMessage(out, "a quote is not closed", "A field opens with a quote that is never closed.")
	case rec.outcome == textAfterQuote:
		source.RejectMessage(out, "text after a closing quote", "A field goes on after its closing quote. Double the quotes inside a field.")
	case len(bytes.TrimSpace(message[min(rec.next, len(message)):])) > 0:
		source.RejectMessage(out, source.CauseSeveralRecords, source.ReasonSeveralRecords)
	case len(rec.fields) != len(r.fields):
		source.RejectMessage(out, "another number of fields than the header",
			fmt.Sprintf("The message has %s, and the header %d.", source.Count(len(rec.fields), "field"), len(r.fields)))
	default:
		out.Reset(r.fields)
		out.Lines = append(out.Lines, 1)
		for i, text := range r.splitter.values(message, rec.fields) {
			var cell batch.Cell
			if text != "" {
				cell = out.Store(batch.TextCell, []byte(text))
			}
			out.Columns[i] = append(out.Columns[i], cell)
		}
	}
}
