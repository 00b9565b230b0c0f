package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"decant/clusters"
	"decant/dataset"
	"decant/pinot/upsert"
	"decant/store"
)

// every calls work at once and then at each interval, until ctx ends.
func every(ctx context.Context, interval time.Duration, work func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		work()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// tendReplicaChecks starts the checks that are due and mends what a dead worker left, until ctx ends. It runs apart
// from keepHouse because it waits for clusters.
func (w *Worker) tendReplicaChecks(ctx context.Context) (wait func()) {
	var tending sync.WaitGroup
	warn := func(err error) {
		if err != nil && ctx.Err() == nil {
			w.Logger.Warn("the upkeep of replica checks failed and will be tried again", "error", err)
		}
	}
	tending.Go(func() {
		every(ctx, w.lease/6, func() {
			warn(w.startDueChecks(ctx))
			silent, err := w.Store.TakeSilentChecks(ctx, w.lease, checkInterrupted())
			warn(err)
			for _, check := range silent {
				switch {
				case check.ResumeOwed:
					tending.Go(func() { warn(w.resumeAfter(ctx, check)) })
				case check.State == store.Queued:
					warn(w.replaceLostJob(ctx, check))
				}
			}
		})
	})
	return tending.Wait
}

func (w *Worker) startDueChecks(ctx context.Context) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		now := w.now()
		due, err := tx.LockDueTables(ctx, now)
		for i := 0; err == nil && i < len(due); i++ {
			if _, err = w.queue.StartReplicaCheck(ctx, tx, due[i], store.CheckRequest{}, scheduleActor); err == nil {
				due[i].NextCheckAt = NextCheck(due[i].Schedule, now)
				err = tx.SaveCheckedTable(ctx, due[i])
			}
		}
		return err
	})
}

// NextCheck returns when a schedule of checks is next due, or nil if never.
func NextCheck(schedule string, after time.Time) *time.Time {
	if next, due := (dataset.Sync{Schedule: schedule}).Next(after); due {
		return &next
	}
	return nil
}

// resumeAfter pays what an exact check still owes. Until it succeeds, it is called once in every lease.
func (w *Worker) resumeAfter(ctx context.Context, check store.ReplicaCheck) error {
	client, err := clusters.Connect(ctx, w.Store, w.Keys, check.TeamID, check.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := upsert.Resume(ctx, client, check.Table); err != nil {
		return err
	}
	w.Logger.Info("resumed a table that an exact check had left paused", "check", check.ID, "table", check.Table)
	return w.Store.SettleResume(ctx, check.ID)
}

func (w *Worker) replaceLostJob(ctx context.Context, check store.ReplicaCheck) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		job, err := w.queue.client.JobGetTx(ctx, tx.Pgx, check.JobID)
		if err != nil && !errors.Is(err, river.ErrNotFound) || err == nil && job.State == rivertype.JobStateAvailable {
			return err
		}
		id, err := w.queue.insertCheckJob(ctx, tx, check.ID)
		if err != nil {
			return err
		}
		return tx.SetCheckJob(ctx, check.ID, id)
	})
}
