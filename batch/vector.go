package batch

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"time"
	"unsafe"
)

// Vector is one typed column. Its values are in the slice that Type.Storage names:
//
//   - Ints: INT, LONG, BOOLEAN (0 or 1), TIMESTAMP (epoch milliseconds).
//   - Floats: DOUBLE, and FLOAT already rounded to 32 bits.
//   - Text and Ends: STRING and JSON (valid UTF-8), BYTES, and BIG_DECIMAL in plain digits such as -12.5.
//
// A single-value vector has one value per row, the zero value where the row is null. In a multi-value vector a
// null row has no values, and an empty list is null.
type Vector struct {
	Type       Type
	MultiValue bool

	Ints   []int64
	Floats []float64
	Text   []byte
	// Ends has the end of each value in Text; a value starts where the one before it ends.
	Ends []uint32

	// Nulls has one entry per row.
	Nulls []bool
	// RowEnds has, for each row of a multi-value vector, the count of values up to and including that row's.
	RowEnds []uint32
}

// Reset empties v, gives it a type and keeps its buffers.
func (v *Vector) Reset(t Type, multiValue bool) {
	*v = Vector{
		Type: t, MultiValue: multiValue,
		Ints: v.Ints[:0], Floats: v.Floats[:0], Text: v.Text[:0], Ends: v.Ends[:0], Nulls: v.Nulls[:0], RowEnds: v.RowEnds[:0],
	}
}

// Rows returns the number of rows.
func (v *Vector) Rows() int { return len(v.Nulls) }

// Values returns the number of values in all rows.
func (v *Vector) Values() int { return len(v.Ints) + len(v.Floats) + len(v.Ends) }

// Size returns about how many bytes v's content occupies.
func (v *Vector) Size() int { return v.SizeOf(0, v.Rows()) }

// SizeOf is Size for rows [from, to).
func (v *Vector) SizeOf(from, to int) int {
	size := to - from
	if v.MultiValue {
		size, from, to = 5*size, int(startOf(v.RowEnds, from)), int(startOf(v.RowEnds, to))
	}
	if v.Type.Storage() != InText {
		return size + 8*(to-from)
	}
	return size + 4*(to-from) + int(startOf(v.Ends, to)-startOf(v.Ends, from))
}

// NullCount returns the number of null rows.
func (v *Vector) NullCount() int {
	return bytes.Count(v.nullBytes(), []byte{1})
}

// HasNulls reports whether any row is null.
func (v *Vector) HasNulls() bool { return v.NextNull(0) >= 0 }

// NextNull returns the first null row from the given one on, or -1.
func (v *Vector) NextNull(from int) int {
	if i := bytes.IndexByte(v.nullBytes()[from:], 1); i >= 0 {
		return from + i
	}
	return -1
}

// nullBytes lets the nulls be searched with vector instructions.
func (v *Vector) nullBytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.Nulls))), len(v.Nulls))
}

// TextAt returns value i of a vector that is stored as text. It is valid until v changes.
func (v *Vector) TextAt(i int) []byte { return v.Text[startOf(v.Ends, i):v.Ends[i]] }

// ValuesOf returns the positions [from, to) of a row's values.
func (v *Vector) ValuesOf(row int) (from, to int) {
	if !v.MultiValue {
		return row, row + 1
	}
	return int(startOf(v.RowEnds, row)), int(v.RowEnds[row])
}

func startOf(ends []uint32, i int) uint32 {
	if i == 0 {
		return 0
	}
	return ends[i-1]
}

// AddInt adds a value to the row under way, which EndRow completes.
func (v *Vector) AddInt(value int64) { v.Ints = append(v.Ints, value) }

// AddFloat adds a value to the row under way, which EndRow completes.
func (v *Vector) AddFloat(value float64) { v.Floats = append(v.Floats, value) }

// AddText adds a copy of value to the row under way, which EndRow completes.
func (v *Vector) AddText(value []byte) {
	v.Text = append(v.Text, value...)
	v.EndText()
}

// EndText adds the value that the caller has appended to Text.
func (v *Vector) EndText() { v.Ends = append(v.Ends, uint32(len(v.Text))) }

// EndRow completes a row with the values added since the last one.
func (v *Vector) EndRow() {
	null := false
	if v.MultiValue {
		end := uint32(v.Values())
		null = end == startOf(v.RowEnds, len(v.RowEnds))
		v.RowEnds = append(v.RowEnds, end)
	}
	v.Nulls = append(v.Nulls, null)
}

// AddNullRow adds a complete null row.
func (v *Vector) AddNullRow() {
	switch storage := v.Type.Storage(); {
	case v.MultiValue:
		v.RowEnds = append(v.RowEnds, uint32(v.Values()))
	case storage == InInts:
		v.AddInt(0)
	case storage == InFloats:
		v.AddFloat(0)
	default:
		v.EndText()
	}
	v.Nulls = append(v.Nulls, true)
}

// AppendRows adds rows [from, to) of src, which has v's storage and is another vector.
func (v *Vector) AppendRows(src *Vector, from, to int) {
	if from == to {
		return
	}
	v.Nulls = append(v.Nulls, src.Nulls[from:to]...)
	if v.MultiValue {
		first, end := startOf(src.RowEnds, from), src.RowEnds[to-1]
		v.RowEnds = appendShifted(v.RowEnds, src.RowEnds[from:to], uint32(v.Values())-first)
		if from, to = int(first), int(end); from == to {
			return
		}
	}
	switch v.Type.Storage() {
	case InInts:
		v.Ints = append(v.Ints, src.Ints[from:to]...)
	case InFloats:
		v.Floats = append(v.Floats, src.Floats[from:to]...)
	case InText:
		first := startOf(src.Ends, from)
		v.Ends = appendShifted(v.Ends, src.Ends[from:to], uint32(len(v.Text))-first)
		v.Text = append(v.Text, src.Text[first:src.Ends[to-1]]...)
	}
}

// appendShifted relies on unsigned wrap-around for a shift downwards.
func appendShifted(dst, ends []uint32, shift uint32) []uint32 {
	n := len(dst)
	dst = slices.Grow(dst, len(ends))[:n+len(ends)]
	for i, end := range ends {
		dst[n+i] = end + shift
	}
	return dst
}

// Format spells value i for people and for JSON output: decimal digits for numbers, true or false,
// RFC 3339 in UTC for a TIMESTAMP, and hex for BYTES.
func (v *Vector) Format(i int) string {
	switch v.Type {
	case Int, Long:
		return strconv.FormatInt(v.Ints[i], 10)
	case Boolean:
		return strconv.FormatBool(v.Ints[i] != 0)
	case Timestamp:
		return time.UnixMilli(v.Ints[i]).UTC().Format(time.RFC3339Nano)
	case Float:
		return formatFloat(v.Floats[i], 32)
	case Double:
		return formatFloat(v.Floats[i], 64)
	case Bytes:
		return hex.EncodeToString(v.TextAt(i))
	default:
		return string(v.TextAt(i))
	}
}

// formatFloat never uses an exponent.
func formatFloat(value float64, bits int) string {
	if math.IsInf(value, 0) {
		return string(AppendFloat(nil, value, bits))
	}
	return strconv.FormatFloat(value, 'f', -1, bits)
}
