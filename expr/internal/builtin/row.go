package builtin

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"decant/batch"
)

// Limits on what functions may produce.
const (
	MaxValueBytes = 16 << 20
	MaxBatchBytes = 128 << 20
)

// elementBytes is what an element of a list counts for, besides its text.
const elementBytes = 8

// Kernel computes one row. It adds the result to Out (each element, for a list), or calls SetNull or Fail.
type Kernel func(*Row)

// Operand is an argument's values. Row i is at (i + Base) & Mask, so that a constant has a Mask of 0.
type Operand struct {
	Vector     *batch.Vector
	Base, Mask int
}

// Row is a kernel's view of its arguments in one row.
type Row struct {
	Args  []Operand
	Index int
	Out   *batch.Vector
	// Budget is the number of bytes that the batch may still produce.
	Budget *int

	null    bool
	failure string
	// textStart and valueStart are the lengths of Out's text and values before this row.
	textStart, valueStart int
}

// Apply runs a kernel and completes the row in Out. It returns why the row failed, if it did; the row is then null.
func (r *Row) Apply(kernel Kernel) (failure string) {
	out := r.Out
	values := out.Values()
	r.null, r.failure, r.textStart, r.valueStart = false, "", len(out.Text), values
	kernel(r)
	size := r.written()
	if !r.null && (size == 0 || r.fits(size)) {
		*r.Budget -= size
		out.EndRow()
		out.Nulls[len(out.Nulls)-1] = false // between functions, an empty list is still a list
		return ""
	}
	out.Ints, out.Floats = out.Ints[:min(values, len(out.Ints))], out.Floats[:min(values, len(out.Floats))]
	out.Text, out.Ends = out.Text[:r.textStart], out.Ends[:min(values, len(out.Ends))]
	out.AddNullRow()
	return r.failure
}

// written returns the bytes of text and of list elements in the row under way.
func (r *Row) written() int {
	size := len(r.Out.Text) - r.textStart
	if r.Out.MultiValue {
		size += elementBytes * (r.Out.Values() - r.valueStart)
	}
	return size
}

func (r *Row) fits(size int) bool {
	switch {
	case size > MaxValueBytes:
		r.Fail("the result would pass the limit of %d MiB for one value", MaxValueBytes>>20)
	case size > *r.Budget:
		r.Fail("the results would pass the limit of %d MiB for one batch of rows", MaxBatchBytes>>20)
	}
	return !r.null
}

// reserve reports whether this many more bytes may be written, and fails the row if not.
func (r *Row) reserve(size int) bool { return r.fits(r.written() + size) }

// Fail gives up on the row. The first reason stands.
func (r *Row) Fail(format string, args ...any) {
	if r.null = true; r.failure == "" {
		r.failure = fmt.Sprintf(format, args...)
	}
}

// quote spells a value for a reason, cut to a readable length.
func quote(value []byte) string {
	const limit = 60
	if len(value) <= limit {
		return strconv.Quote(string(value))
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(value[end]) {
		end--
	}
	return strconv.Quote(string(value[:end]) + "…")
}

func (r *Row) at(i int) (*batch.Vector, int) {
	arg := &r.Args[i]
	return arg.Vector, (r.Index + arg.Base) & arg.Mask
}

// IsNull reports whether argument i is null.
func (r *Row) IsNull(i int) bool { v, row := r.at(i); return v.Nulls[row] }

func (r *Row) has(i int) bool       { return i < len(r.Args) }
func (r *Row) long(i int) int64     { v, row := r.at(i); return v.Ints[row] }
func (r *Row) int(i int) int        { return int(r.long(i)) }
func (r *Row) double(i int) float64 { v, row := r.at(i); return v.Floats[row] }
func (r *Row) text(i int) []byte    { v, row := r.at(i); return v.TextAt(row) }
func (r *Row) isTrue(i int) bool    { return !r.IsNull(i) && r.long(i) != 0 }
func (r *Row) isFalse(i int) bool   { return !r.IsNull(i) && r.long(i) == 0 }

// intOr returns an optional argument.
func (r *Row) intOr(i, fallback int) int {
	if r.has(i) {
		return r.int(i)
	}
	return fallback
}

// values returns where the values of argument i are, be it a list or a single value.
func (r *Row) values(i int) (v *batch.Vector, from, to int) {
	v, row := r.at(i)
	from, to = v.ValuesOf(row)
	return v, from, to
}

// SetNull makes the result null.
func (r *Row) SetNull() { r.null = true }

func (r *Row) addLong(value int64)     { r.Out.AddInt(value) }
func (r *Row) addInt(value int)        { r.Out.AddInt(int64(value)) }
func (r *Row) addDouble(value float64) { r.Out.AddFloat(value) }
func (r *Row) addText(value []byte)    { r.Out.AddText(value) }

func (r *Row) addBool(value bool) {
	if value {
		r.addLong(1)
	} else {
		r.addLong(0)
	}
}

// addAppended adds the value that was appended to Out.Text, given the longer slice.
func (r *Row) addAppended(text []byte) {
	r.Out.Text = text
	r.Out.EndText()
}

// write adds to the text value under way, within the limits.
func (r *Row) write(part []byte) bool {
	if !r.reserve(len(part)) {
		return false
	}
	r.Out.Text = append(r.Out.Text, part...)
	return true
}

// addValue adds value i of a vector that is stored like the result.
func (r *Row) addValue(v *batch.Vector, i int) {
	switch {
	case len(v.Ints) > 0:
		r.addLong(v.Ints[i])
	case len(v.Floats) > 0:
		r.addDouble(v.Floats[i])
	default:
		r.addText(v.TextAt(i))
	}
}

// Copy makes argument i the result.
func (r *Row) Copy(i int) {
	if r.IsNull(i) {
		r.SetNull()
		return
	}
	v, from, to := r.values(i)
	for ; from < to; from++ {
		r.addValue(v, from)
	}
}

func (r *Row) overflow() { r.Fail("the result is too large for a LONG") }

// sum, product and quotient fail the row where Java would wrap around or throw.
func (r *Row) sum(a, b int64) int64 {
	c := a + b
	if (c > a) != (b > 0) {
		r.overflow()
	}
	return c
}

func (r *Row) difference(a, b int64) int64 {
	c := a - b
	if (c < a) != (b > 0) {
		r.overflow()
	}
	return c
}

func (r *Row) product(a, b int64) int64 {
	c := a * b
	if a != 0 && (c/a != b || a == -1 && b == math.MinInt64) {
		r.overflow()
	}
	return c
}

func (r *Row) quotient(a, b int64) int64 {
	switch b {
	case 0:
		r.Fail("cannot divide by zero")
		return 0
	case -1:
		return r.difference(0, a)
	}
	return a / b
}
