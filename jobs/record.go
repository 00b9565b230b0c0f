package jobs

import (
	"cmp"
	"context"
	"slices"

	"decant/dataset"
	"decant/problem"
	"decant/store"
)

// finish records the outcome with all that follows from it, unless the attempt has lost the run.
func (w *Worker) finish(ctx context.Context, a *attempt, state store.RunState, failure *problem.Error) error {
	a.run.Progress.Note, a.run.Progress.SecondsLeft = "", nil
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		current, owner, err := tx.LockRun(ctx, a.run.TeamID, a.run.ID)
		if err != nil || current.State != store.Running || current.Attempt != a.run.Attempt {
			return err
		}
		if queued, err := w.retryLater(ctx, tx, current, failure, a.outage); queued || err != nil {
			return err
		}
		switch {
		case state == store.Succeeded && a.run.Kind == store.DeleteRun:
			return w.forgetDataset(ctx, tx, owner)
		case state == store.Succeeded && a.run.Kind == store.ChangeRun:
			err = w.recordChange(ctx, tx, a, owner)
		case state == store.Succeeded:
			err = w.recordLoad(ctx, tx, a, owner)
		case failure != nil && failure.Code == problem.Drift && a.result != nil:
			owner.NewFields = a.result.NewFields
			err = tx.SaveSchedule(ctx, owner, w.now())
		case state == store.Failed && a.newPlan != nil:
			err = offerNewPlan(ctx, tx, current, a.newPlan)
		}
		if err != nil {
			return err
		}
		_, err = tx.FinishRun(ctx, a.run, state, a.result, failure)
		return err
	})
}

func (w *Worker) recordLoad(ctx context.Context, tx store.Tx, a *attempt, owner store.Dataset) (err error) {
	result := a.result
	if a.conclusion != nil {
		if err := a.conclusion(ctx, tx.Ledger(a.run)); err != nil {
			return err
		}
	}
	if a.run.Kind == store.UndoRun {
		if err := w.recordUndone(ctx, tx, a.run, &owner); err != nil {
			return err
		}
	}
	if err := w.recordSwaps(ctx, tx, a); err != nil {
		return err
	}
	if result.SpecVersion, err = tx.EnsureSpecVersion(ctx, owner.ID, result.Spec, a.run.CreatedBy); err != nil {
		return err
	}
	owner.Spec = specAfter(a.run, owner, result.Spec)
	if owner.SpecVersion, err = tx.EnsureSpecVersion(ctx, owner.ID, owner.Spec, a.run.CreatedBy); err != nil {
		return err
	}
	change := result.Receipt.Loaded - result.Removed
	if a.tableRows != nil {
		change = *a.tableRows - owner.Rows
	}
	if err := tx.RecordLoad(ctx, owner.ID, owner.SpecVersion, change); err != nil || result.Sync == nil {
		return err
	}
	if result.Sync.UpToDate && a.run.Scheduled && len(result.Segments)+len(result.Replaced) == 0 {
		if err := tx.KeepOnlyIdleRun(ctx, a.run); err != nil {
			return err
		}
	}
	if owner.NextSyncAt != nil {
		return nil // a time that passed during this run is still owed its sync
	}
	owner.Loaded, owner.NewFields = true, nil
	return tx.SaveSchedule(ctx, owner, w.now())
}

// specAfter returns the Spec that later runs follow: the first load's, with each mended Mapping, and each column that a
// sync added or read in another way. What was chosen for one run alone is left out, and what a person edited meanwhile stays.
func specAfter(run store.Run, owner store.Dataset, resolved dataset.Spec) dataset.Spec {
	spec := owner.Spec.Clone()
	switch {
	case !owner.Loaded:
		resolved.Source, resolved.Sync, resolved.Mapping.MaxRejected = spec.Source, spec.Sync, spec.Mapping.MaxRejected
		return resolved
	case run.Kind == store.MendRun:
		spec.Mapping = resolved.Mapping
	case run.Kind == store.SyncRun:
		for _, column := range resolved.Mapping.Stored() {
			i := slices.IndexFunc(spec.Mapping.Columns, func(known dataset.Column) bool { return known.Name == column.Name && !known.Drop })
			if i < 0 {
				spec.Mapping.Columns = append(spec.Mapping.Columns, column)
				continue
			}
			known := &spec.Mapping.Columns[i]
			known.DateOrder, known.DecimalMark = cmp.Or(column.DateOrder, known.DateOrder), cmp.Or(column.DecimalMark, known.DecimalMark)
		}
	}
	return spec
}
