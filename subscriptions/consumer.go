// Package subscriptions consumes the sources that Pinot does not: it takes messages from a subscription, commits their
// rows to the write log, and only then acknowledges them. docs/pulsar-and-pubsub.md says why no row is lost or doubled.
package subscriptions

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"decant/connectors"
	"decant/problem"
	"decant/store"
	"decant/writelog/lease"
)

// The defaults of a Consumer.
const (
	DefaultRemembered   = 250_000
	DefaultWaitingBytes = 512 << 20
)

const (
	leaseTime = 10 * time.Second
	// slots is how many datasets one worker consumes for. It claims one at a time, so that workers share them.
	slots = 64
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
	claim := func(int) ([]store.SubscriptionLease, error) { return c.Store.ClaimSubscriptions(ctx, leaseTime, 1) }
	lease.Serve(ctx, slots, claim, func(claimed store.SubscriptionLease) { c.attend(ctx, claimed) },
		func(err error) { c.Logger.Warn("no subscription could be claimed", "error", err) })
}

// attend consumes until the lease is lost or something fails, and records why.
func (c Consumer) attend(ctx context.Context, claimed store.SubscriptionLease) {
	s := &session{Consumer: c, lease: claimed}
	interrupted, err := lease.Hold(ctx, leaseTime, func() (bool, error) { return s.renew(ctx) }, s.run)
	failed := !interrupted && !errors.Is(err, errStartOver)

	var pause time.Duration
	var reason string
	if failed {
		c.Logger.Warn("consuming a subscription failed", "dataset", claimed.DatasetID, "error", err)
		reason = lease.Reason(err, claimed.DatasetID)
		if pause = lastingPause; problem.CodeOf(err) == problem.Unavailable || store.Unreachable(err) {
			pause = passingPause
		}
	}
	recording, done := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer done()
	if err := c.Store.ReleaseSubscription(recording, claimed, pause, reason, failed && problem.CodeOf(err) == problem.OverBudget); err != nil {
		c.Logger.Warn("the lease on a subscription was left to expire", "dataset", claimed.DatasetID, "error", err)
	}
}
