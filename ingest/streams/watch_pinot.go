package streams

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/connectors"
	"decant/pinot"
)

const (
	// shownSegments is how many of each partition's newest segments a Status has, and shownFaults how many others.
	shownSegments = 3
	shownFaults   = 20
	parallelAsks  = 4
)

// stateOf takes the worst of a segment's replicas.
func stateOf(s pinot.StreamSegment) State {
	state := Sealed
	for server, wanted := range s.Wanted {
		switch actual := s.Actual[server]; {
		case actual == "ERROR" || wanted == "OFFLINE":
			return Failed
		case actual != "CONSUMING" && actual != "ONLINE":
			state = Starting
		case wanted == "CONSUMING" && state == Sealed:
			state = Consuming
		}
	}
	return state
}

func serving(s pinot.StreamSegment) (replicas int) {
	for _, state := range s.Actual {
		if state == "CONSUMING" || state == "ONLINE" {
			replicas++
		}
	}
	return replicas
}

// follows reports whether a segment is the next of its partition.
func follows(earlier, later string) bool {
	sequence := func(name string) int {
		n, _ := strconv.Atoi(strings.Split(name, "__")[2])
		return n
	}
	return sequence(earlier)+1 == sequence(later)
}

// offsetOf reads Pinot's spelling of a position: a count, or for Kinesis an object of one shard and its sequence number.
func offsetOf(text string) connectors.Offset {
	var shards map[string]string
	if json.Unmarshal([]byte(text), &shards) == nil {
		for _, sequence := range shards {
			return connectors.Offset(sequence)
		}
	}
	return connectors.Offset(text)
}

func (l *look) askPinot(ctx context.Context) error {
	name := l.Spec.Name
	if _, err := l.Pinot.RealtimeTable(ctx, name); err != nil {
		return err
	}
	pause, err := l.Pinot.PauseStatus(ctx, name)
	if err != nil {
		return err
	}
	l.status.Paused = pause.Paused
	if err := l.listSegments(ctx); err != nil {
		return err
	}
	// This fails when no server answers, which the segments' states then show.
	consumers, _ := l.Pinot.ConsumingSegments(ctx, name)
	for i, segment := range l.status.Segments {
		if i+1 < len(l.status.Segments) && l.status.Segments[i+1].Partition == segment.Partition {
			continue
		}
		p := Partition{ID: segment.Partition, State: segment.State, Offset: cmp.Or(segment.End, segment.Start)}
		var offsets []connectors.Offset
		for _, consumer := range consumers[segment.Name] {
			for _, offset := range consumer.Offsets {
				offsets = append(offsets, offsetOf(offset))
			}
		}
		before := find(l.previous.Partitions, p.ID)
		if len(offsets) > 0 {
			p.Offset = slices.MinFunc(offsets, connectors.Offset.Compare)
		} else if p.State == Consuming && before != nil && before.Offset.Compare(p.Offset) > 0 {
			p.Offset = before.Offset // its server did not answer this time
		}
		if _, isCount := segment.Start.Count(); len(offsets) == 0 && p.State == Consuming && !isCount {
			p.Offset, p.Estimate = segment.Start, &Estimate{Segment: segment.Name}
			if before != nil && before.Estimate != nil && before.Estimate.Segment == segment.Name {
				p.Offset, p.Estimate.Rows = before.Offset, before.Estimate.Rows
			}
		}
		l.status.Partitions = append(l.status.Partitions, p)
	}
	return nil
}

