package streams

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/problem"
	"decant/stream"
	"decant/wording"
)

const (
	// behindAfter is how old the next message may be before a partition that still advances counts as behind.
	behindAfter = 10 * time.Minute
	// failuresMatter is how long a failing message stays a warning.
	failuresMatter = time.Hour
)

// judge never asks Pinot's own status, which calls a stuck table healthy.
func (l *look) judge(ctx context.Context) {
	l.judgeCapture()
	l.judgeStream()
	l.judgePartitions(ctx)
	l.judgeSegments()
	l.judgeLosses()
	l.judgeEmptiness(ctx)
	if l.Spec.Stream.IsHybrid() {
		l.tendOffline(ctx)
	}
	gravity := []Level{Failing, Unknown, Warning}
	s := &l.status
	slices.SortStableFunc(s.Findings, func(a, b Finding) int { return slices.Index(gravity, a.Level) - slices.Index(gravity, b.Level) })
	lag, isKnown := s.Lag()
	switch {
	case len(s.Findings) > 0:
		s.Level, s.Summary = s.Findings[0].Level, s.Findings[0].Cause
	case !s.Paused && l.captureSummary() != "":
		s.Level, s.Summary = Healthy, l.captureSummary()
	case s.Paused && !isKnown:
		s.Level, s.Summary = Paused, "Consumption is paused."
	case !isKnown:
		s.Level, s.Summary = Healthy, "Pinot's consumers are running, but Decant cannot tell how many messages wait."
	case s.Paused:
		s.Level, s.Summary = Paused, "Consumption is paused, and "+wording.Count(lag, "message waits", "messages wait")+"."
	case lag > 0:
		s.Level, s.Summary = Healthy, "Pinot is consuming, "+wording.Count(lag, "message", "messages")+" behind."
	default:
		s.Level, s.Summary = Healthy, "Pinot has read every message."
	}
}

func (l *look) report(kind string, level Level, action Action, explanation Explanation) {
	l.status.Findings = append(l.status.Findings, Finding{Kind: kind, Level: level, Action: action, Explanation: explanation})
}

func (l *look) judgeStream() {
	switch {
	case problem.CodeOf(l.streamErr) == problem.NotFound:
		l.report("no_stream", Failing, "", Explanation{Cause: "The stream " + l.Source.Access(l.Spec.Source.Path).Name + " no longer exists.", Step: "Create it again, or delete this dataset."})
	case l.streamErr != nil:
		l.report("stream_unreachable", Warning, "", Explanation{Cause: "Decant cannot read the stream, so it cannot tell whether Pinot keeps up.", Step: sentenceOf(l.streamErr)})
	case l.Spec.Stream.Mode.IsKeyed() && len(l.stream) > l.status.FirstPartitions:
		l.report("repartitioned", Warning, "", Explanation{
			Cause: fmt.Sprintf("The stream has grown from %d to %d partitions, so keys have moved, and a key that moved has two rows.", l.status.FirstPartitions, len(l.stream)),
			Step:  "Copy the messages to a new stream with the final number of partitions, and make the table from that.",
		})
	}
	if l.queryErr != nil {
		l.report("query_failed", Warning, "", Explanation{Cause: "The table does not answer queries.", Step: sentenceOf(l.queryErr)})
	}
}

// where returns the partitions that pass a test, and a phrase that names them.
func (l *look) where(test func(Partition) bool) (found []Partition, names string) {
	var ids []string
	for _, p := range l.status.Partitions {
		if test(p) {
			found, ids = append(found, p), append(ids, strconv.Itoa(p.ID))
		}
	}
	if len(found) == 1 {
		return found, "partition " + ids[0]
	}
	return found, "partitions " + wording.List(ids)
}

func (l *look) isStuck(p Partition) bool {
	return p.StuckSince != nil && l.Now.Sub(*p.StuckSince) >= l.StallAfter
}

// awaitsParent reports whether a shard's parent is still being read, as it must be first.
func (l *look) awaitsParent(p Partition) bool {
	return slices.ContainsFunc(l.stream[p.ID].Parents, func(id int) bool { return l.partition(id) != nil && l.partition(id).State != Finished })
}

