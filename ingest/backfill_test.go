package ingest_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/pinot/pinottest"
	"decant/problem"
)

func TestR46ADayOfTwoFilesCorrectedWithOneKeepsNothingStale(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 2)))
	tb.load(salesSpec, ingest.Options{}, files(t, sales(2, 2)))
	answers := tb.watch(byN, 20*time.Millisecond)
	result := tb.backfill(tb.request(january(2, 3), sales(3, 2)), ingest.Options{})
	assert.Equal(t, []string{"1 10, 2 10", "3 10"}, answers())
	assert.Len(t, result.Replaced, 2)
	assert.Equal(t, result.Segments, tb.visible())
}

func TestAPlanSaysWhatABackfillThenDoes(t *testing.T) {
	tb := newTable(t)
	loaded := tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 1, 2), sales(2, 3, 4), sales(3, 8)))
	require.Len(t, loaded.Segments, 3)
	request := tb.request(january(2, 4), sales(5, 2)[:len("at,n\n")+3*len("2024-01-02T00:00:00Z,5\n")])
	plan := tb.plan(request)
	assert.JSONEq(t, `[{"day":"2024-01-02","before":{"rows":10,"sums":[10]},"after":{"rows":3,"sums":[15]}},
		{"day":"2024-01-03","before":{"rows":10,"sums":[20]},"after":{"rows":0,"sums":[0]}}]`, asJSON(t, plan.Days))
	assert.Equal(t, []ingest.PlannedSegment{
		{Name: loaded.Segments[0], FirstDay: "2024-01-01", LastDay: "2024-01-02", Rows: 20, Carried: 10},
		{Name: loaded.Segments[1], FirstDay: "2024-01-03", LastDay: "2024-01-04", Rows: 20, Carried: 10},
	}, plan.Going)
	assert.Contains(t, strings.Join(plan.Warnings, " "), "much smaller than what it replaces: 3 rows for 20")
	assert.Contains(t, strings.Join(plan.Warnings, " "), "no rows for 2024-01-03")
	tb.requireSales("1 20", "2 20", "3 10")

	request.Approved = plan
	result := tb.backfill(request, ingest.Options{Run: "approved"})
	tb.requireSales("1 10", "2 10", "3 10", "5 3")
	assert.Len(t, result.Segments, len(plan.Coming))
	assert.Equal(t, [2]int64{20, 20}, [2]int64{result.Removed, result.Carried})
	days, err := ingest.RowsPerDay(t.Context(), tb.client, tb.name)
	require.NoError(t, err)
	assert.Equal(t, "[{2024-01-01 10} {2024-01-02 3} {2024-01-04 10} {2024-01-08 10}]", fmt.Sprint(days))

	repeated := tb.backfill(request, ingest.Options{Run: "approved"})
	assert.ElementsMatch(t, result.Segments, repeated.Segments)
	assert.Equal(t, result.Replaced, repeated.Replaced)
}

func TestAChangedTableIsPlannedAgain(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 2)))
	request := tb.request(january(2, 3), sales(9, 2))
	request.Approved = tb.plan(request)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(2, 20)))
	assert.Equal(t, request.Approved.Fingerprint, tb.plan(request).Fingerprint, "a load of another day is no change")

	tb.load(salesSpec, ingest.Options{}, files(t, sales(3, 2)))
	_, err := ingest.Backfill(t.Context(), tb.client, request, ingest.Options{})
	changed, ok := errors.AsType[*ingest.PlanChangedError](err)
	require.True(t, ok, err)
	assert.Equal(t, problem.Conflict, problem.CodeOf(err))
	assert.EqualValues(t, 20, changed.Plan.Removed)
	tb.requireSales("1 10", "2 10", "3 10")

	// A load that lands during the upload is noticed too, before the swap.
	var removed []int64
	request.Approved, request.Review = nil, func(plan *ingest.Plan) error {
		removed = append(removed, plan.Removed)
		return nil
	}
	late := files(t, sales(4, 2))
	tb.through(pinottest.Once(t, http.MethodPost, "/v2/segments", pinottest.Before(func() {
		_, err := tb.try(salesSpec, ingest.Options{}, late)
		assert.NoError(t, err)
	}))).backfill(request, ingest.Options{})
	assert.Equal(t, []int64{20, 30}, removed)
	tb.requireSales("2 10", "9 10")
}

