package avro

import (
	"errors"
	"fmt"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
)

// MessageSchema reads messages that are one record each, in the binary encoding with no container around it.
type MessageSchema struct {
	record *node
	fields []batch.Field
}

// ParseMessageSchema parses the schema of a record. The references define the types that it names, those first that
// others use.
func ParseMessageSchema(schema string, references ...string) (*MessageSchema, error) {
	parser := &schemaParser{named: map[string]*node{}}
	for _, reference := range references {
		if _, err := parser.parse([]byte(reference), "", 0); err != nil {
			return nil, err
		}
	}
	record, err := parser.parse([]byte(schema), "", 0)
	if err != nil {
		return nil, err
	}
	if record.base != "record" || len(record.children) == 0 {
		return nil, errors.New("it does not describe a record with fields")
	}
	s := &MessageSchema{record: record, fields: source.Fields(record.names)}
	for i, column := range record.children {
		s.fields[i].Type = column.declaredType()
	}
	return s, nil
}

// Read replaces the content of out with one record or one Fault.
func (s *MessageSchema) Read(message []byte, out *batch.Records) {
	const cause = "does not fit the Avro schema"
	out.Reset(s.fields)
	r := Reader{root: s.record, columns: s.record.children, decoder: decoder{data: message}}
	r.readRecord(out)
	switch d := r.decoder; {
	case errors.Is(d.err, errShortBlock):
		source.RejectMessage(out, cause, "The message ends before the record that the schema describes.")
	case d.err != nil:
		source.RejectMessage(out, cause, fmt.Sprintf("The message does not fit the schema (%v).", d.err))
	case len(d.data) > 0:
		source.RejectMessage(out, cause, fmt.Sprintf("The message goes on for %s after the record that the schema describes.", source.Count(len(d.data), "byte")))
	case d.damagedText:
		value.RejectDamagedText(out)
	}
}
