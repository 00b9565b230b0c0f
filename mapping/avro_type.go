package mapping

import (
	"encoding/json"
	"strings"

	"decant/dataset"
	"decant/stream"
)

// avroType is what Pinot leaves out when it decodes Avro: it hands over the count or the bytes under a logical type.
type avroType struct {
	LogicalType string
	Scale       int
	Fields      []struct {
		Name string
		Type json.RawMessage
	}
	Items json.RawMessage
}

// avroTypeOf returns the type of a field, which may be nested, or the zero type if the messages are not Avro.
func avroTypeOf(spec *dataset.Spec, field string) avroType {
	if spec.Stream.Format.Encoding != stream.Avro || field == "" {
		return avroType{}
	}
	found := parseAvroType(json.RawMessage(spec.Stream.Format.Schema))
	for name := range strings.SplitSeq(field, ".") {
		parent := found
		found = avroType{}
		for _, child := range parent.Fields {
			if child.Name == name {
				found = parseAvroType(child.Type)
			}
		}
	}
	return found
}

// parseAvroType looks through unions and arrays. A type that is only named has nothing to tell.
func parseAvroType(text json.RawMessage) (found avroType) {
	var union []json.RawMessage
	if json.Unmarshal(text, &union) == nil {
		for _, branch := range union {
			if branch[0] == '{' {
				return parseAvroType(branch)
			}
		}
	}
	if json.Unmarshal(text, &found) == nil && found.Items != nil {
		return parseAvroType(found.Items)
	}
	return found
}