func (l *look) listSegments(ctx context.Context) error {
	all, err := l.Pinot.StreamSegments(ctx, l.Spec.Name)
	if err != nil {
		return err
	}
	faults := 0
	for i, s := range all {
		state, isNew := stateOf(s), i+shownSegments >= len(all) || all[i+shownSegments].Partition != s.Partition
		if state == Sealed {
			l.status.Sealed++
		}
		if isFault := state != Sealed && !isAbandoned(s) && faults < shownFaults; isNew || isFault {
			l.status.Segments = append(l.status.Segments, Segment{Name: s.Name, Partition: s.Partition, State: state, Serving: serving(s), Wanted: len(s.Wanted)})
			if !isNew {
				faults++
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelAsks)
	for i := range l.status.Segments {
		s := &l.status.Segments[i]
		// What the controller records changes only when a segment is sealed.
		if j := slices.IndexFunc(l.previous.Segments, func(old Segment) bool { return old.Name == s.Name }); j >= 0 {
			if old := l.previous.Segments[j]; old.End != "" || s.State == Consuming {
				s.Start, s.End, s.Rows, s.Created = old.Start, old.End, old.Rows, old.Created
				continue
			}
		}
		group.Go(func() error {
			span, err := l.Pinot.SegmentSpan(ctx, l.Spec.Name, s.Name)
			s.Start, s.End, s.Rows, s.Created = offsetOf(span.Start), offsetOf(span.End), span.Rows, span.Created
			if err != nil && s.State == Sealed {
				return nil // retention may just have deleted it
			}
			return err
		})
	}
	return group.Wait()
}

// isAbandoned reports whether every consumer gave the segment up, so that a later one reads its messages again.
func isAbandoned(s pinot.StreamSegment) bool {
	for _, wanted := range s.Wanted {
		if wanted != "OFFLINE" {
			return false
		}
	}
	return true
}

// countRows asks only what Pinot can answer from each segment's metadata, so that a large table costs no scan.
func (l *look) countRows(ctx context.Context) {
	rows, newest, err := l.count(ctx, l.Spec.Name, "")
	if l.queryErr = err; err == nil {
		l.status.Rows, l.status.Newest = rows, newest
	}
	var group errgroup.Group
	group.SetLimit(parallelAsks)
	for i := range l.status.Partitions {
		p := &l.status.Partitions[i]
		before := find(l.previous.Partitions, p.ID)
		if before != nil {
			p.Rows = before.Rows
		}
		group.Go(func() error {
			p.RowsAreStale = before == nil || before.RowsAreStale || before.Offset != p.Offset || l.status.Rows != l.previous.Rows
			if p.RowsAreStale && l.queryErr == nil && p.State != Unassigned {
				pattern := "^" + regexp.QuoteMeta(l.Spec.Name) + "__" + strconv.Itoa(p.ID) + "__"
				if rows, _, err := l.count(ctx, pinot.RealtimeName(l.Spec.Name), " WHERE REGEXP_LIKE($segmentName, "+pinot.Literal(pattern)+")"); err == nil {
					p.Rows, p.RowsAreStale = rows, false
				}
			}
			l.setRate(p, before)
			return nil
		})
	}
	_ = group.Wait() // a partition that could not be counted keeps its last count
}

func (l *look) setRate(p, before *Partition) {
	if before == nil {
		return
	}
	read := p.Rows - before.Rows
	if from, isCount := before.Offset.Count(); isCount && l.stream[p.ID].Counted {
		to, _ := p.Offset.Count()
		read = to - from
	}
	p.Read = before.Read + max(read, 0)
	if seconds := l.Now.Sub(l.previous.At).Seconds(); seconds > 0 && l.previous.Level != Unknown {
		p.Rate = new(float64(p.Read-before.Read) / seconds)
	}
}

func (l *look) count(ctx context.Context, table, where string) (rows int64, newest *time.Time, err error) {
	selected := "count(*)"
	if where == "" {
		selected += ", max(" + pinot.Quote(l.Spec.Table.Time()) + ")"
	}
	result, err := l.Pinot.Query(ctx, fmt.Sprintf("SELECT %s FROM %s%s", selected, pinot.Quote(table), where))
	if err != nil || len(result.Rows) == 0 {
		return 0, nil, err
	}
	if rows, err = result.Rows[0][0].Int(); err == nil && rows > 0 && where == "" {
		if millis, err := result.Rows[0][1].Int(); err == nil {
			newest = new(time.UnixMilli(millis).UTC())
		}
	}
	return rows, newest, err
}
