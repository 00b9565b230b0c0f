package pinot

import (
	"context"
	"errors"
	"time"
)

// ErrGaveUp is Poll's error when its limit passes. Callers replace it with one that says what did not happen.
var ErrGaveUp = errors.New("gave up waiting")

const (
	shortestPoll = 10 * time.Millisecond
	longestPoll  = time.Second
)

// Poll calls done until it reports true or fails, or limit has passed. Each pause is a tenth of the time waited so
// far, so a quick change is seen at once and a slow one costs the cluster few requests.
func Poll(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	for started := time.Now(); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		waited := time.Since(started)
		if waited >= limit {
			return ErrGaveUp
		}
		if err := sleep(ctx, min(max(waited/10, shortestPoll), longestPoll)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}
