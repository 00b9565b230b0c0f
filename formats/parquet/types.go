package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/value"
)

// scalar says how the values of a leaf become cells.
type scalar struct {
	typ  batch.Type
	kind batch.Kind
	// spell appends the text of a value in its plain encoding. When it is nil, the bytes are the text.
	spell func(dst, raw []byte) []byte
	// document marks JSON text, whose kind is each value's own; bounded, a decimal of any length.
	document, bounded bool
}

func (s *scalar) append(dst, raw []byte) ([]byte, batch.Kind) {
	switch {
	case s.bounded && len(raw) > value.MaxDecimalDigits:
		panic(fmt.Errorf("a decimal has %d bytes", len(raw)))
	case s.spell != nil:
		return s.spell(dst, raw), s.kind
	case s.document:
		if text := bytes.TrimSpace(raw); len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text) {
			if text[0] == '{' {
				return append(dst, text...), batch.ObjectCell
			}
			return append(dst, text...), batch.ArrayCell
		}
	}
	return append(dst, raw...), s.kind
}

// integer reads an INT32 or INT64.
func integer(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(raw)))
	}
	return int64(binary.LittleEndian.Uint64(raw))
}

// logicalType returns an element's annotation, translating the older converted types.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return &format.StringType{}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint32:
		return &format.IntType{BitWidth: 32}
	case deprecated.Uint64:
		return &format.IntType{BitWidth: 64}
	}
	return nil
}

// scalarOf follows the annotation where it suits the physical type, and the physical type otherwise.
func scalarOf(e *format.SchemaElement) (scalar, error) {
	physical := e.Type.V
	isInteger := physical == format.Int32 || physical == format.Int64
	isBytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	fixed := func(size int32) bool { return physical == format.FixedLenByteArray && e.TypeLength.V == size }
	switch logical := logicalType(e).(type) {
	case *format.StringType, *format.EnumType:
		if isBytes {
			return scalar{typ: batch.String, kind: batch.StringCell}, nil
		}
	case *format.JsonType:
		if isBytes {
			return scalar{typ: batch.JSON, kind: batch.StringCell, document: true}, nil
		}
	case *format.UUIDType:
		if fixed(16) {
			return scalar{typ: batch.String, kind: batch.StringCell, spell: value.UUID}, nil
		}
	case *format.Float16Type:
		if fixed(2) {
			return scalar{typ: batch.Float, kind: batch.NumberCell, spell: spellHalf}, nil
		}
	case *format.DecimalType:
		if isInteger || isBytes {
			return decimalOf(int(logical.Scale), isInteger)
		}
	default:
		if isInteger {
			return integerOf(logical, physical), nil
		}
	}
	if fixed(12) && e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval {
		return scalar{typ: batch.String, kind: batch.StringCell, spell: value.Interval}, nil
	}
	return physicalScalar(physical)
}

func decimalOf(scale int, isInteger bool) (scalar, error) {
	if scale < 0 || scale > value.MaxDecimalDigits {
		return scalar{}, fmt.Errorf("a decimal has the scale %d", scale)
	}
	return scalar{typ: batch.BigDecimal, kind: batch.NumberCell, bounded: true, spell: func(dst, raw []byte) []byte {
		if isInteger {
			return value.Decimal(dst, integer(raw), scale)
		}
		return value.DecimalBytes(dst, raw, scale)
	}}, nil
}

func integerOf(logical format.LogicalTypeValue, physical format.Type) scalar {
	switch logical := logical.(type) {
	case *format.DateType:
		return scalar{typ: batch.Timestamp, kind: batch.TimeCell, spell: func(dst, raw []byte) []byte { return value.Date(dst, integer(raw)) }}
	case *format.TimestampType:
		if logical.Unit.Value != nil {
			unit := logical.Unit.Value.Duration()
			return scalar{typ: batch.Timestamp, kind: batch.TimeCell, spell: func(dst, raw []byte) []byte {
				return value.Timestamp(dst, integer(raw), unit, logical.IsAdjustedToUTC)
			}}
		}
	case *format.TimeType:
		if logical.Unit.Value != nil {
			unit := logical.Unit.Value.Duration()
			return scalar{typ: batch.String, kind: batch.StringCell, spell: func(dst, raw []byte) []byte {
				return value.Clock(dst, time.Duration(integer(raw))*unit)
			}}
		}
	case *format.IntType:
		switch {
		case logical.IsSigned || logical.BitWidth < 32:
		case physical == format.Int32:
			return scalar{typ: batch.Long, kind: batch.NumberCell, spell: func(dst, raw []byte) []byte {
				return strconv.AppendUint(dst, uint64(binary.LittleEndian.Uint32(raw)), 10)
			}}
		default:
			// No type is declared: LONG suits most such columns, and only their values can say when it does not.
			return scalar{kind: batch.NumberCell, spell: func(dst, raw []byte) []byte {
				return strconv.AppendUint(dst, binary.LittleEndian.Uint64(raw), 10)
			}}
		}
	}
	s := scalar{typ: batch.Long, kind: batch.NumberCell, spell: func(dst, raw []byte) []byte { return strconv.AppendInt(dst, integer(raw), 10) }}
	if physical == format.Int32 {
		s.typ = batch.Int
	}
	return s
}

func physicalScalar(physical format.Type) (scalar, error) {
	switch physical {
	case format.Boolean:
		return scalar{typ: batch.Boolean, kind: batch.BoolCell, spell: func(dst, raw []byte) []byte { return strconv.AppendBool(dst, raw[0] != 0) }}, nil
	case format.Int32, format.Int64:
		return integerOf(nil, physical), nil
	case format.Int96:
		return scalar{typ: batch.Timestamp, kind: batch.TimeCell, spell: spellInt96}, nil
	case format.Float:
		return scalar{typ: batch.Float, kind: batch.NumberCell, spell: func(dst, raw []byte) []byte {
			return batch.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))), 32)
		}}, nil
	case format.Double:
		return scalar{typ: batch.Double, kind: batch.NumberCell, spell: func(dst, raw []byte) []byte {
			return batch.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(raw)), 64)
		}}, nil
	case format.ByteArray, format.FixedLenByteArray:
		return scalar{typ: batch.Bytes, kind: batch.BinaryCell}, nil
	}
	return scalar{}, fmt.Errorf("physical type %d is not known", physical)
}

// spellInt96 reads nanoseconds into the day and a Julian day, which Spark, Hive and Impala mean as UTC.
func spellInt96(dst, raw []byte) []byte {
	const julianDayOf1970 = 2440588
	return value.Time(dst, time.Unix((integer(raw[8:12])-julianDayOf1970)*86400, integer(raw[:8])), true)
}

func spellHalf(dst, raw []byte) []byte {
	bits := binary.LittleEndian.Uint16(raw)
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	var f float64
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent < 31:
		f = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		f = math.NaN()
	}
	if bits>>15 == 1 {
		f = -f
	}
	return batch.AppendFloat(dst, f, 32)
}
