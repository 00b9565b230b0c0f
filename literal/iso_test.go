package literal_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"decant/literal"
)

func TestISOReaderAgreesWithMoment(t *testing.T) {
	const damage = "0123456789:-.TZ z/;\x00\xB3\xFF"
	layouts := []string{"2006-01-02T15:04:05Z", "2006-01-02 15:04:05", "2006-01-02T15:04:05.000Z", "2006-01-02 15:04:05.999Z", "2006-01-02T15:04:05.0"}
	random := rand.New(rand.NewPCG(1, 0))
	var reader literal.ISOReader
	for i := range 200_000 {
		at := time.UnixMilli(int64(i/4-25_000)*literal.MillisPerDay + random.Int64N(literal.MillisPerDay)).UTC()
		text, isDamaged := at.AppendFormat(nil, layouts[random.IntN(len(layouts))]), random.IntN(2) == 0
		if isDamaged {
			text[random.IntN(len(text))] = damage[random.IntN(len(damage))]
		}
		millis, hasOffset, ok := reader.Read(text)
		if !ok {
			require.True(t, isDamaged, "%q", text)
			continue
		}
		var m literal.Moment
		scanned := m.Scan(text)
		want, exists := m.Millis(literal.DayFirst)
		if !scanned || !exists || want != millis || m.HasOffset != hasOffset || !m.HasClock || m.FinerThanMillis() {
			t.Fatalf("%q gave %d, %v in place of %+v", text, millis, hasOffset, m)
		}
	}
}
