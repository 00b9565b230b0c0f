package mapping

import (
	"math"

	"decant/batch"
	"decant/literal"
)

// scanShort leaves 1.234 to the general path where it may mean thousands.
func (c *converter) scanShort(kind batch.Kind, text []byte) (literal.Short, bool) {
	short, ok := literal.ScanShort(text)
	return short, ok && (short.Scale != 3 || c.mark == '.' || kind == batch.NumberCell)
}

// scanNumber leaves the value in c.number.
func (c *converter) scanNumber(kind batch.Kind, text []byte) cause {
	mark := c.mark
	if kind == batch.NumberCell {
		mark = '.'
	}
	switch {
	case kind == batch.ObjectCell || kind == batch.ArrayCell:
		return notScalar
	// The mark decides only where there is doubt: a value that just the other one explains is read with that.
	case !c.number.Scan(text, mark) && !c.number.Scan(text, '.'+','-mark):
		if literal.ScanWord(literal.Trim(text)) == literal.NaN {
			c.changes[NaNToNull]++
			return absent
		}
		return blankOr(text, notNumber)
	case c.number.Symbol != "" && c.number.Symbol != c.column.Symbol:
		return otherSymbol
	case c.number.LeadingZero && !c.column.Padded:
		return leadingZero
	}
	return accepted
}

func (c *converter) addInteger(kind batch.Kind, text []byte) cause {
	var value int64
	if short, ok := c.scanShort(kind, text); ok {
		if value, ok = short.Whole(); !ok {
			return notWhole
		}
	} else {
		if why := c.scanNumber(kind, text); why != accepted {
			return why
		}
		if !c.number.IsWhole() {
			return notWhole
		}
		if value, ok = c.number.Int(); !ok {
			return beyondLong
		}
	}
	if c.column.Type == batch.Int && value != int64(int32(value)) {
		return beyondInt
	}
	c.out.AddInt(value)
	return accepted
}

func (c *converter) addFloat(kind batch.Kind, text []byte) cause {
	bits := 32
	if c.column.Type == batch.Double {
		bits = 64
		if short, ok := c.scanShort(kind, text); ok {
			if value, exact := short.Float(); exact {
				c.out.AddFloat(value)
				return accepted
			}
		}
	}
	if why := c.scanNumber(kind, text); why != accepted {
		value, infinite := literal.ScanWord(literal.Trim(text)).Infinite()
		if !infinite {
			return why
		}
		c.out.AddFloat(value)
		return accepted
	}
	value, exact := c.number.Float(bits)
	if math.IsInf(value, 0) {
		return beyondFloat
	}
	if !exact {
		c.changes[Rounded]++
	}
	c.out.AddFloat(value)
	return accepted
}

func (c *converter) addDecimal(kind batch.Kind, text []byte) cause {
	if why := c.scanNumber(kind, text); why != accepted {
		return why
	}
	c.out.Text = c.number.AppendPlain(c.out.Text)
	c.out.EndText()
	return accepted
}
