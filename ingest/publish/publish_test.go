package publish

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/problem"
)

func TestReaderSeesAllOfALoadOrNone(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.publish("first", "a"))
	var files []string
	for i := range 20 {
		files = append(files, fmt.Sprint("part", i))
	}
	request := f.request("second", files...)
	var steps []Step
	last := map[Step][2]int64{}
	request.Progress = func(step Step, done, total int64) {
		steps, last[step] = slices.Compact(append(steps, step)), [2]int64{done, total}
	}

	counts := f.watch()
	require.NoError(t, Publish(t.Context(), f.client, request))
	assert.Equal(t, []int64{100, 2100}, counts())

	f.requireHolds(append(files, "a")...)
	assert.Equal(t, []Step{Uploading, Loading, Verifying}, steps)
	for step, position := range last {
		assert.Equal(t, position[1], position[0], step)
	}
	states, err := f.client.SegmentStates(t.Context(), f.table)
	require.NoError(t, err)
	for _, name := range namesOf(request) {
		assert.Equal(t, pinot.SegmentState{Wanted: 2, Online: 2}, states[name])
	}
}

func TestHeldInputIsPublishedOnlyOnPurpose(t *testing.T) {
	f := newFixture(t)
	first := f.request("first", "a")
	require.NoError(t, Publish(t.Context(), f.client, first))
	require.ErrorContains(t, Publish(t.Context(), f.client, first), "needs a new attempt")

	overlapping := f.request("second", "b", "a")
	require.ErrorIs(t, Publish(t.Context(), f.client, overlapping), ErrAlreadyHeld)
	f.requireTakenBack(overlapping)
	f.requireHolds("a")

	again, retry := f.request("third", "a"), f.request("third", "a")
	again.Again, retry.Again = true, true
	require.NoError(t, Publish(t.Context(), f.client, again))
	require.ErrorIs(t, Publish(t.Context(), f.client, retry), ErrAlreadyHeld)
	f.requireHolds("a", "a")
}

func TestLostMessagesChangeNothing(t *testing.T) {
	f := newFixture(t)
	var files []string
	for kind, fault := range map[string]pinottest.Fault{"request": pinottest.LoseRequest, "reply": pinottest.LoseReply} {
		client := f.through(
			pinottest.Once(t, http.MethodPost, "/startReplaceSegments", fault), pinottest.Once(t, http.MethodPost, "/v2/segments", fault),
			pinottest.Once(t, http.MethodPost, "/endReplaceSegments", fault), pinottest.Once(t, http.MethodGet, "/lineage", fault),
			pinottest.Once(t, http.MethodPost, "/revertReplaceSegments", fault), pinottest.Once(t, http.MethodPost, "/query/sql", fault),
		)
		dead := f.request("dead", kind)
		f.dieAfter(1, dead)
		require.NoError(t, Publish(t.Context(), client, f.request("run", kind)), kind)
		files = append(files, kind)
		f.requireHolds(files...)
		f.requireTakenBack(dead)
	}
	lineage, err := f.client.Lineage(t.Context(), f.table)
	require.NoError(t, err)
	assert.Len(t, lineage, 4, "no entry was opened twice")
}

func TestFailureTakesTheLoadBack(t *testing.T) {
	f := newFixture(t)
	for text, fault := range map[string]pinottest.Fault{
		"Quota check failed": pinottest.Once(t, http.MethodPost, "/v2/segments", pinottest.Reply(http.StatusForbidden, `{"error":"Quota check failed"}`)),
		"complete a load":    pinottest.Every(http.MethodPost, "/endReplaceSegments", pinottest.Reply(http.StatusInternalServerError, "")),
	} {
		request := f.request("run", "a", "b", "c")
		requireProblem(t, Publish(t.Context(), f.through(fault), request), problem.Refused, text)
		f.requireTakenBack(request)
		f.requireHolds()
	}
}

func TestCancelBeforeTheEndPublishesNothing(t *testing.T) {
	f := newFixture(t)
	for _, route := range []string{"/startReplaceSegments", "/v2/segments"} {
		ctx, cancel := context.WithCancel(t.Context())
		request := f.request("run", "a", "b", "c", "d", "e", "f")
		err := Publish(ctx, f.through(pinottest.Once(t, http.MethodPost, route, pinottest.Before(cancel))), request)
		require.ErrorIs(t, err, context.Canceled)
		f.requireTakenBack(request)
		f.requireHolds()
	}
}

