package pulsar

import (
	"context"
	"sync"
	"time"

	"decant/connectors"
	"decant/problem"
)

// errOverflow follows the last entry that an inbox had room for.
var errOverflow = problem.New(problem.Unavailable, "The messages grew larger faster than Decant could ask for fewer. It takes the rest in smaller steps.")

// delivery is an entry and the room that it takes.
type delivery struct {
	entry
	size int
}

// inbox holds the entries that brokers have sent ahead. Pulsar limits those by their number alone, so past a size it
// drops all further ones, which are delivered again to the next consumer.
type inbox struct {
	arrived chan struct{}

	mutex      sync.Mutex
	waiting    []delivery
	room       int
	overflowed bool
}

func newInbox(room int) *inbox { return &inbox{room: room, arrived: make(chan struct{}, 1)} }

func (b *inbox) widen(by int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.room += by
}

func (b *inbox) put(from *consumer, received frame) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.overflowed = b.overflowed || b.room <= 0; !b.overflowed {
		b.waiting, b.room = append(b.waiting, delivery{parseEntry(from.index, received), len(received.entry)}), b.room-len(received.entry)
	}
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

// take returns the next entry, if there is one by the deadline.
func (b *inbox) take(ctx context.Context, deadline time.Time) (next delivery, came bool, err error) {
	for {
		if next, came, err = b.poll(); came || err != nil {
			return next, came, err
		}
		select {
		case <-b.arrived:
		case <-time.After(time.Until(deadline)):
			return next, false, nil
		case <-ctx.Done():
			return next, false, connectors.Interrupted(ctx)
		}
	}
}

func (b *inbox) poll() (next delivery, came bool, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case len(b.waiting) > 0:
		next, b.waiting[0] = b.waiting[0], delivery{}
		b.waiting, b.room = b.waiting[1:], b.room+next.size
		return next, true, nil
	case b.overflowed:
		return next, false, errOverflow
	}
	return next, false, nil
}
