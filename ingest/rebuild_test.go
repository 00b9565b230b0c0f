package ingest_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/ingest"
	live "decant/ingest/changes"
	"decant/pinot/pinottest"
	"decant/problem"
)

// cutAfter lets Pinot carry out the first request for a path, and none after it, as when the worker dies just then.
func cutAfter(method, suffix string, die func()) pinottest.Fault {
	var dead atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		switch {
		case dead.Load():
			http.Error(w, "the sender is dead", http.StatusBadRequest)
		case r.Method == method && strings.HasSuffix(r.URL.Path, suffix):
			pinottest.After(func() { dead.Store(true); die() })(w, r, pinot)
		default:
			pinot.ServeHTTP(w, r)
		}
	}
}

func TestARebuildThatIsCutOffAtEachStepStillEndsWithEveryRow(t *testing.T) {
	tb := newTable(t)
	options := ingest.Options{Owner: "dataset", Run: "rebuild", Progress: func(ingest.Progress) {}}
	from := tb.load("mapping: {columns: [{name: n, type: INT}]}", ingest.Options{Owner: options.Owner}, files(t, "n\n1\n2\n4\n")).Spec
	to := from.Clone()
	to.Mapping.Columns[0].Type = batch.Long
	plan, err := live.Change{From: from, To: to, Pinot: tb.client, Owner: options.Owner}.Plan(t.Context())
	require.NoError(t, err)
	require.True(t, plan.Rebuilds())
	approval := live.Approval{Plan: plan}
	approval.Switch = func(context.Context) error { approval.Switching = true; return nil }
	apply := func(ctx context.Context, tb table) (*ingest.Result, error) {
		return live.Change{From: from, To: to, Pinot: tb.client, Owner: options.Owner}.Apply(ctx, approval, options)
	}

	for _, step := range []struct {
		method, suffix string
		switching      bool
	}{
		{http.MethodPost, "/tables", false},
		{http.MethodPost, "/endReplaceSegments", false},
		{http.MethodDelete, "/tables/" + tb.name, true},
		{http.MethodPost, "/tables", true},
		{http.MethodPost, "/startReplaceSegments", true},
		{http.MethodPost, "/endReplaceSegments", true},
		{http.MethodDelete, "/tables/" + ingest.StandIn(tb.name), true},
	} {
		ctx, die := context.WithCancel(t.Context())
		_, err := apply(ctx, tb.through(cutAfter(step.method, step.suffix, die)))
		require.Error(t, ctx.Err(), "the rebuild ended before %v: %v", step, err)
		require.Equal(t, step.switching, approval.Switching, step)
		if !step.switching {
			require.Equal(t, "3", tb.ask("COUNT(*)", ""), "the old table answers after %v", step)
		}
	}

	result, err := apply(t.Context(), tb)
	require.NoError(t, err)
	assert.True(t, result.Verified)
	answer, err := tb.client.Query(t.Context(), "SELECT n FROM "+tb.name)
	require.NoError(t, err)
	assert.Equal(t, []string{"LONG"}, answer.Types)
	assert.Equal(t, []string{"1", "2", "4"}, tb.mustRows("SELECT n FROM TABLE ORDER BY n"))
	_, err = tb.client.Table(t.Context(), ingest.StandIn(tb.name))
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))
}
