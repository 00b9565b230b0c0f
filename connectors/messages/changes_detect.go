package messages

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

func detectChanges(messages []connectors.Message, chosen stream.Format) (_ stream.Format, err error) {
	if chosen.Envelope != stream.Debezium || chosen.Framed || chosen.Encoding != "" && chosen.Encoding != stream.JSON {
		return chosen, invalid("envelope", "The only envelope is debezium, in JSON without a Schema Registry. Choose that, or none.")
	}
	chosen.Encoding = stream.JSON
	chosen.Changes, err = DescribeChanges(messages, chosen.Changes)
	return chosen, err
}

// DescribeChanges completes the description of a table's changes from some messages. It keeps what known has.
func DescribeChanges(messages []connectors.Message, known stream.Changes) (stream.Changes, error) {
	changes := known
	i := len(messages) - 1
	var event stream.Event
	for ; i >= 0; i-- {
		if event, _ = stream.ParseEvent(messages[i].Value); event.Operation.HasRow() {
			break
		}
	}
	if i >= 0 {
		if changes.Database, changes.Wrapped = event.Database, event.Wrapped; len(changes.Key) == 0 {
			changes.Key = keyOf(messages[i].Key, event.Wrapped)
		}
		if event.Wrapped && len(changes.Fields) == 0 {
			changes.Fields = declaredFields(messages[i].Value, changes.Key)
		}
	}
	switch {
	case changes.Database == "":
		return known, invalid("envelope", "None of the newest messages is a change event of Debezium's in JSON. Read them as they are, or have the connector use the JsonConverter and no transformation.")
	case changes.Database != stream.Postgres && changes.Database != stream.MySQL:
		return known, invalid("envelope", "These changes come from %s, and Decant can order only those of PostgreSQL and MySQL. Read them as plain JSON.", wording.Value(string(changes.Database)))
	case len(changes.Key) == 0:
		return known, problem.New(problem.BadInput, "The change events have no key in JSON, so a change cannot be matched with its row. "+
			"Give the table a primary key, and have the connector write keys with the JsonConverter.").At("format.envelope")
	case len(changes.Fields) > MaxFields:
		return known, invalid("envelope", "The table has more than the limit of %s columns. Have the connector leave some out.", wording.Number(MaxFields))
	}
	return changes, nil
}

func keyOf(key []byte, wrapped bool) (names []string) {
	object := gjson.ParseBytes(key)
	if payload := object.Get("payload"); payload.IsObject() && (wrapped || object.Get("schema").IsObject()) {
		object = payload
	}
	if !object.IsObject() {
		return nil
	}
	object.ForEach(func(name, _ gjson.Result) bool {
		// Debezium adds this one when it routes several tables to a topic. The rows lack it.
		if name.Str != "__dbz__physicalTableIdentifier" {
			names = append(names, name.Str)
		}
		return true
	})
	return names
}

// declaredFields reads the schema that Kafka Connect wraps an event in.
func declaredFields(message []byte, key []string) (fields []stream.Field) {
	after := gjson.GetBytes(message, "payload.after")
	for _, schema := range gjson.GetBytes(message, `schema.fields.#(field=="after").fields`).Array() {
		name := schema.Get("field").Str
		field := declaredField(schema)
		if field.Form == stream.Unscaled && after.Get(gjson.Escape(name)).Type == gjson.Number {
			field.Form = "" // decimal.format=NUMERIC
		}
		if field.Name = name; field.Type != "" && name != "" {
			fields = append(fields, AsKeyed(field, key))
		}
	}
	return fields
}

// AsKeyed returns the field as a table with that key stores it. Pinot compares decimals by their spelling, and before
// 1.0 has them only as metrics.
func AsKeyed(field stream.Field, key []string) stream.Field {
	if field.Type == batch.BigDecimal && slices.Contains(key, field.Name) {
		field.Type = batch.String
	}
	return field
}

func declaredField(schema gjson.Result) stream.Field {
	name := schema.Get("name").Str
	switch name[strings.LastIndex(name, ".")+1:] {
	case "Date":
		return stream.Field{Type: batch.Timestamp, Form: stream.Days}
	case "Timestamp":
		return stream.Field{Type: batch.Timestamp, Form: stream.Millis}
	case "MicroTimestamp":
		return stream.Field{Type: batch.Timestamp, Form: stream.Micros}
	case "NanoTimestamp":
		return stream.Field{Type: batch.Timestamp, Form: stream.Nanos}
	case "ZonedTimestamp", "IsoTimestamp", "IsoDate":
		return stream.Field{Type: batch.Timestamp, Form: stream.ISOTime}
	case "Decimal":
		return stream.Field{Type: batch.BigDecimal, Form: stream.Unscaled, Scale: int(schema.Get("parameters.scale").Int())}
	case "VariableScaleDecimal":
		return stream.Field{Type: batch.BigDecimal, Form: stream.OwnScale}
	case "Json":
		return stream.Field{Type: batch.JSON}
	}
	switch schema.Get("type").Str {
	case "int8", "int16", "int32":
		return stream.Field{Type: batch.Int}
	case "int64":
		return stream.Field{Type: batch.Long}
	case "float":
		return stream.Field{Type: batch.Float}
	case "double":
		return stream.Field{Type: batch.Double}
	case "boolean":
		return stream.Field{Type: batch.Boolean}
	case "string":
		return stream.Field{Type: batch.String}
	case "bytes":
		return stream.Field{Type: batch.Bytes, Form: stream.Base64}
	case "array":
		if items := schema.Get("items"); items.Get("type").Str != "array" {
			if element := declaredField(items); element.Form == "" && (element.Type.IsNumber() || element.Type == batch.String) {
				return stream.Field{Type: element.Type, List: true}
			}
		}
	}
	return stream.Field{}
}
