package publish

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/problem"
	"decant/testenv"
)

func TestR47RetryRevertsOnlyItsOwnDeadEntry(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.publish("first", "old"))
	counts := f.watch()
	dead, unrelated := f.request("run", "a", "b"), f.request("other run", "c")
	foreign := Request{Attempt: Attempt{Table: f.table}, Segments: []Segment{f.build("another_tool_0", Provenance{Inputs: []Input{file("a")}}.Custom())}}
	f.dieAfter(1, foreign)
	f.dieAfter(1, unrelated)
	f.dieAfter(1, dead)

	require.NoError(t, f.publish("run", "b", "a"))

	assert.Equal(t, []int64{100, 300}, counts())
	f.requireHolds("old", "a", "b")
	f.requireTakenBack(dead)
	assert.Equal(t, pinot.InProgress, f.stateOf(foreign))
	assert.Equal(t, pinot.InProgress, f.stateOf(unrelated))
}

func TestR48RetrysRowsSurviveTheCleanUp(t *testing.T) {
	f := newFixture(t)
	dead, retry := f.request("run", "a", "b"), f.request("run", "a", "b")
	f.dieAfter(1, dead)
	require.NoError(t, Publish(t.Context(), f.client, retry))
	for _, name := range namesOf(retry) {
		assert.NotContains(t, namesOf(dead), name)
	}

	f.awaitCleanUp()
	require.NoError(t, Confirm(t.Context(), f.client, f.table, []Input{file("a"), file("b")}))
	f.requireHolds("a", "b")
}

// awaitCleanUp runs retention until it has dropped every lineage entry.
func (f *fixture) awaitCleanUp() {
	require.NoError(f, pinot.Poll(f.Context(), 2*time.Minute, func() (bool, error) {
		response, err := http.Get(testenv.Pinot(f).Controller + "/periodictask/run?taskname=RetentionManager&type=OFFLINE&tableName=" + f.table)
		if err != nil {
			return false, err
		}
		lineage, err := f.client.Lineage(f.Context(), f.table)
		return len(lineage) == 0, errors.Join(err, response.Body.Close())
	}))
}

func TestDeadEntryIsFoundByItsNameOrItsUploads(t *testing.T) {
	f := newFixture(t)
	sameInputs, someInputs := f.request("first", "a", "b"), f.request("second", "b", "z")
	f.dieAfter(0, sameInputs)
	f.dieAfter(1, someInputs)
	require.NoError(t, f.publish("third", "a", "b"))
	f.requireTakenBack(sameInputs)
	f.requireTakenBack(someInputs)
	f.requireHolds("a", "b")
}

func TestOvertakenRunPublishesNothing(t *testing.T) {
	f := newFixture(t)
	var files []string
	for i, route := range []string{"/v2/segments", "/endReplaceSegments"} {
		name := fmt.Sprint("file", i)
		slow, quick := f.request("slow", name), f.request("quick", name)
		overtake := pinottest.Before(func() { assert.NoError(t, Publish(t.Context(), f.client, quick)) })
		err := Publish(t.Context(), f.through(pinottest.Once(t, http.MethodPost, route, overtake)), slow)
		require.Equal(t, problem.Conflict, problem.CodeOf(err), "%v", err)
		f.requireTakenBack(slow)
		files = append(files, name)
		f.requireHolds(files...)
	}
}

func TestOverlapThatWasUnknownAtTheStartIsFoundBeforeTheEnd(t *testing.T) {
	f := newFixture(t)
	slow, quick := f.request("slow", "a", "b"), f.request("quick", "b", "c")
	overtake := sync.OnceFunc(func() { assert.NoError(t, Publish(t.Context(), f.client, quick)) })
	err := Publish(t.Context(), f.through(pinottest.Every(http.MethodPost, "/v2/segments", pinottest.Before(overtake))), slow)
	require.ErrorIs(t, err, ErrAlreadyHeld)
	f.requireTakenBack(slow)
	f.requireHolds("b", "c")
}

func TestRunRevertedJustAfterItsEndDoesNotReportSuccess(t *testing.T) {
	f := newFixture(t)
	first, second := f.request("first", "a"), f.request("second", "a")
	requireOvertakenAtTheEnd(f, first, second)
	f.requireHolds("a")
}

func (f *fixture) race(requests ...Request) []error {
	errs := make([]error, len(requests))
	var runs sync.WaitGroup
	for i, request := range requests {
		runs.Go(func() { errs[i] = Publish(f.Context(), f.client, request) })
	}
	runs.Wait()
	return errs
}

func TestRacingLoadsOfOneInputPublishItOnce(t *testing.T) {
	f := newFixture(t)
	var files []string
	for round := range 6 {
		shared := fmt.Sprint("shared", round)
		inputs := [][]string{{shared}, {shared}, {shared}}
		if round%2 == 1 {
			inputs = [][]string{{shared, shared + "x"}, {shared + "y", shared}}
		}
		var requests []Request
		for i, names := range inputs {
			requests = append(requests, f.request(fmt.Sprint("run", i), names...))
		}
		errs := f.race(requests...)
		require.Contains(t, errs, nil)
		for i, err := range errs {
			if i != slices.Index(errs, nil) {
				require.Equal(t, problem.Conflict, problem.CodeOf(err), "%v", err)
			}
		}
		files = append(files, inputs[slices.Index(errs, nil)]...)
		f.requireHolds(files...)
	}
}

func TestOverwrittenEntryIsOpenedAgain(t *testing.T) {
	f := newFixture(t)
	request := f.request("run", "a")
	// Pinot 0.11 shows the entry and then loses it, when it and another are the first of their table.
	shown := fmt.Sprintf(`{"lineageEntries":{"lost":{"state":"IN_PROGRESS","segmentsTo":[%q]}}}`, request.Segments[0].Name)
	var started atomic.Bool
	client := f.through(
		pinottest.Once(t, http.MethodPost, "/startReplaceSegments", func(http.ResponseWriter, *http.Request, http.Handler) { started.Store(true) }),
		pinottest.Every(http.MethodGet, "/lineage", func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
			if started.Swap(false) {
				pinottest.Reply(http.StatusOK, shown)(w, r, pinot)
			} else {
				pinot.ServeHTTP(w, r)
			}
		}))
	require.NoError(t, Publish(t.Context(), client, request))
	f.requireHolds("a")
}

func TestAppendsRunSideBySide(t *testing.T) {
	f := newFixture(t)
	errs := f.race(f.request("1", "a", "b"), f.request("2", "c"), f.request("3", "d"), f.request("4", "e"))
	require.NoError(t, errors.Join(errs...))
	f.requireHolds("a", "b", "c", "d", "e")
}
