package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"decant/problem"
	"decant/store"
)

const (
	// Plans have their own queue, since a person is waiting for each.
	plansQueue = "plans"
	// backfillLife is how long a backfill that nobody approves keeps its files.
	backfillLife = 14 * 24 * time.Hour
)

type planArgs struct {
	TeamID     string `json:"team_id"`
	BackfillID string `json:"backfill_id"`
}

func (planArgs) Kind() string { return "plan_backfill" }

// StartPlan has a locked backfill planned, in place of any planning that is under way.
func (q *Queue) StartPlan(ctx context.Context, tx store.Tx, b store.Backfill) (store.Backfill, error) {
	job, err := q.client.InsertTx(ctx, tx.Pgx, planArgs{TeamID: b.TeamID, BackfillID: b.ID}, &river.InsertOpts{Queue: plansQueue, MaxAttempts: 1})
	if err != nil {
		return store.Backfill{}, err
	}
	b.State, b.JobID, b.Plan, b.Error = store.Planning, job.Job.ID, nil, nil
	return tx.SaveBackfill(ctx, b)
}

// ReleaseFiles takes files out of a locked backfill, and removes those that nothing else holds.
func (q *Queue) ReleaseFiles(ctx context.Context, tx store.Tx, b store.Backfill, uploads ...[]store.Upload) error {
	unused, err := tx.DetachBackfillUploads(ctx, b.ID, slices.Concat(uploads...))
	if err != nil {
		return err
	}
	return q.RemoveFiles(ctx, tx, unused, nil)
}

// DeleteBackfill removes a locked backfill that is not approved, with its files.
func (q *Queue) DeleteBackfill(ctx context.Context, tx store.Tx, b store.Backfill) error {
	if err := q.ReleaseFiles(ctx, tx, b, b.Uploads, b.Fetched); err != nil {
		return err
	}
	return tx.DeleteBackfill(ctx, b.ID)
}

// recoverPlans gives a new job to each planning that has gone silent.
func (w *Worker) recoverPlans(ctx context.Context) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		silent, err := tx.LockSilentPlans(ctx, w.lease)
		for i := 0; err == nil && i < len(silent); i++ {
			b := silent[i]
			if b.Attempt < maxCrashes {
				_, err = w.queue.StartPlan(ctx, tx, b)
				continue
			}
			b.State, b.Error = store.Editing, problem.New(problem.Unavailable,
				"The worker stopped %d times while it made the plan, perhaps for lack of memory. Check its log, then try again.", b.Attempt)
			_, err = tx.SaveBackfill(ctx, b)
		}
		return err
	})
}

func (w *Worker) forgetBackfills(ctx context.Context) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		forgotten, err := tx.LockForgottenBackfills(ctx, time.Now().Add(-backfillLife))
		for i := 0; err == nil && i < len(forgotten); i++ {
			err = w.queue.DeleteBackfill(ctx, tx, forgotten[i])
		}
		return err
	})
}
