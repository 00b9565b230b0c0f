package connectors_test

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/problem"
)

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for code, want := range map[problem.Code]int{problem.Unavailable: 6, problem.Unauthorized: 1, problem.Conflict: 1} {
			attempts, start := 0, time.Now()
			err := connectors.Retry(t.Context(), func() error {
				attempts++
				return problem.New(code, "No.")
			})
			assert.Equal(t, code, problem.CodeOf(err))
			assert.Equal(t, want, attempts, code)
			if want > 1 {
				assert.InDelta(t, 4.65, time.Since(start).Seconds(), 1.55, "five pauses that double from 100-200 ms")
			}
		}
	})
}

func TestCancelEndsAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		start := time.Now()
		err := connectors.Retry(ctx, func() error { return problem.New(problem.Unavailable, "Busy.") })
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, problem.Canceled, problem.CodeOf(err))
		assert.Equal(t, time.Millisecond, time.Since(start))
	})
}

// slowFiles has that many files, each 700 ms after the last.
type slowFiles int

func (n slowFiles) Files(ctx context.Context, _ connectors.Selection) iter.Seq2[connectors.File, error] {
	return func(yield func(connectors.File, error) bool) {
		for range n {
			time.Sleep(700 * time.Millisecond)
			if !yield(connectors.File{Name: "f", Size: 10}, connectors.Interrupted(ctx)) {
				return
			}
		}
	}
}

func TestCountIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			source       slowFiles
			limit, files int64
			complete     bool
		}{{2, 2, 2, true}, {3, 2, 2, false}, {100, 0, 4, false}} {
			tally, err := connectors.Count(t.Context(), c.source, connectors.Selection{}, connectors.CountLimits{Files: c.limit})
			require.NoError(t, err)
			assert.Equal(t, connectors.Tally{Files: c.files, Bytes: 10 * c.files, Complete: c.complete, First: tally.First}, tally)
		}
	})
}
