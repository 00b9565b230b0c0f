package pulsar

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/connectors"
	"decant/problem"
)

const (
	// sampledPartitions is how many a preview reads from.
	sampledPartitions = 32
	// lookBackGrowth is how many times further back Latest reads when the entries so far hold too few messages.
	lookBackGrowth = 8
	// quietTime ends a read whose last entry does not come, as that of an aborted transaction does not.
	quietTime = 3 * time.Second
)

var (
	beforeAll = position{-1, -1}
	afterAll  = position{math.MaxInt64, math.MaxInt64}
)

// Latest reads as Pulsar's readers do, through a subscription that is not durable.
func (e *explorer) Latest(ctx context.Context, path string, limit int) ([]connectors.Message, error) {
	return inSession(ctx, e, func(s *session) ([]connectors.Message, error) {
		topic, partitions, err := s.find(ctx, path)
		if err != nil {
			return nil, err
		}
		lasts := make([]position, len(partitions))
		err = forEach(ctx, partitions, func(ctx context.Context, p partition) (err error) {
			lasts[p.index], err = s.lastPosition(ctx, p)
			return err
		})
		partitions = slices.DeleteFunc(partitions, func(p partition) bool { return lasts[p.index].entry < 0 })
		if partitions = partitions[:max(min(len(partitions), sampledPartitions, limit), 0)]; err != nil || len(partitions) == 0 {
			return nil, err
		}
		found := make([][]connectors.Message, len(lasts))
		err = forEach(ctx, partitions, func(ctx context.Context, p partition) (err error) {
			r := reader{opener: opener{session: s, topic: topic}, partition: p, want: min(limit, connectors.MaxMessages) / len(partitions), room: connectors.MaxMessageBytes / len(partitions)}
			found[p.index], err = r.newest(ctx, lasts[p.index])
			return err
		})
		return slices.Concat(found...), err
	})
}

func forEach[T any](ctx context.Context, all []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPartitions)
	for _, one := range all {
		group.Go(func() error { return work(ctx, one) })
	}
	return group.Wait()
}

func (s *session) readerName() string { return s.values[keyPrefix] + "-preview-" + rand.Text()[:10] }

// lastPosition has a negative entry for an empty partition.
func (s *session) lastPosition(ctx context.Context, p partition) (position, error) {
	c, err := s.attach(ctx, p, attachment{subscription: s.readerName(), start: &afterAll})
	if p.ofMany && problem.CodeOf(err) == problem.NotFound {
		return beforeAll, nil
	} else if err != nil {
		return beforeAll, err
	}
	reply, err := c.ask(ctx, cmdLastID, c.named())
	if err == nil {
		err = c.detach(ctx)
	}
	return positionOf(reply.bytes(1)), err
}

// reader samples one partition.
type reader struct {
	opener
	partition partition
	// want is in messages, and room in bytes.
	want, room int
}

// newest reads back through the last ledger. The one before it cannot be found without the admin API, so a sample that
// is still short is filled from the oldest messages.
func (r *reader) newest(ctx context.Context, last position) (found []connectors.Message, err error) {
	for stretch := int64(1); ; stretch = min(stretch*lookBackGrowth, int64(2*r.want)) {
		from := position{last.ledger, max(last.entry-stretch+1, 0)}
		var full bool
		found, full, err = r.read(ctx, from, position{last.ledger, last.entry + 1}, math.MaxInt)
		switch {
		case err != nil || full || len(found) >= r.want || from.entry > 0 && stretch >= int64(2*r.want):
			return found[max(len(found)-r.want, 0):], err
		case from.entry == 0:
			older, _, err := r.read(ctx, beforeAll, from, r.want-len(found))
			return append(older[:min(len(older), r.want-len(found))], found...), err
		}
	}
}

// read returns the messages from one position until before another, and stops early at enough or when its room is full.
func (r *reader) read(ctx context.Context, from, until position, enough int) (found []connectors.Message, full bool, err error) {
	const permits = 16
	start := position{from.ledger, max(from.entry-1, -1)}
	inbox := newInbox(max(r.room, 1))
	c, err := r.session.attach(ctx, r.partition, attachment{subscription: r.session.readerName(), start: &start, deliver: inbox.put})
	if err != nil {
		return nil, false, err
	}
	c.allow(permits)
	var chunks joiner
	for size, done := 0, false; !done && !full && len(found) < enough; {
		next, came, err := inbox.take(ctx, time.Now().Add(quietTime))
		if full = errors.Is(err, errOverflow); err != nil && !full {
			return nil, false, err
		} else if !came || !next.before(until) {
			break
		}
		c.allow(next.permits())
		if done = next.position == (position{until.ledger, until.entry - 1}); next.before(from) {
			continue
		}
		for _, whole := range chunks.add(next.entry) {
			messages, err := r.open(ctx, whole)
			if err != nil {
				return nil, false, err
			}
			found, size = append(found, messages...), size+sizeOf(messages)
		}
		full = size >= r.room
	}
	return found, full, c.detach(ctx)
}

func sizeOf(messages []connectors.Message) (size int) {
	for _, message := range messages {
		size += len(message.Value)
	}
	return size
}
