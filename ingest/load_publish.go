package ingest

import (
	"context"
	"errors"
	"slices"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/problem"
)

// publish builds the segments, makes the table fit them, publishes them, and records that in the Result.
func (l *load) publish(ctx context.Context, f *findings, result *Result) error {
	if l.published { // the rows were read again only for their receipt
		l.progress.begin(Verifying, 0, "")
		return publish.Confirm(ctx, l.client, l.draft.Name, publishedInputs(f.inputs))
	}
	a, err := l.assemble(ctx, f, l.rewrite)
	if err != nil {
		return err
	}
	defer a.release()
	staging.FreeWhenDone(a.set.cuts)
	a.fit = func() error { return l.fitTable(ctx, f.Spec) }
	// An open entry bars all others from the segments that it replaces, and Pinot never removes a column.
	a.overlaps = len(l.rewrite.segments) == 0 && len(l.newColumns(f.Spec)) == 0
	err = a.publish(ctx, result, func(request *publish.Request) { request.Again = l.Again || l.widensBackfill })
	if errors.Is(err, publish.ErrAlreadyHeld) {
		return errOvertaken
	} else if err == nil {
		l.reportHidden(ctx, result)
	}
	return err
}

// fitTable creates the table, or adds the columns that a sync has found.
func (l *load) fitTable(ctx context.Context, spec dataset.Spec) error {
	if l.existing == nil {
		return l.createTable(ctx, spec)
	}
	added := dataset.Spec{Name: spec.Name}
	if added.Mapping.Columns = l.newColumns(spec); len(added.Mapping.Columns) == 0 {
		return nil
	}
	return l.client.AddColumns(ctx, spec.Name, added.Schema(), spec.TableConfig().Metadata.CustomConfigs, l.progress.note)
}

// newColumns returns those that an existing table lacks.
func (l *load) newColumns(spec dataset.Spec) []dataset.Column {
	if l.existing == nil {
		return nil
	}
	stored := l.existing.Mapping.Stored()
	return slices.DeleteFunc(spec.Mapping.Stored(), func(column dataset.Column) bool {
		return slices.ContainsFunc(stored, func(c dataset.Column) bool { return c.Name == column.Name })
	})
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
