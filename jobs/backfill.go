package jobs

import (
	"context"
	"errors"
	"io"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

// backfill carries out an approved plan. If the table has changed since, it fails and leaves the new plan with the attempt.
func (w *Worker) backfill(ctx context.Context, a *attempt, client *pinot.Client, spec dataset.Spec, options ingest.Options) (*store.RunResult, error) {
	b, err := w.Store.BackfillOf(ctx, a.run)
	if err != nil {
		return nil, err
	}
	request, source, err := w.backfillRequest(ctx, b, a.run.Uploads, followedSpec(a.dataset, spec))
	if err != nil {
		return nil, err
	}
	defer source.Close()
	request.Approved, request.MoveBoundary = b.Plan, b.MoveBoundary
	options.Owner, options.MustCreate = "", false
	result, err := ingest.Backfill(ctx, client, request, options)
	if changed, ok := errors.AsType[*ingest.PlanChangedError](err); ok {
		a.newPlan = changed.Plan
		w.warnOfSyncs(a.newPlan, a.dataset)
		return nil, err
	}
	if result == nil {
		return nil, err
	}
	if err == nil {
		a.tableRows = countRows(ctx, client, b.Table)
	}
	return &store.RunResult{Result: *result}, err
}

// warnOfSyncs adds to a plan, if there is one, that a versioned table is no longer followed in its range.
func (w *Worker) warnOfSyncs(plan *ingest.Plan, owner store.Dataset) {
	if connector, err := w.Connectors.Lookup(owner.Connector); err == nil && connector.Versioned && plan != nil {
		plan.Warnings = append(plan.Warnings, "Later syncs leave this range alone: what "+owner.Spec.Source.Path+
			" adds, changes or deletes there reaches Pinot only by another backfill.")
	}
}

// followedSpec returns the Spec by which a dataset's input is read, or nil if the table alone says so.
func followedSpec(owner store.Dataset, spec dataset.Spec) *dataset.Spec {
	if owner.Connector == store.ExistingTable {
		return nil
	}
	spec.Stream = dataset.Stream{} // a hybrid table's offline half is an ordinary one
	return &spec
}

// backfillRequest returns a request that reads the stored files or, without any, the files of the backfill's
// connection. The caller closes the source.
func (w *Worker) backfillRequest(ctx context.Context, b store.Backfill, stored []store.Upload, followed *dataset.Spec) (request ingest.BackfillRequest, _ io.Closer, err error) {
	settings := b.Settings
	request.Draft = dataset.Spec{Name: b.Table, Reader: settings.Reader, Mapping: settings.Mapping}
	request.Inputs, request.FilterOutside = w.Inputs(stored), settings.FilterOutside
	if request.Range, err = ingest.ParseRange(settings.From, settings.To); err != nil {
		return request, nil, err
	}
	// The dataset's Spec, unlike the copy in the table, has every mended Mapping.
	if followed != nil {
		if request.Draft, err = request.Draft.Onto(*followed); err != nil {
			return request, nil, err
		}
	}
	for i := range request.Inputs {
		request.Inputs[i].Spooled = settings.Input == store.FromConnection
	}
	if settings.Input != store.FromConnection || len(stored) > 0 {
		return request, io.NopCloser(nil), nil
	}
	source, err := w.Connections().Open(ctx, b.TeamID, settings.Source.Connection)
	if err != nil {
		return request, nil, err
	}
	if files, ok := source.(connectors.FileSource); ok {
		request.Inputs, err = syncs.List(ctx, files, dataset.Spec{Source: settings.Source})
	} else {
		err = problem.New(problem.Invalid, "This kind of source has no files or tables to backfill from. Choose another connection.").At("source.connection")
	}
	if err != nil {
		_ = source.Close() // nothing was read
		return request, nil, err
	}
	return request, source, nil
}

// Reopen returns a new backfill, not yet stored, with the settings and files of a run's.
func Reopen(ctx context.Context, tx store.Tx, run store.Run) (store.Backfill, error) {
	b, err := tx.BackfillOf(ctx, run)
	b.State, b.Plan, b.Replanned = store.Editing, nil, false
	if b.Settings.Input == store.FromConnection {
		b.Fetched = run.Uploads
	} else {
		b.Uploads = run.Uploads
	}
	return b, err
}

func offerNewPlan(ctx context.Context, tx store.Tx, run store.Run, plan *ingest.Plan) error {
	if sequels, err := tx.Sequels(ctx, run.ID); err != nil || sequels.BackfillID != "" {
		return err
	}
	b, err := Reopen(ctx, tx, run)
	if err != nil {
		return err
	}
	b.State, b.Plan, b.Replanned = store.Planned, plan, true
	_, err = tx.InsertBackfill(ctx, b, run.ID)
	return err
}
