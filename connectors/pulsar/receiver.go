package pulsar

import (
	"context"
	"errors"
	"slices"
	"time"

	"decant/connectors"
	"decant/problem"
)

const (
	// inboxBytes leaves room for messages to grow eightfold before the permits follow.
	inboxBytes = 8 * connectors.MaxReceivedBytes
	// entryBytes is a broker's default limit. Each partition may always send one entry, so each adds that much room.
	entryBytes = 5 << 20
	// partitionsLife is how long a partition that has been added may go unnoticed.
	partitionsLife = 10 * time.Second
	// ackedAtOnce keeps an acknowledgement far below the size of a frame.
	ackedAtOnce = 10_000
	detachTime  = 3 * time.Second
)

// Subscribe implements connectors.SubscriptionSource.
func (e *explorer) Subscribe(ctx context.Context, path, owner string, onlyNew bool) (connectors.Subscription, error) {
	name := e.values[keyPrefix] + "-" + owner
	return inSession(ctx, e, func(s *session) (connectors.Subscription, error) {
		return connectors.Subscription{Name: name, Made: true}, s.visit(ctx, path, attachment{subscription: name, onlyNew: onlyNew}, cmdCloseConsumer)
	})
}

// Unsubscribe implements connectors.SubscriptionSource.
func (e *explorer) Unsubscribe(ctx context.Context, path string, subscription connectors.Subscription) error {
	_, err := inSession(ctx, e, func(s *session) (struct{}, error) {
		return struct{}{}, s.visit(ctx, path, attachment{subscription: subscription.Name, onlyNew: true}, cmdUnsubscribe)
	})
	if problem.CodeOf(err) == problem.NotFound {
		return nil
	}
	return err
}

// visit attaches to each partition, and leaves it again by a command.
func (s *session) visit(ctx context.Context, path string, how attachment, leave command) error {
	_, partitions, err := s.find(ctx, path)
	if err != nil {
		return err
	}
	return forEach(ctx, partitions, func(ctx context.Context, p partition) error {
		c, err := s.attach(ctx, p, how)
		if err == nil {
			_, err = c.ask(ctx, leave, c.named())
		}
		return err
	})
}

// receiver consumes every partition of a topic.
type receiver struct {
	opener
	subscription string
	inbox        *inbox
	// feeds are by the partition's index, and counted is when the partitions were last counted.
	feeds   []*feed
	counted time.Time
	// messageBytes follows the size of recent messages: up at once, and down slowly.
	messageBytes float64
	// earlier are the marks of the receiver before this one, by partition.
	earlier map[int]mark
}

// feed is one partition's consumer.
type feed struct {
	*consumer
	chunks joiner
	// allowed is how many messages the broker may have sent that have not been taken from the inbox.
	allowed int
	// owed are the entries that Receive has returned.
	owed []position
	// taken is how far the partition has been received, and done how far all of it has been acknowledged.
	taken, done mark
}

// Attach implements connectors.SubscriptionSource.
func (e *explorer) Attach(ctx context.Context, path string, subscription connectors.Subscription) (connectors.Receiver, error) {
	topic, err := e.topicOf(path)
	if err != nil {
		return nil, err
	}
	r := &receiver{opener: opener{session: e.newSession(), topic: topic}, subscription: subscription.Name, inbox: newInbox(inboxBytes), messageBytes: 1 << 20, earlier: parseMarks(subscription.Mark)}
	if err := r.attachToNew(ctx); err != nil {
		r.session.close()
		return nil, e.scrubber.Error(err)
	}
	return r, nil
}

