package subscriptions

import (
	"testing"

	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/ingest/writes"
)

func TestABudgetHoldsOverTheLatestRowsHoweverTheyAreBatched(t *testing.T) {
	var b budget
	spend := func(loaded, rejected int64) error {
		receipt := ingest.Receipt{Read: loaded + rejected, Loaded: loaded, Rejected: rejected}
		return b.spend("1%", []*writes.Rows{{Reply: writes.Reply{Receipt: receipt}}})
	}
	for range 30 {
		require.NoError(t, spend(199, 1), "half a percent")
	}
	require.NoError(t, spend(1000, 0))
	for range 10 {
		require.NoError(t, spend(0, 1))
	}
	require.ErrorContains(t, spend(0, 1), "11 of the last 1,011 rows were rejected")
}
