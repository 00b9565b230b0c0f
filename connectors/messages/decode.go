// Package messages holds what the stream connectors share: telling a stream's format from a sample, and decoding it.
package messages

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"decant/batch"
	"decant/connectors"
	"decant/formats/avro"
	"decant/formats/csv"
	"decant/formats/json"
	"decant/formats/protobuf"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

const (
	// MaxFields is the number of distinct fields in the messages of one Decode. A message that would pass it is a Fault.
	MaxFields = 1000
	// MaxSchemaBytes is the size of the longest schema.
	MaxSchemaBytes = 1 << 20

	// maxRecordsBytes bounds the decoded text, which lists of nulls can make far larger than the messages.
	maxRecordsBytes = 8 * connectors.MaxMessageBytes
	maxShownBytes   = 2000
)

// Codec gives a stream connector its Detect and Decode. It is safe for concurrent use.
type Codec struct {
	// Registry is nil if the connection has none.
	Registry *Registry
}

// reader replaces the content of out with one record or one Fault.
type reader func(message []byte, out *batch.Records)

// Decode implements connectors.StreamSource.
func (c Codec) Decode(ctx context.Context, messages []connectors.Message, format stream.Format) (*batch.Records, error) {
	read, err := c.readerFor(ctx, messages, format)
	if err != nil {
		return nil, err
	}
	all := gatherer{columns: map[string]int{}}
	if format.Envelope != "" {
		changes := newChangeReader(format.Changes)
		read = changes.read
		all.widen(changes.fields())
	}
	var one batch.Records
	recorded := recordedReaders{}
	for i, message := range messages {
		switch cause, reason := wrapping(message.Value); {
		case message.Unreadable != "":
			reject(&one, "the source cannot give it", message.Unreadable)
		case cause != "" && (cause != connectors.NoValue || format.Envelope == ""):
			reject(&one, cause, reason)
		case message.Written != nil:
			recorded.of(ctx, message.Written)(message.Value, &one)
		default:
			read(message.Value, &one)
		}
		all.add(&one, int64(i+1), message.Value)
		if len(all.Data) > maxRecordsBytes {
			return nil, problem.New(problem.Limit, "The messages decode to more than the limit of %d MiB. Check that the schema is theirs.", maxRecordsBytes>>20)
		}
		if err := connectors.Interrupted(ctx); err != nil {
			return nil, err
		}
	}
	return &all.Records, nil
}

func (c Codec) readerFor(ctx context.Context, messages []connectors.Message, format stream.Format) (reader, error) {
	if format.Framed && format.Encoding != stream.CSV {
		return c.framedReader(ctx, messages, format.Encoding)
	}
	read, _, err := bareReader(ctx, format)
	return read, err
}

// bareReader also returns the full name of a Protobuf message's type.
func bareReader(ctx context.Context, format stream.Format) (read reader, messageType string, err error) {
	switch {
	case format.Encoding == stream.JSON:
		return json.ReadMessage, "", nil
	case format.Encoding == stream.CSV:
		if err := checkCSV(format); err != nil {
			return nil, "", err
		}
		return csv.NewMessageReader(format.Delimiter, format.Header).Read, "", nil
	case !slices.Contains(stream.Encodings(), format.Encoding):
		return nil, "", invalid("encoding", "The message format %s is not known. Choose JSON, CSV, Avro or Protobuf.", wording.Value(string(format.Encoding)))
	case strings.TrimSpace(format.Schema) == "":
		return nil, "", askForSchema(format.Encoding)
	case len(format.Schema) > MaxSchemaBytes:
		return nil, "", invalid("schema", "The schema is longer than the limit of 1 MiB. Leave out the types that the messages do not use.")
	case format.Encoding == stream.Avro:
		schema, err := avro.ParseMessageSchema(format.Schema)
		if err != nil {
			return nil, "", invalid("schema", "This is not a usable Avro schema: %s. Paste all of the .avsc file.", reasonOf(err))
		}
		return schema.Read, "", nil
	}
	schema, err := protobuf.Compile(ctx, format.Schema, nil)
	if err != nil {
		return nil, "", invalid("schema", "This is not a usable .proto file: %s. Paste all of it, with the messages of its own imports in their place.", reasonOf(err))
	}
	message, err := schema.Named(format.MessageType)
	if err != nil {
		return nil, "", invalid("message_type", "The .proto file has no message %s. Enter the name of one that it defines.", wording.Value(format.MessageType))
	}
	return message.Read, message.Name(), nil
}

