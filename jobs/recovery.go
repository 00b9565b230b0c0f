package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"decant/problem"
	"decant/store"
)

const (
	// maxCrashes stops a run that kills its worker, as by exhausting memory, from doing so for ever.
	maxCrashes    = 3
	sweepInterval = time.Hour
	scratchLife   = longestRun
)

// keepHouse recovers runs, starts syncs and sweeps up until ctx ends. Every worker does so: River's own rescue cannot tell a long
// job from a dead one. What waits for a cluster or a bucket goes on apart, so that it holds up no recovery.
func (w *Worker) keepHouse(ctx context.Context) {
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { w.every(ctx, w.lease/3, w.settleGivenUp, w.pruneCopies) })
	chores.Go(func() {
		w.every(ctx, sweepInterval, w.Store.DeleteExpired, w.sweepScratch, w.forgetBackfills, w.Store.PruneAlerts, w.pruneRunFiles)
	})
	w.every(ctx, w.lease/6, w.recoverRuns, w.recoverPlans, w.startDueSyncs)
}

// every does the chores now, and then at each interval until ctx ends.
func (w *Worker) every(ctx context.Context, interval time.Duration, chores ...func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		for _, chore := range chores {
			if err := chore(ctx); err != nil && ctx.Err() == nil {
				w.Logger.Warn("housekeeping failed and will be tried again", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (w *Worker) sweepScratch(context.Context) error {
	return w.Files.SweepScratch(time.Now().Add(-scratchLife))
}

func (w *Worker) recoverRuns(ctx context.Context) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		runs, err := tx.LockSilentRuns(ctx, w.lease)
		for i := 0; err == nil && i < len(runs); i++ {
			if runs[i].State == store.Running {
				err = w.recoverRunning(ctx, tx, runs[i])
			} else {
				err = w.recoverQueued(ctx, tx, runs[i])
			}
		}
		return err
	})
}

func (w *Worker) recoverRunning(ctx context.Context, tx store.Tx, run store.Run) error {
	crashes, err := tx.CountCrash(ctx, run.ID)
	if err != nil {
		return err
	}
	w.Logger.Warn("a run's worker went silent", "run", run.ID, "times", crashes)
	switch {
	case run.CancelRequested && run.MayHavePublished(run.Attempt):
		_, err = tx.FinishRun(ctx, run, store.Failed, nil, canceledInDoubt())
	case run.CancelRequested:
		_, err = tx.FinishRun(ctx, run, store.Canceled, nil, nil)
	case crashes >= maxCrashes:
		_, err = tx.FinishRun(ctx, run, store.Failed, nil, problem.New(problem.Unavailable,
			"The worker stopped %d times during this run, perhaps for lack of memory. Check its log, then retry.", crashes))
	default:
		err = w.requeue(ctx, tx, run, 0, "The worker stopped. The run will start again, and load nothing twice.")
	}
	return err
}

func canceledInDoubt() *problem.Error {
	return problem.New(problem.Unverified, "The run was canceled after its worker had stopped, so its rows may be in the table. "+
		"Retry to settle that; nothing is loaded twice.")
}

// recoverQueued replaces the job of a queued run unless that job still waits its turn.
func (w *Worker) recoverQueued(ctx context.Context, tx store.Tx, run store.Run) error {
	job, err := w.queue.client.JobGetTx(ctx, tx.Pgx, run.JobID)
	if err != nil && !errors.Is(err, river.ErrNotFound) {
		return err
	}
	if err == nil && job.FinalizedAt == nil && job.State != rivertype.JobStateRunning {
		if job.State == rivertype.JobStateScheduled {
			return tx.NoteWaiting(ctx, run.ID, run.Progress.Note)
		}
		return tx.NoteWaiting(ctx, run.ID, "Waiting for a worker to be free.")
	}
	return w.requeue(ctx, tx, run, 0, run.Progress.Note)
}

func (w *Worker) requeue(ctx context.Context, tx store.Tx, run store.Run, delay time.Duration, note string) error {
	jobID, err := w.queue.insertRunJob(ctx, tx, run, delay)
	if err != nil {
		return err
	}
	return tx.RequeueRun(ctx, run, jobID, note)
}
