package web

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Chart is values over time, in UTC. It takes the width of its container.
type Chart struct {
	// ID is unique on the page.
	ID    string
	Title string
	Unit  ChartUnit
	// Bar is the time that one bar covers, such as a day. Without it the series are drawn as lines.
	Bar    time.Duration
	Series []ChartSeries
	// From and To widen the time axis beyond the points.
	From, To time.Time
	// MarkFrom and MarkTo shade a range of time.
	MarkFrom, MarkTo time.Time
	// Empty is shown while there are no points.
	Empty string
}

// ChartSeries is one line, or one colour of bars.
type ChartSeries struct {
	Name   string
	Points []ChartPoint
}

// ChartPoint is a value at a time. NaN breaks a line.
type ChartPoint struct {
	At    time.Time
	Value float64
}

// ChartUnit decides how values are spelled.
type ChartUnit int

// The units. The zero value is a plain number.
const (
	InBytes ChartUnit = iota + 1
	InSeconds
)

// exact spells a value for a hover title.
func (u ChartUnit) exact(value float64) string {
	switch {
	case u == InBytes:
		return byteSize(int64(value))
	case u == InSeconds && value >= 60:
		return duration(time.Duration(value * float64(time.Second)))
	case u == InSeconds:
		return fewDigits(value) + " s"
	case math.Abs(value) >= 100 && math.Abs(value) < 1e18:
		return number(int64(math.Round(value)))
	default:
		return fewDigits(value)
	}
}

// chartScale is a multiple in which an axis is labelled.
type chartScale struct {
	size   float64
	suffix string
}

// scale is the largest multiple that a value reaches.
func (u ChartUnit) scale(value float64) chartScale {
	scales := []chartScale{{1, ""}, {1e3, "k"}, {1e6, "M"}, {1e9, "B"}, {1e12, "T"}}
	switch u {
	case InBytes:
		scales = []chartScale{{1, " B"}, {1e3, " kB"}, {1e6, " MB"}, {1e9, " GB"}, {1e12, " TB"}}
	case InSeconds:
		scales = []chartScale{{1e-3, " ms"}, {1, " s"}, {60, " min"}, {3600, " h"}, {86400, " d"}}
	}
	for len(scales) > 1 && value >= scales[1].size {
		scales = scales[1:]
	}
	return scales[0]
}

func fewDigits(value float64) string {
	if size := math.Abs(value); size >= 1e6 || size < 0.01 {
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 2, 64), "0"), ".")
}
