package ingest

import (
	"context"
	"slices"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
)

// Merge replaces the named segments by as few as hold their rows, in one step. It gives way to any other run on those
// segments, and then fails with a Conflict.
func Merge(ctx context.Context, client *pinot.Client, name string, segments []string, options Options) (*Result, error) {
	draft := dataset.Spec{Name: name}
	r, err := newRun(draft, options)
	if err != nil {
		return nil, err
	}
	l := load{run: *r, client: client, draft: draft}
	table, err := client.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := l.follow(table); err != nil {
		return nil, err
	}
	holdings, err := publish.Holdings(ctx, client, name)
	if err != nil {
		return nil, err
	}
	merged := rewrite{leaves: func(publish.Input) bool { return false }}
	for _, segment := range segments {
		i := slices.IndexFunc(holdings, func(h publish.Holding) bool { return h.Name == segment })
		if i < 0 {
			return nil, publish.Moved(name, segment)
		}
		merged.segments = append(merged.segments, holdings[i])
	}
	a, err := l.assemble(ctx, l.nothingRead(nil), merged)
	if err != nil {
		return nil, err
	}
	defer a.release()
	result := NewResult(*l.existing)
	if err := a.publish(ctx, result, func(request *publish.Request) { request.Yield = true }); err != nil {
		return nil, err
	}
	return result, nil
}
