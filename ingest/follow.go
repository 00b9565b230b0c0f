package ingest

import (
	"encoding/hex"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/literal"
	"decant/problem"
	"decant/wording"
)

// Follow makes a Load part of a sync. An input with a VersionFingerprint then replaces the rows of its other versions, small
// segments are merged on the way, and the Spec's drift policy applies. Queries see all of it happen at once.
type Follow struct {
	// Remove names inputs whose rows leave the table.
	Remove []string
	// RemoveOthers leaves only the given inputs' rows in the table.
	RemoveOthers bool
	// RowsMove says that the source moves rows from one input to another, as a compaction does.
	RowsMove bool
}

// VersionFingerprint returns the fingerprint of one version of a named file. It starts with a key for the name, because
// a segment of many files records only the ends of their names.
func VersionFingerprint(name, version string) string { return nameKey(name) + nameKey(version) }

const nameKeySize = 20

func nameKey(name string) string {
	sum := xxh3.HashString128(name).Bytes()
	return hex.EncodeToString(sum[:nameKeySize/2])
}

// rewrite is the segments that a load replaces. Their rows are carried into new ones, unless they leave.
type rewrite struct {
	segments []publish.Holding
	leaves   func(publish.Input) bool
	// removes says that something leaves; otherwise the rewrite only merges.
	removes bool
	// span is a backfill's range, whose rows leave. Within counts them by segment, and spared names those that have none.
	span   publish.Span
	within map[string]int64
	spared []string
}

// goneSuffix ends the fingerprint of an input that has left the table, and is on record only for what backfills took from it.
const goneSuffix = "-gone"

func goneFingerprint(fingerprint string) string { return nameKeyIn(fingerprint) + goneSuffix }

func nameKeyIn(fingerprint string) string { return fingerprint[:min(len(fingerprint), nameKeySize)] }

func isBackfill(held publish.Input) bool { return held.Covers != publish.Span{} }

// masks returns, for each input, the ranges in which a backfill has replaced its rows or has been made from it. Loading
// those rows would bring back what was replaced, or double what replaced it.
func (f *Follow) masks(holdings []publish.Holding, inputs []Input) map[string]publish.Spans {
	var all publish.Spans
	byKey := map[string]publish.Spans{}
	for _, h := range holdings {
		for _, held := range inputsOf(h) {
			if spans := held.Lost.With(held.Covers); len(spans) > 0 {
				key := nameKeyIn(held.Fingerprint)
				all, byKey[key] = all.With(spans...), byKey[key].With(spans...)
			}
		}
	}
	masks := map[string]publish.Spans{}
	for _, input := range inputs {
		spans := byKey[nameKey(input.Name)]
		if f.RemoveOthers || f.RowsMove {
			spans = all
		}
		if len(spans) > 0 {
			masks[input.Name] = spans
		}
	}
	return masks
}

func (f *Follow) plan(holdings []publish.Holding, inputs []Input, table dataset.Table) rewrite {
	current, named := map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		current[input.Fingerprint], named[nameKey(input.Name)] = true, true
	}
	for _, name := range f.Remove {
		named[nameKey(name)] = true
	}
	r := rewrite{leaves: func(held publish.Input) bool {
		stays := current[held.Fingerprint] || isBackfill(held) || strings.HasSuffix(held.Fingerprint, goneSuffix)
		return !stays && (f.RemoveOthers || named[nameKeyIn(held.Fingerprint)])
	}}
	var staying []publish.Holding
	for _, h := range holdings {
		switch {
		case h.Provenance == nil && !f.RemoveOthers: // another tool's
		case h.Provenance == nil || slices.ContainsFunc(h.Provenance.Inputs, r.leaves):
			r.segments, r.removes = append(r.segments, h), true
		default:
			staying = append(staying, h)
		}
	}
	r.segments = append(r.segments, worthMerging(staying, segmentLimits(table))...)
	return r
}

func (r rewrite) names() []string {
	names := []string{}
	for _, h := range r.segments {
		names = append(names, h.Name)
	}
	return names
}

// mergeBits makes a merge take 2^3 segments.
const (
	mergeBits = 3
	mergeWays = 1 << mergeBits
	// Values take about this many times the room of their archive.
	expansion = 4
)

// worthMerging picks small segments once there are mergeWays of about one size, so that each row is rewritten only a
// few times however many syncs follow.
func worthMerging(holdings []publish.Holding, limits staging.Limits) []publish.Holding {
	type tier struct {
		size   int
		period int64
	}
	tiers := map[tier][]publish.Holding{}
	var picked []publish.Holding
	for _, h := range holdings {
		if h.Rows*mergeWays > limits.Rows || h.Bytes*expansion*mergeWays > limits.Bytes || len(h.Provenance.Inputs)*mergeWays > limits.Inputs {
			continue
		}
		t := tier{size: bits.Len64(uint64(h.Rows)) / mergeBits, period: -1}
		// Segments of this size that lie far apart in time would only be cut apart again.
		if h.Rows >= staging.WorthwhileRows {
			t.period = h.StartTime / literal.MillisPerDay / staging.WidestDays
		}
		if tiers[t] = append(tiers[t], h); len(tiers[t]) == mergeWays {
			picked, tiers[t] = append(picked, tiers[t]...), nil
		}
	}
	return picked
}

// checkDrift returns the fields with values that the table has no column for, and an error if the policy is to ask about them.
func (l *load) checkDrift(f *findings) ([]string, error) {
	if l.Follow == nil || l.existing == nil {
		return nil, nil
	}
	fields := f.Unread
	for i, column := range f.Spec.Mapping.Columns {
		if f.Evidence != nil && f.Evidence[i].Draft < 0 {
			fields = append(fields, column.Source)
		}
	}
	if policy := l.draft.Sync.OnDrift; len(fields) == 0 || policy == dataset.AddColumns || policy == dataset.IgnoreFields {
		return fields, nil
	}
	return fields, problem.New(problem.Drift, "Nothing was loaded, because the source has %s that table %s lacks: %s. Choose whether to add or ignore what is new.",
		wording.Count(len(fields), "field", "fields"), l.draft.Name, wording.List(fields)).At("sync.on_drift")
}

// checkReplacements keeps a file's rows when its new version has none that can be loaded, whatever else the run loads.
func (l *load) checkReplacements(f *findings) error {
	for _, outlet := range f.outlets() {
		for _, input := range slices.Sorted(maps.Keys(outlet.byInput)) {
			name, receipt := f.inputs[input].Name, outlet.byInput[input]
			replaces := func(h publish.Holding) bool {
				return h.Provenance != nil && slices.ContainsFunc(h.Provenance.Inputs, func(held publish.Input) bool {
					return held.Rows > 0 && strings.HasPrefix(held.Fingerprint, nameKey(name))
				})
			}
			if receipt.Rejected > 0 && receipt.Loaded+receipt.Filtered == 0 && slices.ContainsFunc(l.rewrite.segments, replaces) {
				return problem.New(problem.OverBudget, "Nothing was published: every row of the new version of %s is rejected, "+
					"and it would replace good ones. Mend the file.", name)
			}
		}
	}
	return nil
}
