package advice

import (
	"math"

	"decant/batch"
	"decant/dataset"
)

// Sizes are of one copy on a server's disk, and follow the layouts of Pinot's indexes.

func (a *advisor) segments() float64 { return a.rows / a.segmentRows }

func bitsFor(distinct float64) float64 { return max(math.Ceil(math.Log2(distinct)), 1) }

// storedBytes is the size of the column's own values.
func (a *advisor) storedBytes(c *column, encoding dataset.Encoding) float64 {
	values := a.rows * c.perRow
	switch {
	case encoding != dataset.Raw:
		return values*bitsFor(c.perSegment)/8 + a.segments()*c.perSegment*c.width
	case c.Compression() == "PASS_THROUGH":
		return values * c.width
	case c.Compression() == "ZSTANDARD":
		return values * (2 + 0.4*c.width)
	default:
		return values * (4 + 0.6*c.width)
	}
}

func (a *advisor) tableBytes() (bytes float64) {
	for _, c := range a.columns {
		bytes += a.storedBytes(c, c.Encoding)
	}
	return bytes
}

func (a *advisor) indexBytes(c *column, index dataset.Index) float64 {
	values := a.rows * c.perRow
	switch index.Kind {
	case dataset.SortedIndex:
		// A range of rows for each value takes the place of an id for each row.
		return 8*a.segments()*c.perSegment - values*bitsFor(c.perSegment)/8
	case dataset.InvertedIndex:
		// A bitmap takes two bytes for each of its rows, or one bit for every row if that is less.
		common := min(2*values*c.topShare, a.rows/8)
		return common + min(2*values*(1-c.topShare), (c.perSegment-1)*a.rows/8) + 20*a.segments()*c.perSegment
	case dataset.RangeIndex:
		if c.Encoding == dataset.Raw && c.Type.Storage() == batch.InFloats {
			return values * c.width
		}
		return values * bitsFor(c.perSegment) / 8
	case dataset.BloomIndex:
		const bytesPerValue = 0.78 // at Pinot's 5% of false positives
		return a.segments() * c.perSegment * bytesPerValue
	case dataset.TimestampIndex:
		return values * 3 * float64(len(index.TimeGranularities()))
	case dataset.H3Index:
		return values * 4
	default:
		return values * c.width * 0.7
	}
}
