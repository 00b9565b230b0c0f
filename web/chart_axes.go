package web

import (
	"math"
	"time"
)

const (
	oneDay = 24 * time.Hour
	// mostTicks keeps the labels of the time axis apart.
	mostTicks = 7
)

// tick is a label on an axis, at a percentage of the plot's width or height.
type tick struct {
	at    float64
	label string
}

// valueAxis always includes zero.
type valueAxis struct {
	low, high float64
	ticks     []tick
}

func newValueAxis(low, high float64, whole bool, unit ChartUnit) valueAxis {
	if low == 0 && high == 0 {
		high = 1
	}
	scale := unit.scale(max(high, -low))
	step := roundStep((high/4-low/4)/scale.size) * scale.size
	if whole {
		step = max(step, 1)
	}
	first, last := math.Floor(low/step), math.Ceil(high/step)
	axis := valueAxis{low: first * step, high: last * step}
	for i := first; i <= last; i++ {
		label := "0"
		if i != 0 {
			label = fewDigits(i*step/scale.size) + scale.suffix
		}
		axis.ticks = append(axis.ticks, tick{axis.place(i * step), label})
	}
	return axis
}

// roundStep is the first of 1, 2, 5, 10, 20 and so on that reaches least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func (a valueAxis) place(value float64) float64 { return 100 * (a.high - value) / (a.high - a.low) }

// timeAxis counts in milliseconds since 1970, because a time.Duration ends at 292 years.
type timeAxis struct{ from, to int64 }

func (a timeAxis) place(at int64) float64 {
	return min(max(100*float64(at-a.from)/float64(a.to-a.from), 0), 100)
}

// ticks labels round times that are at least finest apart. A label of one bar stands under the bar's middle.
func (a timeAxis) ticks(finest time.Duration) []tick {
	span := a.to - a.from
	steps := []time.Duration{time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute,
		5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
		oneDay, 2 * oneDay, 5 * oneDay, 7 * oneDay, 14 * oneDay}
	for _, step := range steps {
		width := step.Milliseconds()
		if step < finest || span/width >= mostTicks {
			continue
		}
		var ticks []tick
		half := finest.Milliseconds() / 2
		for at := floorTo(a.from+width-1, width); at+half <= a.to; at += width {
			ticks = append(ticks, tick{a.place(at + half), utc(at).Format(tickLayout(at, step, len(ticks) == 0))})
		}
		return ticks
	}
	return a.monthTicks()
}

func tickLayout(at int64, step time.Duration, first bool) string {
	switch {
	case step >= oneDay && first:
		return "2 Jan 2006"
	case at%oneDay.Milliseconds() == 0:
		return "2 Jan"
	case step < time.Minute:
		return time.TimeOnly
	default:
		return "15:04"
	}
}

func (a timeAxis) monthTicks() []tick {
	least := float64(a.to-a.from) / float64(30*oneDay.Milliseconds()) / mostTicks
	months, layout := 12*int(roundStep(max(least/12, 1))), "2006"
	for _, step := range []int{6, 3, 2, 1} {
		if float64(step) >= least {
			months, layout = step, "Jan 2006"
		}
	}
	var ticks []tick
	year := utc(a.from).Year()
	for at := time.Date(year-year%max(months/12, 1), 1, 1, 0, 0, 0, 0, time.UTC); at.UnixMilli() <= a.to; at = at.AddDate(0, months, 0) {
		if at.UnixMilli() >= a.from {
			ticks = append(ticks, tick{a.place(at.UnixMilli()), at.Format(layout)})
		}
	}
	return ticks
}

func floorTo(at, width int64) int64 { return at - ((at%width)+width)%width }

func utc(millis int64) time.Time { return time.UnixMilli(millis).UTC() }
