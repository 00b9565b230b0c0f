package staging_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/ingest/staging"
	"decant/literal"
)

func TestAFileIsFreedOnlyAfterItsLastCut(t *testing.T) {
	const rows = 24_000
	var made int64
	// About 100 MB in order of time, which is several files.
	lanes := stage(t, 1, rows, 9000, func() int64 { made++; return (19_000 + made/1500) * literal.MillisPerDay })
	cuts := staging.Plan(lanes, staging.Limits{Rows: 3500, Bytes: 1 << 30, Inputs: 1})
	readIDs := func(cut *staging.Cut) ([]int64, error) {
		ids := batch.Vector{Type: batch.Long}
		err := cut.Read(1, &ids)
		return ids.Ints, err
	}

	for _, cut := range cuts {
		cut.Done() // which frees nothing yet
	}
	staging.FreeWhenDone(cuts)
	var next int64
	for i, cut := range cuts {
		if i == len(cuts)-1 {
			require.Eventually(t, func() bool {
				_, err := readIDs(cuts[0])
				return errors.Is(err, os.ErrClosed)
			}, time.Minute, time.Millisecond)
			cuts[0].Prefetch()
		}
		cut.Prefetch()
		ids, err := readIDs(cut)
		require.NoError(t, err)
		for _, id := range ids {
			require.Equal(t, next, id)
			next++
		}
		cut.Done()
	}
	require.EqualValues(t, rows, next)
}
