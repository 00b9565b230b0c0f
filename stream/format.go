// Package stream describes a stream of messages in terms that suit every system: how its messages are written, and
// how a consumer reaches it. Connectors give these descriptions, and package dataset turns them into Pinot's settings.
package stream

// Encoding is how one record is written in a message.
type Encoding string

// The encodings.
const (
	JSON     Encoding = "json"
	CSV      Encoding = "csv"
	Avro     Encoding = "avro"
	Protobuf Encoding = "protobuf"
)

// Encodings lists every Encoding, in the order in which forms offer them.
func Encodings() []Encoding { return []Encoding{JSON, CSV, Avro, Protobuf} }

// Format says how to read a stream's messages, each of which holds one record. The zero Format means detect.
type Format struct {
	Encoding Encoding `json:"encoding,omitempty" yaml:"encoding,omitempty"`
	// Framed says that each message starts with the id of its schema in a Schema Registry.
	Framed bool `json:"framed,omitempty" yaml:"framed,omitempty"`
	// Schema is an Avro schema or the text of a .proto file. Bare Avro and Protobuf need one. For framed messages
	// it records the newest schema in the sample, while each message is read by the one that it names.
	Schema string `json:"schema,omitempty" yaml:"schema,omitempty"`
	// MessageType is the full name of a Protobuf message. The default is the first in the Schema.
	MessageType string `json:"message_type,omitempty" yaml:"message_type,omitempty"`
	// Header names the fields of a CSV message, and Delimiter is the one character between them.
	Header    []string `json:"header,omitempty" yaml:"header,omitempty"`
	Delimiter string   `json:"delimiter,omitempty" yaml:"delimiter,omitempty"`
	// Envelope is debezium for JSON messages that are changes to a table's rows. Each is then read as its row.
	Envelope Envelope `json:"envelope,omitempty" yaml:"envelope,omitempty"`
	// Changes describes the messages of an Envelope. It is detected.
	Changes Changes `json:"changes,omitzero" yaml:"changes,omitempty"`
}