func checkCSV(format stream.Format) error {
	var faults problem.List
	if utf8.RuneCountInString(format.Delimiter) != 1 || len(format.Delimiter) > 3 || strings.ContainsAny(format.Delimiter, "\"\r\n\x00") {
		faults.Add("format.delimiter", "The delimiter must be one character, and not a quote or a line break.")
	}
	if len(format.Header) == 0 || len(format.Header) > MaxFields {
		faults.Add("format.header", "The header must name 1 to %s fields.", wording.Number(MaxFields))
	}
	seen := map[string]bool{}
	for _, name := range format.Header {
		if name == "" || seen[strings.ToLower(name)] || format.Delimiter != "" && strings.Contains(name, format.Delimiter) {
			faults.Add("format.header", "The header's name %s is empty, is repeated or holds the delimiter. Give each field a name of its own.", wording.Value(name))
			break
		}
		seen[strings.ToLower(name)] = true
	}
	if format.Framed {
		faults.Add("format.framed", "A Schema Registry does not frame CSV. Choose one or the other.")
	}
	return faults.Err()
}

func invalid(field, format string, args ...any) error {
	return problem.New(problem.Invalid, format, args...).At("format." + field)
}

func reasonOf(err error) string { return wording.Clip(strings.TrimSuffix(err.Error(), "."), 300) }

func reject(out *batch.Records, cause, reason string) {
	out.Reset(nil)
	out.Faults = append(out.Faults, batch.Fault{Cause: cause, Reason: reason})
}

// gatherer joins records whose fields differ, matching them by name.
type gatherer struct {
	batch.Records
	columns map[string]int
}

func (g *gatherer) add(one *batch.Records, line int64, message []byte) {
	if one.Len() > 0 && !g.widen(one.Fields) {
		reject(one, connectors.TooManyFields, fmt.Sprintf("With this message the stream has more than the limit of %d different fields. Nest keys that vary under one key.", MaxFields))
	}
	if one.Len()+len(one.Faults) == 0 {
		return
	}
	if one.Len() == 0 {
		g.Faults = append(g.Faults, batch.Fault{Line: line, Cause: one.Faults[0].Cause, Reason: one.Faults[0].Reason, Text: shown(message)})
		return
	}
	row := g.Len()
	g.Lines = append(g.Lines, line)
	for i := range g.Columns {
		g.Columns[i] = append(g.Columns[i], batch.Cell{})
	}
	for i, field := range one.Fields {
		if cell := one.Columns[i][0]; cell.Kind() != batch.NullCell {
			g.Columns[g.columns[field.Name]][row] = g.Store(cell.Kind(), cell.In(one.Data))
		}
	}
}

// widen adds the fields that are new, unless they are too many. A field keeps a declared type only while all agree on it.
func (g *gatherer) widen(fields []batch.Field) bool {
	var added []batch.Field
	for _, field := range fields {
		if i, known := g.columns[field.Name]; !known {
			added = append(added, field)
		} else if g.Fields[i].Type != field.Type {
			g.Fields[i].Type = ""
		}
	}
	if len(g.Fields)+len(added) > MaxFields {
		return false
	}
	for i, field := range added {
		g.columns[field.Name] = len(g.Fields) + i
	}
	g.Widen(append(g.Fields, added...))
	return true
}

// shown returns the start of a message as text, with \xNN for each byte that is not.
func shown(message []byte) string {
	var text strings.Builder
	for len(message) > 0 && text.Len() < maxShownBytes {
		r, size := utf8.DecodeRune(message)
		if isText(r, size) {
			text.WriteRune(r)
		} else {
			size = 1
			fmt.Fprintf(&text, `\x%02X`, message[0])
		}
		message = message[size:]
	}
	if len(message) > 0 {
		text.WriteString("…")
	}
	return text.String()
}

func isText(r rune, size int) bool {
	return (r != utf8.RuneError || size > 1) && (!unicode.IsControl(r) || r == '\t' || r == '\n' || r == '\r')
}
