package segment

import (
	"encoding/binary"
	"math"

	"decant/batch"
)

// appendValue appends value i of v as Pinot stores it: a number in its width, text and bytes as they are.
func appendValue(dst []byte, v *batch.Vector, i int) []byte {
	switch {
	case v.Type == batch.BigDecimal:
		return appendDecimal(dst, v.TextAt(i))
	case len(v.Ends) > 0:
		return append(dst, v.TextAt(i)...)
	default:
		return appendNumbers(dst, v, i, i+1)
	}
}

// appendNumbers is appendValue for values [from, to) of a type that is not stored as text.
func appendNumbers(dst []byte, v *batch.Vector, from, to int) []byte {
	switch v.Type {
	case batch.Int, batch.Boolean:
		for _, value := range v.Ints[from:to] {
			dst = binary.BigEndian.AppendUint32(dst, uint32(value))
		}
	case batch.Float:
		for _, value := range v.Floats[from:to] {
			dst = binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(value)))
		}
	case batch.Double:
		for _, value := range v.Floats[from:to] {
			dst = binary.BigEndian.AppendUint64(dst, math.Float64bits(value))
		}
	default:
		for _, value := range v.Ints[from:to] {
			dst = binary.BigEndian.AppendUint64(dst, uint64(value))
		}
	}
	return dst
}

// extremes returns the positions of the least and the greatest of a vector of numbers.
func extremes(v *batch.Vector) (least, greatest int) {
	switch v.Type.Storage() {
	case batch.InInts:
		return extremesOf(v.Ints)
	case batch.InFloats:
		return extremesOf(v.Floats)
	}
	for i := range v.Ends {
		if compareDecimals(v.TextAt(i), v.TextAt(least)) < 0 {
			least = i
		} else if compareDecimals(v.TextAt(i), v.TextAt(greatest)) > 0 {
			greatest = i
		}
	}
	return least, greatest
}

func extremesOf[T int64 | float64](values []T) (least, greatest int) {
	low, high := values[0], values[0]
	for i, value := range values {
		if value < low {
			low, least = value, i
		} else if value > high {
			high, greatest = value, i
		}
	}
	return least, greatest
}

func appendInt32s(dst []byte, values ...int) []byte {
	for _, value := range values {
		dst = binary.BigEndian.AppendUint32(dst, uint32(value))
	}
	return dst
}

func putInt32(dst []byte, value int) { binary.BigEndian.PutUint32(dst, uint32(value)) }

func appendZeros(dst []byte, n int) []byte { return append(dst, make([]byte, n)...) }
