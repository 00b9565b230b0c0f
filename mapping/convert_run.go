package mapping

import (
	"slices"
	"time"

	"decant/batch"
	"decant/literal"
)

// The commonest columns have a loop of their own for values in their simplest spelling. Each gives what addRow would.

func (c *converter) chooseRun() {
	column := &c.column
	if column.MultiValue || column.Default != nil || (column.Type == batch.String && (column.Trim || len(column.NullValues) > 0)) {
		return
	}
	for _, marker := range column.NullValues {
		_, isNumber := literal.ScanShort([]byte(marker))
		if _, _, isTime := c.iso.Read([]byte(marker)); isNumber || isTime || marker == "true" || marker == "false" {
			return
		}
	}
	switch column.Type {
	case batch.Int, batch.Long:
		c.addRun = c.addIntegers
	case batch.Double:
		c.addRun = c.addDoubles
	case batch.Boolean:
		c.addRun = c.addBooleans
	case batch.Timestamp:
		c.addRun = c.addTimes
	case batch.String:
		c.addRun = c.addStrings
	default:
	}
}

func (c *converter) addIntegers(cells []batch.Cell, data []byte) int {
	values, nulls, isLong := c.out.Ints, c.out.Nulls, c.column.Type == batch.Long
	for _, cell := range cells {
		short, ok := literal.ScanShort(cell.In(data))
		null := cell.Kind() == batch.NullCell
		if !null && (!ok || short.Scale != 0 || (!isLong && short.Units != int64(int32(short.Units)))) {
			break
		}
		values, nulls = append(values, short.Units), append(nulls, null)
	}
	c.out.Ints = values
	return c.endRun(nulls)
}

func (c *converter) addDoubles(cells []batch.Cell, data []byte) int {
	values, nulls := c.out.Floats, c.out.Nulls
	for _, cell := range cells {
		short, ok := c.scanShort(cell.Kind(), cell.In(data))
		value, exact := short.Float()
		null := cell.Kind() == batch.NullCell
		if !null && (!ok || !exact) {
			break
		}
		values, nulls = append(values, value), append(nulls, null)
	}
	c.out.Floats = values
	return c.endRun(nulls)
}

func (c *converter) addTimes(cells []batch.Cell, data []byte) int {
	values, nulls := c.out.Ints, c.out.Nulls
	for _, cell := range cells {
		millis, hasOffset, ok := c.iso.Read(cell.In(data))
		if !ok || (!hasOffset && c.zone != time.UTC) || (c.pattern != nil && cell.Kind() != batch.TimeCell) {
			break
		}
		values, nulls = append(values, millis), append(nulls, false)
	}
	c.out.Ints = values
	return c.endRun(nulls)
}

// packedBooleans are indexed by their value, which the length of the text gives away.
var packedBooleans = [2]batch.Packed{batch.Pack([]byte("false")), batch.Pack([]byte("true"))}

func (c *converter) addBooleans(cells []batch.Cell, data []byte) int {
	values, nulls := c.out.Ints, c.out.Nulls
	for _, cell := range cells {
		value, null := int64(^cell.Size()&1), cell.Kind() == batch.NullCell
		if null {
			value = 0
		} else if cell.Size() > batch.MaxPacked || batch.Pack(cell.In(data)) != packedBooleans[value] {
			break
		}
		values, nulls = append(values, value), append(nulls, null)
	}
	c.out.Ints = values
	return c.endRun(nulls)
}

func (c *converter) addStrings(cells []batch.Cell, data []byte) int {
	ends, nulls, end, longest := c.out.Ends, c.out.Nulls, len(c.out.Text), 0
	for _, cell := range cells {
		if cell.Kind() == batch.BinaryCell {
			break
		}
		end, longest = end+cell.Size(), max(longest, cell.Size())
		ends, nulls = append(ends, uint32(end)), append(nulls, cell.Kind() == batch.NullCell)
	}
	c.out.Text = appendTexts(slices.Grow(c.out.Text, end-len(c.out.Text)+wideCopy), cells[:len(ends)-len(c.out.Ends)], data, longest)
	c.out.Ends = ends
	return c.endRun(nulls)
}

const narrowCopy, wideCopy = 16, 64

// appendTexts copies a fixed number of bytes where it can, and lets the next text overwrite those to spare. That is
// several times as fast as a copy of each one's own length. dst has room for them all and for a wideCopy.
func appendTexts(dst []byte, cells []batch.Cell, data []byte, longest int) []byte {
	end, room := len(dst), dst[:cap(dst)]
	for _, cell := range cells {
		switch text := cell.In(data); {
		case cap(text) < wideCopy || len(text) > wideCopy:
			copy(room[end:], text)
		case longest <= narrowCopy:
			*(*[narrowCopy]byte)(room[end:]) = [narrowCopy]byte(text[:narrowCopy])
		default:
			window, from := room[end:end+wideCopy], text[:wideCopy] // in four parts, for which the compiler calls nothing
			*(*[16]byte)(window), *(*[16]byte)(window[16:]) = [16]byte(from), [16]byte(from[16:])
			*(*[16]byte)(window[32:]), *(*[16]byte)(window[48:]) = [16]byte(from[32:]), [16]byte(from[48:])
		}
		end += cell.Size()
	}
	return room[:end]
}

// endRun takes the nulls of all rows so far, and returns how many are new.
func (c *converter) endRun(nulls []bool) int {
	added := len(nulls) - len(c.out.Nulls)
	c.out.Nulls = nulls
	return added
}
