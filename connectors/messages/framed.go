package messages

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"decant/batch"
	"decant/connectors"
	"decant/formats/json"
	"decant/formats/protobuf"
	"decant/problem"
	"decant/stream"
)

const (
	// maxSchemas bounds the look-ups of one sample, since stray bytes can name any id.
	maxSchemas = 100
	// maxNesting bounds the path to a Protobuf message's type.
	maxNesting = 32
)

// frame is Confluent's: a zero byte and the schema's id in four, then for Protobuf the path to the message's type.
var frame sr.ConfluentHeader

// looksFramed expects the ids of a real registry, which stay below 2^24.
func looksFramed(value []byte) bool { return len(value) >= 5 && value[0] == 0 && value[1] == 0 }

// schemasOf fetches the schemas that the values name, the most used first.
func (c Codec) schemasOf(ctx context.Context, values [][]byte) (schemas map[int]*registered, byUse []int, err error) {
	uses := map[int]int{}
	for _, value := range values {
		if id, _, err := frame.DecodeID(value); err == nil {
			if uses[id]++; uses[id] == 1 {
				byUse = append(byUse, id)
			}
		}
	}
	slices.SortStableFunc(byUse, func(a, b int) int { return uses[b] - uses[a] })
	byUse = byUse[:min(len(byUse), maxSchemas)]
	schemas = map[int]*registered{}
	for _, id := range byUse {
		if schemas[id], err = c.Registry.schema(ctx, id); err != nil {
			return nil, nil, err
		}
	}
	return schemas, byUse, nil
}

func noRegistry() error {
	return problem.New(problem.Invalid, "The messages name their schemas in a Schema Registry, and the connection has none. Add the registry to the connection.")
}

// detectFramed takes the encoding that is most used, and the newest schema in it.
func (c Codec) detectFramed(ctx context.Context, values [][]byte, chosen stream.Format) (stream.Format, error) {
	if c.Registry == nil {
		return chosen, noRegistry()
	}
	schemas, byUse, err := c.schemasOf(ctx, values)
	if err != nil {
		return chosen, err
	}
	format, newest := stream.Format{Encoding: chosen.Encoding, Framed: true}, -1
	var unusable error
	for _, id := range byUse {
		switch schema := schemas[id]; {
		case schema.fault != nil && unusable == nil:
			unusable = schema.fault
		case schema.fault == nil && id > newest && (format.Encoding == "" || format.Encoding == schema.encoding):
			format.Encoding, format.Schema, newest = schema.encoding, schema.text, id
		}
	}
	switch {
	case newest >= 0:
		format.MessageType = schemas[newest].typeOfFirst(values, newest)
		return format, nil
	case unusable != nil:
		return chosen, problem.New(problem.BadInput, "%s Check that the connection has the registry that the producer uses.", unusable)
	case len(byUse) > 0:
		return chosen, invalid("encoding", "The registry says that the messages are in the format %s. Let the format be detected.", schemas[byUse[0]].encoding)
	case len(values) > 0:
		return chosen, invalid("framed", "The messages do not start with a schema's id. Let the format be detected.")
	}
	return chosen, nil
}

// typeOfFirst names the Protobuf type of the first value with this schema.
func (s *registered) typeOfFirst(values [][]byte, id int) string {
	for _, value := range values {
		if named, body, err := frame.DecodeID(value); err == nil && named == id && s.encoding == stream.Protobuf {
			if message, _, err := s.protobufType(body); err == nil {
				return message.Name()
			}
		}
	}
	return ""
}

func (c Codec) framedReader(ctx context.Context, messages []connectors.Message, encoding stream.Encoding) (reader, error) {
	if c.Registry == nil {
		return nil, noRegistry()
	}
	values := make([][]byte, len(messages))
	for i, message := range messages {
		values[i] = message.Value
	}
	schemas, _, err := c.schemasOf(ctx, values)
	return func(message []byte, out *batch.Records) {
		const badSchema = "its schema cannot be used"
		id, body, err := frame.DecodeID(message)
		switch schema := schemas[id]; {
		case err != nil:
			reject(out, "no Schema Registry frame", "The message does not start with a schema's id, as the others do (\"unknown magic byte\"). "+
				"Have its producer use the registry's serializer.")
		case schema == nil:
			reject(out, badSchema, fmt.Sprintf("The message names the schema %d, and the sample already names the limit of %d others.", id, maxSchemas))
		case schema.fault != nil:
			reject(out, badSchema, schema.fault.Error())
		case schema.encoding != encoding:
			reject(out, badSchema, fmt.Sprintf("The schema %d is in the format %s, and the stream is read as %s.", id, schema.encoding, encoding))
		default:
			schema.read(body, out)
		}
	}, err
}

func (s *registered) read(body []byte, out *batch.Records) {
	switch s.encoding {
	case stream.Avro:
		s.avro.Read(body, out)
	case stream.Protobuf:
		if message, body, err := s.protobufType(body); err == nil {
			message.Read(body, out)
		} else {
			reject(out, "does not fit the Protobuf schema", "The message names a type that its schema does not define.")
		}
	default:
		json.ReadMessage(body, out)
	}
}

func (s *registered) protobufType(body []byte) (message *protobuf.Type, rest []byte, err error) {
	path, rest, err := frame.DecodeIndex(body, maxNesting)
	if err != nil || len(path) == 0 {
		return nil, nil, errors.Join(err, sr.ErrBadHeader)
	}
	message, err = s.protobuf.At(path)
	return message, rest, err
}
