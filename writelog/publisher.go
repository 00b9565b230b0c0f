package writelog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"decant/clusters"
	"decant/ingest"
	"decant/pinot"
	"decant/secrets"
	"decant/store"
	"decant/writelog/lease"
)

const (
	defaultGather = 2 * time.Second
	// publishLease is short, since rows wait that long for a worker that has died. A worker that is only slow goes
	// on until it learns that another has taken over, or for longLease without a word from the database.
	publishLease = 6 * time.Second
	longLease    = 30 * time.Second
	sweepEvery   = time.Minute
	// The datasets that one worker publishes for, and merges for, at once.
	publishers, mergers = 8, 1
)

// errLater postpones a task without a problem to show.
var errLater = errors.New("not now")

// Publisher moves written rows to Pinot and merges their segments. Any number of processes may run one. Leases only
// keep them from doing the same work: that no row is lost or doubled rests on the segments' names.
type Publisher struct {
	Store   *store.Store
	Keys    *secrets.Keyring
	Logger  *slog.Logger
	TempDir string
	// Gather is how long a write waits for others to share its segment. The default is 2 seconds.
	Gather time.Duration
}

// duty is one kind of task.
type duty struct {
	slots int
	lease time.Duration
	// pause comes after a task that failed or was postponed.
	pause time.Duration
	claim func(limit int) ([]store.WriteTask, error)
	work  func(context.Context, *pinot.Client, store.WriteTarget) error
}

// Run works until ctx ends.
func (p Publisher) Run(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() {
		p.attend(ctx, duty{slots: publishers, lease: publishLease, pause: 2 * time.Second, work: p.publish, claim: func(limit int) ([]store.WriteTask, error) {
			return p.Store.ClaimPublishing(ctx, cmp.Or(p.Gather, defaultGather), publishLease, limit)
		}})
	})
	group.Go(func() {
		p.attend(ctx, duty{slots: mergers, lease: longLease, pause: 5 * time.Second, work: p.merge, claim: func(limit int) ([]store.WriteTask, error) {
			return p.Store.ClaimMerging(ctx, mergeEvery, longLease, limit)
		}})
	})
	for lease.Rest(ctx, sweepEvery) {
		p.warn(ctx, "old idempotency keys were not removed", p.Store.DeleteOldWriteKeys(ctx, KeyLife))
	}
}

func (p Publisher) warn(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		p.Logger.Warn("the write log met a fault", "what", what, "error", err)
	}
}

func (p Publisher) attend(ctx context.Context, d duty) {
	lease.Serve(ctx, d.slots, d.claim, func(task store.WriteTask) { p.carryOut(ctx, d, task) },
		func(err error) { p.warn(ctx, "no work could be claimed", err) })
}

func (p Publisher) carryOut(ctx context.Context, d duty, task store.WriteTask) {
	renew := func() (bool, error) {
		// A statement that is canceled costs its connection, so the last one is let finish.
		renewal, done := context.WithTimeout(context.WithoutCancel(ctx), publishLease)
		defer done()
		return p.Store.RenewWriteTask(renewal, task, d.lease)
	}
	interrupted, err := lease.Hold(ctx, longLease, renew, func(held context.Context) error { return p.perform(held, d, task) })

	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), publishLease)
	defer cancel()
	switch {
	case err == nil:
		err = p.Store.CompleteWriteTask(recording, task)
	case interrupted:
		err = p.Store.PostponeWriteTask(recording, task, 0, "")
	case errors.Is(err, errLater):
		err = p.Store.PostponeWriteTask(recording, task, d.pause, "")
	default:
		p.Logger.Warn("work on written rows failed and will be tried again", "work", task.Kind, "dataset", task.DatasetID, "error", err)
		err = p.Store.PostponeWriteTask(recording, task, d.pause, lease.Reason(err, task.DatasetID))
	}
	p.warn(ctx, "a lease was left to expire", err)
}

func (p Publisher) perform(ctx context.Context, d duty, task store.WriteTask) error {
	target, err := p.Store.WriteTarget(ctx, task.TeamID, task.DatasetID)
	if err != nil {
		return err
	}
	client, err := clusters.Connect(ctx, p.Store, p.Keys, target.TeamID, target.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := ingest.CheckOwner(ctx, client, target.Spec.Name, target.ID); err != nil {
		return err
	}
	return d.work(ctx, client, target)
}
