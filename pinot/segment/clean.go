package segment

import (
	"math"
	"slices"

	"decant/batch"
	"decant/problem"
)

// cleaner gives values the form in which Pinot must find them:
//
//   - A null row holds one stand-in, also in a multi-value column, where an empty row fails queries.
//   - NaN is null, or is left out of a list: a dictionary search takes it as equal to anything.
//   - -0.0 is 0.0, which it would otherwise sort below.
//   - Equal decimals have one spelling, since a filter finds only one of 1.0 and 1.00.
type cleaner struct{ copy, standIn batch.Vector }

// Cleaner shows values as a Writer would store them. The zero value is ready.
type Cleaner struct{ cleaner }

// Clean returns v, or a copy that is valid until the next call, in which each null row holds its stand-in.
func (c *Cleaner) Clean(column Column, v *batch.Vector) (*batch.Vector, error) {
	return c.clean(column, v)
}

// clean returns v itself when that has no nulls and is fit to store, and otherwise a copy that is valid until the next call.
func (c *cleaner) clean(column Column, v *batch.Vector) (*batch.Vector, error) {
	special := v.Type == batch.BigDecimal || slices.ContainsFunc(v.Floats, isSpecial)
	if !special && !v.HasNulls() {
		return v, nil
	}
	c.copy.Reset(v.Type, v.MultiValue)
	c.reserveFor(v)
	if c.standIn.Reset(v.Type, v.MultiValue); column.StandIn != nil {
		if !AddSpelled(&c.standIn, *column.StandIn) {
			return nil, problem.New(problem.Invalid, "The defaultNullValue of column %s is not a %s. Mend the table's schema.", column.Name, v.Type)
		}
		c.standIn.EndRow()
	}
	if special {
		return &c.copy, c.copyValueByValue(column, v)
	}
	from := 0
	for row := v.NextNull(0); row >= 0; row = v.NextNull(from) {
		c.copy.AppendRows(v, from, row)
		c.addStandIn(column.Role)
		from = row + 1
	}
	c.copy.AppendRows(v, from, v.Rows())
	return &c.copy, nil
}

// reserveFor spares a new Writer the many copies of growing by appends.
func (c *cleaner) reserveFor(v *batch.Vector) {
	c.copy.Ints = slices.Grow(c.copy.Ints, len(v.Ints))
	c.copy.Floats = slices.Grow(c.copy.Floats, len(v.Floats))
	if size := len(v.Text) + len(v.Ends); size > cap(c.copy.Text) {
		c.copy.Text = make([]byte, 0, max(size, cap(v.Text))) // v may have room for the largest column to come
	}
	c.copy.Ends = slices.Grow(c.copy.Ends, len(v.Ends))
	c.copy.Nulls = slices.Grow(c.copy.Nulls, len(v.Nulls))
}

func isSpecial(f float64) bool { return math.IsNaN(f) || f == 0 && math.Signbit(f) }

func (c *cleaner) copyValueByValue(column Column, v *batch.Vector) error {
	for row, null := range v.Nulls {
		before := c.copy.Values()
		for i, end := v.ValuesOf(row); i < end && !null; i++ {
			switch {
			case v.Type == batch.BigDecimal:
				var ok bool
				if c.copy.Text, ok = appendCanonicalDecimal(c.copy.Text, v.TextAt(i)); !ok {
					return problem.New(problem.BadInput, "Column %s holds %.40q, which is not a decimal of at most %d places. Store the column as a STRING.",
						column.Name, v.TextAt(i), maxScale)
				}
				c.copy.EndText()
			case v.Floats[i] == 0:
				c.copy.AddFloat(0)
			case !math.IsNaN(v.Floats[i]):
				c.copy.AddFloat(v.Floats[i])
			}
		}
		if c.copy.Values() == before {
			c.addStandIn(column.Role)
		} else {
			c.copy.EndRow()
		}
	}
	return nil
}

// addStandIn adds a null row that holds the schema's default, or else that of Pinot's FieldSpec.
func (c *cleaner) addStandIn(role Role) {
	v := &c.copy
	if c.standIn.Rows() > 0 {
		v.AppendRows(&c.standIn, 0, 1)
		v.Nulls[len(v.Nulls)-1] = true
		return
	}
	switch t := v.Type; {
	case t == batch.Int && role != Metric:
		v.AddInt(math.MinInt32)
	case t == batch.Long && role != Metric:
		v.AddInt(math.MinInt64)
	case t.Storage() == batch.InInts:
		v.AddInt(0)
	case t.Storage() == batch.InFloats && role != Metric:
		v.AddFloat(math.Inf(-1))
	case t.Storage() == batch.InFloats:
		v.AddFloat(0)
	case t == batch.BigDecimal:
		v.AddText([]byte("0"))
	case t == batch.Bytes:
		v.EndText()
	default:
		v.AddText([]byte("null"))
	}
	v.EndRow()
	v.Nulls[len(v.Nulls)-1] = true
}
