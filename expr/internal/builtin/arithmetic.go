package builtin

import (
	"math"

	"decant/batch"
)

func arithmeticFunctions() []Function {
	a, b := double("a"), double("b")
	// Pinot's ingestion computes in DOUBLE, so the spelling for it converts back.
	exact := func(symbol string, whole func(*Row, int64, int64) int64, fraction Kernel) []Form {
		wholeTypes := []batch.Type{batch.Int, batch.Long, batch.Timestamp, batch.Boolean}
		spelling := "({0} " + symbol + " {1})"
		return forms(
			form(batch.Long, func(r *Row) { r.addLong(whole(r, r.long(0), r.long(1))) }, long("a").only(wholeTypes...), long("b").only(wholeTypes...)).
				spelled("CAST("+spelling+" AS LONG)"),
			form(batch.Double, fraction, a, b).spelled(spelling),
		)
	}
	return []Function{{
		Name: "plus", Aliases: []string{"add"}, Help: "The sum. Also written a + b.", Example: "2 + 3", Result: "5",
		Forms: exact("+", (*Row).sum, func(r *Row) { r.addDouble(r.double(0) + r.double(1)) }),
	}, {
		Name: "minus", Aliases: []string{"sub"}, Help: "The difference. Also written a - b.", Example: "2 - 3.5", Result: "-1.5",
		Forms: exact("-", (*Row).difference, func(r *Row) { r.addDouble(r.double(0) - r.double(1)) }),
	}, {
		Name: "times", Aliases: []string{"mult"}, Help: "The product. Also written a * b.", Example: "4 * 2.5", Result: "10",
		Forms: exact("*", (*Row).product, func(r *Row) { r.addDouble(r.double(0) * r.double(1)) }),
	}, {
		Name: "divide", Aliases: []string{"div"},
		Help:    "The quotient, with its fraction. Dividing by zero gives the default, or without one Infinity or NaN. Also written a / b.",
		Example: "7 / 2", Result: "3.5",
		Forms: forms(form(batch.Double, func(r *Row) {
			if r.has(2) && r.double(1) == 0 {
				r.Copy(2)
			} else {
				r.addDouble(r.double(0) / r.double(1))
			}
		}, a, b, double("default").optional())),
	}, {
		Name: "mod", Help: "The remainder, with the sign of a. Also written a % b.", Example: "-7 % 3", Result: "-1",
		Forms: ofTwo(math.Mod),
	}, {
		Name: "moduloOrZero", Newer: true, Help: "The remainder, or 0 when b is 0.", Example: "moduloOrZero(7, 0)", Result: "0",
		Forms: ofTwo(func(a, b float64) float64 {
			if b == 0 {
				return 0
			}
			return math.Mod(a, b)
		}),
	}, {
		Name: "positiveModulo", Newer: true, Help: "The remainder, never negative.", Example: "positiveModulo(-7, 3)", Result: "2",
		Forms: ofTwo(func(a, b float64) float64 {
			rest := math.Mod(a, b)
			if rest < 0 {
				rest += math.Abs(b)
			}
			return rest
		}),
	}, {
		Name: "intDiv", Newer: true, Help: "The quotient, rounded down. Dividing by zero fails the row.", Example: "intDiv(-7, 2)", Result: "-4",
		Forms: forms(form(batch.Long, intDiv, a, b)),
	}, {
		Name: "intDivOrZero", Newer: true, Help: "The quotient, rounded down, or 0 when b is 0.", Example: "intDivOrZero(7, 0)", Result: "0",
		Forms: forms(form(batch.Long, func(r *Row) {
			if r.double(1) == 0 {
				r.addLong(0)
			} else {
				intDiv(r)
			}
		}, a, b)),
	}, {
		Name: "gcd", Newer: true, Help: "The greatest common divisor.", Example: "gcd(12, 18)", Result: "6",
		Forms: forms(form(batch.Long, func(r *Row) { r.addLong(r.gcd()) }, long("a"), long("b"))),
	}, {
		Name: "lcm", Newer: true, Help: "The least common multiple.", Example: "lcm(4, 6)", Result: "12",
		Forms: forms(form(batch.Long, func(r *Row) {
			r.addLong(r.magnitude(r.product(r.long(0)/max(r.gcd(), 1), r.long(1))))
		}, long("a"), long("b"))),
	}}
}

func ofOne(f func(float64) float64) []Form {
	return forms(form(batch.Double, func(r *Row) { r.addDouble(f(r.double(0))) }, double("number")))
}

func ofTwo(f func(a, b float64) float64) []Form {
	return forms(form(batch.Double, func(r *Row) { r.addDouble(f(r.double(0), r.double(1))) }, double("a"), double("b")))
}

func intDiv(r *Row) {
	if r.double(1) == 0 {
		r.Fail("cannot divide by zero")
	}
	r.addTruncated(math.Floor(r.double(0) / r.double(1)))
}

func (r *Row) magnitude(value int64) int64 {
	if value < 0 {
		return r.difference(0, value)
	}
	return value
}

func (r *Row) gcd() int64 {
	a, b := r.long(0), r.long(1)
	for a != 0 {
		a, b = b%a, a
	}
	return r.magnitude(b)
}