func TestRowsWrittenAfterThePlanSurviveAndMerge(t *testing.T) {
	tb := newTable(t)
	write := func(n int) string {
		spec, dir, name := parseSpec(t, salesSpec), t.TempDir(), fmt.Sprint(publish.WrittenPrefix(tb.name), n)
		spec.Name = tb.name
		built, err := ingest.Build(t.Context(), files(t, sales(n, 2)), spec, dir, ingest.Options{})
		require.NoError(t, err)
		archive, err := os.ReadFile(filepath.Join(dir, built.Segments[0]+".tar.gz"))
		require.NoError(t, err)
		var renamed bytes.Buffer
		_, err = publish.Rename(&renamed, bytes.NewReader(archive), "", name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), renamed.Bytes(), 0o600))
		require.NoError(t, tb.client.UploadSegment(t.Context(), tb.name, filepath.Join(dir, name), nil))
		require.NoError(t, publish.ConfirmSwap(t.Context(), tb.client, tb.name, []string{name}, nil))
		return name
	}
	tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 2)))
	write(2)
	request := tb.request(january(2, 3), sales(9, 2))
	request.Approved = tb.plan(request)
	later := []string{write(3), write(4)}
	tb.backfill(request, ingest.Options{})
	tb.requireSales("3 10", "4 10", "9 10")

	rival := publish.NewAttempt(tb.name, "", nil)
	_, err := tb.client.StartReplace(t.Context(), tb.name, later[:1], []string{rival.SegmentName(0, "", "")})
	require.NoError(t, err)
	_, err = ingest.Merge(t.Context(), tb.client, tb.name, later, ingest.Options{})
	require.ErrorContains(t, err, "Another run is replacing")
	happened, err := ingest.Settle(t.Context(), tb.client, ingest.Swap{Table: tb.name, Attempt: rival.Mark()})
	require.NoError(t, err)
	require.False(t, happened)
	merged, err := ingest.Merge(t.Context(), tb.client, tb.name, later, ingest.Options{})
	require.NoError(t, err)
	assert.Len(t, merged.Segments, 1)
	tb.requireSales("3 10", "4 10", "9 10")
}

func TestRowsOutsideTheRangeStopABackfillUnlessFiltered(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 2, 3)))
	// The range takes in the rows at 04:00 and 06:00, and not the one at 08:00.
	hours, err := ingest.ParseRange("2024-01-02T04:00:00Z", "2024-01-02T09:00:00+01:00")
	require.NoError(t, err)
	request := tb.request(hours, sales(2, 2))
	_, err = ingest.Backfill(t.Context(), tb.client, request, ingest.Options{})
	require.ErrorContains(t, err, "8 rows outside the range")
	assert.Equal(t, ingest.FilterOutsideField, problem.All(err)[0].Field)
	tb.requireSales("1 20")

	request.FilterOutside = true
	assert.Equal(t, ingest.Receipt{Read: 10, Loaded: 2, Filtered: 8}, tb.backfill(request, ingest.Options{}).Receipt)
	tb.requireSales("1 18", "2 2")

	_, err = ingest.Backfill(t.Context(), tb.client, tb.request(january(2, 3), "at,n\n2024-01-02,many\n"), ingest.Options{})
	assert.Equal(t, problem.OverBudget, problem.CodeOf(err), "an input of nothing but rejects must not empty the range")
	tb.requireSales("1 18", "2 2")
}

func TestAListOfSegmentsThatIsCutShortStopsThePlan(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 1, 2, 3)))
	cutShort := func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		if sql := pinottest.BodyOf(r); strings.Contains(sql, "dateTimeConvert") {
			sql = regexp.MustCompile(`LIMIT \d+`).ReplaceAllString(sql, "LIMIT 1")
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(sql)), int64(len(sql))
		}
		pinot.ServeHTTP(w, r)
	}
	_, err := ingest.PlanBackfill(t.Context(), tb.through(cutShort).client, tb.request(january(2, 4)), ingest.Options{})
	require.ErrorContains(t, err, "counts 20 rows in the range, and lists only 10")
}

func TestParseRangeNamesTheFieldAtFault(t *testing.T) {
	for _, c := range [][3]string{{"1/2/2024", "2024-01-03", "from"}, {"2024-01-02", "", "to"}, {"2024-01-02", "2024-01-02", "to"}} {
		_, err := ingest.ParseRange(c[0], c[1])
		require.Len(t, problem.All(err), 1, c)
		assert.Equal(t, c[2], problem.All(err)[0].Field)
	}
}

