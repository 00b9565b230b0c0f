package pulsar

import (
	"context"

	"decant/connectors"
	"decant/problem"
	"decant/stream"
)

const (
	avroSchema, keyValueSchema = 4, 15
	mostSchemas                = 100
)

// schema is how the messages of one version of a topic's schema are written.
type schema struct {
	// format is nil unless they are Avro, which cannot be read without its writer's schema.
	format *stream.Format
	// inline says that each payload holds a key before its value.
	inline bool
}

// opener turns one topic's whole entries into messages. It is for one goroutine.
type opener struct {
	session *session
	topic   string
	schemas map[string]schema
}

func (o *opener) open(ctx context.Context, whole joined) ([]connectors.Message, error) {
	if whole.metadata.has(metaMarker) {
		return nil, nil
	}
	written, err := o.schemaOf(ctx, whole.metadata.bytes(metaSchemaVersion))
	messages := whole.messages(whole.id)
	for i := range messages {
		if messages[i].Written = written.format; written.inline {
			messages[i].Value = inlineValue(messages[i].Value)
		}
	}
	return messages, err
}

// inlineValue returns the second of two parts that each start with their size, which is -1 for null.
func inlineValue(pair []byte) []byte {
	_, rest, hasKey := cutSized(pair)
	if !hasKey {
		rest = pair[min(len(pair), 4):]
	}
	value, _, _ := cutSized(rest)
	return value
}

func (o *opener) schemaOf(ctx context.Context, version []byte) (schema, error) {
	if known, found := o.schemas[string(version)]; found || len(version) == 0 {
		return known, nil
	}
	reply, err := o.session.ask(ctx, o.topic, cmdSchema, fields{}.withText(2, o.topic).withBytes(3, version))
	if err != nil && problem.CodeOf(err) != problem.NotFound {
		return schema{}, err
	}
	if o.schemas == nil || len(o.schemas) >= mostSchemas {
		o.schemas = map[string]schema{}
	}
	o.schemas[string(version)] = parseSchema(reply.bytes(4))
	return o.schemas[string(version)], nil
}

func parseSchema(described fields) (s schema) {
	definition, isAvro := []byte(described.bytes(3)), described.number(4) == avroSchema
	if described.number(4) == keyValueSchema {
		properties := map[string]string{}
		for _, property := range described.each(5) {
			properties[property.text(1)] = property.text(2)
		}
		definition, isAvro, s.inline = inlineValue(definition), properties["value.schema.type"] == "AVRO", properties["kv.encoding.type"] != "SEPARATED"
	}
	if isAvro {
		s.format = &stream.Format{Encoding: stream.Avro, Schema: string(definition)}
	}
	return s
}
