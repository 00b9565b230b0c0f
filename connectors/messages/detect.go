package messages

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"strconv"
	"strings"
	"unicode/utf8"

	"decant/batch"
	"decant/connectors"
	"decant/formats"
	"decant/formats/csv"
	"decant/formats/protobuf"
	"decant/problem"
	"decant/stream"
)

// The causes of messages that hold their records inside something that Pinot does not open.
const (
	causeAggregated = "packed by the Kinesis Producer Library"
	causeCompressed = "compressed by its producer"
	causeAvroFile   = "a whole Avro file"
)

// wrapping says why a value cannot be a record in any format, or returns empty strings.
func wrapping(value []byte) (cause, reason string) {
	switch {
	case len(value) == 0:
		return connectors.NoValue, "The message has no value, so it makes no row."
	case isAggregated(value):
		return causeAggregated, "The Kinesis Producer Library packed several events into one record, which Pinot cannot unpack. " +
			"Set AggregationEnabled to false in the producer."
	case bytes.HasPrefix(value, []byte("\x1f\x8b\x08")), bytes.HasPrefix(value, []byte("\x28\xb5\x2f\xfd")):
		return causeCompressed, "The producer compressed the value itself, and Pinot cannot expand it. Have it write plain values."
	case bytes.HasPrefix(value, []byte("Obj\x01")):
		return causeAvroFile, "The value is a whole Avro file, which Pinot cannot read from a stream. Have the producer write bare records."
	}
	return "", ""
}

// isAggregated knows the library's record by its first four bytes and the checksum at its end.
func isAggregated(value []byte) bool {
	rest, marked := bytes.CutPrefix(value, []byte("\xf3\x89\x9a\xc2"))
	size := len(rest) - md5.Size
	return marked && size > 0 && md5.Sum(rest[:size]) == [md5.Size]byte(rest[size:])
}

// Detect implements connectors.StreamSource. The format is that of most messages; Decode reports the others.
func (c Codec) Detect(ctx context.Context, messages []connectors.Message, chosen stream.Format) (stream.Format, error) {
	if format, found := recordedFormat(messages); found {
		return format, nil
	}
	if chosen.Envelope != "" {
		return detectChanges(messages, chosen)
	}
	values, err := readable(messages)
	switch {
	case err != nil:
		return chosen, err
	case len(values) > 0 || chosen.Encoding != "":
	case len(messages) == 0:
		return chosen, problem.New(problem.BadInput, "The stream has no messages, so there is nothing to learn its columns from. Write a few to it, then try again.")
	default:
		return chosen, problem.New(problem.BadInput, "The stream's newest messages have no values. Write a few that do, then try again.")
	}
	format := chosen
	// A schema that a person gave says that the messages are bare, though they may start as a frame does.
	if format.Framed || format.Schema == "" && format.Encoding != stream.CSV && most(values, looksFramed) {
		return c.detectFramed(ctx, values, format)
	}
	format.Encoding = cmp.Or(format.Encoding, guessEncoding(values, format.Schema))
	if format.Encoding == stream.CSV {
		format = completeCSV(values, format)
	}
	_, messageType, err := bareReader(ctx, format)
	if err == nil {
		format.MessageType = messageType
	}
	return format, err
}

// readable returns the values that may be records. If most are wrapped, the error says in what.
func readable(messages []connectors.Message) (values [][]byte, err error) {
	wrapped := 0
	var lastReason string
	for _, message := range messages {
		if message.Unreadable != "" {
			wrapped, lastReason = wrapped+1, message.Unreadable
			continue
		}
		switch cause, reason := wrapping(message.Value); cause {
		case connectors.NoValue:
		case "":
			values = append(values, message.Value)
		default:
			wrapped, lastReason = wrapped+1, reason
		}
	}
	if wrapped > 0 && wrapped >= len(values) {
		return nil, problem.New(problem.BadInput, "%s", lastReason)
	}
	return values, nil
}

func most(values [][]byte, holds func([]byte) bool) bool {
	count := 0
	for _, value := range values {
		if holds(value) {
			count++
		}
	}
	return count > 0 && 2*count >= len(values)
}

func guessEncoding(values [][]byte, schema string) stream.Encoding {
	switch schema = strings.TrimSpace(schema); {
	case strings.HasPrefix(schema, "{"):
		return stream.Avro
	case schema != "":
		return stream.Protobuf
	case most(values, looksLikeJSON):
		return stream.JSON
	case most(values, isPlainText):
		return stream.CSV
	case most(values, protobuf.Plausible):
		return stream.Protobuf
	}
	return stream.Avro
}

func looksLikeJSON(value []byte) bool {
	value = bytes.TrimLeft(value, " \t\r\n\uFEFF")
	return bytes.HasPrefix(value, []byte("{")) || bytes.HasPrefix(value, []byte("[{"))
}

func isPlainText(value []byte) bool {
	// A Protobuf message whose first field is a string starts with a line feed.
	if value[0] == '\n' {
		return false
	}
	for len(value) > 0 {
		r, size := utf8.DecodeRune(value)
		if !isText(r, size) {
			return false
		}
		value = value[size:]
	}
	return true
}

func askForSchema(encoding stream.Encoding) error {
	if encoding == stream.Avro {
		return problem.New(problem.Question, "The messages are binary, most likely Avro, and name no schema. Paste their Avro schema.").At("format.schema")
	}
	return problem.New(problem.Question, "The messages are binary, most likely Protobuf, and name no schema. Paste their .proto file.").At("format.schema")
}

// completeCSV finds the delimiter, and names as many fields as most messages have.
func completeCSV(values [][]byte, format stream.Format) stream.Format {
	if format.Delimiter == "" {
		format.Delimiter = sniffDelimiter(values)
	}
	format.Delimiter = csv.DelimiterNamed(format.Delimiter)
	if len(format.Header) > 0 || len(values) == 0 {
		return format
	}
	rows := csv.NewMessageReader(format.Delimiter, nil)
	widths, usual := map[int]int{}, 0
	for _, value := range values {
		width := rows.Width(value)
		if widths[width]++; widths[width] > widths[usual] {
			usual = width
		}
	}
	for i := range usual {
		format.Header = append(format.Header, "column_"+strconv.Itoa(i+1))
	}
	return format
}

func sniffDelimiter(values [][]byte) string {
	lines := make([][]byte, min(len(values), 200))
	for i := range lines {
		lines[i] = bytes.TrimRight(values[i], "\r\n")
	}
	options := formats.Options{Format: formats.CSV, Quote: `"`, Comment: formats.None, Encoding: "utf-8", Header: new(false), SkipLines: new(0)}
	file, err := formats.Open("the sample", bytes.NewReader(append(bytes.Join(lines, []byte("\n")), '\n')), options, "")
	if err != nil {
		return ","
	}
	defer file.Close()
	_ = file.Next(new(batch.Records)) // Only the dialect matters.
	if dialect := file.Info().Dialect; dialect != nil && len(dialect.Delimiter) == 1 && dialect.Delimiter != "\x00" {
		return dialect.Delimiter
	}
	return ","
}
