package publish

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/pinot/segment"
	"decant/problem"
)

// seed publishes files and returns their segments.
func (f *fixture) seed(files ...string) []string {
	request := f.request("seed", files...)
	require.NoError(f, Publish(f.Context(), f.client, request))
	return namesOf(request)
}

func (f *fixture) replacing(segments []string, files ...string) Request {
	request := f.request("sync", files...)
	request.Replaces = segments
	return request
}

func TestReplacementIsAtomicAndCanBeChained(t *testing.T) {
	f := newFixture(t)
	old := f.seed("a", "b", "c", "kept")
	counts := f.watch()
	first := f.replacing(old[:3], "a", "d")
	require.NoError(t, Publish(t.Context(), f.client, first))
	assert.Equal(t, []int64{400, 300}, counts())
	f.requireHolds("a", "d", "kept")

	require.ErrorIs(t, Publish(t.Context(), f.client, f.replacing(old[:1], "e")), ErrMoved)
	require.ErrorIs(t, Publish(t.Context(), f.client, f.replacing(namesOf(first), "kept")), ErrAlreadyHeld)
	require.NoError(t, Publish(t.Context(), f.client, f.replacing(namesOf(first), "b")))
	f.requireHolds("b", "kept")
}

func TestRemovalIsAtomicAndLeavesNoSegment(t *testing.T) {
	f := newFixture(t)
	old := f.seed("a", "b", "c")
	counts := f.watch()
	require.NoError(t, Publish(t.Context(), f.client, f.replacing(old[:2])))
	f.requireHolds("c")
	require.NoError(t, Publish(t.Context(), f.client, f.replacing(old[2:])))
	f.requireHolds()
	assert.Equal(t, []int64{300, 100, 0}, counts())
	holdings, err := Holdings(t.Context(), f.client, f.table)
	require.NoError(t, err)
	assert.Empty(t, holdings)

	f.awaitCleanUp()
	f.requireHolds()
	f.seed("a")
	f.requireHolds("a")
}

func TestHoldingsListsVisibleSegmentsOfAnyTool(t *testing.T) {
	f := newFixture(t)
	request, foreign := f.request("run", "a"), f.build("another_tool_0", Provenance{Inputs: []Input{file("b")}}.Custom())
	require.NoError(t, Publish(t.Context(), f.client, request))
	require.NoError(t, f.client.UploadSegment(t.Context(), f.table, foreign.Path, nil))
	f.dieAfter(1, f.request("dead", "hidden"))

	holdings, err := Holdings(t.Context(), f.client, f.table)
	require.NoError(t, err)
	ours := request.Segments[0]
	for i := range holdings {
		require.NotEmpty(t, holdings[i].CRC)
		holdings[i].CRC = ""
	}
	assert.Equal(t, []Holding{
		{Name: foreign.Name, Rows: rowsPerFile, Bytes: foreign.Bytes, StartTime: segment.MinTime, EndTime: segment.MinTime + rowsPerFile - 1},
		{
			Name: ours.Name, Rows: rowsPerFile, Bytes: ours.Bytes, StartTime: segment.MinTime, EndTime: segment.MinTime + rowsPerFile - 1,
			Provenance: &Provenance{Run: "run", Inputs: []Input{file("a")}},
		},
	}, holdings)
}

func TestR47ReplacementRevertsOnlyDecantsEntryOnItsSegments(t *testing.T) {
	f := newFixture(t)
	old := f.seed("a", "b", "c")
	counts := f.watch()
	dead, foreign := f.replacing(old[:2], "x", "y"), Request{Attempt: Attempt{Table: f.table}, Segments: []Segment{{Name: "another_tool_0"}}, Replaces: old[2:]}
	f.dieAfter(1, dead)
	f.dieAfter(0, foreign)

	requireProblem(t, Publish(t.Context(), f.client, f.replacing(old, "z")), problem.Conflict, "Another tool")
	require.NoError(t, Publish(t.Context(), f.client, f.replacing(old[:2], "z")))

	assert.Equal(t, []int64{300, 200}, counts())
	f.requireHolds("c", "z")
	f.requireTakenBack(dead)
	lineage, err := f.client.Lineage(t.Context(), f.table)
	require.NoError(t, err)
	for _, entry := range lineage {
		assert.Equal(t, entry.To[0] == "another_tool_0", entry.State == pinot.InProgress, entry.To)
	}
}

func TestFailedReplacementKeepsTheOldRows(t *testing.T) {
	f := newFixture(t)
	request := f.replacing(f.seed("a"), "b")
	spoilMarkers(t, &request.Segments[0])
	requireProblem(t, Publish(t.Context(), f.client, request), problem.Refused, "could not load")
	f.requireTakenBack(request)
	f.requireHolds("a")
}

func TestReplacementRevertedJustAfterItsEndDoesNotReportSuccess(t *testing.T) {
	f := newFixture(t)
	old := f.seed("a")
	first, second := f.replacing(old, "b"), f.replacing(old, "c")
	requireOvertakenAtTheEnd(f, first, second)
	f.requireHolds("c")
}

func TestOneOfRacingReplacementsWins(t *testing.T) {
	f := newFixture(t)
	old := f.seed("a")
	errs := f.race(f.replacing(old, "b"), f.replacing(old, "c"))
	winner := "b"
	if errs[0] != nil {
		winner, errs = "c", []error{errs[1], errs[0]}
	}
	require.NoError(t, errs[0])
	require.Equal(t, problem.Conflict, problem.CodeOf(errs[1]), "%v", errs[1])
	f.requireHolds(winner)
}

// requireOvertakenAtTheEnd has second decide to revert first's entry, and do so only once that is completed.
func requireOvertakenAtTheEnd(f *fixture, first, second Request) {
	decided, ended := make(chan struct{}), make(chan struct{})
	late := f.through(pinottest.Once(f, http.MethodPost, "/revertReplaceSegments", pinottest.Before(func() {
		close(decided)
		<-ended
	})))
	var rival sync.WaitGroup
	client := f.through(
		pinottest.Once(f, http.MethodPost, "/endReplaceSegments", pinottest.Before(func() {
			rival.Go(func() { assert.NoError(f, Publish(f.Context(), late, second)) })
			<-decided
		})),
		pinottest.Once(f, http.MethodPost, "/endReplaceSegments", pinottest.After(func() { close(ended) })))

	err := Publish(f.Context(), client, first)
	rival.Wait()
	requireProblem(f.T, err, problem.Conflict, "took over")
}
