package upsert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"decant/wording"
)

const snapshotRemedy = "Compaction and preloading trust these files. Keep upsert compaction off, reload the segment and force a commit, " +
	"which is when servers write snapshots. Then check again, before any server restarts."

// compareSnapshots judges the files of one type. Replicas write them at moments of their own, so one that merely
// holds more rows than another may just be older.
func (c *checker) compareSnapshots(ctx context.Context, segment placed, kind BitmapType) Comparison {
	l := c.newLook(segment, kind)
	if faults := l.faults(); len(l.present()) < 2 {
		return l.conclude(Unknown, strings.Join(faults, " "), "", false)
	}
	if reason := l.incomparable(); reason != "" {
		return l.conclude(Unknown, reason, "", false)
	}
	if !c.options.Thorough && l.sameFingerprint() {
		if faults := l.faults(); len(faults) > 0 {
			return l.conclude(Unknown, strings.Join(faults, " "), "", false)
		}
		l.basis = Fingerprints
		return l.conclude(Unknown, "Same fingerprint. The bitmaps themselves were not compared.", "A thorough check downloads and compares them.", false)
	}
	l.download(ctx)
	if reason := l.incomparable(); reason != "" {
		return l.conclude(Unknown, reason, "", false)
	}
	l.compareDocIDs()
	if !l.differs() {
		if faults := l.faults(); len(faults) > 0 {
			return l.conclude(Unknown, strings.Join(faults, " "), "", false)
		}
		return l.conclude(Consistent, "The snapshots hold the same rows.", "", false)
	}
	if !l.nested() {
		return l.conclude(Diverged, "The snapshots differ in a way that their ages cannot explain. "+l.disagreement(), snapshotRemedy, true)
	}
	if reason := l.lostRows(ctx); reason != "" {
		return l.conclude(Diverged, reason, snapshotRemedy, true)
	}
	return l.conclude(Unknown, "One snapshot holds all that another does and more, as an older one would. "+l.disagreement(),
		"Servers write snapshots when a new segment starts to consume. Check again after the next commit.", true)
}

func (l *look) incomparable() string {
	var types []string
	for _, s := range l.present() {
		if s.Capture != nil && !slices.Contains(types, s.Capture.Type) {
			types = append(types, s.Capture.Type)
		}
	}
	switch {
	case !l.sameSegmentCRC():
		return "The segment CRCs differ, so the doc ids in the snapshots do not mean the same rows."
	case len(types) > 1:
		return "The snapshots hold different types of bitmap: " + wording.List(types) + "."
	default:
		return ""
	}
}

// sameFingerprint goes by what the servers recorded, and passes that on to the report.
func (l *look) sameFingerprint() bool {
	sides := l.present()
	if slices.ContainsFunc(sides, func(s *side) bool {
		return s.Capture == nil || s.Capture.Fingerprint != sides[0].Capture.Fingerprint || s.Valid != sides[0].Valid
	}) {
		return false
	}
	for _, s := range sides {
		s.Fingerprint = &s.Capture.Fingerprint
	}
	return true
}

// nested reports whether the bitmaps could be one replica's at different times.
func (l *look) nested() bool {
	sides := l.present()
	slices.SortFunc(sides, func(a, b *side) int { return int(a.Valid - b.Valid) })
	for i := 1; i < len(sides); i++ {
		if sides[i-1].valid.AndCardinality(sides[i].valid) != uint64(sides[i-1].Valid) {
			return false
		}
	}
	return true
}

// lostRows names a snapshot that lacks rows which are valid in its own server's memory. No age explains that, as
// memory is read after the file and only loses rows.
func (l *look) lostRows(ctx context.Context) string {
	live := InMemory
	if l.kind == SnapshotWithDelete {
		live = InMemoryWithDelete
	}
	for _, s := range l.present() {
		memory, crc, err := s.server.read(ctx, live, l.segment.name)
		if err != nil || crc != s.SegmentCRC {
			continue
		}
		if lost := int64(roaring.AndNot(memory, s.valid).GetCardinality()); lost > 0 {
			return fmt.Sprintf("The snapshot on %s lacks %s valid in its memory. %s", s.Server, wording.Count(lost, "row that is", "rows that are"), l.disagreement())
		}
	}
	return ""
}
