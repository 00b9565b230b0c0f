// Package lease does work that a lease in Postgres gives to one worker at a time: it claims, renews, and words a failure.
package lease

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"decant/problem"
)

const (
	claimEvery = 250 * time.Millisecond
	claimPause = 2 * time.Second
	renewEvery = time.Second
)

// Rest reports whether ctx outlasted the pause.
func Rest(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// Serve works on up to slots leases at once, until ctx ends and all work has returned. claim is told how many slots
// are free, and warn why it failed.
func Serve[Lease any](ctx context.Context, slots int, claim func(free int) ([]Lease, error), work func(Lease), warn func(error)) {
	var running sync.WaitGroup
	defer running.Wait()
	busy := make(chan struct{}, slots)
	for pause := claimEvery; Rest(ctx, pause); {
		if len(busy) == slots {
			continue
		}
		leases, err := claim(slots - len(busy))
		if pause = claimEvery; err != nil && ctx.Err() == nil {
			warn(err)
			pause = claimPause
		}
		for _, claimed := range leases {
			busy <- struct{}{}
			running.Go(func() {
				defer func() { <-busy }()
				work(claimed)
			})
		}
	}
}

// Hold runs work while it renews a lease every second. The work's context ends when renew finds the lease lost, or has
// not succeeded for patience; interrupted says that it ended. A panic of the work becomes its error.
func Hold(parent context.Context, patience time.Duration, renew func() (held bool, err error), work func(context.Context) error) (interrupted bool, err error) {
	ctx, cancel := context.WithCancel(parent)
	expiry := time.AfterFunc(patience, cancel)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for Rest(ctx, renewEvery) {
			asked := time.Now()
			if held, err := renew(); held {
				expiry.Reset(patience - time.Since(asked))
			} else if err == nil {
				cancel()
			}
		}
	})
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		interrupted = ctx.Err() != nil
		cancel()
		renewing.Wait()
		expiry.Stop()
	}()
	return false, work(ctx)
}

// Reason says why work on a dataset failed, in words that people may see and Postgres can store.
func Reason(err error, datasetID string) string {
	reason := cmp.Or(problem.All(err).Error(), "The worker met an unexpected error. Its log has the details under dataset "+datasetID+".")
	return strings.ToValidUTF8(strings.ReplaceAll(reason, "\x00", ""), "")
}
