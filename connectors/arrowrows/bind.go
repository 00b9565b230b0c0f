package arrowrows

import (
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"decant/batch"
)

// speller appends the text of one value of the array that it is bound to.
type speller func(dst []byte, row int) ([]byte, batch.Kind)

// bind returns the speller of an array that holds values of type t, or nil if it cannot hold them exactly.
func bind(t Type, values arrow.Array) speller {
	if values.DataType().ID() == arrow.NULL || values.NullN() == values.Len() {
		return func(dst []byte, _ int) ([]byte, batch.Kind) { return dst, batch.NullCell }
	}
	if extension, ok := values.(array.ExtensionArray); ok {
		values = extension.Storage()
	}
	spell := bindPresent(t, values)
	if spell == nil || values.NullN() == 0 {
		return spell
	}
	return func(dst []byte, row int) ([]byte, batch.Kind) {
		if values.IsNull(row) {
			return dst, batch.NullCell
		}
		return spell(dst, row)
	}
}

func bindPresent(t Type, values arrow.Array) speller {
	if texts, ok := values.(array.StringLike); ok {
		return bindText(t, texts)
	}
	switch t.Class {
	case Decimal:
		return bindDecimal(t, values)
	case Date, Clock, WallTime, Instant:
		if at := times(t, values); at != nil {
			return func(dst []byte, row int) ([]byte, batch.Kind) { return AppendTime(dst, at(row), t.Class) }
		}
		return nil
	case Record, List, Map:
		return bindNested(t, values)
	}
	switch values := values.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			return strconv.AppendBool(dst, values.Value(row)), batch.BoolCell
		}
	case *array.Float64:
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			return batch.AppendFloat(dst, values.Value(row), 64), batch.NumberCell
		}
	case *array.Float32:
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			return batch.AppendFloat(dst, float64(values.Value(row)), 32), batch.NumberCell
		}
	case interface{ Value(int) []byte }:
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			return append(dst, values.Value(row)...), batch.BinaryCell
		}
	case *array.MonthDayNanoInterval:
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			v := values.Value(row)
			return AppendInterval(dst, int64(v.Months), int64(v.Days), v.Nanoseconds), batch.StringCell
		}
	}
	return nil
}

func bindText(t Type, values array.StringLike) speller {
	switch t.Class {
	case Text:
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			return AppendText(dst, values.Value(row)), batch.StringCell
		}
	case Document, Variant, Record, List, Map:
		return func(dst []byte, row int) ([]byte, batch.Kind) { return AppendJSON(dst, values.Value(row), t.Class) }
	}
	return nil
}

func integers(values arrow.Array) func(row int) int64 {
	switch values := values.(type) {
	case *array.Int8:
		return func(row int) int64 { return int64(values.Value(row)) }
	case *array.Int16:
		return func(row int) int64 { return int64(values.Value(row)) }
	case *array.Int32:
		return func(row int) int64 { return int64(values.Value(row)) }
	case *array.Int64:
		return values.Value
	}
	return nil
}

func bindDecimal(t Type, values arrow.Array) speller {
	if integer := integers(values); integer != nil {
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			return Rescale(strconv.AppendInt(dst, integer(row), 10), len(dst), max(t.Scale, 0), t.Scale), batch.NumberCell
		}
	}
	stored := 0
	if decimal, ok := values.DataType().(arrow.DecimalType); ok {
		stored = int(decimal.GetScale())
	}
	switch values := values.(type) {
	case *array.Decimal128:
		if stored == 0 {
			stored = max(t.Scale, 0)
		}
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			v := values.Value(row)
			if low := int64(v.LowBits()); v.HighBits() == low>>63 {
				return Rescale(strconv.AppendInt(dst, low, 10), len(dst), stored, t.Scale), batch.NumberCell
			}
			return Rescale(v.BigInt().Append(dst, 10), len(dst), stored, t.Scale), batch.NumberCell
		}
	case *array.Decimal256:
		return func(dst []byte, row int) ([]byte, batch.Kind) {
			return Rescale(values.Value(row).BigInt().Append(dst, 10), len(dst), stored, t.Scale), batch.NumberCell
		}
	case *array.Struct:
		return bindDecimalFloat(values)
	}
	return nil
}

// bindDecimalFloat reads Snowflake's pair of an exponent and a big-endian two's complement significand.
func bindDecimalFloat(values *array.Struct) speller {
	if values.NumField() != 2 {
		return nil
	}
	exponent := integers(values.Field(0))
	significands, ok := values.Field(1).(*array.Binary)
	if exponent == nil || !ok {
		return nil
	}
	const mostZeros = 76
	return func(dst []byte, row int) ([]byte, batch.Kind) {
		raw, power := significands.Value(row), exponent(row)
		n := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		if power < -mostZeros || power > mostZeros {
			return strconv.AppendInt(append(n.Append(dst, 10), 'e'), power, 10), batch.NumberCell
		}
		return Rescale(n.Append(dst, 10), len(dst), int(-power), Floating), batch.NumberCell
	}
}

// times reads Arrow's own time types, and the integers and structs that Snowflake sends instead.
func times(t Type, values arrow.Array) func(row int) time.Time {
	since := func(count func(int) int64, unit time.Duration) func(int) time.Time {
		perSecond := int64(time.Second / unit)
		return func(row int) time.Time {
			n := count(row)
			return time.Unix(n/perSecond, n%perSecond*int64(unit))
		}
	}
	switch values := values.(type) {
	case *array.Date32:
		return func(row int) time.Time { return time.Unix(int64(values.Value(row))*86400, 0) }
	case *array.Timestamp:
		return since(func(row int) int64 { return int64(values.Value(row)) }, values.DataType().(*arrow.TimestampType).Unit.Multiplier())
	case *array.Time64:
		return since(func(row int) int64 { return int64(values.Value(row)) }, values.DataType().(*arrow.Time64Type).Unit.Multiplier())
	case *array.Struct:
		// With a fraction, the epoch is in seconds; without, it is scaled. It is in UTC, whatever zone follows.
		layout := values.DataType().(*arrow.StructType)
		epoch, found := layout.FieldIdx("epoch")
		if !found {
			return nil
		}
		fraction, found := layout.FieldIdx("fraction")
		if !found {
			return times(t, values.Field(epoch))
		}
		seconds, nanoseconds := integers(values.Field(epoch)), integers(values.Field(fraction))
		if seconds == nil || nanoseconds == nil {
			return nil
		}
		return func(row int) time.Time { return time.Unix(seconds(row), nanoseconds(row)) }
	}
	if count := integers(values); count != nil && t.Class != Date && 0 <= t.Scale && t.Scale <= 9 {
		return since(count, time.Duration(math.Pow10(9-t.Scale)))
	}
	return nil
}
