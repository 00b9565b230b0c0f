package value

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTimesAreSpelledAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		// The years run from before 0 to after 9999.
		at := time.Unix(random.Int64N(4e11)-1e11, random.Int64N(1e9)).Truncate(time.Duration([]int64{1, 1e6, 1e7, 1e8, 1e9, 6e10}[random.IntN(6)]))
		require.Equal(t, "x"+at.UTC().Format(time.RFC3339Nano), string(Time([]byte("x"), at, true)))
	}
}