func TestCancelAtTheEndNoLongerCounts(t *testing.T) {
	f := newFixture(t)
	var files []string
	for name, then := range map[string]pinottest.Fault{"answered": pinottest.Before(func() {}), "unanswered": pinottest.LoseReply} {
		ctx, cancel := context.WithCancel(t.Context())
		client := f.through(
			pinottest.Once(t, http.MethodPost, "/endReplaceSegments", pinottest.Before(cancel)),
			pinottest.Once(t, http.MethodPost, "/endReplaceSegments", then),
			pinottest.Once(t, http.MethodPost, "/query/sql", pinottest.Before(func() {})))
		require.NoError(t, Publish(ctx, client, f.request("run", name)))
		files = append(files, name)
		f.requireHolds(files...)
	}
}

func TestOutageAtTheEndIsReportedAsInDoubt(t *testing.T) {
	f := newFixture(t)
	down, goDown := context.WithCancel(t.Context())
	outage := func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		if down.Err() != nil {
			pinottest.LoseRequest(w, r, pinot)
		}
		pinot.ServeHTTP(w, r)
	}
	p := newPublication(f.through(outage,
		pinottest.Once(t, http.MethodPost, "/endReplaceSegments", pinottest.Before(goDown)),
		pinottest.Once(t, http.MethodPost, "/endReplaceSegments", pinottest.LoseReply)), f.request("run", "a"))
	p.patience.cleanup = 200 * time.Millisecond
	requireProblem(t, p.run(t.Context()), problem.Unverified, "all of the rows or none")

	require.ErrorIs(t, f.publish("run", "a"), ErrAlreadyHeld)
	require.NoError(t, Confirm(t.Context(), f.client, f.table, []Input{file("a")}))
	f.requireHolds("a")
}

func TestWrongCountsAreUnverified(t *testing.T) {
	f := newFixture(t)
	// The short patience below starts only once the broker shows the load.
	var published atomic.Int64
	client := f.through(pinottest.Every(http.MethodPost, "/endReplaceSegments", pinottest.After(func() {
		assert.NoError(t, pinot.Poll(t.Context(), time.Minute, func() (bool, error) {
			rows, err := f.count(t.Context())
			return err == nil && rows == published.Load(), nil
		}))
	})))
	for text, spoil := range map[string]func(*Request){
		"finds 100 rows where there should be 99":     func(r *Request) { r.Segments[0].Rows-- },
		"finds 100 rows where there should be 101":    func(r *Request) { r.Segments[0].Rows++ },
		"1 nulls in column n where there should be 2": func(r *Request) { r.Nulls["n"] = 2 },
		"1 rows with nulls in columns that were full": func(r *Request) { r.Nulls["n"] = 0 },
	} {
		request := f.request("run", text)
		spoil(&request)
		published.Add(rowsPerFile)
		p := newPublication(client, request)
		p.patience.verify = 2 * time.Second
		requireProblem(t, p.run(t.Context()), problem.Unverified, text)
	}
}

func TestConfirmNoticesMissingRows(t *testing.T) {
	f := newFixture(t)
	request := f.request("run", "a", "b")
	require.NoError(t, Publish(t.Context(), f.client, request))
	require.NoError(t, Confirm(t.Context(), f.client, f.table, []Input{file("a"), file("b")}))

	short := pinottest.Reply(http.StatusOK, `{"resultTable":{"rows":[[7]]},"numServersQueried":1,"numServersResponded":1}`)
	err := confirm(t.Context(), f.through(pinottest.Every(http.MethodPost, "/query/sql", short)), f.table, []Input{file("a")}, 100*time.Millisecond)
	requireProblem(t, err, problem.Unverified, "finds 7 rows where there should be 100")

	require.NoError(t, f.client.DeleteSegments(t.Context(), f.table, namesOf(request)[1:]))
	requireProblem(t, Confirm(t.Context(), f.client, f.table, []Input{file("a"), file("b")}), problem.Unverified, "b.csv")
}
