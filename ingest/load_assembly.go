package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"decant/ingest/publish"
	"decant/pinot"
	"decant/pinot/segment"
)

// assembly is the rows of a swap, new and carried, cut into segments that are yet to be built. The caller releases it.
type assembly struct {
	run     *run
	client  *pinot.Client
	table   *pinot.Table
	rewrite rewrite
	carrier *carrier
	set     *segmentSet
	nulls   map[string]int64
	// fit, if set, readies the table once there is something to upload.
	fit func() error
	// overlaps starts the uploads when the first segment is built.
	overlaps bool
}

func (l *load) assemble(ctx context.Context, f *findings, r rewrite) (*assembly, error) {
	carried, err := l.carry(ctx, f, r)
	if err != nil {
		carried.release()
		return nil, err
	}
	a := &assembly{run: &l.run, client: l.client, table: l.table, rewrite: r, carrier: carried, nulls: map[string]int64{}}
	a.set = l.planSegments(f, append(f.outlets(), carried.outlet), nil)
	a.set.inputs = carried.inputs
	if r.span != (publish.Span{}) {
		if len(f.inputs) == 0 { // every try at emptying one range has the same digest, so that a retry finds the entry of a try that died
			a.set.attempt = publish.NewAttempt(f.Spec.Name, l.Run, []publish.Input{{Fingerprint: fmt.Sprint("empty", r.span)}})
		}
		a.set.attempt.Span = r.span
	}
	for i, column := range f.Spec.Mapping.Stored() {
		a.nulls[column.Name] = f.nulls(i) + carried.nulls[i]
	}
	return a, nil
}

func (a *assembly) release() { a.carrier.release() }

// publish builds the segments, swaps them in by a request that adjust may change, and records that in the Result.
func (a *assembly) publish(ctx context.Context, result *Result, adjust func(*publish.Request)) error {
	dir, err := newScratch(a.run.TempDir)
	if err != nil {
		return err
	}
	defer dir.remove()
	request := publish.Request{Attempt: a.set.attempt, Replaces: a.rewrite.names()}
	if a.overlaps && len(a.set.cuts) > 1 {
		building := buildInBackground(ctx, a.set, dir.path)
		defer building.stop()
		request.Segments, request.NextBuilt, err = building.planned, building.next, building.awaitFirst()
	} else {
		request.Segments, err = a.buildAll(ctx, dir.path)
	}
	if err != nil {
		return err
	}
	if a.fit != nil {
		if err := a.fit(); err != nil {
			return err
		}
	}
	request.Nulls = a.nulls
	adjust(&request)
	if err := a.run.swapSparing(ctx, a.client, request, a.rewrite.spared); err != nil {
		return err
	}
	result.Segments, result.Replaced, result.Carried, result.Removed = a.set.names(), request.Replaces, a.carrier.carried, a.carrier.removed
	result.Warnings, result.Verified = append(result.Warnings, a.carrier.warnings()...), true
	return nil
}

func (a *assembly) buildAll(ctx context.Context, dir string) ([]publish.Segment, error) {
	if err := a.set.build(ctx, dir); err != nil {
		return nil, err
	}
	if err := a.addMarker(dir); err != nil {
		return nil, diskProblem(err)
	}
	a.run.progress.begin(Uploading, 0, "")
	return a.set.segments, nil
}

// addMarker adds a segment without rows when no other is left to record which inputs a backfill has taken rows from.
func (a *assembly) addMarker(dir string) error {
	set := a.set
	if len(set.segments) > 0 || !slices.ContainsFunc(set.inputs, func(input publish.Input) bool { return len(input.Lost) > 0 }) {
		return nil
	}
	var newest int64
	for _, h := range a.rewrite.segments {
		newest = max(newest, h.EndTime)
	}
	name := set.attempt.SegmentName(0, "emptied", "")
	file, err := os.Create(filepath.Join(dir, name+segmentSuffix))
	if err != nil {
		return err
	}
	provenance := publish.Provenance{Run: set.attempt.Run, Span: set.attempt.Span, Inputs: set.inputs[:min(len(set.inputs), publish.MaxInputs)]}
	summary, err := segment.WriteEmptyAt(file, segment.Meta{Name: name, Table: set.spec.Name, Custom: provenance.Custom()}, newest)
	set.segments, a.nulls = []publish.Segment{{Name: name, Path: file.Name(), Bytes: summary.Bytes}}, nil
	return errors.Join(err, file.Close())
}
