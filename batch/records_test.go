package batch

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShortFloatsAreSpelledAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		f := float64(random.Int64N(int64(math.Pow10(1+random.IntN(17))))) / math.Pow10(random.IntN(7))
		for _, near := range []float64{f, -f, math.Nextafter(f+1, 0)} {
			require.Equal(t, "0"+strconv.FormatFloat(near, 'f', -1, 64), string(AppendFloat([]byte("0"), near, 64)))
		}
	}
}
