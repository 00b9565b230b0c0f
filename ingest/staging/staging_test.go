package staging_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/ingest/staging"
	"decant/literal"
)

// table makes rows in which every value follows from the row's number, so that any row can be checked alone.
type table struct {
	vectors []*batch.Vector
	padding int
}

func newTable(padding int) *table {
	return &table{padding: padding, vectors: []*batch.Vector{
		{Type: batch.Timestamp}, {Type: batch.Long}, {Type: batch.String}, {Type: batch.Double}, {Type: batch.String, MultiValue: true},
	}}
}

func (t *table) add(id, millis int64) {
	t.vectors[0].AddInt(millis)
	t.vectors[1].AddInt(id)
	t.vectors[2].AddText([]byte(strings.Repeat("x", int(id)%(t.padding+1))))
	for i := range id % 3 {
		t.vectors[4].AddText(strconv.AppendInt(nil, id+i, 10))
	}
	for i, vector := range t.vectors {
		switch {
		case i == 3 && id%7 == 0:
			vector.AddNullRow()
		case i == 3:
			vector.AddFloat(float64(id) / 2)
			fallthrough
		default:
			vector.EndRow()
		}
	}
}

const rowsPerInput = 1_000_000

// stage spreads inputs over two lanes. A row's number tells its input.
func stage(t *testing.T, inputs, rows, padding int, millisOf func() int64) []*staging.Lane {
	t.Helper()
	var lanes []*staging.Lane
	for input := range inputs {
		if input == 0 || input == inputs/2 {
			lane, err := staging.NewLane(t.TempDir(), 0)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, lane.Close()) })
			lanes = append(lanes, lane)
		}
		for from := 0; from < rows; from += 1000 {
			rowsOfBatch := newTable(padding)
			for row := from; row < min(rows, from+1000); row++ {
				rowsOfBatch.add(int64(input*rowsPerInput+row), millisOf())
			}
			require.NoError(t, lanes[len(lanes)-1].Add(input, rowsOfBatch.vectors))
		}
	}
	for _, lane := range lanes {
		require.NoError(t, lane.Finish())
	}
	return lanes
}

func TestEveryRowComesBackOnceWithinTheLimits(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		inputs, rows, days, padding := 1+random.IntN(6), 1+random.IntN(4000), 1+random.Int64N(40), []int{5, 9000}[random.IntN(2)]
		limits := staging.Limits{Rows: 1 + random.Int64N(6000), Bytes: 1<<20 + random.Int64N(20<<20), Inputs: 1 + random.IntN(8)}
		lanes := stage(t, inputs, rows, padding, func() int64 { return 19_000*literal.MillisPerDay + random.Int64N(days*literal.MillisPerDay) })

		seen := map[int64]bool{}
		var lastDay int64
		cuts := staging.Plan(lanes, limits)
		if seed%2 == 1 {
			cuts = planElsewhere(t, lanes, limits)
		}
		for _, cut := range cuts {
			require.LessOrEqual(t, cut.Rows, limits.Rows)
			require.LessOrEqual(t, len(cut.Inputs), limits.Inputs)
			require.GreaterOrEqual(t, cut.FirstDay, lastDay, "segments overlap in time")
			lastDay = cut.LastDay

			got, want := newTable(padding), newTable(padding)
			for i, vector := range got.vectors {
				require.NoError(t, cut.Read(i, vector))
			}
			ids, times := got.vectors[1].Ints, got.vectors[0].Ints
			row := 0
			for _, held := range cut.Inputs {
				for end := row + int(held.Rows); row < end; row++ {
					day := times[row] / literal.MillisPerDay
					require.True(t, !seen[ids[row]] && int(ids[row]/rowsPerInput) == held.Input && day >= cut.FirstDay && day <= cut.LastDay)
					seen[ids[row]] = true
					want.add(ids[row], times[row])
				}
			}
			for i, vector := range want.vectors {
				require.Equal(t, vector.Nulls, got.vectors[i].Nulls)
				require.Equal(t, vector.RowEnds, got.vectors[i].RowEnds)
				require.True(t, assert.ObjectsAreEqual(vector.Floats, got.vectors[i].Floats) && string(vector.Text) == string(got.vectors[i].Text))
				require.Equal(t, vector.Values(), got.vectors[i].Values())
				for value := range vector.Ends {
					require.Equal(t, vector.Ends[value], got.vectors[i].Ends[value])
				}
			}
		}
		require.Len(t, seen, inputs*rows, "seed %d", seed)
	}
}

func TestShuffledRowsGiveNarrowSegments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	lanes := stage(t, 4, 50_000, 5, func() int64 { return 19_000*literal.MillisPerDay + random.Int64N(30*literal.MillisPerDay) })
	cuts := staging.Plan(lanes, staging.Limits{Rows: 5_000_000, Bytes: 1 << 30, Inputs: 100})
	require.Len(t, cuts, 3)
	for _, cut := range cuts {
		assert.EqualValues(t, 9, cut.LastDay-cut.FirstDay)
	}
}

func TestManySmallInputsShareASegment(t *testing.T) {
	lanes := stage(t, 300, 2, 5, func() int64 { return 19_000 * literal.MillisPerDay })
	assert.Len(t, staging.Plan(lanes, staging.Limits{Rows: 600, Bytes: 1 << 30, Inputs: 5000}), 1)
}
