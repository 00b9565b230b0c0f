// Package indexes is the benchmark of index advice. It loads four data sets into a real Pinot with no indexes, with
// those of Pinot's own recommender and with Decant's advice, and compares what the queries scan. Run `make bench-indexes`.
package indexes

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"decant/pinot"
	"decant/testenv"
	"decant/testenv/corpus"
)

func TestAdviceBeatsNoIndexesAndKeepsUpWithTheRecommender(t *testing.T) {
	cluster := testenv.Pinot(t)
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("DECANT_TEST_INDEX_ROWS"), "200000"))
	require.NoError(t, err)
	all, err := contests(t.Context(), corpus.Shared(t), t.TempDir(), rows)
	require.NoError(t, err)
	var group errgroup.Group
	group.SetLimit(2)
	for _, c := range all {
		group.Go(func() error {
			return c.run(t.Context(), pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
		})
	}
	require.NoError(t, group.Wait())
	require.NoError(t, report(t.Output(), all))
}
