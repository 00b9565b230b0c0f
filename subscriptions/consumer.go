// Package subscriptions consumes the sources that Pinot does not: it takes messages from a subscription, commits their
// rows to the write log, and only then acknowledges them. docs/pulsar-and-pubsub.md says why no row is lost or doubled.
package subscriptions

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"decant/connectors"
	"decant/problem"
	"decant/store"
)

// The defaults of a Consumer.
const (
	DefaultRemembered   = 250_000
	DefaultWaitingBytes = 512 << 20
)

const (
	leaseTime = 10 * time.Second
	beatEvery = time.Second
	// slots is how many datasets one worker consumes for. It claims one at a time, so that workers share them.
	slots      = 64
	claimEvery = 250 * time.Millisecond
	// A fault that may pass is tried again sooner than one that waits for a person.
	passingPause, lastingPause = 2 * time.Second, 15 * time.Second
)

// errStartOver ends a session that has no fault, so that the next one sees what has changed.
var errStartOver = errors.New("the session is out of date")

// Consumer takes messages for the datasets that have a subscription. Any number of processes may run one; a lease gives
// each dataset to one of them.
type Consumer struct {
	Store *store.Store
	// Open opens a team's connection.
	Open   func(ctx context.Context, team, connectionID string) (connectors.DataSourceExplorer, error)
	Logger *slog.Logger
	// Remembered is how many of a dataset's newest messages are known, at least, when they come again.
	Remembered int
	// WaitingBytes of a dataset's values may wait for Pinot. Further messages stay in the source.
	WaitingBytes int64
}

// Run works until ctx ends.
func (c Consumer) Run(ctx context.Context) {
	c.Remembered, c.WaitingBytes = cmp.Or(c.Remembered, DefaultRemembered), cmp.Or(c.WaitingBytes, DefaultWaitingBytes)
	var running sync.WaitGroup
	defer running.Wait()
	busy := make(chan struct{}, slots)
	for pause := claimEvery; rest(ctx, pause); {
		if len(busy) == slots {
			continue
		}
		leases, err := c.Store.ClaimSubscriptions(ctx, leaseTime, 1)
		if pause = claimEvery; err != nil && ctx.Err() == nil {
			c.Logger.Warn("no subscription could be claimed", "error", err)
			pause = passingPause
		}
		for _, lease := range leases {
			busy <- struct{}{}
			running.Go(func() {
				defer func() { <-busy }()
				c.attend(ctx, lease)
			})
		}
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

// attend consumes until the lease is lost or something fails, and records why.
func (c Consumer) attend(ctx context.Context, lease store.SubscriptionLease) {
	s := &session{Consumer: c, lease: lease}
	held, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	err := s.renew(held)
	if err == nil {
		beating.Go(func() {
			defer cancel()
			s.keepLease(held)
		})
		err = s.runSafely(held)
	}
	interrupted := held.Err() != nil || errors.Is(err, errStartOver)
	cancel()
	beating.Wait()

	var pause time.Duration
	var reason string
	if !interrupted {
		c.Logger.Warn("consuming a subscription failed", "dataset", lease.DatasetID, "error", err)
		reason = cmp.Or(problem.All(err).Error(), "The worker met an unexpected error. Its log has the details under dataset "+lease.DatasetID+".")
		if pause = lastingPause; problem.CodeOf(err) == problem.Unavailable || store.Unreachable(err) {
			pause = passingPause
		}
	}
	recording, done := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer done()
	stop := !interrupted && problem.CodeOf(err) == problem.OverBudget
	if err := c.Store.ReleaseSubscription(recording, lease, pause, strings.ToValidUTF8(strings.ReplaceAll(reason, "\x00", ""), ""), stop); err != nil {
		c.Logger.Warn("the lease on a subscription was left to expire", "dataset", lease.DatasetID, "error", err)
	}
}
