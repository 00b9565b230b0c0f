package pulsar

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// command is a type of Pulsar's BaseCommand, and also the number of the field that holds its body.
type command = protowire.Number

// The commands of PulsarApi.proto that a consumer uses.
const (
	cmdConnect         command = 2
	cmdConnected       command = 3
	cmdSubscribe       command = 4
	cmdMessage         command = 9
	cmdAck             command = 10
	cmdFlow            command = 11
	cmdUnsubscribe     command = 12
	cmdSuccess         command = 13
	cmdError           command = 14
	cmdCloseConsumer   command = 16
	cmdPing            command = 18
	cmdPong            command = 19
	cmdPartitions      command = 21
	cmdPartitionsReply command = 22
	cmdLookup          command = 23
	cmdLookupReply     command = 24
	cmdStats           command = 25
	cmdStatsReply      command = 26
	cmdLastID          command = 29
	cmdLastIDReply     command = 30
	cmdTopics          command = 32
	cmdTopicsReply     command = 33
	cmdSchema          command = 34
	cmdSchemaReply     command = 35
	cmdAckReply        command = 38
)

// requestIDField says where each request that is answered has its id.
var requestIDField = map[command]protowire.Number{
	cmdSubscribe: 5, cmdAck: 8, cmdUnsubscribe: 2, cmdCloseConsumer: 2, cmdPartitions: 2, cmdLookup: 2, cmdStats: 1, cmdLastID: 2, cmdTopics: 1, cmdSchema: 1,
}

// replyFields says where each reply has its request's id and, if it can fail, the code and the text of that.
var replyFields = map[command]struct{ id, code, text protowire.Number }{
	cmdSuccess: {id: 1}, cmdError: {1, 2, 3}, cmdPartitionsReply: {2, 4, 5}, cmdLookupReply: {4, 6, 7}, cmdStatsReply: {1, 2, 3},
	cmdLastIDReply: {id: 2}, cmdTopicsReply: {id: 1}, cmdSchemaReply: {1, 2, 3}, cmdAckReply: {6, 4, 5},
}

// fields is an encoded Protobuf message. Reading stops at any damage, so what follows it is absent.
type fields []byte

func (f fields) withNumber(field protowire.Number, value uint64) fields {
	return protowire.AppendVarint(protowire.AppendTag(f, field, protowire.VarintType), value)
}

func (f fields) withFlag(field protowire.Number, value bool) fields {
	return f.withNumber(field, protowire.EncodeBool(value))
}

func (f fields) withBytes(field protowire.Number, value []byte) fields {
	return protowire.AppendBytes(protowire.AppendTag(f, field, protowire.BytesType), value)
}

func (f fields) withText(field protowire.Number, value string) fields {
	return f.withBytes(field, []byte(value))
}

// each yields every value of a field, as a number or as bytes.
func (f fields) each(field protowire.Number) iter.Seq2[uint64, fields] {
	return func(yield func(uint64, fields) bool) {
		for rest := f; len(rest) > 0; {
			found, kind, tagSize := protowire.ConsumeTag(rest)
			if tagSize < 0 || kind == protowire.StartGroupType {
				return
			}
			size := protowire.ConsumeFieldValue(found, kind, rest[tagSize:])
			if size < 0 {
				return
			}
			value := rest[tagSize : tagSize+size]
			if rest = rest[tagSize+size:]; found != field {
				continue
			}
			var number uint64
			var content []byte
			if kind == protowire.BytesType {
				content, _ = protowire.ConsumeBytes(value)
			}
			if kind == protowire.VarintType {
				number, _ = protowire.ConsumeVarint(value)
			}
			if !yield(number, content) {
				return
			}
		}
	}
}

func (f fields) has(field protowire.Number) bool {
	for range f.each(field) {
		return true
	}
	return false
}

func (f fields) number(field protowire.Number) uint64 {
	for number := range f.each(field) {
		return number
	}
	return 0
}

func (f fields) bytes(field protowire.Number) fields {
	for _, content := range f.each(field) {
		return content
	}
	return nil
}

func (f fields) text(field protowire.Number) string { return string(f.bytes(field)) }

// maxFrameBytes is far above the 5 MB that a broker allows by default.
const maxFrameBytes = 64 << 20

var errNotPulsar = errors.New("the reply is not Pulsar's")

// frame is one command and, after a message's, the entry.
type frame struct {
	command command
	body    fields
	entry   []byte
}

func encodeFrame(kind command, body fields) []byte {
	base := fields{}.withNumber(1, uint64(kind)).withBytes(kind, body)
	sizes := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(base)+4)), uint32(len(base)))
	return append(sizes, base...)
}

func readFrame(from io.Reader, limit uint32) (frame, error) {
	var head [4]byte
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return frame{}, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > limit {
		return frame{}, errNotPulsar
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(from, content); err != nil {
		return frame{}, err
	}
	base, entry, whole := cutSized(content)
	if !whole || !fields(base).has(1) {
		return frame{}, errNotPulsar
	}
	kind := command(fields(base).number(1))
	return frame{kind, fields(base).bytes(kind), entry}, nil
}

// cutSized cuts off a part that starts with its size, in four bytes.
func cutSized(data []byte) (part, rest []byte, whole bool) {
	if len(data) < 4 || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, false
	}
	end := 4 + int(binary.BigEndian.Uint32(data))
	return data[4:end], data[end:], true
}

// position is an entry's place in its partition.
type position struct{ ledger, entry int64 }

func positionOf(id fields) position { return position{int64(id.number(1)), int64(id.number(2))} }

func (p position) encode() fields {
	return fields{}.withNumber(1, uint64(p.ledger)).withNumber(2, uint64(p.entry))
}

func (p position) before(other position) bool {
	return p.ledger < other.ledger || p.ledger == other.ledger && p.entry < other.entry
}
