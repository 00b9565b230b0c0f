package kafka

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"decant/connectors"
	"decant/problem"
)

const (
	// One reply holds about replyBytes, and from leastPartitionBytes to mostPartitionBytes of each partition. A broker
	// still sends a first batch that is larger.
	replyBytes          = 8 << 20
	leastPartitionBytes = 32 << 10
	mostPartitionBytes  = 1 << 20
	// maxRounds bounds the search through records that turn out to be aborted.
	maxRounds = 64
	// abortMarker is the type of the control record that takes a transaction back.
	abortMarker = 0
)

// cursor reads one partition's offsets from next up to until.
type cursor struct {
	*partition
	next, until int64
	// want is how many messages to keep: the first, or with keepNewest the last.
	want       int
	keepNewest bool
	messages   []connectors.Message
	// full says that next is a message for which there was no room.
	full bool
}

func (c *cursor) done() bool { return c.full || c.next >= c.until }

// fetcher bounds what one call reads, over all of its cursors.
type fetcher struct {
	*session
	roundsLeft, bytesLeft int
}

func newFetcher(s *session) *fetcher {
	return &fetcher{session: s, roundsLeft: maxRounds, bytesLeft: connectors.MaxMessageBytes}
}

// read moves the cursors, which are of one topic, until each is done or none can move.
func (f *fetcher) read(ctx context.Context, cursors []*cursor) error {
	for ; f.roundsLeft > 0; f.roundsLeft-- {
		byLeader := map[int32][]*cursor{}
		for _, c := range cursors {
			if !c.done() {
				byLeader[c.leader] = append(byLeader[c.leader], c)
			}
		}
		anyMoved := false
		for leader, led := range byLeader {
			moved, err := f.fetch(ctx, leader, led)
			if err != nil {
				return err
			}
			anyMoved = anyMoved || moved
		}
		if !anyMoved {
			break
		}
	}
	return nil
}

func (f *fetcher) fetch(ctx context.Context, leader int32, cursors []*cursor) (moved bool, err error) {
	l, err := f.broker(ctx, leader)
	if err != nil {
		return false, err
	}
	topic := fetch.RequestTopic{Topic: cursors[0].topic}
	size := int32(min(max(replyBytes/len(cursors), leastPartitionBytes), mostPartitionBytes))
	byID := map[int32]*cursor{}
	for _, c := range cursors {
		byID[c.id] = c
		topic.Partitions = append(topic.Partitions, fetch.RequestPartition{
			Partition: c.id, CurrentLeaderEpoch: -1, FetchOffset: c.next, LogStartOffset: -1, PartitionMaxBytes: size,
		})
	}
	// The epoch -1 asks for no fetch session, so the broker keeps nothing about us.
	reply, err := ask[*fetch.Response](ctx, l, &fetch.Request{
		ReplicaID: -1, MaxBytes: replyBytes, IsolationLevel: f.isolation(), SessionEpoch: -1, Topics: []fetch.RequestTopic{topic},
	})
	if err != nil {
		return false, err
	}
	if err := topicFault(topic.Topic, reply.ErrorCode); err != nil {
		return false, err
	}
	for _, answered := range reply.Topics {
		for _, answer := range answered.Partitions {
			c := byID[answer.Partition]
			batches, sent := answer.RecordSet.Records.(*protocol.RecordStream)
			if err := topicFault(topic.Topic, answer.ErrorCode); err != nil {
				return false, err
			}
			if c == nil || !sent {
				continue
			}
			if err := f.take(c, batches.Records, answer.AbortedTransactions); err != nil {
				return false, problem.New(problem.BadInput, "Partition %d of %s holds a record that cannot be read (%s). Look for the cause in the broker's log.",
					c.id, topic.Topic, plainly(err))
			}
			moved = true
		}
	}
	if !moved && reply.ThrottleTimeMs > 0 {
		return false, problem.New(problem.Unavailable, "The broker holds this user's reads back, because it is over its quota. Try again later.")
	}
	return moved, nil
}

// take moves a cursor through batches. A broker sends aborted records even to a reader of committed ones, with a list
// of where each such transaction starts: its producer's batches are then void up to the marker that ends it.
func (f *fetcher) take(c *cursor, batches []protocol.RecordReader, aborted []fetch.ResponseTransaction) error {
	slices.SortFunc(aborted, func(a, b fetch.ResponseTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	void := map[int64]bool{}
	reach := func(offset int64) {
		for ; len(aborted) > 0 && aborted[0].FirstOffset <= offset; aborted = aborted[1:] {
			void[aborted[0].ProducerID] = true
		}
	}
	start := c.next
	for _, batch := range batches {
		skip := false
		switch batch := batch.(type) {
		case *protocol.ControlBatch:
			reach(batch.BaseOffset)
			// Compaction may have emptied the batch.
			if marker, err := batch.ReadControlRecord(); err == nil && marker.Type == abortMarker {
				delete(void, batch.ProducerID)
			}
			c.pass(batch.BaseOffset)
			continue
		case *protocol.RecordBatch:
			reach(batch.BaseOffset)
			skip = batch.Attributes.Transactional() && void[batch.ProducerID]
			c.pass(batch.BaseOffset - 1)
		}
		if err := f.takeRecords(c, batch, skip); err != nil {
			return err
		}
	}
	// Compaction took what lay from here to the end of the last batch.
	if c.next == start {
		c.pass(start)
	}
	return nil
}

// pass moves the cursor past an offset.
func (c *cursor) pass(offset int64) {
	if !c.done() {
		c.next = min(max(c.next, offset+1), c.until)
	}
}

func (f *fetcher) takeRecords(c *cursor, batch protocol.RecordReader, skip bool) error {
	for !c.done() {
		record, err := batch.ReadRecord()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if !skip && record.Offset >= c.next && record.Offset < c.until {
			if len(c.messages) >= c.want && !c.keepNewest || f.bytesLeft < sizeOf(record) {
				c.next, c.full = record.Offset, true
				break
			}
			message := connectors.Message{Partition: int(c.id), Offset: connectors.OffsetOf(record.Offset), Time: record.Time}
			var keyErr error
			message.Key, keyErr = protocol.ReadAll(record.Key)
			if message.Value, err = protocol.ReadAll(record.Value); err != nil || keyErr != nil {
				return cmp.Or(err, keyErr)
			}
			f.bytesLeft -= len(message.Key) + len(message.Value)
			c.messages = append(c.messages, message)
			c.messages = c.messages[max(len(c.messages)-c.want, 0):]
		}
		c.pass(record.Offset)
	}
	return nil
}

func sizeOf(record *protocol.Record) (size int) {
	for _, part := range []protocol.Bytes{record.Key, record.Value} {
		if part != nil {
			size += part.Len()
		}
	}
	return size
}
