package ingest_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/problem"
)

func TestASharedBackfillCarriesOutThePlanOfOneProcess(t *testing.T) {
	tb := newTable(t)
	tb.load(salesSpec, ingest.Options{}, files(t, sales(1, 1, 2), sales(2, 3, 4)))
	// An input that fits into the sample is not shared.
	store, inputs := ingest.StoredInputs(t, append(slices.Repeat([]string{sales(5, 2)}, 8), sales(7, 3, 9)))
	crew, parts := ingest.LocalCrew(store, inputs[0].Size)
	request, kept := tb.request(january(2, 4)), newShelf(t)
	request.Inputs = inputs

	_, err := ingest.Backfill(t.Context(), tb.client, request, ingest.Options{Crew: crew})
	require.Equal(t, problem.Question, problem.CodeOf(err), "%v", err)
	require.ErrorContains(t, err, "10 rows outside the range")
	read := len(parts)
	require.Equal(t, len(inputs), read)

	request.FilterOutside = true
	request.Approved = tb.plan(request)
	answers := tb.watch(byN, 20*time.Millisecond)
	result := tb.backfill(request, ingest.Options{Crew: crew, Keeper: kept})
	assert.Equal(t, []string{"1 20, 2 20", "1 10, 2 10, 5 80, 7 10"}, answers())
	assert.Equal(t, ingest.Receipt{Read: 100, Loaded: 90, Filtered: 10}, result.Receipt)
	assert.Equal(t, [2]int64{20, 20}, [2]int64{result.Removed, result.Carried})
	assert.Len(t, parts, read+len(result.Segments), "each segment is built as a part")

	tb.undo(kept)
	tb.requireSales("1 20", "2 20")
}
