package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"decant/connectors"
	"decant/ingest"
	"decant/problem"
	"decant/store"
)

const partsPoll = 150 * time.Millisecond

// crew returns the other workers, for a run that proves large enough to share.
func (w *Worker) crew(run store.Run) *ingest.Crew {
	return &ingest.Crew{
		Files: w.Files, Folder: partsFolder(run.ID), PartBytes: w.partBytes, Began: run.CreatedAt,
		Reopens: func(ctx context.Context) bool {
			source, err := w.sourceOfRun(ctx, run.TeamID, run.ID)
			if err != nil {
				return false // the run's own reading reports what is wrong
			}
			defer source.Close()
			_, reopens := source.(connectors.Reopener)
			return reopens
		},
		Enlist: func(ctx context.Context) (bool, error) { return w.Store.ShareRun(ctx, run.ID) },
		Do: func(ctx context.Context, ids []string, progress func(ingest.PartsProgress)) (map[string]int, error) {
			r := roster{Worker: w, run: run, waiting: ids, tries: map[string]int{}}
			return r.tries, r.carryOut(ctx, progress)
		},
	}
}

// roster sees a list of parts through. It queues only a few more than the workers can take, so that runs take turns.
type roster struct {
	*Worker
	run           store.Run
	waiting, open []string
	// tries has the try that succeeded for each part that is done, and finished their progress.
	tries    map[string]int
	finished ingest.PartsProgress
}

func (r *roster) carryOut(ctx context.Context, progress func(ingest.PartsProgress)) error {
	if err := r.Store.ForgetSetbacks(ctx, r.run.ID); err != nil {
		return err
	}
	for answered := time.Now(); ; {
		parts, err := r.step(ctx)
		switch {
		case err == nil:
			answered = time.Now()
			progress(r.count(parts))
		case problem.All(err) != nil || ctx.Err() != nil || time.Since(answered) > r.lease:
			return err
		}
		if len(r.waiting)+len(r.open) == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(partsPoll):
		}
	}
}

// step gives a job to each open part that needs one, and returns them all. A problem error is a part's own.
func (r *roster) step(ctx context.Context) (parts []store.Part, err error) {
	slots, err := r.Store.PartSlots(ctx)
	if err != nil {
		return nil, err
	}
	more := max(0, min(len(r.waiting), 2*max(slots, 1)-len(r.open)))
	r.open, r.waiting = append(r.open, r.waiting[:more]...), r.waiting[more:]
	err = r.Store.InTx(ctx, func(tx store.Tx) (err error) {
		parts, err = tx.LockParts(ctx, r.run.ID, r.open)
		for i := 0; err == nil && i < len(parts); i++ {
			err = r.tend(ctx, tx, parts[i])
		}
		return err
	})
	return parts, err
}

func (r *roster) tend(ctx context.Context, tx store.Tx, part store.Part) error {
	silent := part.Silence > r.partLease()
	switch {
	case part.State == store.PartDue:
	case part.State == store.PartFailed:
		// Another worker may have the room, or the way to the source, that this one lacked.
		if part.Setbacks++; part.Setbacks >= maxCrashes || problem.CodeOf(part.Faults) != problem.Unavailable {
			return part.Faults
		}
	case part.State == store.PartRunning && silent:
		r.Logger.Warn("a part's worker went silent, so another takes it over", "run", part.RunID, "part", part.ID, "worker", part.Worker)
		if part.Setbacks++; part.Setbacks >= maxCrashes {
			return problem.New(problem.Unavailable,
				"Workers stopped %d times during one part of this run, perhaps for lack of memory. Check the log of worker %s, then retry.", part.Setbacks, part.Worker)
		}
	case part.State == store.PartQueued && silent:
		job, err := r.queue.client.JobGetTx(ctx, tx.Pgx, part.JobID)
		if err == nil && job.State == rivertype.JobStateAvailable {
			return tx.QueuePart(ctx, part)
		} else if err != nil && !errors.Is(err, river.ErrNotFound) {
			return err
		}
	default:
		return nil
	}
	args := partArgs{TeamID: r.run.TeamID, RunID: part.RunID, PartID: part.ID}
	inserted, err := r.queue.client.InsertTx(ctx, tx.Pgx, args, &river.InsertOpts{Queue: partsQueue, MaxAttempts: 1})
	if err != nil {
		return err
	}
	part.JobID = inserted.Job.ID
	return tx.QueuePart(ctx, part)
}

// count closes the parts that are done, and adds up the progress of all.
func (r *roster) count(parts []store.Part) ingest.PartsProgress {
	var running ingest.PartsProgress
	workers := map[string]bool{}
	for _, part := range parts {
		switch part.State {
		case store.PartDone:
			r.tries[part.ID] = part.Try
			r.finished.Done, r.finished.Rows = r.finished.Done+part.Done, r.finished.Rows+part.Rows
		case store.PartRunning:
			running.Done, running.Rows, workers[part.Worker] = running.Done+part.Done, running.Rows+part.Rows, true
		default:
		}
	}
	r.open = slices.DeleteFunc(r.open, func(id string) bool { return r.tries[id] > 0 })
	return ingest.PartsProgress{Done: r.finished.Done + running.Done, Rows: r.finished.Rows + running.Rows, Parts: len(r.tries), Workers: len(workers)}
}
