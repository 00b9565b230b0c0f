package jobs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"decant/clusters"
	"decant/dataset"
	"decant/filestore/rejectlog"
	"decant/ingest"
	"decant/pinot"
	"decant/store"
)

// load puts rows into the table: a run's files, the rows of them that an earlier run rejected, what is new in a source,
// a range's new rows, or the copies that an undo brings back.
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
		TempDir: scratch, Progress: a.meter.update, Rejects: rejects.Add, Keeper: keeper{w, a, client},
		NoCopies: !w.offersUndo(a.run), ConfirmExpiry: a.asksAboutExpiry(),
		Crew: w.crew(a.run), MinionAccess: w.minionAccess(a, version.Spec),
	}
	switch a.run.Kind {
	case store.SyncRun:
		a.result, err = w.sync(ctx, a, client, version.Spec, options)
	case store.BackfillRun:
		a.result, err = w.backfill(ctx, a, client, version.Spec, options)
	case store.UndoRun:
		a.result, err = w.undo(ctx, a, client, options)
	default:
		a.result, err = w.loadUploads(ctx, a.run, client, version.Spec, options)
	}
	if a.result == nil {
		return err
	}
	stored, storeErr := rejects.Commit()
	a.result.Changes, a.result.StoredRejects = changes(previewed, a.result.Spec), stored
	return cmp.Or(err, storeErr)
}

func (w *Worker) loadUploads(ctx context.Context, run store.Run, client *pinot.Client, spec dataset.Spec, options ingest.Options) (_ *store.RunResult, err error) {
	if run.Kind == store.MendRun {
		if options.Only, err = rejectlog.Lines(w.Files, run.MendsRunID); err != nil {
			return nil, err
		}
	}
	result, err := ingest.Load(ctx, client, w.Inputs(run.Uploads), spec, options)
	if result == nil {
		return nil, err
	}
	return &store.RunResult{Result: *result}, err
}
