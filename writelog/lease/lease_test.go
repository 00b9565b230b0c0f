package lease_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/problem"
	"decant/writelog/lease"
)

func TestWorkIsInterruptedOnlyWhenItsLeaseIsLostOrInDoubt(t *testing.T) {
	const patience, whole = 10 * time.Second, time.Minute
	for name, c := range map[string]struct {
		renew func() (bool, error)
		lasts time.Duration
	}{
		"held":            {func() (bool, error) { return true, nil }, whole},
		"lost":            {func() (bool, error) { return false, nil }, time.Second},
		"failing":         {func() (bool, error) { return false, errors.New("no database") }, patience},
		"without a reply": {func() (bool, error) { time.Sleep(time.Hour); return true, nil }, patience},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				interrupted, err := lease.Hold(t.Context(), patience, c.renew, func(ctx context.Context) error {
					lease.Rest(ctx, whole)
					assert.Equal(t, c.lasts, time.Since(started))
					return nil
				})
				assert.NoError(t, err)
				assert.Equal(t, c.lasts < whole, interrupted)
			})
		})
	}
}

func TestOnlyAProblemIsShownAsAReason(t *testing.T) {
	interrupted, err := lease.Hold(t.Context(), time.Hour, func() (bool, error) { return true, nil }, func(context.Context) error { panic("hunter2") })
	assert.False(t, interrupted)
	assert.ErrorContains(t, err, "panic: hunter2")
	assert.Equal(t, "The worker met an unexpected error. Its log has the details under dataset d1.", lease.Reason(err, "d1"))
	assert.Equal(t, "No ab here.", lease.Reason(problem.New(problem.Invalid, "No %s here.", "a\x00\xffb"), "d1"))
}
