package builtin

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/expr/internal/javatext"
)

func castFunction() Function {
	return Function{
		Name: "cast",
		Help: "Converts a value, or each element of a list, to INT, LONG, FLOAT, DOUBLE, BIG_DECIMAL, BOOLEAN, TIMESTAMP, STRING, JSON or BYTES. " +
			"A fraction is cut towards zero, and text is read as hex for BYTES. Also written CAST(value AS type).",
		Example: "CAST('12.9' AS INT)", Result: "12",
		Forms: forms(bound(Any, bindCast, param("value", Any), text("type").constant())),
	}
}

func parseType(name string) (batch.Type, error) {
	synonyms := map[string]batch.Type{
		"INTEGER": batch.Int, "BIGINT": batch.Long, "DECIMAL": batch.BigDecimal, "VARCHAR": batch.String, "VARBINARY": batch.Bytes, "BOOL": batch.Boolean,
	}
	t := batch.Type(strings.ToUpper(name))
	if synonym, ok := synonyms[string(t)]; ok {
		return synonym, nil
	}
	if !slices.Contains(batch.Types(), t) {
		return t, faultf("use INT, LONG, FLOAT, DOUBLE, BIG_DECIMAL, BOOLEAN, TIMESTAMP, STRING, JSON or BYTES.", "Unknown type %q", name)
	}
	return t, nil
}

func bindCast(b *Binding) Kernel {
	from, to := b.Types[0], fixed(b, 1, batch.String, parseType)
	b.Result, b.Pinot = Type{to, from.MultiValue}, SpellConversion(from, to)
	// Pinot 0.11 reads fewer spellings of a time, and leaves the fraction on '1.5' AS LONG.
	b.Newer = isText(from.Type) && (to == batch.Timestamp || to == batch.Long || to == batch.Int)
	kernel := Conversion(from.Type, to)
	if kernel == nil {
		b.refuse(0, faultf("", "%s cannot be converted to %s", from, to))
	}
	return kernel
}

// SpellConversion writes a conversion for Pinot, by way of a type that it can convert. Pinot has no cast for lists,
// but converts their elements for a function or a column.
func SpellConversion(from Type, to batch.Type) string {
	value := "{0}"
	switch {
	case from.MultiValue || from.Type == "" || from.Type == batch.String && to == batch.JSON:
		return value
	case to == batch.JSON:
		return "jsonFormat({0})"
	case to == batch.Timestamp && from.Type.IsNumber(), from.Type == batch.Timestamp && to.IsNumber():
		value = "CAST({0} AS LONG)"
	}
	return "CAST(" + value + " AS " + string(to) + ")"
}

// converter adds value i of v to the result, in the result's type.
type converter func(r *Row, v *batch.Vector, i int)

// Conversion returns the kernel that converts its first argument, or nil if the types do not convert.
func Conversion(from, to batch.Type) Kernel {
	convert := converterFor(from, to)
	if convert == nil {
		return nil
	}
	return func(r *Row) {
		v, i, end := r.values(0)
		for ; i < end && !r.null; i++ {
			convert(r, v, i)
		}
	}
}

func isText(t batch.Type) bool { return t == batch.String || t == batch.JSON }

func converterFor(from, to batch.Type) converter {
	switch {
	case from == to || from == batch.JSON && to == batch.String:
		return (*Row).addValue
	case to == batch.String:
		return func(r *Row, v *batch.Vector, i int) { r.addAppended(appendSpelling(r.Out.Text, v, i)) }
	case isText(from):
		parse := textReader(to)
		return func(r *Row, v *batch.Vector, i int) { parse(r, trimControls(v.TextAt(i))) }
	case from == batch.Bytes || to == batch.Bytes || to == batch.JSON,
		from == batch.Boolean && to == batch.Timestamp, from == batch.Timestamp && to == batch.Boolean:
		return nil
	case from == batch.BigDecimal && to == batch.Boolean:
		return func(r *Row, v *batch.Vector, i int) { r.addBool(!splitDecimal(v.TextAt(i)).isZero()) }
	case from == batch.BigDecimal && to.Storage() == batch.InInts:
		return func(r *Row, v *batch.Vector, i int) {
			whole, _, _ := bytes.Cut(v.TextAt(i), []byte("."))
			readWhole(r, whole)
		}
	case from == batch.BigDecimal:
		return func(r *Row, v *batch.Vector, i int) { readFraction(r, v.TextAt(i)) }
	case from.Storage() == batch.InInts:
		return fromWhole(to)
	default:
		return fromFraction(to)
	}
}

func fromWhole(to batch.Type) converter {
	switch to {
	case batch.Boolean:
		return func(r *Row, v *batch.Vector, i int) { r.addBool(v.Ints[i] != 0) }
	case batch.Float:
		return func(r *Row, v *batch.Vector, i int) { r.addDouble(float64(float32(v.Ints[i]))) }
	case batch.Double:
		return func(r *Row, v *batch.Vector, i int) { r.addDouble(float64(v.Ints[i])) }
	case batch.BigDecimal:
		return func(r *Row, v *batch.Vector, i int) { r.addAppended(strconv.AppendInt(r.Out.Text, v.Ints[i], 10)) }
	case batch.Int:
		return func(r *Row, v *batch.Vector, i int) { r.addWhole(v.Ints[i]) }
	default:
		return (*Row).addValue
	}
}

func fromFraction(to batch.Type) converter {
	switch to {
	case batch.Boolean:
		return func(r *Row, v *batch.Vector, i int) { r.addBool(v.Floats[i] != 0) }
	case batch.Float:
		return func(r *Row, v *batch.Vector, i int) {
			value := v.Floats[i]
			if r.addDouble(float64(float32(value))); math.Abs(value) > math.MaxFloat32 && !math.IsInf(value, 0) {
				r.Fail("%v is too large for a FLOAT", value)
			}
		}
	case batch.Double:
		return (*Row).addValue
	case batch.BigDecimal:
		return func(r *Row, v *batch.Vector, i int) { readDecimal(r, appendSpelling(nil, v, i)) }
	default:
		return func(r *Row, v *batch.Vector, i int) { r.addTruncated(v.Floats[i]) }
	}
}

// addWhole adds a whole number, if the result's type can hold it.
func (r *Row) addWhole(value int64) {
	if r.addLong(value); int64(int32(value)) != value && r.Out.Type == batch.Int {
		r.Fail("%d is too large for an INT", value)
	}
}

func (r *Row) addTruncated(value float64) {
	if value >= -(1<<63) && value < 1<<63 {
		r.addWhole(int64(value))
	} else {
		r.Fail("%s does not fit the type %s", javatext.AppendFloat(nil, value, 64), r.Out.Type)
	}
}

// appendSpelling writes a value as Java does, with times in UTC.
func appendSpelling(dst []byte, v *batch.Vector, i int) []byte {
	switch v.Type {
	case batch.Int, batch.Long:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case batch.Boolean:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case batch.Float:
		return javatext.AppendFloat(dst, v.Floats[i], 32)
	case batch.Double:
		return javatext.AppendFloat(dst, v.Floats[i], 64)
	case batch.Timestamp:
		return appendTimestamp(dst, v.Ints[i])
	case batch.Bytes:
		return hex.AppendEncode(dst, v.TextAt(i))
	default:
		return append(dst, v.TextAt(i)...)
	}
}

func appendTimestamp(dst []byte, millis int64) []byte {
	if dst = time.UnixMilli(millis).UTC().AppendFormat(dst, "2006-01-02 15:04:05.999"); millis%millisPerSecond == 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
