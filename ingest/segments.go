package ingest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/literal"
)

// The default bounds of a segment. Its size is that of its values before compression.
const (
	defaultSegmentRows = 5_000_000
	defaultSegmentMB   = 192
)

const segmentSuffix = ".tar.gz"

// segmentSet is the segments of one attempt, planned from staged rows.
type segmentSet struct {
	spec    dataset.Spec
	attempt publish.Attempt
	cuts    []*staging.Cut
	// inputs are numbered as by the cuts. Their Rows are 0.
	inputs   []publish.Input
	progress *reporter
	crew     *Crew
	segments []publish.Segment
	// name, if set, names the segments in place of the attempt.
	name func(n int, firstDay, lastDay string) string
	// built, if set, is told of each segment as soon as this process has written it, by any goroutine.
	built func(n int)
}

func segmentLimits(table dataset.Table) staging.Limits {
	rows, bytes := memory().segment()
	return staging.Limits{
		Rows: cmp.Or(int64(table.SegmentRows), rows), Bytes: cmp.Or(int64(table.SegmentMB)<<20, bytes),
		Inputs: publish.MaxInputs,
	}
}

// planSegments cuts the outlets' rows, which number the given inputs.
func (r *run) planSegments(f *findings, outlets []*outlet, inputs []Input) *segmentSet {
	var lanes []*staging.Lane
	for _, outlet := range outlets {
		lanes = append(lanes, outlet.staged)
	}
	cuts := staging.Plan(lanes, segmentLimits(f.Spec.Table))
	return &segmentSet{
		spec: f.Spec, attempt: publish.NewAttempt(f.Spec.Name, r.Run, publishedInputs(f.inputs)),
		cuts: cuts, inputs: publishedInputs(inputs), progress: r.progress, crew: r.Crew, segments: make([]publish.Segment, len(cuts)),
	}
}

func publishedInputs(inputs []Input) []publish.Input {
	published := make([]publish.Input, len(inputs))
	for i, input := range inputs {
		published[i] = publish.Input{Name: input.Name, Fingerprint: input.Fingerprint}
	}
	return published
}

func (s *segmentSet) names() []string { return namesOf(s.segments) }

// build writes the segments into dir, the largest first.
func (s *segmentSet) build(ctx context.Context, dir string) error {
	var rows int64
	order := make([]int, len(s.cuts))
	for n, cut := range s.cuts {
		order[n], rows = n, rows+cut.Rows
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.cuts[b].Rows, s.cuts[a].Rows) })
	s.progress.begin(Building, rows, "")
	if shared, err := s.crew.takesBuild(ctx, s.cuts); err != nil {
		return err
	} else if shared {
		return s.crew.build(ctx, s, order)
	}
	jobs := make([]segmentJob, len(order))
	for i, n := range order {
		jobs[i] = segmentJob{cut: s.cuts[n], name: s.nameOf(n), provenance: s.provenance(n), done: func(built publish.Segment) {
			if s.segments[n] = built; s.built != nil {
				s.built(n)
			}
		}}
	}
	return buildSegments(ctx, s.spec, jobs, dir, workers(), s.progress)
}

func (s *segmentSet) nameOf(n int) string {
	var firstDay, lastDay string
	if s.spec.Table.Time() != "" {
		firstDay, lastDay = spellDay(s.cuts[n].FirstDay), spellDay(s.cuts[n].LastDay)
	}
	if s.name != nil {
		return s.name(n, firstDay, lastDay)
	}
	return s.attempt.SegmentName(n, firstDay, lastDay)
}

// provenance lists the inputs of segment n. The first also lists those that gave no rows, so that they count as loaded.
func (s *segmentSet) provenance(n int) publish.Provenance {
	p := publish.Provenance{Run: s.attempt.Run, Span: s.attempt.Span, Sorted: s.spec.Table.SortedColumn != ""}
	all := slices.Clone(s.inputs)
	for _, held := range s.cuts[n].Inputs {
		all[held.Input].Rows = held.Rows
		p.Inputs = append(p.Inputs, all[held.Input])
	}
	if n > 0 {
		return p
	}
	for _, cut := range s.cuts {
		for _, held := range cut.Inputs {
			all[held.Input].Rows = held.Rows
		}
	}
	p.Inputs = append(p.Inputs, slices.DeleteFunc(all, func(input publish.Input) bool { return input.Rows > 0 })...)
	p.Inputs = p.Inputs[:min(len(p.Inputs), publish.MaxInputs)]
	return p
}

func spellDay(day int64) string {
	return time.UnixMilli(day * literal.MillisPerDay).UTC().Format(time.DateOnly)
}
