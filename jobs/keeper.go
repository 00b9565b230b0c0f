package jobs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"decant/clusters"
	"decant/filestore"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

const settlePatience = time.Minute

func copiesOf(originID string) filestore.Key { return filestore.Key("undo/" + originID) }

// copyKey hashes the segment's name, which another tool may have chosen.
func copyKey(originID, segment string) filestore.Key {
	return copiesOf(originID) + filestore.Key(fmt.Sprintf("/%x.tar.gz", sha256.Sum256([]byte(segment))))
}

// keeper stores what an attempt is about to replace, and its intent to do so.
type keeper struct {
	worker  *Worker
	attempt *attempt
	client  *pinot.Client
}

// asksAboutExpiry says whether rows that retention would delete stop the run. A later sync only warns of them, since
// nobody may be there to answer.
func (a *attempt) asksAboutExpiry() bool {
	return !a.run.AcceptExpiry && (a.run.Kind == store.LoadRun || a.run.Kind == store.SyncRun && !a.dataset.Loaded)
}

func (k keeper) Keep(ctx context.Context, segment string, archive io.Reader) error {
	run := k.attempt.run
	if err := k.worker.Store.OpenUndoPoint(ctx, run); err != nil {
		return err
	}
	return k.worker.Files.Put(copyKey(run.OriginID, segment), archive)
}

func (k keeper) Intend(ctx context.Context, swap ingest.Swap) error {
	a := k.attempt
	if err := k.retract(ctx); err != nil {
		return err
	}
	a.lastSwap = store.Swap{ID: store.NewID(), Swap: swap}
	return k.worker.Store.InTx(ctx, func(tx store.Tx) error { return tx.InsertSwap(ctx, a.run, a.lastSwap.ID, swap) })
}

// retract closes the swap that the attempt has given up for another. Left in doubt, a removal would pass for done once
// the next has removed the same segments, and an undo would bring them back twice.
func (k keeper) retract(ctx context.Context) error {
	last := k.attempt.lastSwap
	if last.ID == "" {
		return nil
	}
	if _, err := ingest.Settle(ctx, k.client, last.Swap); err != nil {
		return err
	}
	return k.worker.Store.InTx(ctx, func(tx store.Tx) error { return tx.SettleSwap(ctx, last.ID, false) })
}

func (w *Worker) offersUndo(run store.Run) bool { return w.undoWindow > 0 && run.Kind != store.UndoRun }

// settle asks Pinot what became of the swaps that a dataset's ended attempts left in doubt, and takes back those that
// are unfinished. Each run starts with it, so that none builds on a doubt.
func (w *Worker) settle(ctx context.Context, owner store.Dataset) error {
	swaps, err := w.Store.AbandonedSwaps(ctx, owner.ID)
	if err != nil || len(swaps) == 0 {
		return err
	}
	client, err := clusters.Connect(ctx, w.Store, w.Keys, owner.TeamID, owner.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, swap := range swaps {
		happened, err := ingest.Settle(ctx, client, swap.Swap)
		if err != nil && problem.CodeOf(err) != problem.NotFound { // the table has gone, and the doubt with it
			return err
		}
		err = w.Store.InTx(ctx, func(tx store.Tx) error {
			run, owner, err := tx.LockRun(ctx, owner.TeamID, swap.RunID)
			if err == nil && happened && run.Kind == store.UndoRun {
				err = w.recordUndone(ctx, tx, run, &owner)
			}
			if err != nil {
				return err
			}
			return tx.SettleSwap(ctx, swap.ID, happened)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// settleGivenUp cleans up after runs that failed or were canceled, which no later run may ever do.
func (w *Worker) settleGivenUp(ctx context.Context) error {
	doubts, err := w.Store.DatasetsInDoubt(ctx)
	for _, doubt := range doubts {
		ctx, cancel := context.WithTimeout(ctx, settlePatience)
		owner, failure := w.Store.Dataset(ctx, doubt.TeamID, doubt.DatasetID)
		if failure == nil {
			failure = w.settle(ctx, owner)
		}
		cancel()
		err = errors.Join(err, failure)
	}
	return err
}

// recordSwaps completes a successful run's result from its swaps, and offers to undo them.
func (w *Worker) recordSwaps(ctx context.Context, tx store.Tx, a *attempt) error {
	result := a.result
	if a.lastSwap.ID != "" && len(result.Segments)+len(result.Replaced) > 0 {
		if err := tx.SettleSwap(ctx, a.lastSwap.ID, true); err != nil {
			return err
		}
	}
	swaps, err := tx.SwapsOf(ctx, a.run)
	if err != nil || len(swaps) == 0 {
		return err
	}
	if len(result.Segments)+len(result.Replaced) == 0 { // an earlier attempt published them
		whole := combine(swaps)
		result.Segments, result.Replaced = whole.Added, whole.Replaced
	}
	if !w.offersUndo(a.run) {
		return nil
	}
	return tx.OfferUndo(ctx, a.run.ID, w.now().Add(w.undoWindow))
}

// pruneCopies removes what was kept for undos that can no longer be asked for. The files go first, so that a crash
// leaves none without a record.
func (w *Worker) pruneCopies(ctx context.Context) error {
	// An undo that was asked for at the last moment has this long to be recorded.
	const grace = time.Minute
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		origins, err := tx.LockSpentUndoPoints(ctx, w.now().Add(-grace), w.undoWindow)
		for i := 0; err == nil && i < len(origins); i++ {
			err = w.Files.RemoveAll(copiesOf(origins[i]))
		}
		if err != nil || len(origins) == 0 {
			return err
		}
		return tx.DeleteUndoPoints(ctx, origins)
	})
}
