package streams

import (
	"cmp"
	"context"
	"slices"
	"time"

	"decant/connectors"
	"decant/pinot"
	"decant/problem"
)

// DefaultStallAfter is well past the time that sealing a large segment keeps a partition from consuming.
const DefaultStallAfter = 3 * time.Minute

// WatchOptions adjust Watch.
type WatchOptions struct {
	Now time.Time
	// StallAfter is how long messages may wait at one offset. The default is DefaultStallAfter.
	StallAfter time.Duration
	// Dismissed is when a person last acknowledged the gaps, failing messages and new fields found until then.
	Dismissed time.Time
}

// look is one Watch under way.
type look struct {
	Table
	WatchOptions
	previous, status Status
	// stream has the source's partitions by ID. It is nil if the source could not be asked, which streamErr explains.
	stream    map[int]connectors.Partition
	streamErr error
	queryErr  error
	errs      []pinot.ConsumerError
}

// Watch looks at the table and its stream, and judges them. previous is the last Status, or the zero one. What cannot
// be asked is a finding, not an error.
func (t Table) Watch(ctx context.Context, previous Status, options WatchOptions) Status {
	options.StallAfter = cmp.Or(options.StallAfter, DefaultStallAfter)
	l := &look{Table: t.discreet(), WatchOptions: options, previous: previous}
	l.status = Status{
		At: options.Now, Findings: []Finding{}, Partitions: []Partition{}, Segments: []Segment{}, Gaps: append([]Gap{}, previous.Gaps...),
		Rows: previous.Rows, Newest: previous.Newest, Check: previous.Check, FirstPartitions: previous.FirstPartitions,
		OfflineUntil: previous.OfflineUntil, MoveAskedAt: previous.MoveAskedAt,
	}
	if kafka := t.Source.Access(t.Spec.Source.Path).Kafka; kafka != nil {
		if l.status.Isolation = "read_committed"; kafka.Uncommitted {
			l.status.Isolation = "read_uncommitted"
		}
	}
	if err := l.askPinot(ctx); err != nil {
		return Unreachable(previous, options.Now, err)
	}
	// The stream is asked after Pinot, so that its end is never behind an offset merely for being older.
	l.askStream(ctx)
	l.countRows(ctx)
	l.findGaps()
	if l.streamErr == nil {
		l.streamErr = l.checkMessages(ctx)
	}
	l.watchCapture(ctx)
	l.judge(ctx)
	return l.status
}

// Unreachable returns the Status of a table that could not be looked at. It keeps what earlier looks found.
func Unreachable(previous Status, now time.Time, err error) Status {
	finding := Finding{Kind: "unreachable", Level: Unknown, Explanation: Explanation{Cause: "Decant cannot tell how the table is doing.", Step: sentenceOf(err)}}
	isGone := problem.CodeOf(err) == problem.NotFound
	if isGone {
		finding = Finding{Kind: "no_table", Level: Failing, Explanation: Explanation{Cause: sentenceOf(err), Step: "Delete this dataset, and create it again."}}
	}
	status := previous
	status.At, status.Level, status.Summary, status.Findings = now, finding.Level, finding.Cause, []Finding{finding}
	status.Partitions, status.Segments, status.Gaps = append([]Partition{}, previous.Partitions...), []Segment{}, append([]Gap{}, previous.Gaps...)
	for i := range status.Partitions {
		status.Partitions[i].Rate, status.Partitions[i].Lag = nil, nil
		if isGone {
			status.Partitions[i].State, status.Partitions[i].Rows = Failed, 0
		}
	}
	if isGone {
		status.Rows, status.Newest, status.Sealed = 0, nil, 0
	}
	return status
}

func sentenceOf(err error) string {
	if faults := problem.All(err); len(faults) > 0 {
		return faults.Error()
	}
	return "There was no answer in time."
}

func (l *look) askStream(ctx context.Context) {
	partitions, err := l.Source.Partitions(ctx, l.Spec.Source.Path)
	if l.streamErr = err; err != nil {
		return
	}
	l.stream, l.status.FirstPartitions = map[int]connectors.Partition{}, cmp.Or(l.status.FirstPartitions, len(partitions))
	for _, p := range partitions {
		if l.stream[p.ID] = p; l.partition(p.ID) == nil {
			l.status.Partitions = append(l.status.Partitions, Partition{ID: p.ID, State: Unassigned, Offset: p.First})
		}
		l.partition(p.ID).End = p.End
	}
	slices.SortFunc(l.status.Partitions, func(a, b Partition) int { return cmp.Compare(a.ID, b.ID) })
	l.streamErr = l.measureLag(ctx)
}

func (l *look) partition(id int) *Partition { return find(l.status.Partitions, id) }

