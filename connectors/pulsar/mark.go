package pulsar

import (
	"context"
	"time"
)

// mark is a place in a partition, with the latest publishing time up to there. The time keeps the entries of another
// cluster, whose places start again, from being taken for old ones.
type mark struct {
	position
	published time.Time
}

func (m mark) covers(e entry) bool { return !m.before(e.position) && !e.published().After(m.published) }

func (m *mark) advance(e entry) {
	if m.position = e.position; e.published().After(m.published) {
		m.published = e.published()
	}
}

// brokersMark is where the broker has the subscription.
func (c *consumer) brokersMark(ctx context.Context) (mark, error) {
	reply, err := c.ask(ctx, cmdLastID, c.named())
	if !reply.has(3) {
		return mark{position: beforeAll}, err
	}
	return mark{positionOf(reply.bytes(3)), time.Now()}, err
}

// Mark waits in Postgres across upgrades, so its fields keep their numbers.
func (r *receiver) Mark() []byte {
	var all fields
	for _, f := range r.feeds {
		all = all.withBytes(1, f.done.encode().withNumber(3, uint64(f.index)).withNumber(4, uint64(f.done.published.UnixMilli())))
	}
	return all
}

func parseMarks(all fields) map[int]mark {
	marks := map[int]mark{}
	for _, one := range all.each(1) {
		marks[int(one.number(3))] = mark{positionOf(one), time.UnixMilli(int64(one.number(4)))}
	}
	return marks
}
