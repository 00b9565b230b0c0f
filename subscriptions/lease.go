package subscriptions

import (
	"context"
	"errors"
	"time"

	"decant/problem"
)

func (s *session) renew(ctx context.Context) error {
	// A statement that is canceled costs its connection, so the last one is let finish.
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer done()
	orders, err := s.Store.RenewSubscription(ctx, s.lease, leaseTime)
	if problem.CodeOf(err) == problem.NotFound {
		return errStartOver
	} else if err == nil {
		s.orders.Store(&orders)
	}
	return err
}

// keepLease returns once the lease is lost, or may be. The source is then let go, for the next holder to attach to.
func (s *session) keepLease(ctx context.Context) {
	for renewed := time.Now(); rest(ctx, beatEvery); {
		switch err := s.renew(ctx); {
		case err == nil:
			renewed = time.Now()
		case errors.Is(err, errStartOver) || time.Since(renewed) > leaseTime:
			return
		}
	}
}
