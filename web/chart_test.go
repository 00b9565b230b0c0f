package web

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func drawn(t *testing.T, c Chart) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, chart(c).Render(t.Context(), &page))
	return page.String()
}

func TestBarsHaveTitlesAndKeepNamesAsText(t *testing.T) {
	page := drawn(t, Chart{Title: "Rows", Bar: oneDay, Series: []ChartSeries{{Name: "<b>", Points: []ChartPoint{
		dayPoint("2024-03-01", 1500), dayPoint("2024-03-03", 1),
	}}}})
	assert.Contains(t, page, "Fri 1 Mar 2024\n&lt;b&gt;: 1,500")
	assert.Contains(t, page, "Sat 2 Mar 2024\n&lt;b&gt;: 0")
	assert.Contains(t, page, ">1.5k</text>")
	assert.NotContains(t, page, "style=")
	assert.Contains(t, drawn(t, Chart{Empty: "No rows."}), "No rows.")
}

func TestAGapBreaksALine(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(60*minute, 0) }
	p := newPlot(Chart{Series: []ChartSeries{{Points: []ChartPoint{{at(0), 0}, {at(1), 4}, {at(2), math.NaN()}, {at(4), 2}}}}})
	assert.Equal(t, "M0.00 100.00h0L25.00 0.00M100.00 50.00h0", p.line(0))
}

func TestAnyChartStaysSmallAndWithinItsAxes(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	for range 300 {
		c := Chart{Unit: ChartUnit(random.IntN(3)), Bar: []time.Duration{0, time.Minute, oneDay}[random.IntN(3)], Series: make([]ChartSeries, 1+random.IntN(3))}
		span, size, total := int64(math.Pow(10, 11*random.Float64())), math.Pow(10, 30*random.Float64()-10), 0.0
		for i := range c.Series {
			for range 1 + random.IntN(50) {
				point := ChartPoint{time.Unix(random.Int64N(span)-span/3, 0), size * (random.Float64() - 0.2)}
				c.Series[i].Points, total = append(c.Series[i].Points, point), total+point.Value
			}
		}
		p := newPlot(c)
		require.LessOrEqual(t, len(p.bands(c)), mostBars)
		require.LessOrEqual(t, len(p.values.ticks), 7)
		require.LessOrEqual(t, len(p.times.ticks(c.Bar)), mostTicks+1)
		for _, values := range p.series {
			for _, value := range values {
				require.InDelta(t, 50, p.values.place(value), 50.001)
				total -= value
			}
		}
		if c.Bar > 0 {
			require.InDelta(t, 0, total/size, 1e-6, "bars that are added up lose nothing")
		}
		require.NotContains(t, drawn(t, c), "NaN")
	}
}