func (l *look) judgePartitions(ctx context.Context) {
	if found, names := l.where(l.isPastEnd); len(found) > 0 {
		l.report("past_end", Failing, Reset, Explanation{
			Cause: fmt.Sprintf("Stored offset is past the end in %s: Pinot waits for offset %s, and the stream ends at %s. It was probably deleted and made again.", names, found[0].Offset, found[0].End),
			Step:  "Reset to read the stream from its start. The table keeps the rows that it has.",
		})
	}
	if found, names := l.where(func(p Partition) bool { return p.State == Failed }); len(found) > 0 {
		cause, isKnown := l.fatalMessage(ctx, found[0])
		if !isKnown {
			cause = l.causeIn(ctx, found[0].ID)
		}
		cause.Cause = "Pinot has stopped consuming " + names + ". " + cause.Cause
		l.report("consumer_failed", Failing, cmp.Or(cause.remedy, Resume), cause)
	}
	if found, names := l.where(func(p Partition) bool { return l.isStuck(p) && (p.State == Consuming || p.State == Starting) }); len(found) > 0 {
		cause := l.causeIn(ctx, found[0].ID)
		cause.Cause = fmt.Sprintf("Messages wait in %s, and Pinot has read none since %s. %s", names, found[0].StuckSince.UTC().Format("2 Jan 15:04 UTC"), cause.Cause)
		l.report("stalled", Failing, cmp.Or(cause.remedy, Commit), cause)
	}
	if found, names := l.where(func(p Partition) bool {
		return l.isStuck(p) && (p.State == Sealed || p.State == Unassigned) && !l.awaitsParent(p)
	}); len(found) > 0 {
		step := "Resume, which has Pinot look for new and stopped partitions now, not within the hour."
		if len(l.stream[found[0].ID].Parents) > 0 {
			step += " Pinot 0.11 may never take up the shards that follow a split or a merge. If this stays, upgrade Pinot, or make the table again."
		}
		l.report("not_consumed", Failing, Resume, Explanation{Cause: "Messages wait in " + names + ", for which Pinot has no consumer.", Step: step})
	}
	if found, names := l.where(l.isFallingBehind); len(found) > 0 {
		l.report("behind", Warning, "", Explanation{
			Cause: "Pinot reads " + names + " more slowly than messages arrive.",
			Step:  "Add servers or partitions, or simplify the expressions. Messages are lost if the lag outgrows the stream's retention.",
		})
	}
}

func (l *look) isFallingBehind(p Partition) bool {
	before := find(l.previous.Partitions, p.ID)
	if before == nil || l.status.Paused || l.isStuck(p) || p.State != Consuming || p.OldestWaiting == nil || before.OldestWaiting == nil {
		return false
	}
	age := l.Now.Sub(*p.OldestWaiting)
	return age > behindAfter && p.Offset != before.Offset && age > l.previous.At.Sub(*before.OldestWaiting) && (before.Lag == nil || *p.Lag >= *before.Lag)
}

// fatalMessage finds the CSV message at which Pinot 0.11 gives a partition up, and of which its servers keep no record.
func (l *look) fatalMessage(ctx context.Context, p Partition) (Explanation, bool) {
	if release, err := l.Pinot.Capabilities(ctx); err != nil || release.NewerTransforms || l.Spec.Stream.Format.Encoding != stream.CSV {
		return Explanation{}, false
	}
	for _, f := range slices.Backward(l.status.Check.Failures) {
		if f.Partition == p.ID && f.Column == "" && f.Offset.Compare(p.Offset) >= 0 && strings.Contains(f.Message, `"`) {
			return Explanation{
				Cause: "The message at offset " + string(f.Offset) + " is not valid CSV, and this release of Pinot stops at it each time.",
				Step:  "Skip to the end of the stream, or upgrade Pinot, which then passes over such messages.", Detail: f.Reason, remedy: Skip,
			}, true
		}
	}
	return Explanation{}, false
}

