package ingest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
)

// largeFile has many batches, with rejects, line breaks in values, examples that recur and, in JSON, late fields.
func largeFile(random *rand.Rand, asJSON bool) string {
	var text strings.Builder
	if !asJSON {
		text.WriteString("id,at,amount,zip,note\n")
	}
	for row := range 16_000 {
		at := fmt.Sprintf("2023-04-%02d 10:00:00.1234", 1+random.IntN(28))
		amount, zip := []string{"1", "22", "NA", "2.5"}[random.IntN(4)], fmt.Sprint(10_000+row)
		if row > 5000 && random.IntN(500) == 0 {
			zip = fmt.Sprint("0", random.IntN(5))
		}
		note := strings.Repeat([]string{"plain ", "a,b\n"}[random.IntN(2)], random.IntN(80))
		switch {
		case random.IntN(700) == 0:
			text.WriteString("1,2,3,4,5,too many\n")
		case asJSON:
			fmt.Fprintf(&text, `{"id":%d,"at":%q,"amount":%q,"zip":%q,"note":%q,"from_%d":1}`+"\n", row, at, amount, zip, note, row/3000)
		default:
			fmt.Fprintf(&text, "%d,%s,%s,%s,\"%s\"\n", row, at, amount, zip, note)
		}
	}
	return text.String()
}

func TestCoresThatShareAFileGiveWhatOneDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for seed := range uint64(2) {
		_, inputs := storedInputs(t, []string{largeFile(rand.New(rand.NewPCG(seed, 0)), seed == 1)})
		draft := dataset.Spec{Name: "t", Table: dataset.Table{SegmentRows: 5000}}
		alone := []Input{inputs[0]}
		alone[0].Size = 1 // too small for a second porter
		require.Equal(t, 1, (&lane{pass: &pass{inputs: alone}, end: 1}).porters(1))
		require.Greater(t, (&lane{pass: &pass{inputs: inputs}, end: 1}).porters(1), 2)

		wantResult, wantRejects, wantRows, _ := buildAll(t, alone, draft, nil)
		result, rejects, rows, _ := buildAll(t, inputs, draft, nil)
		require.NotEmpty(t, wantRejects)
		assert.Equal(t, wantResult, result)
		assert.Equal(t, wantRejects, rejects)
		assert.Equal(t, wantRows, rows)

		want, err := Inspect(t.Context(), alone, draft, InspectOptions{Rows: 16_000})
		require.NoError(t, err)
		report, err := Inspect(t.Context(), inputs, draft, InspectOptions{Rows: 16_000})
		require.NoError(t, err)
		assert.Equal(t, want, report)
	}
}

func TestASmallBudgetMakesSmallerSegmentsOfTheSameRows(t *testing.T) {
	_, inputs := storedInputs(t, []string{largeFile(rand.New(rand.NewPCG(3, 0)), false)})
	draft := dataset.Spec{Name: "t", Table: dataset.Table{TimeColumn: "-"}}
	_, _, want, _ := buildAll(t, inputs, draft, nil)

	defer debug.SetMemoryLimit(debug.SetMemoryLimit(80 << 20))
	assert.Equal(t, 1, memory().lanes())
	assert.EqualValues(t, 20<<20, segmentLimits(draft.Table).Bytes)
	assert.EqualValues(t, 300<<20, segmentLimits(dataset.Table{SegmentMB: 300}).Bytes, "the Spec's own size stands")
	_, _, rows, _ := buildAll(t, inputs, draft, nil)
	assert.Equal(t, want, rows)

	release, err := memory().claim(t.Context(), 1<<40, nil)
	require.NoError(t, err, "work that is larger than the budget still runs, alone")
	var notes []string
	next, err := memory().claim(t.Context(), 1<<20, newReporter(func(p Progress) {
		if notes = append(notes, p.Note); len(notes) == 1 {
			release()
		}
	}))
	require.NoError(t, err)
	assert.Equal(t, []string{"Waiting for memory that other runs hold.", ""}, notes)
	next()
	require.True(t, memoryShares.TryAcquire(allShares), "every claim has been given back")
	memoryShares.Release(allShares)
}
