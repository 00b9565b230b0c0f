package writelog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"decant/clusters"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/secrets"
	"decant/store"
)

const (
	defaultGather = 2 * time.Second
	// publishLease is short, since rows wait that long for a worker that has died. A worker that is only slow goes
	// on until it learns that another has taken over, or for longLease without a word from the database.
	publishLease = 6 * time.Second
	longLease    = 30 * time.Second
	renewEvery   = time.Second
	pollInterval = 250 * time.Millisecond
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
	for rest(ctx, sweepEvery) {
		p.warn(ctx, "old idempotency keys were not removed", p.Store.DeleteOldWriteKeys(ctx, KeyLife))
	}
}

// rest reports whether ctx outlasted the pause.
func rest(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

func (p Publisher) warn(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		p.Logger.Warn("the write log met a fault", "what", what, "error", err)
	}
}

func (p Publisher) attend(ctx context.Context, d duty) {
	var running sync.WaitGroup
	defer running.Wait()
	busy := make(chan struct{}, d.slots)
	for pause := pollInterval; rest(ctx, pause); {
		if len(busy) == d.slots {
			continue
		}
		tasks, err := d.claim(d.slots - len(busy))
		if pause = pollInterval; err != nil {
			p.warn(ctx, "no work could be claimed", err)
			pause = d.pause
		}
		for _, task := range tasks {
			busy <- struct{}{}
			running.Go(func() {
				defer func() { <-busy }()
				p.carryOut(ctx, d, task)
			})
		}
	}
}

func (p Publisher) carryOut(ctx context.Context, d duty, task store.WriteTask) {
	held, release := p.hold(ctx, task, d.lease)
	err := p.perform(held, d, task)
	interrupted := held.Err() != nil
	release()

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
		reason := cmp.Or(problem.All(err).Error(), "The worker met an unexpected error. Its log has the details under dataset "+task.DatasetID+".")
		err = p.Store.PostponeWriteTask(recording, task, d.pause, strings.ToValidUTF8(strings.ReplaceAll(reason, "\x00", ""), ""))
	}
	p.warn(ctx, "a lease was left to expire", err)
}

func (p Publisher) perform(ctx context.Context, d duty, task store.WriteTask) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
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

// hold renews a lease until release is called. The context ends when the lease is lost.
func (p Publisher) hold(parent context.Context, task store.WriteTask, lease time.Duration) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	expiry := time.AfterFunc(longLease, cancel)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for rest(ctx, renewEvery) {
			asked := time.Now()
			// A statement that is canceled costs its connection, so the last one is let finish.
			renewal, done := context.WithTimeout(context.WithoutCancel(ctx), publishLease)
			if held, err := p.Store.RenewWriteTask(renewal, task, lease); held {
				expiry.Reset(longLease - time.Since(asked))
			} else if err == nil {
				cancel()
			}
			done()
		}
	})
	return ctx, func() {
		cancel()
		renewing.Wait()
		expiry.Stop()
	}
}
