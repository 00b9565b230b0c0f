package jobs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"decant/clusters"
	"decant/filestore/rejectlog"
	"decant/ingest"
	"decant/store"
)

// load loads a run's files, or the rows of them that an earlier run rejected.
func (w *Worker) load(ctx context.Context, a *attempt) error {
	version, err := w.Store.SpecVersion(ctx, a.dataset.ID, a.run.SpecVersion)
	if err != nil {
		return err
	}
	previewed, err := w.Store.PreviewedSpec(ctx, a.run.ID)
	if err != nil {
		return err
	}
	client, err := clusters.Connect(ctx, w.Store, w.Keys, a.dataset.TeamID, a.dataset.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	rejects, err := rejectlog.Create(w.Files, a.run.ID)
	if err != nil {
		return err
	}
	defer rejects.Discard()

	// Each attempt starts by clearing what a crashed one left.
	scratch := filepath.Join(w.Files.ScratchDir(), "run-"+a.run.ID)
	if err := cmp.Or(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	options := ingest.Options{
		Run: a.run.OriginID, Again: a.run.Again, MustCreate: true, Owner: a.dataset.ID,
		TempDir: scratch, Progress: a.meter.update, Rejects: rejects.Add,
	}
	if a.run.Kind == store.MendRun {
		if options.Only, err = rejectlog.Lines(w.Files, a.run.MendsRunID); err != nil {
			return err
		}
	}
	result, loadErr := ingest.Load(ctx, client, w.Inputs(a.run.Uploads), version.Spec, options)
	if result == nil {
		return loadErr
	}
	a.result = &store.RunResult{Result: *result, Changes: changes(previewed, result.Spec)}
	a.result.StoredRejects, err = rejects.Commit()
	return cmp.Or(loadErr, err)
}

// recordLoad stores the Spec that a successful load resolved. Later loads follow the first load's, with each mended
// Mapping; what was chosen for some added files applies to those files alone.
func recordLoad(ctx context.Context, tx store.Tx, a *attempt, owner store.Dataset) (err error) {
	if a.result.SpecVersion, err = tx.EnsureSpecVersion(ctx, owner.ID, a.result.Spec, a.run.CreatedBy); err != nil {
		return err
	}
	switch {
	case !owner.Loaded:
		owner.SpecVersion = a.result.SpecVersion
	case a.run.Kind == store.MendRun:
		owner.Spec.Mapping = a.result.Spec.Mapping
		if owner.SpecVersion, err = tx.EnsureSpecVersion(ctx, owner.ID, owner.Spec, a.run.CreatedBy); err != nil {
			return err
		}
	}
	return tx.RecordLoad(ctx, owner.ID, owner.SpecVersion, a.result.Receipt.Loaded)
}
