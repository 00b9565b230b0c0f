package kafka

import (
	"context"
	"slices"

	"decant/connectors"
	"decant/connectors/messages"
	"decant/problem"
	"decant/wording"
)

const (
	// Where markers, aborted records or compaction leave the newest offsets short of messages, Latest looks this many
	// times further back, up to lookBacks times.
	lookBackGrowth = 8
	lookBacks      = 8
)

// Latest implements connectors.StreamSource.
func (e *explorer) Latest(ctx context.Context, name string, limit int) ([]connectors.Message, error) {
	return inSession(ctx, e, func(ctx context.Context, s *session) ([]connectors.Message, error) {
		partitions, err := s.topic(ctx, name)
		if err != nil {
			return nil, err
		}
		return s.latest(ctx, partitions, limit)
	})
}

func (s *session) latest(ctx context.Context, partitions []*partition, limit int) ([]connectors.Message, error) {
	held, readFrom := make([]int64, len(partitions)), make([]int64, len(partitions))
	for i, p := range partitions {
		held[i], readFrom[i] = p.end-p.first, p.end
	}
	shares, found := messages.Share(limit, held), make([][]connectors.Message, len(partitions))
	f := newFetcher(s)
	for round, stretch := 0, int64(1); round < lookBacks; round, stretch = round+1, stretch*lookBackGrowth {
		cursors := make([]*cursor, len(partitions))
		for i, p := range partitions {
			missing, until := shares[i]-len(found[i]), readFrom[i]
			readFrom[i] = max(p.first, until-int64(missing)*stretch)
			cursors[i] = &cursor{partition: p, next: readFrom[i], until: until, want: missing, keepNewest: true}
		}
		if err := f.read(ctx, cursors); err != nil {
			return nil, err
		}
		for i, c := range cursors {
			found[i] = append(c.messages, found[i]...)
		}
	}
	return slices.Concat(found...), nil
}

// ReadOn implements connectors.StreamSource.
func (e *explorer) ReadOn(ctx context.Context, name string, from connectors.Positions, limit int) (connectors.Reading, error) {
	return inSession(ctx, e, func(ctx context.Context, s *session) (connectors.Reading, error) {
		reading := connectors.Reading{Next: connectors.Positions{}, Behind: map[int]bool{}}
		partitions, err := s.topic(ctx, name)
		if err != nil {
			return reading, err
		}
		var cursors []*cursor
		var backlogs []int64
		for _, p := range partitions {
			position, asked := from[int(p.id)]
			if !asked {
				continue
			}
			next, err := resume(p, position)
			if err != nil {
				return reading, err
			}
			if position != "" && position != connectors.OffsetOf(next) {
				reading.Gaps = append(reading.Gaps, connectors.Gap{Partition: int(p.id), From: position, To: connectors.OffsetOf(next)})
			}
			cursors, backlogs = append(cursors, &cursor{partition: p, next: next, until: p.end}), append(backlogs, p.end-next)
		}
		if len(cursors) < len(from) {
			return reading, problem.New(problem.NotFound, "The topic %s has only %s, so it must have been made anew. Start reading it again.",
				wording.Value(name), wording.Count(len(partitions), "partition", "partitions"))
		}
		for i, share := range messages.Share(limit, backlogs) {
			cursors[i].want = share
		}
		if err := newFetcher(s).read(ctx, cursors); err != nil {
			return reading, err
		}
		for _, c := range cursors {
			reading.Messages = append(reading.Messages, c.messages...)
			reading.Next[int(c.id)] = connectors.OffsetOf(c.next)
			if c.next < c.until {
				reading.Behind[int(c.id)] = true
			}
		}
		return reading, nil
	})
}

// resume returns the offset at which a reader goes on: its own, or the partition's first if that one is gone.
func resume(p *partition, position connectors.Offset) (int64, error) {
	next, counted := position.Count()
	switch {
	case position != "" && !counted:
		return 0, problem.New(problem.Invalid, "%s is not an offset. Give a whole number.", wording.Value(string(position)))
	case next < p.first || next > p.end:
		return p.first, nil
	}
	return next, nil
}
