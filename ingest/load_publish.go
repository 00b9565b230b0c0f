package ingest

import (
	"context"
	"errors"
	"slices"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/problem"
)

// publish builds the segments, makes the table fit them, publishes them, and records that in the Result.
func (l *load) publish(ctx context.Context, f *findings, result *Result) error {
	if l.published { // the rows were read again only for their receipt
		l.progress.begin(Verifying, 0, "")
		return publish.Confirm(ctx, l.client, l.draft.Name, publishedInputs(f.inputs))
	}
	dir, err := newScratch(l.TempDir)
	if err != nil {
		return err
	}
	defer dir.remove()
	carried, err := l.carry(ctx, f, l.rewrite)
	defer carried.release()
	if err != nil {
		return err
	}
	outlets := append(f.outlets(), carried.outlet)
	set := l.planSegments(f, outlets, carried.inputs)
	if err := set.build(ctx, dir.path); err != nil {
		return err
	}
	l.progress.begin(Uploading, 0, "")
	if err := l.fitTable(ctx, f.Spec); err != nil {
		return err
	}
	request := publish.Request{
		Attempt: set.attempt, Segments: set.segments, Replaces: l.rewrite.names(), Again: l.Again, Nulls: map[string]int64{},
	}
	for i, column := range f.Spec.Mapping.Stored() {
		request.Nulls[column.Name] = f.nulls(i) + carried.nulls[i]
	}
	if err = l.swap(ctx, l.client, request); errors.Is(err, publish.ErrAlreadyHeld) || errors.Is(err, publish.ErrMoved) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	result.Segments, result.Replaced, result.Carried, result.Removed = set.names(), request.Replaces, carried.carried, carried.removed
	return nil
}

// fitTable creates the table, or adds the columns that a sync has found.
func (l *load) fitTable(ctx context.Context, spec dataset.Spec) error {
	if l.existing == nil {
		return l.createTable(ctx, spec)
	}
	added := dataset.Spec{Name: spec.Name}
	stored := l.existing.Mapping.Stored()
	added.Mapping.Columns = slices.DeleteFunc(spec.Mapping.Stored(), func(column dataset.Column) bool {
		return slices.ContainsFunc(stored, func(c dataset.Column) bool { return c.Name == column.Name })
	})
	if len(added.Mapping.Columns) == 0 {
		return nil
	}
	return l.client.AddColumns(ctx, spec.Name, added.Schema(), spec.TableConfig().Metadata.CustomConfigs, l.progress.note)
}

func (l *load) createTable(ctx context.Context, spec dataset.Spec) error {
	if l.stale {
		if err := l.client.DeleteTable(ctx, spec.Name, l.progress.note); err != nil {
			return err
		}
	}
	config := spec.TableConfig()
	if l.Owner != "" {
		config.Metadata.CustomConfigs[ownerKey] = l.Owner
	}
	err := l.client.CreateTable(ctx, spec.Schema(), config, l.progress.note)
	if problem.CodeOf(err) == problem.Conflict {
		if _, lookupErr := l.client.Table(ctx, spec.Name); lookupErr == nil {
			return errOvertaken
		}
	}
	return err
}
