package builtin

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"decant/batch"
)

func numberFunctions() []Function {
	of := func(name string, f func(float64) float64, help, example, result string, aliases ...string) Function {
		return Function{Name: name, Aliases: aliases, Help: help, Example: example, Result: result, Forms: ofOne(f)}
	}
	test := func(name string, f func(float64) bool, help, example string) Function {
		return Function{
			Name: name, Newer: true, Help: help, Example: example, Result: "1",
			Forms: forms(form(batch.Int, func(r *Row) { r.addBool(f(r.double(0))) }, double("number"))),
		}
	}
	return []Function{
		of("abs", math.Abs, "The number without its sign.", "abs(-2.5)", "2.5"),
		of("sign", sign, "1 for a positive number, -1 for a negative one, else 0.", "sign(-8)", "-1"),
		of("ceil", math.Ceil, "The number rounded up.", "ceil(2.1)", "3", "ceiling"),
		of("floor", math.Floor, "The number rounded down.", "floor(-2.1)", "-3"),
		{
			Name:    "roundDecimal",
			Help:    "The number rounded to a count of decimal places, with halves away from zero. Without a count, to a whole number, with halves upwards.",
			Example: "roundDecimal(2.675, 2)", Result: "2.68",
			Forms: forms(form(batch.Double, roundDecimal, double("number"), integer("places").optional())),
		}, {
			Name: "truncate", Help: "The number cut towards zero, after a count of decimal places.", Example: "truncate(-2.679, 2)", Result: "-2.67",
			Forms: forms(form(batch.Double, func(r *Row) {
				if r.has(1) {
					r.addDouble(toPlaces(r.double(0), r.int(1), false))
				} else {
					r.addDouble(math.Trunc(r.double(0)))
				}
			}, double("number"), integer("places").optional())),
		},
		{Name: "least", Aliases: []string{"min"}, Help: "The smaller of two numbers.", Example: "least(3, 2)", Result: "2", Forms: ofTwo(func(a, b float64) float64 { return min(a, b) })},
		{Name: "greatest", Aliases: []string{"max"}, Help: "The larger of two numbers.", Example: "greatest(3, 2)", Result: "3", Forms: ofTwo(func(a, b float64) float64 { return max(a, b) })},
		{Name: "negate", Newer: true, Help: "The number with the opposite sign.", Example: "negate(4)", Result: "-4", Forms: ofOne(func(x float64) float64 { return -x })},
		{Name: "power", Aliases: []string{"pow"}, Help: "a raised to the power b.", Example: "power(2, 10)", Result: "1024", Forms: ofTwo(power)},
		of("sqrt", math.Sqrt, "The square root.", "sqrt(81)", "9"),
		{Name: "hypot", Newer: true, Help: "The square root of a² + b².", Example: "hypot(3, 4)", Result: "5", Forms: ofTwo(math.Hypot)},
		of("exp", math.Exp, "e raised to this power.", "exp(0)", "1"),
		of("ln", math.Log, "The natural logarithm.", "ln(1)", "0", "log"),
		of("log2", func(x float64) float64 { return math.Log(x) / math.Ln2 }, "The logarithm to base 2.", "log2(8)", "3"),
		of("log10", log10, "The logarithm to base 10.", "log10(1000)", "3"),
		of("sin", math.Sin, "The sine of an angle in radians.", "sin(0)", "0"),
		of("cos", math.Cos, "The cosine of an angle in radians.", "cos(0)", "1"),
		of("tan", math.Tan, "The tangent of an angle in radians.", "tan(0)", "0"),
		of("cot", func(x float64) float64 { return 1 / math.Tan(x) }, "The cotangent of an angle in radians.", "roundDecimal(cot(1), 3)", "0.642"),
		of("asin", math.Asin, "The angle, in radians, with this sine.", "degrees(asin(1))", "90"),
		of("acos", math.Acos, "The angle, in radians, with this cosine.", "acos(1)", "0"),
		of("atan", math.Atan, "The angle, in radians, with this tangent.", "degrees(atan(1))", "45"),
		{Name: "atan2", Help: "The angle, in radians, of the point whose y is a and whose x is b.", Example: "degrees(atan2(1, 0))", Result: "90", Forms: ofTwo(math.Atan2)},
		of("sinh", math.Sinh, "The hyperbolic sine.", "sinh(0)", "0"),
		of("cosh", math.Cosh, "The hyperbolic cosine.", "cosh(0)", "1"),
		of("tanh", math.Tanh, "The hyperbolic tangent.", "tanh(0)", "0"),
		of("degrees", func(x float64) float64 { return x * (180 / math.Pi) }, "An angle in radians, as degrees.", "degrees(acos(-1))", "180"),
		of("radians", func(x float64) float64 { return x * (math.Pi / 180) }, "An angle in degrees, as radians.", "radians(180)", "3.141592653589793"),
		test("isNaN", math.IsNaN, "1 if the value is NaN, else 0.", "isNaN(0 / 0)"),
		test("isInfinite", func(x float64) bool { return math.IsInf(x, 0) }, "1 if the value is Infinity or -Infinity, else 0.", "isInfinite(1 / 0)"),
		test("isFinite", isFinite, "1 if the value is neither infinite nor NaN, else 0.", "isFinite(1 / 3)"),
		{Name: "ifNotFinite", Newer: true, Help: "a, or b if a is infinite or NaN.", Example: "ifNotFinite(1 / 0, -1)", Result: "-1", Forms: ofTwo(func(a, b float64) float64 {
			if isFinite(a) {
				return a
			}
			return b
		})},
	}
}

func isFinite(x float64) bool { return !math.IsInf(x, 0) && !math.IsNaN(x) }

func sign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func power(base, exponent float64) float64 {
	switch {
	case math.Abs(base) == 1 && !isFinite(exponent):
		return math.NaN() // Java's answer, where C and Go say 1
	case base == 10 && exponent == math.Trunc(exponent) && math.Abs(exponent) < 300:
		return math.Pow10(int(exponent))
	default:
		return math.Pow(base, exponent)
	}
}

// log10 is exact for powers of ten, as Java's is, so that floor(log10(x)) counts digits.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); isFinite(log) && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func roundDecimal(r *Row) {
	x := r.double(0)
	if r.has(1) {
		r.addDouble(toPlaces(x, r.int(1), true))
		return
	}
	whole := math.Floor(x)
	if x-whole >= 0.5 {
		whole++
	}
	if whole == 0 {
		whole = 0 // not -0
	}
	if r.addDouble(whole); isFinite(x) && math.Abs(x) > math.MaxInt64 {
		r.overflow()
	}
}

// toPlaces rounds or cuts the decimal digits that x is written with, so that 2.675 is a half although its binary
// value is just below.
func toPlaces(x float64, places int, round bool) float64 {
	if !isFinite(x) {
		return x
	}
	var buffer [48]byte
	mantissa, exponentText, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(x), 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(exponentText))
	digits := slices.DeleteFunc(mantissa, func(c byte) bool { return c == '.' })
	keep := exponent + 1 + places
	if keep >= len(digits) && x != 0 {
		return x
	}
	var kept int64
	for i, digit := range digits {
		if i < keep {
			kept = kept*10 + int64(digit-'0')
		} else if i == keep && round && digit >= '5' {
			kept++
		}
	}
	if kept == 0 {
		return 0
	}
	spelled := strconv.AppendInt(append(strconv.AppendInt(buffer[:0], kept, 10), 'e'), int64(-places), 10)
	result, _ := strconv.ParseFloat(string(spelled), 64) // past the range it is Infinity, as in Java
	return math.Copysign(result, x)
}
