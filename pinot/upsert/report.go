// Package upsert finds where the replicas of an upsert table disagree on which rows are valid, and reads the snapshot
// files in which servers keep that.
package upsert

import (
	"cmp"
	"slices"
)

// Verdict is the outcome of a comparison.
type Verdict string

// The verdicts.
const (
	Consistent Verdict = "consistent"
	Diverged   Verdict = "diverged"
	Unknown    Verdict = "unknown"
)

// rank puts the worst verdict first.
func (v Verdict) rank() int {
	return slices.Index([]Verdict{Diverged, Unknown, Consistent}, v)
}

// BitmapType is Pinot's name for one of the sets of rows that a replica keeps.
type BitmapType string

// The types. Those WithDelete leave out the rows that mark a key as deleted.
const (
	InMemory           BitmapType = "IN_MEMORY"
	InMemoryWithDelete BitmapType = "IN_MEMORY_WITH_DELETE"
	Snapshot           BitmapType = "SNAPSHOT"
	SnapshotWithDelete BitmapType = "SNAPSHOT_WITH_DELETE"
)

// Basis is what was compared.
type Basis string

// The bases.
const (
	DocIDs      Basis = "doc_ids"
	PrimaryKeys Basis = "primary_keys"
	// Fingerprints were equal, and the bitmaps behind them were not downloaded.
	Fingerprints Basis = "fingerprints"
)

// Report is the outcome of one check.
type Report struct {
	Table string `json:"table"`
	Summary
	// Evidence is "bitmaps" from the servers' REST API, or "queries" through their gRPC port.
	Evidence string `json:"evidence"`
	// Exact is true if consumption was paused throughout.
	Exact      bool     `json:"exact"`
	PrimaryKey []string `json:"primary_key"`
	// Columns names the Values of a Row.
	Columns []string `json:"columns"`
	Servers []Server `json:"servers"`
	// Segments are the sealed ones, grouped by partition, the worst first.
	Segments []Segment `json:"segments"`
	// Consuming segments are not judged.
	Consuming []string   `json:"consuming"`
	SplitKeys []SplitKey `json:"split_keys"`
	// SearchSkipped is true if the table was too large for an ordinary check to look for SplitKeys.
	SearchSkipped bool     `json:"split_key_search_skipped"`
	Warnings      []string `json:"warnings"`
}

// Summary is a Report in a few numbers.
type Summary struct {
	// Verdict is the worst among the sealed segments, and is about what servers hold in memory.
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	Live    Tally   `json:"live"`
	// Snapshots counts each segment by the worst verdict on its snapshot files.
	Snapshots  Tally `json:"snapshots"`
	Partitions int   `json:"partitions"`
}

// Tally counts segments by verdict.
type Tally struct {
	Consistent int `json:"consistent"`
	Diverged   int `json:"diverged"`
	Unknown    int `json:"unknown"`
	// SameFingerprint is the part of Unknown whose Basis is Fingerprints.
	SameFingerprint int `json:"same_fingerprint,omitempty"`
}

func (t *Tally) add(c Comparison) {
	switch {
	case c.Verdict == Consistent:
		t.Consistent++
	case c.Verdict == Diverged:
		t.Diverged++
	case c.SameFingerprint():
		t.SameFingerprint++
		fallthrough
	default:
		t.Unknown++
	}
}

// Server is an instance that holds replicas, with the addresses that were used.
type Server struct {
	ID    string `json:"id"`
	Admin string `json:"admin"`
	Query string `json:"query"`
	// Fault is why it could not be asked.
	Fault string `json:"fault,omitempty"`
}

// Segment holds the comparison of a sealed segment's live state, and beside it those of its snapshots.
type Segment struct {
	Name string `json:"name"`
	// Partition is NoPartition for an uploaded segment whose name does not tell.
	Partition int `json:"partition"`
	Comparison
	Snapshots []Comparison `json:"snapshots,omitempty"`
}

// NoPartition stands for a partition that is not known.
const NoPartition = -1

// WorstSnapshot returns the worst of the Snapshots, or false if the release has none.
func (s Segment) WorstSnapshot() (Comparison, bool) {
	if len(s.Snapshots) == 0 {
		return Comparison{}, false
	}
	return slices.MinFunc(s.Snapshots, worseFirst), true
}

func worseFirst(a, b Comparison) int { return cmp.Compare(a.Verdict.rank(), b.Verdict.rank()) }

// Comparison is the verdict on one type of bitmap of one segment.
type Comparison struct {
	Verdict Verdict    `json:"verdict"`
	Reason  string     `json:"reason"`
	Remedy  string     `json:"remedy,omitempty"`
	Bitmap  BitmapType `json:"bitmap"`
	// Basis is empty if nothing could be compared.
	Basis    Basis     `json:"basis,omitempty"`
	Replicas []Replica `json:"replicas"`
}

// SameFingerprint reports whether only a download of the bitmaps stands between this and a verdict.
func (c Comparison) SameFingerprint() bool { return c.Basis == Fingerprints }

// Replica is one server's side of a Comparison.
type Replica struct {
	Server string `json:"server"`
	// Fault is why it took no part. Then the rest may be missing.
	Fault      string `json:"fault,omitempty"`
	SegmentCRC string `json:"segment_crc,omitempty"`
	// Total counts the segment's rows; a query does not tell it.
	Total int64 `json:"total_docs,omitempty"`
	Valid int64 `json:"valid_docs"`
	// Fingerprint is the CRC-32 of the valid doc ids.
	Fingerprint *uint32  `json:"doc_ids_crc,omitempty"`
	Capture     *Capture `json:"capture,omitempty"`
	// Only holds the rows that are valid here but not on every other replica.
	Only *Difference `json:"only,omitempty"`
}

// Difference is a set of rows of one replica.
type Difference struct {
	IDs
	// Rows are the first few. RowsFault is why they are missing.
	Rows      []Row  `json:"rows,omitempty"`
	RowsFault string `json:"rows_fault,omitempty"`
}

// Row is one row of a segment, as text. A null shows as the value that stands in for it.
type Row struct {
	DocID  uint32   `json:"doc_id"`
	Key    []string `json:"key"`
	Values []string `json:"values"`
}

// SplitKey is a primary key that has a valid row in several partitions, so that queries see it more than once.
type SplitKey struct {
	Key        []string `json:"key"`
	Partitions []int    `json:"partitions"`
}

// arrange puts the worst partition first, and within each the worst segment. Equals keep their order.
func arrange(segments []Segment) {
	badness := func(s Segment) int {
		if snapshot, _ := s.WorstSnapshot(); snapshot.Verdict == Diverged {
			return 2 * s.Verdict.rank()
		}
		return 2*s.Verdict.rank() + 1
	}
	worst := map[int]int{}
	for _, s := range segments {
		if known, ok := worst[s.Partition]; !ok || badness(s) < known {
			worst[s.Partition] = badness(s)
		}
	}
	slices.SortStableFunc(segments, func(a, b Segment) int {
		return cmp.Or(cmp.Compare(worst[a.Partition], worst[b.Partition]), cmp.Compare(a.Partition, b.Partition), cmp.Compare(badness(a), badness(b)))
	})
}
