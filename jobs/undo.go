package jobs

import (
	"context"
	"io"
	"slices"

	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

// combine returns the one swap that has the effect of several. A sync that was interrupted may have made more than one.
func combine(swaps []store.Swap) ingest.Swap {
	whole := swaps[0].Swap
	whole.Added, whole.Replaced = []string{}, []string{}
	for _, next := range swaps {
		for _, name := range next.Swap.Replaced {
			if i := slices.Index(whole.Added, name); i >= 0 {
				whole.Added = slices.Delete(whole.Added, i, i+1)
			} else {
				whole.Replaced = append(whole.Replaced, name)
			}
		}
		whole.Added = append(whole.Added, next.Swap.Added...)
	}
	return whole
}

// undo publishes the copies of what an earlier run replaced, in place of what that run added.
func (w *Worker) undo(ctx context.Context, a *attempt, client *pinot.Client, options ingest.Options) (*store.RunResult, error) {
	target, err := w.Store.Run(ctx, a.run.TeamID, a.run.UndoesRunID)
	if err != nil {
		return nil, err
	}
	if target.UndoneByID == "" {
		obstacles, err := w.UndoObstacles(ctx, client, target)
		if err != nil {
			return nil, err
		}
		if len(obstacles) > 0 {
			return nil, problem.New(problem.Conflict, "%s", obstacles[0].Reason)
		}
	}
	swaps, err := w.Store.SwapsOf(ctx, target)
	if err != nil {
		return nil, err
	}
	if len(swaps) == 0 {
		return nil, problem.New(problem.Conflict, "An earlier try has already undone run %d.", target.Number)
	}
	result, err := ingest.Restore(ctx, client, combine(swaps), func(ctx context.Context, segment string) (io.ReadCloser, error) {
		return w.Files.OpenContext(ctx, copyKey(target.OriginID, segment))
	}, options)
	if err != nil {
		return nil, err
	}
	setCarriedApart(result, target.Result.Removed)
	result.Spec, a.tableRows = a.dataset.Spec, countRows(ctx, client, a.dataset.Name)
	return &store.RunResult{Result: *result}, nil
}

// setCarriedApart makes an undo's counts those that its check promised. It swaps whole segments, whose other rows
// neither leave nor return. returning is what the undone run had removed.
func setCarriedApart(undo *ingest.Result, returning int64) {
	undo.Carried = min(max(undo.Receipt.Loaded-returning, 0), undo.Removed)
	undo.Removed -= undo.Carried
	undo.Receipt.Read -= undo.Carried
	undo.Receipt.Loaded -= undo.Carried
}

// recordUndone follows an undo's swap. An undone sync is forgotten, so that the next one reads its changes again once
// the source is mended; until then the schedule must not run.
func (w *Worker) recordUndone(ctx context.Context, tx store.Tx, undo store.Run, owner *store.Dataset) error {
	isNews, err := tx.MarkUndone(ctx, undo.UndoesRunID, undo.ID)
	if err != nil || !isNews {
		return err
	}
	target, err := tx.Run(ctx, undo.TeamID, undo.UndoesRunID)
	if err != nil || target.Kind != store.SyncRun {
		return err
	}
	if err := tx.RewindLedger(ctx, target); err != nil {
		return err
	}
	owner.Paused = owner.Paused || owner.Spec.Sync.Schedule != ""
	return tx.SaveSchedule(ctx, *owner, w.now())
}
