package mapping

import (
	"cmp"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/expr/javatime"
	"decant/literal"
)

// timeReader is the part of a converter that only a TIMESTAMP column needs.
type timeReader struct {
	zone     *time.Location
	pattern  *javatime.Pattern
	unit     literal.Unit
	order    literal.Order
	hasOrder bool
	moment   literal.Moment
	iso      literal.ISOReader
}

func (r *timeReader) configure(column dataset.Column, mapping *dataset.Mapping) (err error) {
	r.zone, _ = dataset.Zone(cmp.Or(column.TimeZone, mapping.TimeZone)) // the Spec is valid
	r.order, r.hasOrder = column.DateOrder.Literal()
	if r.unit = literal.UnitOf(column.TimeFormat); r.unit == literal.NoUnit && column.TimeFormat != "" {
		r.pattern, err = javatime.Compile(column.TimeFormat)
	}
	return err
}

func (c *converter) addTime(kind batch.Kind, text []byte) cause {
	if text = literal.Trim(text); len(text) == 0 {
		return absent
	}
	// A value that the source itself calls a time needs no pattern.
	if c.pattern != nil && kind != batch.TimeCell {
		instant, ok := c.pattern.Parse(text, time.UTC)
		if !ok {
			return notPattern
		}
		return c.addInstant(instant.UnixMilli(), !c.pattern.HasZone(), instant.Nanosecond()%int(time.Millisecond) != 0)
	}
	if c.moment.Scan(text) {
		return c.addMoment()
	}
	return c.addEpoch(text)
}

func (c *converter) addMoment() cause {
	millis, ok := c.moment.Millis(c.order)
	if c.moment.Open && !c.hasOrder {
		if millis, ok = c.moment.Settled(); !ok {
			return openDate
		}
	}
	if !ok {
		return noSuchDate
	}
	if c.moment.ShortYear {
		c.changes[CenturyAdded]++
	}
	return c.addInstant(millis, !c.moment.HasOffset, c.moment.FinerThanMillis())
}

func (c *converter) addEpoch(text []byte) cause {
	short, isShort := literal.ScanShort(text)
	whole, isWhole := short.Whole()
	if !isShort || !isWhole {
		fits := c.number.Scan(text, '.')
		if fits {
			whole, fits = c.number.Truncated()
		}
		if !fits || c.number.Symbol != "" {
			return notTime
		}
	}
	unit := c.unit
	if unit == literal.NoUnit {
		if unit = literal.UnitBySize(whole); whole == 0 {
			unit = literal.Millis
		}
	}
	if unit == literal.NoUnit {
		return notTime
	}
	millis, cut, ok := unit.FromWhole(whole)
	if !isShort || !isWhole {
		millis, cut, ok = unit.FromNumber(&c.number)
	}
	if !ok {
		return notPattern
	}
	return c.addInstant(millis, unit.IsWallClock(), cut)
}

func (c *converter) addInstant(millis int64, isWallClock, cut bool) cause {
	if isWallClock && c.zone != time.UTC {
		var doubtful bool
		if millis, doubtful = literal.InZone(millis, c.zone); doubtful {
			c.changes[ClockChange]++
		}
	}
	if cut {
		c.changes[CutToMillis]++
	}
	c.out.AddInt(millis)
	return accepted
}
