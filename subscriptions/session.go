package subscriptions

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest/writes"
	"decant/problem"
	"decant/store"
	"decant/writelog"
	"decant/writelog/lease"
)

const (
	// gatherTime is how long a message may wait for others to share its commit.
	gatherTime  = time.Second
	reportEvery = 2 * time.Second
	// soundAfter is how long a session without messages must last to end a problem, which may show only with the first one.
	soundAfter = 10 * time.Second
	// behindAfter is the delay from which a consumer counts as behind.
	behindAfter = time.Minute
	// sourcePatience bounds each call to the source.
	sourcePatience = time.Minute
)

// session is the work under one lease. After any fault a new one starts, which learns from Postgres what was stored.
type session struct {
	Consumer
	lease  store.SubscriptionLease
	orders atomic.Pointer[store.SubscriptionOrders]

	target   store.WriteTarget
	version  int
	source   connectors.SubscriptionSource
	receiver connectors.Receiver
	seen     *memory
	budget   budget
	report   store.SubscriptionReport
}

// renew extends the lease and fetches the orders. It reports whether the lease was still held.
func (s *session) renew(ctx context.Context) (bool, error) {
	// A statement that is canceled costs its connection, so the last one is let finish.
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer done()
	orders, err := s.Store.RenewSubscription(ctx, s.lease, leaseTime)
	if problem.CodeOf(err) == problem.NotFound {
		return false, nil
	} else if err == nil {
		s.orders.Store(&orders)
	}
	return err == nil, err
}

func (s *session) run(ctx context.Context) (err error) {
	if held, err := s.renew(ctx); !held {
		return cmp.Or(err, errStartOver)
	}
	revision := s.orders.Load().ConnectionRevision
	if err := s.followSpec(ctx); err != nil {
		return err
	}
	if s.seen, err = recall(ctx, s.Store, s.lease.DatasetID, s.Remembered); err != nil {
		return err
	}
	explorer, err := s.Open(ctx, s.lease.TeamID, s.target.Spec.Source.Connection)
	if err != nil {
		return err
	}
	defer explorer.Close()
	var subscribes bool
	if s.source, subscribes = explorer.(connectors.SubscriptionSource); !subscribes {
		return dataset.NotSubscribed()
	}
	attaching, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	if s.receiver, err = s.source.Attach(attaching, s.target.Spec.Source.Path, connectors.Subscription{Name: s.lease.Name, Made: s.lease.Made, Mark: s.lease.Mark}); err != nil {
		return err
	}
	defer s.receiver.Close()
	for started, reported := time.Now(), (time.Time{}); s.orders.Load().ConnectionRevision == revision; {
		if err := s.turn(ctx); err != nil {
			return err
		}
		if time.Since(reported) >= reportEvery {
			s.report.Sound = s.report.Sound || time.Since(started) > soundAfter
			if reported, err = time.Now(), s.tell(ctx); err != nil {
				return err
			}
		}
	}
	return errStartOver
}

// followSpec loads the dataset's Spec if it has changed.
func (s *session) followSpec(ctx context.Context) (err error) {
	if version := s.orders.Load().SpecVersion; version != s.version {
		s.target, err = s.Store.WriteTarget(ctx, s.lease.TeamID, s.lease.DatasetID)
		s.version = version
	}
	return err
}

// turn takes, stores and acknowledges one batch, or rests.
func (s *session) turn(ctx context.Context) error {
	waiting, err := s.Store.WaitingBytes(ctx, s.lease.DatasetID)
	if err != nil {
		return err
	}
	s.report.HeldBack = waiting >= s.WaitingBytes
	if resting := s.orders.Load().Resting; resting || s.report.HeldBack {
		s.report.Behind = s.report.Behind && !resting
		lease.Rest(ctx, gatherTime)
		return ctx.Err()
	}
	limited, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	messages, err := s.receiver.Receive(limited, gatherTime)
	if err != nil {
		return err
	}
	s.report.Delay = 0
	for _, message := range messages {
		s.report.Delay = max(s.report.Delay, time.Since(message.Time))
	}
	s.report.Behind = s.report.Delay > behindAfter
	var batchID int64
	if len(messages) > 0 {
		if batchID, err = s.keep(ctx, messages); err != nil {
			return err
		}
	}
	limited, cancel = context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	if err := s.receiver.Acknowledge(limited); err != nil {
		return err
	}
	if s.report.Sound = s.report.Sound || len(messages) > 0; batchID == 0 {
		return nil
	}
	return s.Store.MarkAcknowledged(ctx, s.lease.DatasetID, batchID)
}

// keep commits the rows of those messages that are new, together with their digests. It returns 0 if none is.
func (s *session) keep(ctx context.Context, messages []connectors.Message) (batchID int64, err error) {
	// A pause or a change of the Spec holds for every batch that is gathered after it.
	if held, err := s.renew(ctx); !held || s.orders.Load().Resting {
		return 0, cmp.Or(err, errStartOver)
	}
	if err := s.followSpec(ctx); err != nil {
		return 0, err
	}
	fresh, digests := s.seen.admit(messages)
	var parts []*writes.Rows
	if len(fresh) > 0 {
		if parts, err = mapMessages(ctx, s.source, s.target.Spec, fresh); err != nil {
			return 0, err
		}
		if err := s.budget.spend(s.target.Spec.Mapping.MaxRejected, parts); err != nil {
			return 0, err
		}
	}
	err = writelog.AppendIf(ctx, s.Store, s.lease.DatasetID, parts, func(tx store.Tx) (err error) {
		batchID, err = tx.RecordMessages(ctx, s.lease, digests, len(fresh), len(messages)-len(fresh))
		return err
	})
	switch code := problem.CodeOf(err); {
	case code == problem.NotFound || code == problem.Conflict:
		return 0, errStartOver // The lease is lost, or the dataset is being deleted.
	case err != nil:
		return 0, err
	}
	return batchID, s.seen.trim(ctx, s.Store, s.lease.DatasetID)
}

func (s *session) tell(ctx context.Context) (err error) {
	limited, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	if s.report.Backlog, err = s.receiver.Backlog(limited); err != nil {
		return err
	}
	s.report.Mark = s.receiver.Mark()
	return s.Store.ReportSubscription(ctx, s.lease, s.report)
}
