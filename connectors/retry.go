package connectors

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"decant/problem"
)

// Backoff says how often to try again, and how soon. Each zero field has a default: six attempts, with pauses
// that double from 200 ms up to 10 s.
type Backoff struct {
	Attempts       int
	First, Longest time.Duration
}

// Retry calls try with the default Backoff.
func Retry(ctx context.Context, try func() error) error { return Backoff{}.Retry(ctx, try) }

// Retry calls try until it returns anything but a problem.Unavailable error, or the attempts are used up.
// So a wrong credential is never tried twice. Once ctx ends, a failure is reported as by Interrupted.
func (b Backoff) Retry(ctx context.Context, try func() error) error {
	pause := cmp.Or(b.First, 200*time.Millisecond)
	for attempt := 1; ctx.Err() == nil; attempt++ {
		err := try()
		if err != nil && ctx.Err() != nil {
			break
		}
		if err == nil || problem.CodeOf(err) != problem.Unavailable || attempt >= cmp.Or(b.Attempts, 6) {
			return err
		}
		// Jitter keeps readers that were throttled together from coming back together.
		wait := pause/2 + rand.N(pause/2+1)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
		pause = min(2*pause, cmp.Or(b.Longest, 10*time.Second))
	}
	return Interrupted(ctx)
}

// Interrupted returns nil while ctx lives. Then it returns a Canceled error, or Unavailable if time ran out,
// that wraps ctx.Err().
func Interrupted(ctx context.Context) error {
	switch err := ctx.Err(); err {
	case nil:
		return nil
	case context.DeadlineExceeded:
		return problem.New(problem.Unavailable, "The source did not answer in time. Try again.").Because(err)
	default:
		return problem.New(problem.Canceled, "Reading from the source was canceled.").Because(err)
	}
}

// PassingStatus reports whether an HTTP status means throttling or a fault that may pass.
func PassingStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}
