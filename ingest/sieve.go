package ingest

import (
	"slices"
	"time"
	"unicode/utf16"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/literal"
	"decant/mapping"
)

// sieve is what a run tells its outlets about times. The zero value keeps every row.
type sieve struct {
	// span is a backfill's range. Rows outside it are filtered, and the others are totalled by day.
	span publish.Span
	// masks has, by an input's name, where a backfill has replaced that input's rows. Rows there are filtered.
	masks map[string]publish.Spans
	// expiry is the instant before which the table's retention lets rows go, or 0.
	expiry int64
}

func expiryOf(retention time.Duration) int64 {
	if retention == 0 {
		return 0
	}
	return time.Now().Add(-retention).UnixMilli()
}

// tally is what an outlet has counted.
type tally struct {
	// byInput has what became of each input's rows.
	byInput map[int]*Receipt
	// nulls, filled and long count, for each stored column, the rows that are null, those that would be if the table
	// had nulls, and the values beyond its maxLength.
	nulls, filled, long []int64
	changes             []mapping.Changes

	days                     map[int64]*Totals
	outside, masked, expired int64
	// strayFile and strayTime describe the first row outside the range.
	strayFile string
	strayTime int64
}

func newTally(columns int) tally {
	return tally{
		byInput: map[int]*Receipt{}, days: map[int64]*Totals{},
		nulls: make([]int64, columns), filled: make([]int64, columns), long: make([]int64, columns),
	}
}

// total adds up one count of all outlets.
func (o *outcome) total(count func(*tally) int64) (sum int64) {
	for _, outlet := range o.outlets() {
		sum += count(&outlet.tally)
	}
	return sum
}

// sift returns the vectors without the rows that the sieve filters.
func (o *outlet) sift(p *parcel, vectors []*batch.Vector) []*batch.Vector {
	mask, hasSpan := o.masks[p.name], o.span != publish.Span{}
	if o.clock == nil || (!hasSpan && mask == nil && o.expiry == 0) {
		return vectors
	}
	o.keptRows = o.keptRows[:0]
	for row, millis := range o.instantsOf(vectors).Ints {
		switch {
		case hasSpan && !o.span.Holds(millis):
			if o.outside++; o.outside == 1 {
				o.strayFile, o.strayTime = p.file, millis
			}
		case mask.Holds(millis):
			o.masked++
		default:
			if o.keptRows = append(o.keptRows, int32(row)); millis < o.expiry {
				o.expired++
			}
		}
	}
	if len(o.keptRows) == vectors[0].Rows() {
		return vectors
	}
	kept := make([]*batch.Vector, len(vectors))
	for i, vector := range vectors {
		kept[i] = &o.kept[i]
		kept[i].Reset(vector.Type, vector.MultiValue)
		kept[i].Gather(vector, o.keptRows)
	}
	return kept
}

// conform returns the vectors as a table that another tool made would hold them.
func (o *outlet) conform(vectors []*batch.Vector) ([]*batch.Vector, error) {
	vectors = slices.Clone(vectors)
	for i, column := range o.columns {
		if limit := column.Declared.MaxLength; limit > 0 {
			o.long[i] += countLonger(vectors[i], limit)
		}
		if column.Declared.NoNulls && slices.Contains(vectors[i].Nulls, true) {
			filled, err := o.cleaners[i].Clean(o.written[i], vectors[i])
			if err != nil {
				return nil, err
			}
			o.filled[i] += int64(filled.NullCount())
			clear(filled.Nulls)
			vectors[i] = filled
		}
	}
	return vectors, nil
}

// countLonger measures in UTF-16 units, as Java does.
func countLonger(v *batch.Vector, limit int) (count int64) {
	for i := 0; i < len(v.Ends) && len(v.Text) > limit; i++ {
		if text := v.TextAt(i); len(text) > limit && len(utf16.Encode([]rune(string(text)))) > limit {
			count++
		}
	}
	return count
}

// isSummed picks the columns whose totals a plan compares.
func isSummed(c dataset.Column) bool { return c.Role == dataset.Metric && c.Type.IsNumber() }

// totalByDay adds up as Pinot does: a null counts as its stand-in.
func (o *outlet) totalByDay(vectors []*batch.Vector) error {
	var metrics []*batch.Vector
	for i, column := range o.columns {
		if !isSummed(column) {
			continue
		}
		values := vectors[i]
		if column.Declared.StandIn != nil {
			var err error
			if values, err = o.cleaners[i].Clean(o.written[i], values); err != nil {
				return err
			}
		}
		metrics = append(metrics, values)
	}
	for row, millis := range o.instantsOf(vectors).Ints {
		day := o.days[millis/literal.MillisPerDay]
		if day == nil {
			day = &Totals{Sums: make([]float64, len(metrics))}
			o.days[millis/literal.MillisPerDay] = day
		}
		day.Rows++
		for i, values := range metrics {
			if number, ok := numberAt(values, row); ok {
				day.Sums[i] += number
			}
		}
	}
	return nil
}
