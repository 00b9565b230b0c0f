package json

import (
	"fmt"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/source"
)

// ReadMessage replaces the content of out with one record or one Fault, for a message that should be one object.
func ReadMessage(message []byte, out *batch.Records) {
	r := NewReader(nil, Lines)
	out.Reset(nil)
	out.Data = append(out.Data, message...)
	r.data, r.valid = out.Data, utf8.Valid(message)
	start := r.skipFiller(0)
	end := r.object(out, start)
	switch {
	case end < 0 && r.failure == failedDepth:
		r.reject(out, "nested too deeply", fmt.Sprintf("The message is nested deeper than the limit of %d levels.", source.MaxDepth), nil)
	case end < 0:
		r.reject(out, causeSyntax, "The message is not valid JSON: "+r.describeFailure(0)+".", nil)
	case r.cause == "" && r.skipFiller(end) < len(r.data):
		r.reject(out, source.CauseSeveralRecords, source.ReasonSeveralRecords, nil)
	case r.accept(out, start, end) != nil:
		r.reject(out, "too many fields", fmt.Sprintf("The message has more than the limit of %d keys.", source.MaxColumns), nil)
	}
}