// causeIn explains the error of a partition's newest segment.
func (l *look) causeIn(ctx context.Context, partition int) Explanation {
	if l.errs == nil {
		l.errs, _ = l.Pinot.ConsumerErrors(ctx, l.Spec.Name) // without them the cause is only less exact
	}
	var newest string
	for _, segment := range l.status.Segments {
		if segment.Partition == partition {
			newest = segment.Name
		}
	}
	return causeOf(l.errs, newest)
}

func (l *look) judgeSegments() {
	var unserved []string
	for _, s := range l.status.Segments {
		// A segment passes through this state as it moves, so one look is not enough.
		isDown := func(s Segment) bool { return s.Serving == 0 && (s.End != "" || s.State == Starting) }
		if isDown(s) && l.Now.Sub(s.Created) >= l.StallAfter && slices.ContainsFunc(l.previous.Segments, func(old Segment) bool { return old.Name == s.Name && isDown(old) }) {
			unserved = append(unserved, s.Name)
		}
	}
	if len(unserved) > 0 {
		count := wording.Count(len(unserved), "segment", "segments")
		if len(unserved) >= shownFaults {
			count = "at least " + count
		}
		l.report("segments_unserved", Failing, "", Explanation{
			Cause:  "No server is serving " + count + ", so queries fail or miss rows.",
			Step:   "Check that all of the table's servers are running.",
			Detail: wording.List(unserved),
		})
	}
}

// judgeLosses reports the messages that gave no row.
func (l *look) judgeLosses() {
	var lost int64
	var last Gap
	for _, gap := range l.status.Gaps {
		if gap.SeenAt.After(l.Dismissed) {
			lost, last = lost+gap.To-gap.From, gap
		}
	}
	if lost > 0 {
		action, step := Dismiss, "Pinot went on with the oldest message that was left. Send the lost ones again if you have them, and lengthen the stream's retention."
		if p := l.partition(last.Partition); p != nil && p.State != Consuming && p.State != Starting {
			action, step = Resume, "Resume, to go on with the oldest message that is left."
		}
		among := "at "
		if lost > last.To-last.From {
			among = "the latest at "
		}
		l.report("gap", Warning, action, Explanation{
			Cause: fmt.Sprintf("The stream deleted %s before Pinot read them, %soffsets %d to %d of partition %d.", wording.Count(lost, "message", "messages"), among, last.From, last.To-1, last.Partition),
			Step:  step,
		})
	}
	check := l.status.Check
	if len(check.Failures) > 0 && check.Failures[0].SeenAt.After(l.Dismissed) && l.Now.Sub(check.Failures[0].SeenAt) < failuresMatter {
		l.report("bad_messages", Warning, Dismiss, Explanation{
			Cause: fmt.Sprintf("%s of the %s checked did not fit the table.", wording.Number(check.Failed), wording.Count(check.Read, "message", "messages")),
			Step:  "Pinot drops such messages without a word. See which they are, and mend the producer.",
		})
	}
}

// judgeEmptiness reports a table that stores none of the messages that it reads, which points to Pinot's decoder.
func (l *look) judgeEmptiness(ctx context.Context) {
	// A filter, deletes or retention can rightly leave a table empty.
	hadRows := slices.ContainsFunc(l.status.Segments, func(s Segment) bool { return s.Rows > 0 })
	if l.status.Rows > 0 || hadRows || l.queryErr != nil || l.Spec.Mapping.Filter != "" || l.Spec.Stream.DeleteColumn != "" {
		return
	}
	// The offsets are those of the look before, so that the rows have had time to show.
	for _, s := range l.previous.Segments {
		if before := find(l.previous.Partitions, s.Partition); before != nil && s.Start != "" && s.Rows == 0 && s.Start.Compare(before.Offset) < 0 {
			cause := l.causeIn(ctx, s.Partition)
			cause.Cause = "Pinot has read messages and stored none of them. " + cause.Cause
			l.report("nothing_stored", Failing, "", cause)
			return
		}
	}
}
