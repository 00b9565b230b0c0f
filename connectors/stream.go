package connectors

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/stream"
)

// MessageSource is what a preview needs of a StreamSource or a SubscriptionSource.
type MessageSource interface {
	// Latest returns up to limit of the newest messages, shared among the partitions, by partition and then offset.
	// It returns none, at once, for an empty stream.
	Latest(ctx context.Context, name string, limit int) ([]Message, error)
	// Detect completes a Format from messages, keeping what chosen sets. If a person must help, as with the schema of
	// bare Avro, it returns what it found with a Question error at "format.schema" or another field of the Format.
	Detect(ctx context.Context, messages []Message, chosen stream.Format) (stream.Format, error)
	// Decode gives a record or a Fault for each message. Their Line is the message's place in messages, from 1.
	// An error is about the Format or the Schema Registry, never about one message.
	Decode(ctx context.Context, messages []Message, format stream.Format) (*batch.Records, error)
}

// StreamSource is a source of messages. A stream's name is the Path of its Node and of a Selection. Nothing here
// joins a consumer group, commits a position or waits for messages that have not been written yet.
//
// Its Sample has the Rows of the Latest messages, in the Format that is detected.
type StreamSource interface {
	MessageSource
	// Partitions lists a stream's partitions by ID. A stream that does not exist is a NotFound error.
	Partitions(ctx context.Context, name string) ([]Partition, error)
	// ReadOn returns up to limit messages that follow the positions, shared among the partitions that from names.
	ReadOn(ctx context.Context, name string, from Positions, limit int) (Reading, error)
	// Access says how another consumer reaches a stream. It contacts nothing.
	Access(name string) stream.Access
}

// The limits of one call of Latest or ReadOn, which returns fewer messages rather than pass them.
const (
	MaxMessages     = 10_000
	MaxMessageBytes = 32 << 20
)

// SampleMessages is how many messages a stream's Sample asks for.
const SampleMessages = 1000

// NoValue is the Cause of the Fault for a message without a value, such as the tombstone of a compacted topic.
const NoValue = "the message has no value"

// TooManyFields is the Cause of a Fault that depends on the other messages of the same Decode.
const TooManyFields = "too many fields"

// Offset is a place in a partition, in its system's spelling: a count in Kafka, a sequence number in Kinesis.
type Offset string

// OffsetOf returns the Offset of a count.
func OffsetOf(count int64) Offset { return Offset(strconv.FormatInt(count, 10)) }

// Count returns the Offset as a number, if it is one that fits. Only in a Counted partition do differences mean anything.
func (o Offset) Count() (int64, bool) {
	count, err := strconv.ParseInt(string(o), 10, 64)
	return count, err == nil
}

// Compare orders two decimal Offsets of one partition, whatever their size. The empty one is the first.
func (o Offset) Compare(other Offset) int {
	return cmp.Or(cmp.Compare(len(o), len(other)), strings.Compare(string(o), string(other)))
}

// Positions say, by partition ID, how far a reader has come, as consumers of that system record it: in Kafka the next
// offset to read, in Kinesis the last sequence number read. An empty Offset is before the oldest message.
type Positions map[int]Offset

// Partition is one ordered part of a stream.
type Partition struct {
	// ID is Kafka's partition, or the number at the end of a shard's Name.
	ID   int    `json:"id"`
	Name string `json:"name,omitempty"`
	// First is the position before the oldest message that is kept. End is that of a reader who has caught up: it stops
	// before an open transaction, and is empty where the system does not tell, as for an open shard.
	First Offset `json:"first"`
	End   Offset `json:"end"`
	// Counted says that offsets go up by one, so that End less First is the most messages there can be. There are
	// fewer after compaction, and where transaction markers and aborted records take up offsets.
	Counted bool `json:"counted"`
	// Rate is the messages a second of the last few minutes, or nil if that is not known.
	Rate *float64 `json:"rate,omitempty"`
	// A Closed partition gets no more messages. Its keys go on in those that name it among their Parents.
	Closed  bool  `json:"closed,omitempty"`
	Parents []int `json:"parents,omitempty"`
}

// Message is one entry of a partition. Key and Value are nil where it has none.
type Message struct {
	Partition  int
	Offset     Offset
	Key, Value []byte
	Time       time.Time
	// ID is set by a SubscriptionSource, in place of Offset. With Time, it tells a message that is delivered again.
	ID string
	// Written, if set, is the format and schema that the source has on record for this message.
	Written *stream.Format
	// Unreadable, if set, is a sentence on why the source cannot give the Value.
	Unreadable string
}

// Reading is what one ReadOn found.
type Reading struct {
	// Messages are by partition and then offset.
	Messages []Message
	// Next has the position from which to go on, for each partition that was asked for. It is past any transaction
	// markers and aborted records at the end.
	Next Positions
	// Behind has the partitions that hold more after Next. A reader with no Messages that is not Behind has caught up,
	// whatever the offsets say.
	Behind map[int]bool
	// Gaps are where a position was no longer in its partition.
	Gaps []Gap
}

// Gap says that reading went on at To, because From is gone: its messages were deleted or, if To is the lower, the
// stream was made anew.
type Gap struct {
	Partition int    `json:"partition"`
	From      Offset `json:"from"`
	To        Offset `json:"to"`
}
