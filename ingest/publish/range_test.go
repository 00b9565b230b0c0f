package publish

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpansHoldWhatWasAddedAndNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var spans Spans
		var added [40]bool
		for range random.IntN(6) {
			span := Span{random.Int64N(40), random.Int64N(40)}
			spans = spans.With(span)
			for instant := span[0]; instant < span[1]; instant++ {
				added[instant] = true
			}
		}
		for instant, want := range added {
			require.Equal(t, want, spans.Holds(int64(instant)), spans)
		}
		for i := 1; i < len(spans); i++ {
			require.Less(t, spans[i-1][1], spans[i][0])
		}
	}
}
