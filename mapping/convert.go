package mapping

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
)

// cause says why a value was refused. It completes "The value x is …"; empty means that it was accepted.
type cause string

const (
	accepted cause = ""
	// absent is no refusal: the cell means null.
	absent cause = "absent"

	notNumber    cause = "not a number"
	notWhole     cause = "not a whole number"
	leadingZero  cause = "written with a leading zero, which a number would lose"
	beyondInt    cause = "too large for an INT"
	beyondLong   cause = "too large for a LONG"
	beyondFloat  cause = "too large for a floating-point number"
	otherSymbol  cause = "written with a sign that the column does not expect"
	notBoolean   cause = "neither true nor false"
	notText      cause = "not valid UTF-8 text"
	notJSON      cause = "not valid JSON"
	notHex       cause = "not hexadecimal"
	notScalar    cause = "nested, which this column cannot hold"
	nullInList   cause = "a list with a null in it, which Pinot cannot hold"
	notTime      cause = "not a date or time"
	notPattern   cause = "not a time in the column's format"
	noSuchDate   cause = "not a date that exists"
	openDate     cause = "a date whose day and month could be either way round"
	missingTime  cause = "missing in the time column"
	unstoredTime cause = "outside 1971 to 2070, the years that Pinot accepts in a time column"
)

// converter turns cells into one column's values.
type converter struct {
	column dataset.Column
	out    batch.Vector
	// add converts one cell that is not null. It adds a value to out only if it accepts the cell.
	add func(kind batch.Kind, text []byte) cause
	// addRun, if set, adds a row for each of the first cells, up to one that needs addRow, and returns how many.
	addRun   func(cells []batch.Cell, data []byte) int
	fallback *batch.Vector
	mark     byte
	number   literal.Number
	changes  Changes
	timeReader
}

func newConverter(column dataset.Column, mapping *dataset.Mapping) (*converter, error) {
	c := &converter{column: column, mark: '.'}
	if column.DecimalMark != "" {
		c.mark = column.DecimalMark[0]
	}
	c.chooseRun()
	switch column.Type {
	case batch.Int, batch.Long:
		c.add = c.addInteger
	case batch.Float, batch.Double:
		c.add = c.addFloat
	case batch.BigDecimal:
		c.add = c.addDecimal
	case batch.Boolean:
		c.add = c.addBoolean
	case batch.Timestamp:
		c.add = c.addTime
		return c, c.timeReader.configure(column, mapping)
	case batch.JSON:
		c.add = c.addJSON
	case batch.Bytes:
		c.add = c.addBytes
	default:
		c.add = c.addString
	}
	return c, nil
}

// setDefault converts the column's default, once, and returns why it does not fit the column if so.
func (c *converter) setDefault() cause {
	if c.column.Default == nil {
		return accepted
	}
	c.out.Reset(c.column.Type, c.column.MultiValue)
	if why := c.addRow(batch.TextCell, []byte(*c.column.Default)); why != accepted {
		return why
	}
	fallback := c.out
	c.fallback, c.out, c.changes = &fallback, batch.Vector{}, Changes{}
	return accepted
}

// convert fills c.out with one row per cell. A refused cell becomes null and is reported.
func (c *converter) convert(cells []batch.Cell, data []byte, refuse func(row int, why cause)) {
	c.out.Reset(c.column.Type, c.column.MultiValue)
	c.out.Nulls = slices.Grow(c.out.Nulls, len(cells))
	for row := 0; row < len(cells); row++ {
		if c.addRun != nil {
			if row += c.addRun(cells[row:], data); row == len(cells) {
				return
			}
		}
		if why := c.addRow(cells[row].Kind(), cells[row].In(data)); why != accepted {
			refuse(row, why)
		}
	}
}

// addRow always adds exactly one row.
func (c *converter) addRow(kind batch.Kind, text []byte) cause {
	var why cause
	switch {
	case kind == batch.NullCell:
		why = absent
	case len(c.column.NullValues) > 0 && c.isMarker(text):
		why = absent
	case c.column.MultiValue:
		why = c.addList(kind, text)
	default:
		why = c.add(kind, text)
	}
	switch {
	case why == accepted:
		c.out.EndRow()
		return accepted
	case why != absent:
		c.out.AddNullRow()
		return why
	case c.fallback != nil:
		c.changes[Defaulted]++
		c.out.AppendRows(c.fallback, 0, 1)
	default:
		c.out.AddNullRow()
	}
	return accepted
}

func (c *converter) isMarker(text []byte) bool {
	text = literal.Trim(text)
	found := slices.ContainsFunc(c.column.NullValues, func(marker string) bool { return string(text) == marker })
	if found {
		c.changes[MarkerToNull]++
	}
	return found
}

// addList takes a JSON list, text to split, or one value as a list of one.
func (c *converter) addList(kind batch.Kind, text []byte) cause {
	before := c.out.Values()
	isText := kind == batch.TextCell || kind == batch.StringCell
	switch {
	case isText && c.column.Split != "":
		for part := range bytes.SplitSeq(text, []byte(c.column.Split)) {
			if part = literal.Trim(part); len(part) == 0 {
				continue
			}
			if why := c.add(batch.TextCell, part); why != accepted && why != absent {
				return why
			}
		}
	case kind == batch.ArrayCell || (isText && literal.Container(literal.Trim(text)) == batch.ArrayCell):
		for member := range literal.Members(text) {
			if member.Kind == batch.NullCell {
				return nullInList
			}
			if why := c.add(member.Kind, []byte(member.Text)); why == absent {
				return nullInList
			} else if why != accepted {
				return why
			}
		}
	default:
		return c.add(kind, text)
	}
	if c.out.Values() == before {
		c.changes[EmptyListToNull]++
		return absent
	}
	return accepted
}

func (c *converter) addString(kind batch.Kind, text []byte) cause {
	if kind == batch.BinaryCell && !utf8.Valid(text) {
		return notText
	}
	if c.column.Trim {
		if text = literal.Trim(text); len(text) == 0 && kind == batch.TextCell {
			return absent
		}
	}
	c.out.AddText(text)
	return accepted
}

func (c *converter) addJSON(kind batch.Kind, text []byte) cause {
	switch {
	case kind == batch.ObjectCell || kind == batch.ArrayCell || literal.Container(literal.Trim(text)) != batch.NullCell:
	case kind == batch.StringCell || kind == batch.TimeCell:
		text = appendJSONString(nil, text)
	case !utf8.Valid(text) || !json.Valid(text):
		return blankOr(text, notJSON)
	}
	c.out.AddText(text)
	return accepted
}

func (c *converter) addBytes(kind batch.Kind, text []byte) cause {
	if kind == batch.BinaryCell {
		c.out.AddText(text)
		return accepted
	}
	decoded, err := hex.AppendDecode(c.out.Text, literal.Trim(text))
	if err != nil {
		return notHex
	}
	c.out.Text = decoded
	c.out.EndText()
	return accepted
}

func (c *converter) addBoolean(_ batch.Kind, text []byte) cause {
	text = literal.Trim(text)
	value, ok := literal.ScanWord(text).Bool()
	if len(text) == 1 && (text[0] == '0' || text[0] == '1') {
		value, ok = text[0] == '1', true
	}
	switch {
	case !ok:
		return blankOr(text, notBoolean)
	case value:
		c.out.AddInt(1)
	default:
		c.out.AddInt(0)
	}
	return accepted
}

// blankOr lets white space alone mean null in a column that is not text.
func blankOr(text []byte, why cause) cause {
	if len(literal.Trim(text)) == 0 {
		return absent
	}
	return why
}
