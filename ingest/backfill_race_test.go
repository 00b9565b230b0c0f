package ingest_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/pinot/pinottest"
	"decant/problem"
)

func TestOfTwoBackfillsOfOneRangeTheLaterWins(t *testing.T) {
	// With nothing to replace, the two have no segment in common, and Pinot sees no conflict.
	for name, day := range map[string]int{"with rows to replace": 2, "with none": 9} {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t)
			tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 2)))
			later := tb.request(january(day, day+1), sales(3, day))
			overtaken := tb.through(pinottest.Once(t, http.MethodPost, "/endReplaceSegments", pinottest.Before(func() {
				_, err := ingest.Backfill(t.Context(), tb.client, later, ingest.Options{})
				assert.NoError(t, err)
			})))
			_, err := ingest.Backfill(t.Context(), overtaken.client, tb.request(january(day, day+1), sales(2, day)), ingest.Options{})
			require.ErrorContains(t, err, "Another run took over")
			assert.Equal(t, []string{"3 10"}, tb.mustRows("SELECT n, count(*) FROM TABLE WHERE n > 1 GROUP BY n"))
			tb.requireNothingLeft()
		})
	}
}

func TestRacingBackfillsNeverMix(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(0, 1, 2), sales(0, 8, 9)))
	answers := tb.watch("SELECT count(*), distinctcount(n) FROM TABLE WHERE at < 1704240000000 AND at >= 1704153600000", 50*time.Millisecond)
	requests := []ingest.BackfillRequest{tb.request(january(2, 3), sales(1, 2)), tb.request(january(2, 3), sales(2, 2)), tb.request(january(8, 9), sales(3, 8))}
	failures := make([]error, len(requests))
	var racers sync.WaitGroup
	for i, request := range requests {
		racers.Go(func() { _, failures[i] = ingest.Backfill(t.Context(), tb.client, request, ingest.Options{}) })
	}
	racers.Wait()
	assert.Equal(t, []string{"10 1"}, answers())
	require.NoError(t, failures[2], "another range is no conflict")
	winner := tb.mustRows("SELECT n FROM TABLE WHERE n IN (1, 2) LIMIT 1")
	require.Len(t, winner, 1, failures)
	for i, n := range []string{"1", "2"} {
		if n == winner[0] {
			assert.NoError(t, failures[i])
		} else if failures[i] != nil {
			assert.Equal(t, problem.Conflict, problem.CodeOf(failures[i]), failures[i])
		}
	}
	tb.requireSales("0 20", winner[0]+" 10", "3 10")
	tb.requireNothingLeft()
}

func TestAnotherToolsEntryIsNeverTouched(t *testing.T) {
	tb := newTable(t)
	loaded := tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 2)))
	id, err := tb.client.StartReplace(t.Context(), tb.name, loaded.Segments, []string{"merged_1"})
	require.NoError(t, err)
	before := tb.lineage()
	_, err = ingest.Backfill(t.Context(), tb.client, tb.request(january(2, 3), sales(2, 2)), ingest.Options{})
	require.ErrorContains(t, err, id)
	assert.Equal(t, before, tb.lineage())
	tb.requireSales("1 10")
}

// fullShelf is a Keeper whose disk is full.
type fullShelf struct{ shelf }

func (*fullShelf) Keep(context.Context, string, io.Reader) error { return syscall.ENOSPC }

func TestABackfillThatCannotWriteOrReachPinotChangesNothing(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 1, 2)))
	request := tb.request(january(2, 3), sales(2, 2))
	_, err := ingest.Backfill(t.Context(), tb.client, request, ingest.Options{Keeper: &fullShelf{}})
	require.ErrorIs(t, err, syscall.ENOSPC)

	// The working folder goes once the input has been read.
	dir := filepath.Join(t.TempDir(), "work")
	require.NoError(t, os.Mkdir(dir, 0o700))
	request.Review = func(*ingest.Plan) error { return os.Remove(dir) }
	_, err = ingest.Backfill(t.Context(), tb.client, request, ingest.Options{TempDir: dir})
	require.ErrorContains(t, err, "Make room there")

	request.Review = nil
	var isDown atomic.Bool
	outage := func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		if isDown.Load() {
			pinottest.LoseRequest(w, r, pinot)
		}
		isDown.Store(isDown.Load() || strings.HasSuffix(r.URL.Path, "/v2/segments"))
		pinot.ServeHTTP(w, r)
	}
	kept := newShelf(t)
	_, err = ingest.Backfill(t.Context(), tb.through(outage).client, request, ingest.Options{Keeper: kept})
	require.Equal(t, problem.Unavailable, problem.CodeOf(err), err)
	require.Len(t, tb.unfinished(), 1)
	happened, err := ingest.Settle(t.Context(), tb.client, kept.Swap)
	require.NoError(t, err)
	assert.False(t, happened)
	tb.requireNothingLeft()
	tb.requireSales("1 20")

	tb.backfill(request, ingest.Options{Keeper: kept})
	for range 2 { // with its lineage entry, and without
		happened, err = ingest.Settle(t.Context(), tb.client, kept.Swap)
		require.True(t, happened, err)
		tb.requireNothingLeft()
	}
}