func TestALoadDoesNotBringBackReplacedRows(t *testing.T) {
	tb := newTable(t)
	first, second, mended := sales(1, 2), sales(2, 5), sales(3, 2)
	tb.load(salesSpec, ingest.Options{}, files(t, first))
	tb.load(salesSpec, ingest.Options{}, files(t, second))
	tb.backfill(tb.request(january(2, 3), mended), ingest.Options{})
	assert.EqualValues(t, 10, tb.backfill(tb.request(january(5, 6)), ingest.Options{}).Removed)
	assert.Len(t, tb.load(salesSpec, ingest.Options{}, files(t, first, second, mended)).AlreadyLoaded, 3)
	tb.requireSales("3 10")

	tb.backfill(tb.request(january(5, 6), sales(4, 5)), ingest.Options{})
	assert.Len(t, tb.visible(), 2, "the new segment takes over what the empty one recorded")
	assert.Len(t, tb.load(salesSpec, ingest.Options{}, files(t, second)).AlreadyLoaded, 1)
	tb.requireSales("3 10", "4 10")
}

func TestASyncDoesNotBringBackReplacedRows(t *testing.T) {
	for name, follow := range map[string]ingest.Follow{"files": {}, "full refresh": {RemoveOthers: true}} {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t)
			sync := func(content string) *ingest.Result {
				inputs := files(t, content)
				inputs[0].Fingerprint = ingest.VersionFingerprint(inputs[0].Name, content)
				return tb.load(salesSpec, ingest.Options{Follow: &follow}, inputs)
			}
			sync(sales(1, 1, 2, 3))
			tb.backfill(tb.request(january(2, 3), sales(9, 2)), ingest.Options{})
			assert.Empty(t, sync(sales(1, 1, 2, 3)).Replaced)
			tb.requireSales("1 20", "9 10")
			for _, n := range []int{2, 3} {
				result := sync(sales(n, 1, 2, 3, 4))
				assert.EqualValues(t, 10, result.Receipt.Filtered)
				assert.Contains(t, strings.Join(result.Warnings, " "), "a backfill has replaced")
				tb.requireSales(fmt.Sprint(n, " 30"), "9 10")
			}
		})
	}
}

func TestRunsAreUndoneNewestFirstAfterRetentionHasRun(t *testing.T) {
	tb := newTable(t)
	load, wide, late := newShelf(t), newShelf(t), newShelf(t)
	tb.load(salesSpec, ingest.Options{Keeper: load}, files(t, sales(1, 1, 2)))
	tb.backfill(tb.request(january(1, 9), sales(2, 1)), ingest.Options{Keeper: wide})
	tb.backfill(tb.request(january(2, 3), sales(3, 2)), ingest.Options{Keeper: late})
	tb.requireNothingLeft()
	for _, s := range []*shelf{load, wide} {
		obstacles, err := ingest.InTheWay(t.Context(), tb.client, s.Swap)
		require.NoError(t, err)
		assert.Len(t, obstacles, 1)
		_, err = s.restore(t.Context(), tb.client, ingest.Options{})
		assert.Equal(t, problem.Conflict, problem.CodeOf(err))
	}
	tb.undo(late)
	tb.requireSales("2 10")
	tb.undo(wide)
	tb.undo(wide)
	tb.requireSales("1 20")
	assert.NotContains(t, tb.visible(), load.Swap.Added[0])
	assert.Len(t, tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 1, 2))).AlreadyLoaded, 1)
	tb.undo(load)
	assert.Empty(t, tb.visible())
}

func TestR44RowsPastRetentionAreShownAndMustBeConfirmed(t *testing.T) {
	tb := newTable(t)
	spec, today := strings.Replace(salesSpec, "segment_rows: 20", "retention_days: 7", 1), time.Now().UTC().Format(time.RFC3339)
	content := sales(1, 1, 2, 3) + strings.Repeat(today+",2\n", 10)
	_, err := tb.try(spec, ingest.Options{ConfirmExpiry: true}, files(t, content))
	require.ErrorContains(t, err, "30 of 40 rows (75%) older than the retention")
	assert.Equal(t, problem.Question, problem.CodeOf(err))
	_, err = tb.client.Table(t.Context(), tb.name)
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))
	assert.Contains(t, strings.Join(tb.load(spec, ingest.Options{}, files(t, content)).Warnings, " "), "(75%)")

	plan, err := ingest.PlanBackfill(t.Context(), tb.client, ingest.BackfillRequest{Range: january(2, 3), Inputs: files(t, sales(3, 2)), Draft: dataset.Spec{Name: tb.name}}, ingest.Options{})
	require.NoError(t, err)
	assert.EqualValues(t, 10, plan.Expiring)
	assert.Contains(t, strings.Join(plan.Warnings, " "), "10 of 10 rows (100%) older than the retention")
}
