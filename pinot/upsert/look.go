package upsert

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// look is one reading of one type of bitmap from each replica of a segment.
type look struct {
	segment placed
	kind    BitmapType
	basis   Basis
	sides   []*side
}

// side is a replica during a look.
type side struct {
	Replica
	server *server
	// only holds those of valid that some other side lacks.
	valid, only *roaring.Bitmap
}

// newLook fills in what the servers have described, and leaves out the replicas that cannot be compared.
func (c *checker) newLook(segment placed, kind BitmapType) *look {
	l := &look{segment: segment, kind: kind}
	for _, id := range segment.servers {
		server := c.servers[id]
		docs, found := server.described[kind][segment.name]
		s := &side{server: server, Replica: Replica{Server: id, SegmentCRC: docs.SegmentCRC, Total: docs.Total, Valid: docs.Valid}}
		if len(docs.Diagnostics) > 0 {
			s.Capture = readCapture(docs.Diagnostics)
		}
		s.Fault = cmp.Or(server.fault(), c.behind[consumer{segment.partition, id}])
		switch {
		case s.Fault != "":
		case server.failed[kind] != nil:
			s.Fault = server.failed[kind].Error()
		case !found && (kind == Snapshot || kind == SnapshotWithDelete):
			s.Fault = id + " has no snapshot of this segment."
		}
		l.sides = append(l.sides, s)
	}
	return l
}

// present returns the sides that take part.
func (l *look) present() []*side {
	return slices.DeleteFunc(slices.Clone(l.sides), func(s *side) bool { return s.Fault != "" })
}

func (l *look) sameSegmentCRC() bool {
	sides := l.present()
	return !slices.ContainsFunc(sides, func(s *side) bool { return s.SegmentCRC != sides[0].SegmentCRC })
}

func (l *look) download(ctx context.Context) {
	for _, s := range l.present() {
		bitmap, crc, err := s.server.read(ctx, l.kind, l.segment.name)
		if err != nil {
			s.Fault = err.Error()
			continue
		}
		s.valid, s.SegmentCRC, s.Valid, s.Fingerprint = bitmap, crc, int64(bitmap.GetCardinality()), new(Fingerprint(bitmap))
	}
}

func (l *look) compareDocIDs() {
	sides := l.present()
	if len(sides) < 2 {
		return
	}
	l.basis = DocIDs
	shared := sides[0].valid
	if !slices.ContainsFunc(sides[1:], func(s *side) bool { return !s.valid.Equals(shared) }) {
		for _, s := range sides {
			s.only = roaring.New()
		}
		return
	}
	for _, s := range sides[1:] {
		shared = roaring.And(shared, s.valid)
	}
	for _, s := range sides {
		s.only = roaring.AndNot(s.valid, shared)
	}
}

// keyedRow stands for a row by a hash of its key, so that a segment of long keys still fits in memory.
type keyedRow struct {
	hash uint64
	id   uint32
}

func byHash(a, b keyedRow) int { return cmp.Compare(a.hash, b.hash) }

// compareKeys is for replicas that hold different files, in which one doc id may be two rows.
func (l *look) compareKeys(ctx context.Context) {
	var hasher maphash.Hash
	keys := map[*side][]keyedRow{}
	for _, s := range l.present() {
		var rows []keyedRow
		err := s.server.scan(ctx, l.segment.name, s.server.table.PrimaryKey, func(id uint32, key []string) {
			hasher.Reset()
			for _, part := range key {
				maphash.WriteComparable(&hasher, len(part))
				hasher.WriteString(part)
			}
			rows = append(rows, keyedRow{hasher.Sum64(), id})
		})
		if err != nil {
			s.Fault = "The segment CRCs differ, so primary keys must be compared. " + err.Error()
			continue
		}
		slices.SortFunc(rows, byHash)
		keys[s] = rows
	}
	if len(keys) < 2 {
		return
	}
	l.basis = PrimaryKeys
	for s, rows := range keys {
		s.only = roaring.New()
		for other, theirs := range keys {
			if other != s {
				addUnmatched(s.only, rows, theirs)
			}
		}
	}
}

// addUnmatched pairs sorted rows off one to one, so that a key which one side has twice is a difference too.
func addUnmatched(unmatched *roaring.Bitmap, ours, theirs []keyedRow) {
	for _, row := range ours {
		for len(theirs) > 0 && theirs[0].hash < row.hash {
			theirs = theirs[1:]
		}
		if len(theirs) > 0 && theirs[0].hash == row.hash {
			theirs = theirs[1:]
		} else {
			unmatched.Add(row.id)
		}
	}
}

func (l *look) differs() bool {
	return slices.ContainsFunc(l.sides, func(s *side) bool { return s.only != nil && !s.only.IsEmpty() })
}

// faults returns why sides are missing, or why there is nothing to compare.
func (l *look) faults() (reasons []string) {
	for _, s := range l.sides {
		if s.Fault != "" && !slices.Contains(reasons, s.Fault) {
			reasons = append(reasons, s.Fault)
		}
	}
	if len(l.sides) < 2 {
		reasons = append(reasons, "The segment has one replica, so there is nothing to compare it with.")
	}
	return reasons
}

// conclude reports the look. It lists differences only if they are a finding, and not an effect of timing.
func (l *look) conclude(verdict Verdict, reason, remedy string, listDifferences bool) Comparison {
	c := Comparison{Verdict: verdict, Reason: reason, Remedy: remedy, Bitmap: l.kind, Basis: l.basis}
	for _, s := range l.sides {
		if listDifferences && s.only != nil && !s.only.IsEmpty() {
			s.Only = &Difference{IDs: idsOf(s.only)}
		}
		c.Replicas = append(c.Replicas, s.Replica)
	}
	return c
}
