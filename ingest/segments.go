package ingest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/literal"
	"decant/pinot/segment"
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
}

func segmentLimits(table dataset.Table) staging.Limits {
	return staging.Limits{
		Rows: int64(cmp.Or(table.SegmentRows, defaultSegmentRows)), Bytes: int64(cmp.Or(table.SegmentMB, defaultSegmentMB)) << 20,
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

// build writes the segments into dir, one per worker at a time and the largest first.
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
	queue := make(chan int, len(order))
	for _, n := range order {
		queue <- n
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers(), len(s.cuts)) {
		group.Go(func() (err error) {
			builder := newSegmentBuilder(s.spec, s.progress)
			for n := range queue {
				if s.segments[n], err = builder.build(ctx, s.cuts[n], s.nameOf(n), s.provenance(n), dir); err != nil {
					return diskProblem(err)
				}
			}
			return nil
		})
	}
	return group.Wait()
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

// segmentBuilder is one worker, with the buffers that it reuses.
type segmentBuilder struct {
	spec                     dataset.Spec
	progress                 *reporter
	columns                  []dataset.Column
	writer                   segment.Writer
	vector, sorted, instants batch.Vector
}

func newSegmentBuilder(spec dataset.Spec, progress *reporter) *segmentBuilder {
	return &segmentBuilder{spec: spec, progress: progress, columns: spec.Mapping.Stored()}
}

func (b *segmentBuilder) build(ctx context.Context, cut *staging.Cut, name string, provenance publish.Provenance, dir string) (publish.Segment, error) {
	b.writer.Start(segment.Meta{Name: name, Table: b.spec.Name, TimeColumn: b.spec.Table.Time(), Custom: provenance.Custom()})
	b.writer.Reserve(int(cut.Bytes / 2))
	if err := b.addColumns(ctx, cut, provenance); err != nil {
		return publish.Segment{}, err
	}
	file, err := os.Create(filepath.Join(dir, name+segmentSuffix))
	if err != nil {
		return publish.Segment{}, err
	}
	summary, err := b.writer.Finish(file)
	return publish.Segment{Name: name, Path: file.Name(), Bytes: summary.Bytes, Rows: cut.Rows}, errors.Join(err, file.Close())
}

func spellDay(day int64) string {
	return time.UnixMilli(day * literal.MillisPerDay).UTC().Format(time.DateOnly)
}

func (b *segmentBuilder) addColumns(ctx context.Context, cut *staging.Cut, provenance publish.Provenance) error {
	written := b.spec.SegmentColumns()
	clock, timeColumn := b.spec.Clock()
	var order []int32
	if i := slices.IndexFunc(b.columns, func(c dataset.Column) bool { return c.Name == b.spec.Table.SortedColumn }); i >= 0 {
		if err := b.read(cut, i); err != nil {
			return err
		}
		order = written[i].SortOrder(&b.vector)
		b.writer.Attach(originsFile, originsOf(provenance.Inputs, order))
	}
	count := int64(len(b.columns))
	for i, column := range b.columns {
		if err := cmp.Or(ctx.Err(), b.read(cut, i)); err != nil {
			return err
		}
		vector := &b.vector
		if order != nil {
			vector = &b.sorted
			vector.Reset(column.Type, column.MultiValue)
			vector.Gather(&b.vector, order)
		}
		instants := vector
		if i == timeColumn {
			instants = clock.Instants(vector, &b.instants)
		}
		if err := b.writer.AddTimes(written[i], vector, instants); err != nil {
			return err
		}
		b.progress.advance(cut.Rows*int64(i+1)/count-cut.Rows*int64(i)/count, 0)
	}
	return nil
}

func (b *segmentBuilder) read(cut *staging.Cut, i int) error {
	b.vector.Reset(b.columns[i].Type, b.columns[i].MultiValue)
	return cut.Read(i, &b.vector)
}
