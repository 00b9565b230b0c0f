package ingest_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot/pinottest"
)

func TestALoadUploadsWhileItBuilds(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(0, 9)))
	before, draft := tb.visible(), dataset.Spec{Name: tb.name}
	// load holds back the end of the build until a segment has been uploaded, and then acts.
	load := func(ctx context.Context, act func()) (*ingest.Result, error) {
		uploaded := make(chan struct{})
		through := tb.through(pinottest.Every(http.MethodPost, "/v2/segments", pinottest.After(sync.OnceFunc(func() { close(uploaded) }))))
		return ingest.Load(ctx, through.client, files(t, sales(1, 1, 2, 3, 4, 5, 6, 7, 8)), draft, ingest.Options{Progress: func(p ingest.Progress) {
			if p.Stage != ingest.Building || p.Done < p.Total {
				return
			}
			select {
			case <-uploaded:
				act()
			case <-time.After(patience):
				t.Error("nothing was uploaded before the build ended")
			}
		}})
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := load(ctx, cancel)
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, tb.unfinished())
	assert.Equal(t, before, tb.visible())

	result, err := load(t.Context(), func() {})
	require.NoError(t, err)
	assert.True(t, result.Verified)
	assert.Len(t, result.Segments, 4)
	assert.ElementsMatch(t, append(before, result.Segments...), tb.visible())
	assert.Equal(t, "90", tb.ask("COUNT(*)", ""))
}
