package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"decant/connectors"
	"decant/filestore"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/problem"
	"decant/store"
)

// Parts have their own queue, so that the runs which wait for them cannot hold them up.
const partsQueue = "parts"

// DefaultPartBytes is the input of one part: some seconds of work, against which its coordination costs little.
const DefaultPartBytes = 256 << 20

type partArgs struct {
	TeamID string `json:"team_id"`
	RunID  string `json:"run_id"`
	PartID string `json:"part_id"`
}

func (partArgs) Kind() string { return "part" }

// workerName tells people which process holds a part. Its end keeps two workers of one process apart.
func workerName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s/%d/%s", host, os.Getpid(), rand.Text()[:6])
}

func partsFolder(runID string) filestore.Key { return filestore.Key("parts/" + runID) }

// partLease is shorter than a run's, since a part that is taken over too early costs only its own work.
func (w *Worker) partLease() time.Duration { return w.lease / 2 }

// workPart carries out one try of a part. It is safe to run twice: each try writes files of its own, and only the one
// that still holds the part can record them.
func (w *Worker) workPart(ctx context.Context, job *river.Job[partArgs]) error {
	part, err := w.Store.ClaimPart(ctx, job.Args.RunID, job.Args.PartID, job.ID, w.name)
	if problem.CodeOf(err) == problem.NotFound {
		return nil
	} else if err != nil {
		return err
	}
	log := w.Logger.With("run", part.RunID, "part", part.ID, "try", part.Try)
	log.Debug("part started")

	var done, rows atomic.Int64
	workCtx, release := w.holdPart(ctx, part, &done, &rows)
	err = w.performPart(workCtx, job.Args, part.Try, func(p ingest.Progress) {
		done.Store(p.Done)
		rows.Store(p.Rows)
	})
	interrupted := workCtx.Err() != nil
	release()

	switch part.Done, part.Rows = done.Load(), rows.Load(); {
	case err == nil:
		part.State = store.PartDone
	case interrupted:
		part.State = store.PartDue
	default:
		log.Warn("part failed", "code", problem.CodeOf(err), "error", err)
		if part.State, part.Faults = store.PartFailed, problem.All(err); part.Faults == nil {
			part.Faults = problem.List{problem.New(problem.Internal,
				"A part of the run met an unexpected error. The log of worker %s has the details under run %s.", w.name, part.RunID)}
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	wanted, err := w.Store.SavePart(ctx, part)
	if err == nil && (!wanted || part.State != store.PartDone) {
		err = w.Files.RemoveAll(ingest.PartOutput(partsFolder(part.RunID), part.ID, part.Try))
	}
	return err
}

// holdPart stores the try's progress until release is called. The context ends once the try is no longer wanted.
func (w *Worker) holdPart(parent context.Context, part store.Part, done, rows *atomic.Int64) (ctx context.Context, release func()) {
	ctx, interrupt := context.WithCancel(parent)
	var beats sync.WaitGroup
	stop := make(chan struct{})
	beats.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(heartbeatInterval):
			}
			part.Done, part.Rows = done.Load(), rows.Load()
			// Without Postgres the work goes on: at worst it is done twice.
			if wanted, err := w.Store.SavePart(ctx, part); err == nil && !wanted {
				interrupt()
			}
		}
	})
	return ctx, func() {
		close(stop)
		beats.Wait()
		interrupt()
	}
}

func (w *Worker) performPart(ctx context.Context, args partArgs, try int, progress func(ingest.Progress)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	var source connectors.DataSourceExplorer
	defer func() {
		if source != nil {
			_ = source.Close() // it has only read
		}
	}()
	reopen := func(inputs []ingest.Input) (_ []ingest.Input, err error) {
		if source, err = w.sourceOfRun(ctx, args.TeamID, args.RunID); err != nil {
			return nil, err
		}
		reopener, ok := source.(connectors.Reopener)
		if !ok {
			return nil, errors.New("the run's source cannot reopen its files")
		}
		return syncs.Reopen(ctx, reopener, inputs), nil
	}
	return ingest.DoPart(ctx, ingest.PartTry{Files: w.Files, Folder: partsFolder(args.RunID), ID: args.PartID, Try: try, Reopen: reopen, Progress: progress})
}

func (w *Worker) sourceOfRun(ctx context.Context, team, runID string) (connectors.DataSourceExplorer, error) {
	run, err := w.Store.Run(ctx, team, runID)
	if err != nil {
		return nil, err
	}
	if run.Kind == store.BackfillRun { // it may read through another connection than its dataset does
		b, err := w.Store.BackfillOf(ctx, run)
		if err != nil {
			return nil, err
		}
		return w.Connections().Open(ctx, team, b.Settings.Source.Connection)
	}
	owner, err := w.Store.Dataset(ctx, team, run.DatasetID)
	if err != nil {
		return nil, err
	}
	return w.Connections().Open(ctx, team, owner.ConnectionID)
}

// offerParts keeps the worker on the list of those that take parts, and removes the files of shared runs that have
// ended, until ctx ends. Call wait after that.
func (w *Worker) offerParts(ctx context.Context) (wait func()) {
	var loops sync.WaitGroup
	repeat := func(chore func() error) {
		for ctx.Err() == nil {
			if err := chore(); err != nil && ctx.Err() == nil {
				w.Logger.Warn("the upkeep of shared runs failed and will be tried again", "error", err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(w.lease / 6):
			}
		}
	}
	loops.Go(func() { repeat(func() error { return w.sweepParts(ctx) }) })
	loops.Go(func() {
		repeat(func() error {
			return cmp.Or(w.Store.NoteWorker(ctx, w.name, ingest.PartSlots()), w.Store.ForgetWorkers(ctx, "", w.lease))
		})
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = w.Store.ForgetWorkers(ctx, w.name, w.lease) // otherwise another worker does, a lease later
	})
	return loops.Wait
}

func (w *Worker) sweepParts(ctx context.Context) error {
	spent, err := w.Store.SpentSharedRuns(ctx, w.partLease())
	for i := 0; err == nil && i < len(spent); i++ {
		if err = w.Files.RemoveAll(partsFolder(spent[i])); err == nil {
			err = w.Store.ForgetSharedRun(ctx, spent[i])
		}
	}
	return err
}
