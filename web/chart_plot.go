package web

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// mostBars is where neighbouring bars are added up, so that each stays wide enough to point at.
	mostBars = 370
	// mostLineTitles bounds the hover titles of a line chart. The lines themselves keep every point.
	mostLineTitles = 200
	// mostNamed bounds the series in the legend and in a title.
	mostNamed    = 12
	chartColours = 6
)

// plot is a Chart laid out, in percentages of the drawing's width and height.
type plot struct {
	times  timeAxis
	values valueAxis
	// bar is the milliseconds that a bar covers, or zero.
	bar int64
	// series holds each series' values by time, and moments every time at which one has a value.
	series  []map[int64]float64
	moments []int64
}

// box is a rectangle of a plot.
type box struct{ x, y, width, height float64 }

// band is a strip that shows its values when pointed at.
type band struct {
	box
	title    string
	from, to string
}

func newPlot(c Chart) plot {
	p := plot{times: c.extent(), bar: c.Bar.Milliseconds()}
	if p.times.from > p.times.to {
		return p
	}
	if p.bar > 0 {
		p.times.from = floorTo(p.times.from, p.bar)
		p.bar *= (p.times.to-p.times.from-1)/(p.bar*mostBars) + 1
		p.times.to = p.times.from + floorTo(p.times.to-p.times.from+p.bar-1, p.bar)
	} else if p.times.from == p.times.to {
		p.times = timeAxis{p.times.from - time.Minute.Milliseconds(), p.times.to + time.Minute.Milliseconds()}
	}
	low, high, whole, seen := 0.0, 0.0, c.Unit != InSeconds, map[int64]bool{}
	for _, series := range c.Series {
		values := p.gather(series.Points)
		for at, value := range values {
			if !math.IsNaN(value) {
				low, high, whole, seen[at] = min(low, value), max(high, value), whole && value == math.Trunc(value), true
			}
		}
		p.series = append(p.series, values)
	}
	p.moments = slices.Sorted(maps.Keys(seen))
	p.values = newValueAxis(low, high, whole, c.Unit)
	return p
}

func (c Chart) extent() timeAxis {
	axis := timeAxis{math.MaxInt64, math.MinInt64}
	for _, series := range c.Series {
		for _, point := range series.Points {
			axis = timeAxis{min(axis.from, point.At.UnixMilli()), max(axis.to, point.At.UnixMilli()+c.Bar.Milliseconds())}
		}
	}
	if !c.From.IsZero() {
		axis.from = min(axis.from, c.From.UnixMilli())
	}
	if !c.To.IsZero() {
		axis.to = max(axis.to, c.To.UnixMilli())
	}
	return axis
}

func (p plot) gather(points []ChartPoint) map[int64]float64 {
	values := make(map[int64]float64, len(points))
	for _, point := range points {
		at, value := point.At.UnixMilli(), point.Value
		// Sums of the largest floats would overflow the axis.
		if math.Abs(value) > 1e300 {
			value = math.NaN()
		}
		if p.bar == 0 {
			values[at] = value
		} else if !math.IsNaN(value) {
			values[p.times.from+floorTo(at-p.times.from, p.bar)] += value
		}
	}
	return values
}

func (p plot) strip(from, to int64) box {
	return box{p.times.place(from), 0, p.times.place(to) - p.times.place(from), 100}
}

func (p plot) bars(series int) []box {
	var bars []box
	for _, at := range p.moments {
		value := p.series[series][at]
		if value == 0 {
			continue
		}
		slot := p.strip(at, at+p.bar)
		width := min(slot.width*0.8/float64(len(p.series)), 8)
		left := slot.x + (slot.width-width*float64(len(p.series)))/2
		// A few rows beside millions still show.
		zero := p.values.place(0)
		height := max(math.Abs(zero-p.values.place(value)), 0.8)
		if value > 0 {
			zero -= height
		}
		bars = append(bars, box{left + width*float64(series), zero, width, height})
	}
	return bars
}

// line is a series' path. Each stretch starts with a line of no length, which shows a lone point as a dot.
func (p plot) line(series int) string {
	var path strings.Builder
	joined := false
	for _, at := range slices.Sorted(maps.Keys(p.series[series])) {
		value := p.series[series][at]
		switch {
		case math.IsNaN(value):
		case joined:
			fmt.Fprintf(&path, "L%.2f %.2f", p.times.place(at), p.values.place(value))
		default:
			fmt.Fprintf(&path, "M%.2f %.2fh0", p.times.place(at), p.values.place(value))
		}
		joined = !math.IsNaN(value)
	}
	return path.String()
}

func (p plot) bands(c Chart) []band {
	var bands []band
	if p.bar > 0 {
		for at := p.times.from; at < p.times.to; at += p.bar {
			bands = append(bands, band{p.strip(at, at+p.bar), p.title(c, at), utc(at).Format(time.DateOnly), utc(at + p.bar - 1).Format(time.DateOnly)})
		}
		return bands
	}
	stride, from := (len(p.moments)-1)/mostLineTitles+1, p.times.from
	for i := 0; i < len(p.moments); i += stride {
		to := p.times.to
		if i+stride < len(p.moments) {
			to = (p.moments[i] + p.moments[i+stride]) / 2
		}
		bands = append(bands, band{box: p.strip(from, to), title: p.title(c, p.moments[i])})
		from = to
	}
	return bands
}

func (p plot) title(c Chart, at int64) string {
	lines := []string{p.when(at)}
	for i, series := range c.Series {
		if value, has := p.series[i][at]; (has || p.bar > 0) && !math.IsNaN(value) && len(lines) <= mostNamed {
			lines = append(lines, shorten(series.Name, 80)+": "+c.Unit.exact(value))
		}
	}
	return strings.Join(lines, "\n")
}

func (p plot) when(at int64) string {
	const date = "2 Jan 2006"
	switch day := oneDay.Milliseconds(); {
	case p.bar == day:
		return utc(at).Format("Mon " + date)
	case p.bar > day:
		return utc(at).Format(date) + " to " + utc(at+p.bar-1).Format(date)
	default:
		return utc(at).Format(date + ", 15:04:05 UTC")
	}
}

// summary says what the drawing shows, for those who cannot see it.
func (p plot) summary(c Chart) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, from %s until %s.", c.Title, p.when(p.moments[0]), p.when(p.moments[len(p.moments)-1]))
	for i, series := range c.Series[:min(len(c.Series), mostNamed)] {
		var values []float64
		for _, at := range p.moments {
			if value, has := p.series[i][at]; has && !math.IsNaN(value) {
				values = append(values, value)
			}
		}
		if len(values) > 0 {
			fmt.Fprintf(&text, " %s: lowest %s, highest %s, last %s.", shorten(series.Name, 80),
				c.Unit.exact(slices.Min(values)), c.Unit.exact(slices.Max(values)), c.Unit.exact(values[len(values)-1]))
		}
	}
	return text.String()
}

// grouping says so when a bar adds up several of the chart's own.
func (p plot) grouping(c Chart) string {
	switch {
	case p.bar == c.Bar.Milliseconds():
		return ""
	case c.Bar == oneDay:
		return "each bar adds up " + count(p.bar/oneDay.Milliseconds(), "day")
	default:
		return "each bar adds up " + duration(time.Duration(p.bar)*time.Millisecond)
	}
}

func seriesClass(series int) string { return "series-" + strconv.Itoa(series%chartColours) }

func percentage(value float64) string { return strconv.FormatFloat(value, 'f', 3, 64) + "%" }
