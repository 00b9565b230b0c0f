package ingest

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"decant/formats"
	"decant/inference"
	"decant/mapping"
	"decant/problem"
)

// porter takes a batch from a lane's feed, profiles and maps it beside the lane's other porters, and then waits for the
// batch's turn to deliver it. So one file occupies several cores, its rows stay in order, and each batch stays in one
// core's cache.
type porter struct {
	lane    *lane
	parcel  parcel
	profile inference.Profile
	// mapper is nil in a pass that only profiles.
	mapper *mapping.Mapper
}

func newPorter(l *lane, now time.Time) (p *porter, err error) {
	if p = (&porter{lane: l}); l.equip != nil {
		p.mapper, err = mapping.New(l.spec, now)
	}
	return p, err
}

func (p *porter) work(ctx context.Context, source *feed) error {
	for {
		if more, err := source.fill(ctx, &p.parcel); !more {
			return err
		}
		if err := p.carry(ctx, &p.parcel); err != nil {
			return err
		}
	}
}

func (p *porter) carry(ctx context.Context, load *parcel) error {
	l, read := p.lane, int64(load.Len()+len(load.Faults))
	unnested, err := mapping.NewReshaper(&l.spec.Mapping).Apply(&load.Records)
	if err != nil {
		return err
	}
	ownFields := load.Fields
	addPartitions(&load.Records, load.file)
	if l.profiles {
		p.profile.SkipTo(load.serial)
		p.profile.Observe(load.file, cmp.Or(load.dialect, &formats.Dialect{}).Delimiter, &load.Records)
		if err := checkFieldCount(&p.profile, load.file); err != nil {
			return err
		}
	}
	var output *mapping.Output
	if p.mapper != nil {
		output = p.mapper.Apply(load.file, &load.Records)
	}

	select {
	case <-load.turn:
	case <-ctx.Done():
		return ctx.Err()
	}
	load.outcome.read += read
	load.outcome.noteFields(load.file, ownFields)
	l.receipt.add(Receipt{Read: read, Unnested: int64(unnested)})
	l.progress.advance(0, read)
	if output != nil {
		if err := l.outlet.take(load, output); err != nil {
			return err
		}
	}
	close(load.delivered)
	// The porter whose turn it now is should run at once. An idle core is slow to take it over, which costs one file 7%.
	runtime.Gosched()
	return nil
}

// handIn adds what the porter has counted to its lane, once all have stopped.
func (p *porter) handIn() {
	p.lane.profile.Merge(&p.profile)
	if p.mapper != nil {
		p.lane.outlet.addChanges(p.mapper.Changes())
	}
}

func checkFieldCount(profile *inference.Profile, file string) error {
	if profile.Fields() <= mapping.MaxFields {
		return nil
	}
	return problem.New(problem.Limit, "With %s the input has more than %d different fields, so some names are probably data; "+
		"keep such objects as JSON, or load the files into separate tables.", file, mapping.MaxFields)
}
