package ingest

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"decant/batch"
	"decant/wording"
)

const histogramBars = 12

// histogram gives equal ranges for a column of many numbers or times, and otherwise its commonest values.
func histogram(v *batch.Vector) []Bar {
	counts := map[string]int64{}
	var numbers []float64
	for row, null := range v.Nulls {
		for i, end := v.ValuesOf(row); i < end && !null; i++ {
			number, isNumber := numberAt(v, i)
			if isNumber {
				numbers = append(numbers, number)
			}
			if !isNumber || len(counts) <= histogramBars {
				counts[v.Format(i)]++
			}
		}
	}
	if len(counts) > histogramBars && len(numbers) > 0 {
		return rangeBars(numbers, v.Type)
	}
	bars := make([]Bar, 0, len(counts))
	for value, count := range counts {
		bars = append(bars, Bar{Label: value, Count: count})
	}
	slices.SortFunc(bars, func(a, b Bar) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Label, b.Label)) })
	bars = bars[:min(len(bars), histogramBars)]
	for i := range bars {
		bars[i].Label = wording.Clip(bars[i].Label, 60)
	}
	return bars
}

func numberAt(v *batch.Vector, i int) (float64, bool) {
	switch v.Type {
	case batch.Int, batch.Long, batch.Timestamp:
		return float64(v.Ints[i]), true
	case batch.Float, batch.Double:
		return v.Floats[i], !math.IsInf(v.Floats[i], 0)
	case batch.BigDecimal:
		number, err := strconv.ParseFloat(v.Format(i), 64)
		return number, err == nil
	default:
		return 0, false
	}
}

func rangeBars(numbers []float64, t batch.Type) []Bar {
	least := slices.Min(numbers)
	// Dividing first keeps the widest range of a DOUBLE from overflowing.
	width := slices.Max(numbers)/histogramBars - least/histogramBars
	spell := func(bar int) string {
		edge := least + width*float64(bar)
		switch t {
		case batch.Timestamp:
			return time.UnixMilli(int64(edge)).UTC().Format("2006-01-02 15:04")
		case batch.Int, batch.Long:
			return strconv.FormatFloat(edge, 'f', 0, 64)
		default:
			return strconv.FormatFloat(edge, 'g', 6, 64)
		}
	}
	bars := make([]Bar, histogramBars)
	for i := range bars {
		bars[i].Label = spell(i) + " to " + spell(i+1)
	}
	for _, number := range numbers {
		bar := 0
		if width > 0 {
			bar = int(number/width - least/width)
		}
		bars[max(0, min(bar, histogramBars-1))].Count++
	}
	return bars
}
