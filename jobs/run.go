package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"

	"decant/ingest"
	"decant/ingest/syncs"
	"decant/problem"
	"decant/store"
)

const (
	waitPoll = 500 * time.Millisecond
	// recordTimeout leaves room for a sync of a million files, whose versions are recorded with its outcome.
	recordTimeout = 5 * time.Minute
)

type runArgs struct {
	TeamID string `json:"team_id"`
	RunID  string `json:"run_id"`
}

func (runArgs) Kind() string { return "run" }

// attempt is one try at a run, by the worker that holds its lease.
type attempt struct {
	run     store.Run
	dataset store.Dataset
	meter   *meter
	// result is set by a load that got as far as a receipt.
	result *store.RunResult
	// tableRows is set by a sync that has asked Pinot, since an earlier attempt may have published without a record.
	tableRows *int64
	// conclusion is a sync's last write to its ledger, and lastSwap the latest swap that the attempt intended.
	conclusion syncs.Conclusion
	lastSwap   store.Swap
	// newPlan is set by a backfill that found its table changed.
	newPlan *ingest.Plan
	// outage says that the attempt failed because its cluster, its disk or the database was out of service.
	outage bool
}

// workRun carries out a run when its turn has come. It is safe to run twice: only the job that the run names can
// claim it, and a load that is repeated finds in Pinot what it has published already.
func (w *Worker) workRun(ctx context.Context, job *river.Job[runArgs]) error {
	a, err := w.claim(ctx, job)
	if a == nil {
		return err
	}
	log := w.Logger.With("run", a.run.ID, "dataset", a.dataset.Name, "kind", a.run.Kind, "attempt", a.run.Attempt)
	log.Info("run started")

	workCtx, release := w.hold(ctx, a)
	defer release()
	if err = w.prepare(workCtx, a); err == nil {
		err = w.perform(workCtx, a)
	}
	interruption := context.Cause(workCtx)
	a.run.Progress = a.meter.read()

	recordCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	switch {
	case err == nil:
		log.Info("run succeeded")
		return w.finish(recordCtx, a, store.Succeeded, nil)
	case errors.Is(interruption, errCancelRequested) && a.run.MayHavePublished(a.run.Attempt-1):
		a.result = nil
		return w.finish(recordCtx, a, store.Failed, canceledInDoubt())
	case errors.Is(interruption, errCancelRequested):
		log.Info("run canceled")
		a.result = nil
		return w.finish(recordCtx, a, store.Canceled, nil)
	case errors.Is(interruption, errLeaseLost):
		log.Warn("run abandoned for another attempt, because its lease could not be renewed")
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		log.Info("run handed back to the queue")
		return w.Store.InTx(recordCtx, func(tx store.Tx) error {
			return w.requeue(recordCtx, tx, a.run, 0, "The worker was stopped. The run will start again, and load nothing twice.")
		})
	default:
		log.Warn("run failed", "code", problem.CodeOf(err), "error", err)
		return w.finish(recordCtx, a, store.Failed, w.diagnose(recordCtx, a, err))
	}
}

// claim starts an attempt. It returns none if the job is out of date, or, with a snooze, if the run must wait.
func (w *Worker) claim(ctx context.Context, job *river.Job[runArgs]) (a *attempt, err error) {
	var note string
	err = w.Store.InTx(ctx, func(tx store.Tx) error {
		run, owner, err := tx.LockRun(ctx, job.Args.TeamID, job.Args.RunID)
		if err != nil || run.State != store.Queued || run.JobID != job.ID {
			return err
		}
		if run.CancelRequested {
			return tx.CancelRuns(ctx, owner.ID, run.ID)
		}
		if note, err = waitingFor(ctx, tx.Queries, run, owner); err != nil {
			return err
		}
		if note != "" {
			return tx.NoteWaiting(ctx, run.ID, note)
		}
		run.Attempt, err = tx.StartRun(ctx, run.ID)
		a = &attempt{run: run, dataset: owner, meter: newMeter(time.Now)}
		return err
	})
	switch {
	case problem.CodeOf(err) == problem.NotFound:
		return nil, nil
	case err != nil && ctx.Err() == nil:
		return nil, err
	case err != nil || note != "":
		return nil, river.JobSnooze(waitPoll)
	default:
		return a, nil
	}
}

// waitingFor says what keeps a queued run from starting, or returns "".
func waitingFor(ctx context.Context, q store.Queries, run store.Run, owner store.Dataset) (string, error) {
	ahead, err := q.RunAhead(ctx, run)
	if err != nil {
		return "", err
	}
	if ahead > 0 {
		return fmt.Sprintf("Waiting for run %d of this dataset to finish.", ahead), nil
	}
	if owner.Loaded || run.Kind == store.DeleteRun {
		return "", nil
	}
	namesakes, err := q.DatasetsNamed(ctx, owner.ClusterID, owner.Name)
	for _, other := range namesakes {
		if other.BeingDeleted() {
			return fmt.Sprintf("Waiting for the earlier table %s to be deleted.", other.Name), nil
		}
	}
	return "", err
}

func (w *Worker) perform(ctx context.Context, a *attempt) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := w.checkNotSwitching(ctx, a.run); err != nil {
		return err
	}
	switch a.run.Kind {
	case store.ChangeRun:
		return w.change(ctx, a)
	case store.LoadRun, store.MendRun, store.SyncRun, store.BackfillRun, store.UndoRun:
		return w.load(ctx, a)
	case store.OpenRun:
		return w.openForWrites(ctx, a)
	case store.StreamRun:
		if a.dataset.Spec.IsSubscribed() {
			return w.subscribe(ctx, a)
		}
		return w.startStream(ctx, a)
	case store.DeleteRun:
		if err := w.unsubscribe(ctx, a); err != nil {
			return err
		}
		return w.dropTable(ctx, a)
	default:
		return problem.New(problem.Conflict, "This worker does not know runs of kind %q. Upgrade it, then retry.", a.run.Kind)
	}
}

func failureOf(err error, run store.Run) *problem.Error {
	faults := problem.All(err)
	if len(faults) == 0 {
		return problem.New(problem.Internal, "The run met an unexpected error. The worker's log has the details under run %s.", run.ID)
	}
	return &problem.Error{Code: faults[0].Code, Message: faults.Error(), Field: faults[0].Field}
}
