package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
)

var errShortBlock = errors.New("a block ends inside a record")

// decoder turns Avro's binary encoding into cells. After its first error it yields only empty values.
type decoder struct {
	data []byte
	err  error
	// damagedText is set by a string that is not UTF-8.
	damagedText bool
	scratch     []byte
	// limit is the length of output at which the record, whose number is line, is too long.
	limit int
	line  int64
}

func (d *decoder) fail(err error) {
	if d.data = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) long() int64 {
	n, size := binary.Varint(d.data)
	if size <= 0 {
		d.fail(errShortBlock)
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) take(size int64) []byte {
	if size < 0 || size > int64(len(d.data)) {
		d.fail(errShortBlock)
		return nil
	}
	taken := d.data[:size]
	d.data = d.data[size:]
	return taken
}

// choose reads the index of one of count branches or symbols.
func (d *decoder) choose(count int) (int, bool) {
	i := d.long()
	if i < 0 || i >= int64(count) {
		d.fail(fmt.Errorf("a value picks choice %d of %d", i, count))
	}
	return int(i), d.err == nil
}

func (d *decoder) text() []byte {
	text := d.take(d.long())
	d.damagedText = d.damagedText || !utf8.Valid(text)
	return text
}

// branch returns the type of the next value: n, or the branch that a union picks. It is nil after an error.
func (d *decoder) branch(n *node) *node {
	for n.base == "union" {
		i, ok := d.choose(len(n.children))
		if !ok {
			return nil
		}
		n = n.children[i]
	}
	return n
}

// cell appends the text of the next value, which lies inside depth containers.
func (d *decoder) cell(dst []byte, n *node, depth int) ([]byte, batch.Kind) {
	if n = d.branch(n); n == nil || d.err != nil {
		return dst, batch.NullCell
	}
	switch n.base {
	case "record":
		return d.record(dst, n, depth), batch.ObjectCell
	case "map":
		return d.items(dst, n, depth, "{}"), batch.ObjectCell
	case "array":
		return d.items(dst, n, depth, "[]"), batch.ArrayCell
	case "string":
		return append(dst, d.text()...), batch.StringCell
	case "int", "long":
		return n.spellInteger(dst, d.long())
	case "bytes":
		return d.spellBytes(dst, n, d.take(d.long()))
	case "fixed":
		return d.spellBytes(dst, n, d.take(int64(n.size)))
	case "enum":
		if i, ok := d.choose(len(n.names)); ok {
			return append(dst, n.names[i]...), batch.StringCell
		}
	case "boolean":
		if raw := d.take(1); raw != nil {
			return strconv.AppendBool(dst, raw[0] != 0), batch.BoolCell
		}
	case "float":
		if raw := d.take(4); raw != nil {
			return batch.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))), 32), batch.NumberCell
		}
	case "double":
		if raw := d.take(8); raw != nil {
			return batch.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(raw)), 64), batch.NumberCell
		}
	}
	return dst, batch.NullCell
}

func (n *node) spellInteger(dst []byte, i int64) ([]byte, batch.Kind) {
	switch n.logical {
	case date:
		return value.Date(dst, i), batch.TimeCell
	case instant, localTime:
		return value.Timestamp(dst, i, n.unit, n.logical == instant), batch.TimeCell
	case clock:
		return value.Clock(dst, time.Duration(i)*n.unit), batch.StringCell
	}
	return strconv.AppendInt(dst, i, 10), batch.NumberCell
}

func (d *decoder) spellBytes(dst []byte, n *node, raw []byte) ([]byte, batch.Kind) {
	if d.err != nil {
		return dst, batch.NullCell
	}
	scale := int64(n.scale)
	switch n.logical {
	case uuid:
		return value.UUID(dst, raw), batch.StringCell
	case interval:
		return value.Interval(dst, raw), batch.StringCell
	case bigDecimal:
		inner := decoder{data: raw}
		raw = inner.take(inner.long())
		if scale = inner.long(); inner.err != nil {
			d.fail(inner.err)
		}
	case decimal:
	default:
		return append(dst, raw...), batch.BinaryCell
	}
	if len(raw) > value.MaxDecimalDigits || scale > value.MaxDecimalDigits || scale < -value.MaxDecimalDigits {
		d.fail(fmt.Errorf("a decimal has %d bytes and the scale %d", len(raw), scale))
		return dst, batch.NullCell
	}
	if dst = value.DecimalBytes(dst, raw, int(max(scale, 0))); scale < 0 {
		dst = strconv.AppendInt(append(dst, 'e'), -scale, 10)
	}
	return dst, batch.NumberCell
}

// nested appends the next value as JSON.
func (d *decoder) nested(dst []byte, n *node, depth int) []byte {
	start := len(dst)
	if depth > source.MaxDepth {
		d.fail(source.TooDeep(fmt.Sprintf("record %d", d.line)))
	} else if start > d.limit {
		d.fail(source.RecordTooLong(d.line))
	}
	dst, kind := d.cell(dst, n, depth)
	if kind == batch.ObjectCell || kind == batch.ArrayCell {
		return dst
	}
	d.scratch = append(d.scratch[:0], dst[start:]...)
	return value.JSON(dst[:start], kind, d.scratch)
}

func (d *decoder) record(dst []byte, n *node, depth int) []byte {
	dst = append(dst, '{')
	for i, field := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = d.nested(append(dst, n.keys[i]...), field, depth+1)
	}
	return append(dst, '}')
}

// items appends an array or a map. Each is stored as runs of items, up to one that is empty.
func (d *decoder) items(dst []byte, n *node, depth int, brackets string) []byte {
	dst = append(dst, brackets[0])
	first := len(dst)
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 {
			count = -count
			d.long() // the run's size in bytes
		}
		for ; count > 0 && d.err == nil; count-- {
			if len(dst) > first {
				dst = append(dst, ',')
			}
			if n.base == "map" {
				dst = append(value.Quote(dst, d.text()), ':')
			}
			dst = d.nested(dst, n.children[0], depth+1)
		}
	}
	return append(dst, brackets[1])
}
