package upsert

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"decant/wording"
)

// looksToDiverge is how often a row must be seen to differ.
//
// Consumption only ever takes rows out of a sealed segment. So a row that is valid on one replica alone because the
// other is ahead is gone from both once they have caught up. One that outlasts that is a real difference. The third
// look covers a reload that the second happened to meet.
const looksToDiverge = 3

const (
	reloadRemedy = "Reload the segment, so that every replica works out its valid rows again. If the difference stays, restart the servers one at a time, " +
		"which rebuilds their index of keys. Until they agree, keep upsert compaction off: it could delete rows that are still needed."
	filesRemedy = "The replicas hold different files. Reload the segment, so that a replica whose CRC is not the controller's downloads it again. " +
		"Until they agree, keep upsert compaction off: it could delete rows that are still needed."
	unknownRemedy = "Check again when every replica is running, reachable and level. If a server has an internal name, give its address as an override."
)

// suspect is a comparison of live state that has no verdict yet.
type suspect struct {
	segment placed
	kind    BitmapType
	// last is the latest look, whose sides have in only what differed at every look so far.
	last   *look
	result *Comparison
}

// compareLive returns, for each segment, the worst verdict on its bitmaps in memory. It calls meanwhile after the
// first look, so that other work fills the pause before the second.
func (c *checker) compareLive(ctx context.Context, segments []placed, meanwhile func() error) ([]Comparison, error) {
	kinds := c.liveTypes()
	results := make([]Comparison, len(segments)*len(kinds))
	open := make([]*suspect, len(results))
	for i := range open {
		open[i] = &suspect{segment: segments[i/len(kinds)], kind: kinds[i%len(kinds)], result: &results[i]}
	}
	var settled <-chan time.Time
	for round := 1; len(open) > 0; round++ {
		if round > 1 {
			c.options.Progress("Looking again at " + wording.Count(len(open), "difference", "differences") + ".")
			// A replica's offset moves only after the message has taken effect.
			select {
			case <-ctx.Done():
			case <-settled:
			}
		}
		if err := c.catchUp(ctx); err != nil {
			return nil, err
		}
		if err := c.refreshCRCs(ctx); err != nil {
			return nil, err
		}
		if round == 1 {
			c.options.Progress("Comparing " + wording.Count(len(segments), "segment", "segments") + ".")
		}
		if err := c.each(ctx, len(open), func(i int) { *open[i].result = c.lookAt(ctx, open[i], round) }); err != nil {
			return nil, err
		}
		open = slices.DeleteFunc(open, func(s *suspect) bool { return s.result.Verdict != "" })
		if settled = time.After(c.options.Settle); round == 1 {
			if err := meanwhile(); err != nil {
				return nil, err
			}
		}
	}
	worst := make([]Comparison, len(segments))
	for i := range worst {
		worst[i] = slices.MinFunc(results[i*len(kinds):(i+1)*len(kinds)], worseFirst)
	}
	return worst, nil
}

// refreshCRCs keeps up with commits and reloads on a release whose doc ids come without their segment's CRC.
func (c *checker) refreshCRCs(ctx context.Context) error {
	servers := slices.Collect(maps.Values(c.servers))
	return c.each(ctx, len(servers), func(i int) {
		if !c.bitmaps {
			servers[i].learn(ctx, InMemory, nil)
		}
	})
}

// lookAt returns the zero Comparison if another look is needed.
func (c *checker) lookAt(ctx context.Context, s *suspect, round int) Comparison {
	l := c.newLook(s.segment, s.kind)
	if l.download(ctx); l.sameSegmentCRC() {
		l.compareDocIDs()
	} else {
		c.keyTurns <- struct{}{}
		l.compareKeys(ctx)
		<-c.keyTurns
	}
	steady := s.last == nil || l.keepWhatDifferedIn(s.last)
	s.last = nil
	switch faults := l.faults(); {
	case len(faults) > 0 && (!steady || !l.differs()):
		if len(l.sides) < 2 {
			return l.conclude(Unknown, strings.Join(faults, " "), "", false)
		}
		return l.conclude(Unknown, strings.Join(faults, " "), unknownRemedy, false)
	case !steady:
		return l.conclude(Unknown, "The segment or its servers changed during the check.", "Check again.", false)
	case !l.differs():
		return l.conclude(Consistent, l.agreement(round), "", false)
	case round < looksToDiverge:
		for _, side := range l.sides {
			side.valid = nil
		}
		s.last = l
		return Comparison{}
	case l.basis == PrimaryKeys:
		return l.conclude(Diverged, "The segment CRCs differ, and so do the keys. "+l.disagreement(), filesRemedy, true)
	default:
		return l.conclude(Diverged, l.disagreement(), reloadRemedy, true)
	}
}

// keepWhatDifferedIn narrows the differences to those of an earlier look. It reports false if the two are not of the
// same files on the same servers.
func (l *look) keepWhatDifferedIn(earlier *look) bool {
	if !slices.EqualFunc(l.sides, earlier.sides, func(a, b *side) bool {
		return (a.only == nil) == (b.only == nil) && (a.only == nil || a.SegmentCRC == b.SegmentCRC)
	}) {
		return false
	}
	for i, s := range l.sides {
		if s.only != nil {
			s.only.And(earlier.sides[i].only)
		}
	}
	return true
}

func (l *look) agreement(round int) string {
	switch {
	case round > 1:
		return "Every row that differed at first agreed once the replicas had caught up with each other."
	case l.basis == PrimaryKeys:
		return "The segment CRCs differ, but the valid rows have the same primary keys."
	default:
		return "The same rows are valid on every replica."
	}
}

func (l *look) disagreement() string {
	var sentences, servers []string
	for _, s := range l.present() {
		servers = append(servers, s.Server)
	}
	for _, s := range l.present() {
		others := slices.DeleteFunc(slices.Clone(servers), func(id string) bool { return id == s.Server })
		where := others[0]
		if len(others) > 1 {
			where = "all of " + wording.List(others)
		}
		if rows := int64(s.only.GetCardinality()); rows > 0 {
			sentences = append(sentences, fmt.Sprintf("%s valid on %s but not on %s.", wording.Count(rows, "row is", "rows are"), s.Server, where))
		}
	}
	return strings.Join(sentences, " ")
}