func find(partitions []Partition, id int) *Partition {
	if i := slices.IndexFunc(partitions, func(p Partition) bool { return p.ID == id }); i >= 0 {
		return &partitions[i]
	}
	return nil
}

func (l *look) isPastEnd(p Partition) bool {
	return l.stream[p.ID].Counted && p.Offset.Compare(l.stream[p.ID].End) > 0
}

// uncountedLag is how many waiting messages are read to count them, where offsets do not.
const uncountedLag = 2000

// measureLag reads what follows Pinot's offsets. Subtracting would not do: transaction markers and aborted records
// take up offsets that Pinot never passes, and a shard's sequence numbers count nothing.
func (l *look) measureLag(ctx context.Context) error {
	from, limit := connectors.Positions{}, 0
	for _, p := range l.status.Partitions {
		if source, exists := l.stream[p.ID]; exists && !source.Counted {
			from[p.ID], limit = p.Offset, uncountedLag
		} else if exists && p.Offset != "" && p.Offset.Compare(source.End) < 0 {
			from[p.ID] = p.Offset
		}
	}
	var reading connectors.Reading
	if len(from) > 0 {
		var err error
		if reading, err = l.Source.ReadOn(ctx, l.Spec.Source.Path, from, max(limit, len(from))); err != nil {
			return err
		}
	}
	for i := range l.status.Partitions {
		p := &l.status.Partitions[i]
		source, exists := l.stream[p.ID]
		if exists && !l.isPastEnd(*p) && (p.Offset != "" || !source.Counted) && (p.Estimate == nil || l.estimate(ctx, p, &reading)) {
			l.setLag(p, source, reading)
		}
	}
	return nil
}

func (l *look) setLag(p *Partition, source connectors.Partition, reading connectors.Reading) {
	var lag int64
	for _, message := range reading.Messages {
		if message.Partition == p.ID {
			lag, p.OldestWaiting = lag+1, cmp.Or(p.OldestWaiting, &message.Time)
		}
	}
	if reading.Behind[p.ID] {
		offset, _ := p.Offset.Count()
		first, _ := source.First.Count()
		end, _ := source.End.Count()
		if p.LagIsAtLeast = !source.Counted; source.Counted {
			lag = max(lag, end-max(offset, first))
		}
	}
	p.Lag = &lag
	before := cmp.Or(find(l.previous.Partitions, p.ID), &Partition{})
	switch p.CaughtUpTo = before.CaughtUpTo; {
	case lag == 0 && source.Closed:
		p.State = Finished
	case lag == 0 && source.First.Compare(p.Offset) <= 0:
		p.CaughtUpTo = source.End
	case lag == 0 || l.status.Paused:
	case before.Offset == p.Offset && before.StuckSince != nil:
		p.StuckSince = before.StuckSince
	default:
		p.StuckSince = &l.Now
	}
}

const keptGaps = 100

// findGaps compares each position with the next that Pinot took, or could take.
func (l *look) findGaps() {
	for i, segment := range l.status.Segments {
		if before := l.status.Segments[max(i-1, 0)]; i > 0 && before.Partition == segment.Partition && follows(before.Name, segment.Name) {
			l.noteGap(segment.Partition, cmp.Or(before.End, before.Start), segment.Start, segment.Created)
		}
	}
	for _, p := range l.status.Partitions {
		if p.State != Unassigned {
			l.noteGap(p.ID, p.Offset, l.stream[p.ID].First, l.Now)
		}
	}
	l.status.Gaps = l.status.Gaps[max(0, len(l.status.Gaps)-keptGaps):]
}

func (l *look) noteGap(partition int, left, resumed connectors.Offset, at time.Time) {
	from, isCount := left.Count()
	to, _ := resumed.Count()
	if !isCount || !l.stream[partition].Counted {
		return
	}
	// What lay between an offset and the end at which it had caught up was only markers.
	if before := find(l.previous.Partitions, partition); before != nil && before.Offset == left {
		caughtUp, _ := before.CaughtUpTo.Count()
		from = max(from, caughtUp)
	} else if before != nil && at.Before(l.previous.At) {
		return // the last look has judged this one
	}
	if to <= from {
		return
	}
	gap := Gap{Partition: partition, From: from, To: to, SeenAt: l.Now}
	i := slices.IndexFunc(l.status.Gaps, func(g Gap) bool { return g.Partition == partition && g.From <= to && from <= g.To })
	if i < 0 {
		l.status.Gaps = append(l.status.Gaps, gap)
	} else if l.status.Gaps[i].To < to {
		gap.From = l.status.Gaps[i].From
		l.status.Gaps[i] = gap
	}
}