// attachToNew starts at the oldest message of a partition that lacks the subscription. Either the partition is new, or
// the subscription has been removed and the partition's mark tells what has been stored.
func (r *receiver) attachToNew(ctx context.Context) error {
	partitions, err := r.session.partitions(ctx, r.topic)
	if r.counted = time.Now(); err != nil || len(partitions) <= len(r.feeds) {
		return err
	}
	feeds := append(slices.Clone(r.feeds), make([]*feed, len(partitions)-len(r.feeds))...)
	err = forEach(ctx, partitions[len(r.feeds):], func(ctx context.Context, p partition) error {
		c, err := r.session.attach(ctx, p, attachment{subscription: r.subscription, deliver: r.inbox.put})
		done, known := r.earlier[p.index]
		if err == nil && !known {
			done, err = c.brokersMark(ctx)
		}
		feeds[p.index] = &feed{consumer: c, taken: done, done: done}
		return err
	})
	if err == nil {
		r.inbox.widen((len(feeds) - len(r.feeds)) * entryBytes)
		r.feeds = feeds
	}
	return err
}

// refill lets a partition's broker send its share of a batch ahead.
func (r *receiver) refill(f *feed) {
	window := max(int(min(connectors.MaxReceivedBytes/r.messageBytes, 2*connectors.MaxMessages))/len(r.feeds), 1)
	if f.allowed <= window/2 {
		f.allow(window - f.allowed)
		f.allowed = window
	}
}

func (r *receiver) Receive(ctx context.Context, wait time.Duration) ([]connectors.Message, error) {
	found, err := r.gather(ctx, time.Now().Add(wait))
	return found, r.session.scrubber.Error(err)
}

func (r *receiver) gather(ctx context.Context, deadline time.Time) (found []connectors.Message, err error) {
	if time.Since(r.counted) > partitionsLife {
		if err := r.attachToNew(ctx); err != nil {
			return nil, err
		}
	}
	for _, f := range r.feeds {
		select {
		case <-f.link.ended:
			return nil, f.link.fault
		default:
			r.refill(f)
		}
	}
	for size := 0; len(found) < connectors.MaxMessages && size < connectors.MaxReceivedBytes && time.Now().Before(deadline); {
		next, came, err := r.inbox.take(ctx, deadline)
		if errors.Is(err, errOverflow) && len(found) > 0 {
			break
		} else if !came {
			return found, err
		}
		f := r.feeds[next.partition]
		each := float64(next.size)/float64(next.permits()) + 1
		f.allowed, r.messageBytes = f.allowed-next.permits(), max(each, r.messageBytes+(each-r.messageBytes)/4)
		r.refill(f)
		if f.done.covers(next.entry) {
			f.owed = append(f.owed, next.position)
			continue
		}
		f.taken.advance(next.entry)
		for _, whole := range f.chunks.add(next.entry) {
			messages, err := r.open(ctx, whole)
			if err != nil {
				return nil, err
			}
			f.owed = append(f.owed, whole.parts...)
			found, size = append(found, messages...), size+sizeOf(messages)
		}
	}
	return found, nil
}

// Acknowledge names each entry, since the chunks of an unfinished message may lie among them.
func (r *receiver) Acknowledge(ctx context.Context) error {
	const individual = 0
	return r.session.scrubber.Error(forEach(ctx, r.feeds, func(ctx context.Context, f *feed) error {
		for some := range slices.Chunk(f.owed, ackedAtOnce) {
			request := f.named().withNumber(2, individual)
			for _, entry := range some {
				request = request.withBytes(3, entry.encode())
			}
			if _, err := f.ask(ctx, cmdAck, request); err != nil {
				return err
			}
		}
		if f.owed = nil; len(f.chunks.unfinished) == 0 {
			f.done = f.taken
		}
		return nil
	}))
}

// Backlog counts entries.
func (r *receiver) Backlog(ctx context.Context) (*int64, error) {
	backlogs := make([]int64, len(r.feeds))
	err := forEach(ctx, r.feeds, func(ctx context.Context, f *feed) error {
		stats, err := f.ask(ctx, cmdStats, fields{}.withNumber(4, f.id))
		backlogs[f.index] = int64(stats.number(15))
		return err
	})
	var sum int64
	for _, backlog := range backlogs {
		sum += backlog
	}
	return &sum, r.session.scrubber.Error(err)
}

func (r *receiver) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), detachTime)
	defer cancel()
	_ = forEach(ctx, r.feeds, func(ctx context.Context, f *feed) error { return f.detach(ctx) }) // Hanging up does the same, a moment later.
	r.session.close()
	return nil
}
