package advice

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"decant/batch"
	"decant/dataset"
	"decant/inference/workload"
	"decant/literal"
)

// column is a stored column with its profile.
type column struct {
	// Column points into the Spec that is being completed.
	*dataset.Column
	sample *batch.Vector
	// hashes has one for each value of the sample.
	hashes []uint64
	// isOpen says that nobody chose the encoding.
	isOpen bool
	counts tally
	// distinct counts the values of the whole table, and perSegment those of one segment.
	distinct, perSegment float64
	// width is the bytes of a value, perRow the values of a row, and topShare the commonest value's share of them.
	width, perRow, topShare float64
	// isOrdered says that the rows arrive in the column's order.
	isOrdered bool
}

func profileOf(spec *dataset.Column, sample *batch.Vector, data Data) *column {
	c := &column{Column: spec, sample: sample, hashes: make([]uint64, sample.Values()), isOpen: data.Open[spec.Name], width: 8}
	for i := range c.hashes {
		switch sample.Type.Storage() {
		case batch.InInts:
			c.hashes[i] = scramble(uint64(sample.Ints[i]))
		case batch.InFloats:
			c.hashes[i] = scramble(math.Float64bits(sample.Floats[i]))
		case batch.InText:
			c.hashes[i] = xxh3.Hash(sample.TextAt(i))
		}
	}
	values := float64(max(len(c.hashes), 1))
	if sample.Type.Storage() == batch.InText {
		c.width = float64(len(sample.Text)) / values
	} else if c.Type == batch.Int || c.Type == batch.Float || c.Type == batch.Boolean {
		c.width = 4
	}
	c.counts = tallyOf(c.hashes)
	c.perRow, c.topShare = values/float64(max(sample.Rows(), 1)), float64(c.counts.most)/values
	c.distinct = max(c.counts.distinctAmong(float64(data.Rows)*c.perRow), float64(data.Distinct[spec.Name]), 1)
	c.isOrdered = !c.MultiValue && sample.Rows() > 1
	for i := 1; c.isOrdered && i < sample.Rows(); i++ {
		c.isOrdered = compareValues(sample, i-1, sample, i) <= 0
	}
	return c
}

func compareValues(a *batch.Vector, i int, b *batch.Vector, j int) int {
	switch a.Type.Storage() {
	case batch.InInts:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case batch.InFloats:
		return cmp.Compare(a.Floats[i], b.Floats[j])
	default:
		return slices.Compare(a.TextAt(i), b.TextAt(j))
	}
}

// tally says how often the values of a sample repeat.
type tally struct {
	size, most int
	// seen counts the values that occur once, twice and so on.
	seen []float64
}

func tallyOf(hashes []uint64) tally {
	counts := map[uint64]int{}
	t := tally{size: len(hashes)}
	for _, hash := range hashes {
		counts[hash]++
		t.most = max(t.most, counts[hash])
	}
	t.seen = make([]float64, max(t.most, 2)+1)
	for _, count := range counts {
		t.seen[count]++
	}
	return t
}

// distinctAmong estimates how many different values so many draws would have. Beyond the sample it extends the curve
// towards Chao's estimate of the values that are still unseen.
func (t tally) distinctAmong(draws float64) (distinct float64) {
	n := float64(max(t.size, 1))
	for count, values := range t.seen {
		if values > 0 {
			distinct += values * (1 - math.Pow(1-min(draws/n, 1), float64(count)))
		}
	}
	once := t.seen[1]
	if draws > n && once > n/2 && t.seen[2] == 0 {
		distinct += (draws - n) * once / n // nothing hints at an end to the values
	} else if unseen := once * (once - 1) / (2 * (t.seen[2] + 1)); draws > n && unseen > 0 {
		distinct += unseen * (1 - math.Pow(1-once/(n*unseen+once), draws-n))
	}
	return max(distinct, 1)
}

// share estimates the part of the rows that pass a filter. Counting in the sample takes skew into account.
func (c *column) share(filter workload.Filter) float64 {
	const unknown = 1.0 / 3
	if filter.Test != workload.Equal && filter.Test != workload.Range {
		return 1
	}
	given := &batch.Vector{Type: c.Type}
	lowest, highest := -1, -1
	for i, text := range filter.Values {
		if addLiteral(given, text) && i == 0 {
			lowest = 0
		} else if given.Values() > lowest+1 {
			highest = given.Values() - 1
		}
	}
	guess := min(float64(len(filter.Values))/c.distinct, 1)
	if filter.Test == workload.Range {
		guess = unknown
	}
	passing := 0
	for i := 0; given.Values() > 0 && i < len(c.hashes); i++ {
		passes := (lowest < 0 || compareValues(c.sample, i, given, lowest) >= 0) && (highest < 0 || compareValues(c.sample, i, given, highest) <= 0)
		if filter.Test == workload.Equal {
			// A long list is judged by its start.
			passes = false
			for j := range min(given.Values(), mostCompared) {
				passes = passes || compareValues(c.sample, i, given, j) == 0
			}
		}
		if passes {
			passing++
		}
	}
	if passing == 0 || given.Values() > mostCompared {
		return guess // the literal stands for others like it
	}
	return min(float64(passing)/float64(c.sample.Rows()), 1)
}

const mostCompared = 16

func addLiteral(v *batch.Vector, text string) bool {
	number, err := strconv.ParseFloat(strings.NewReplacer("true", "1", "false", "0").Replace(text), 64)
	if v.Type == batch.Timestamp && err != nil {
		var at time.Time
		at, err = time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], text)
		number = float64(at.UnixMilli())
	}
	switch storage := v.Type.Storage(); {
	case text == "" || v.Type == batch.BigDecimal || (err != nil && storage != batch.InText):
		return false
	case storage == batch.InInts:
		v.AddInt(int64(number))
	case storage == batch.InFloats:
		v.AddFloat(number)
	default:
		v.AddText([]byte(text))
	}
	return true
}

// rowsPerSegment foresees how the planner will cut the rows: by size and, from 50,000 rows on, every ten days.
func (a *advisor) rowsPerSegment(data Data) float64 {
	const leastRows, days = 50_000, 10
	rows := min(a.rows, float64(cmp.Or(data.SegmentRows, data.Rows)))
	if times := a.named[strings.ToLower(a.table.Time())]; times != nil && len(times.sample.Ints) > 0 && times.Type == batch.Timestamp {
		span := float64(slices.Max(times.sample.Ints)-slices.Min(times.sample.Ints))/literal.MillisPerDay + 1
		rows = min(rows, max(leastRows, a.rows*days/span))
	}
	var width float64
	for _, c := range a.columns {
		width += c.width * c.perRow
	}
	if data.SegmentBytes > 0 {
		rows = min(rows, float64(data.SegmentBytes)/max(width, 1))
	}
	return max(rows, 1)
}
