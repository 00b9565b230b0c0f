package builtin

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"

	"decant/batch"
	"decant/expr/internal/javatext"
)

// relation is a set of outcomes of a comparison. NaN has none of them.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
)

// equalityTolerance is how close two fractions must be for Pinot's ingestion to call them equal.
const equalityTolerance = 1e-7

func comparisonFunctions() []Function {
	a, b := param("a", Common), param("b", Common)
	comparison := func(name, symbol string, wanted relation, help, example string) Function {
		return Function{
			Name: name, Help: help + " Also written a " + symbol + " b.", Example: example, Result: "true",
			Forms: forms(bound(batch.Boolean, func(b *Binding) Kernel {
				order := bindOrder(b)
				b.Pinot = order.spell(0, symbol, 1)
				return func(r *Row) { r.addBool(order.holds(r, 0, wanted, 1)) }
			}, a, b)),
		}
	}
	value := param("value", Common)
	return []Function{
		comparison("equals", "=", equal, "Whether two values are equal. FLOAT and DOUBLE values are equal when less than 0.0000001 apart.", "'pinot' = lower('PINOT')"),
		comparison("notEquals", "<>", less|greater, "Whether two values differ.", "'a' != 'A'"),
		comparison("lessThan", "<", less, "Whether a is below b. Text is ordered by character code.", "'Z' < 'a'"),
		comparison("lessThanOrEqual", "<=", less|equal, "Whether a is at most b.", "2 <= 2"),
		comparison("greaterThan", ">", greater, "Whether a is above b.", "2.5 > 2"),
		comparison("greaterThanOrEqual", ">=", greater|equal, "Whether a is at least b.", "3 >= 2"),
		{
			Name: "between", OnOlder: nullFailsOnOlder,
			Help:    "Whether a value is in a range, both ends included. Also written value [NOT] BETWEEN low AND high.",
			Example: "5 BETWEEN 1 AND 5", Result: "true",
			Forms: forms(bound(batch.Boolean, bindBetween, value, param("low", Common).nullable(), param("high", Common).nullable()).lazy(until(isBelowRange))),
		}, {
			Name: "in", OnOlder: nullFailsOnOlder,
			Help:    "Whether a value equals one of the choices. Also written value [NOT] IN (choice, …).",
			Example: "'b' IN ('a', 'b')", Result: "true",
			Forms: forms(bound(batch.Boolean, bindIn, value, param("choice", Common).nullable()).repeating(1).lazy(until(isChosen))),
		}, {
			Name: "isDistinctFrom", Newer: true, Help: "Whether two values differ, where null is a value like any other. Also written a IS DISTINCT FROM b.",
			Example: "1 IS DISTINCT FROM NULL", Result: "true",
			Forms: forms(bound(batch.Boolean, bindIdentical("isDistinctFrom", false), a.nullable(), b.nullable())),
		}, {
			Name: "isNotDistinctFrom", Newer: true, Help: "Whether two values are the same, or both null. Also written a IS NOT DISTINCT FROM b, a IS TRUE or a IS FALSE.",
			Example: "NULL IS NOT DISTINCT FROM NULL", Result: "true",
			Forms: forms(bound(batch.Boolean, bindIdentical("isNotDistinctFrom", true), a.nullable(), b.nullable())),
		},
	}
}

// order compares arguments of one type.
type order struct {
	of      batch.Type
	storage batch.Storage
}

func bindOrder(b *Binding) order {
	if b.Types[0].MultiValue {
		b.refuse(0, faultf("test its elements with arrayContainsString or arrayContainsInt.", "A list cannot be compared"))
	}
	return order{b.Types[0].Type, b.Types[0].Type.Storage()}
}

// holds reports whether argument i stands in the wanted relation to argument j.
func (o order) holds(r *Row, i int, wanted relation, j int) bool {
	var sign int
	switch {
	case o.storage == batch.InInts:
		sign = cmp.Compare(r.long(i), r.long(j))
	case o.storage == batch.InFloats:
		a, b := r.double(i), r.double(j)
		switch {
		case wanted == equal:
			return math.Abs(a-b) < equalityTolerance
		case wanted == less|greater:
			return math.Abs(a-b) >= equalityTolerance
		case math.IsNaN(a) || math.IsNaN(b):
			return false
		}
		sign = cmp.Compare(a, b)
	case o.of == batch.BigDecimal:
		sign = compareDecimals(r.text(i), r.text(j))
	case o.of == batch.Bytes || wanted == equal:
		sign = bytes.Compare(r.text(i), r.text(j))
	default:
		sign = cmp.Compare(javatext.Compare(r.text(i), r.text(j)), 0)
	}
	return wanted&(1<<(sign+1)) != 0
}

// identical compares the first two arguments as Java's equals does: without tolerance, and NaN is NaN.
func (o order) identical(r *Row) bool {
	switch {
	case r.IsNull(0) || r.IsNull(1):
		return r.IsNull(0) == r.IsNull(1)
	case o.storage == batch.InFloats:
		a, b := r.double(0), r.double(1)
		return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
	default:
		return o.holds(r, 0, equal, 1)
	}
}

// identity spells an operand so that Java's equals goes by its content.
func (o order) identity(operand string) string {
	if o.of == batch.Bytes {
		return "bytesToHex(" + operand + ")"
	}
	return operand
}

// spell writes a comparison for Pinot's ingestion, whose operators take only numbers.
func (o order) spell(i int, symbol string, j int) string {
	if o.storage == batch.InText && o.of != batch.BigDecimal {
		return fmt.Sprintf("(strcmp({%d}, {%d}) %s 0)", i, j, symbol)
	}
	return fmt.Sprintf("({%d} %s {%d})", i, symbol, j)
}

func bindIdentical(name string, wanted bool) func(*Binding) Kernel {
	return func(b *Binding) Kernel {
		order := bindOrder(b)
		b.Pinot = name + "(" + order.identity("{0}") + ", " + order.identity("{1}") + ")"
		return func(r *Row) { r.addBool(order.identical(r) == wanted) }
	}
}

// meets compares the first argument with a later one, unless either is null.
func meets(r *Row, wanted relation, i int) (known, holds bool) {
	if i == 0 || r.IsNull(0) || r.IsNull(i) {
		return false, false
	}
	t := r.Args[0].Vector.Type
	return true, order{t, t.Storage()}.holds(r, 0, wanted, i)
}

func isBelowRange(r *Row, i int) bool {
	known, holds := meets(r, greater|equal, i)
	return known && !holds
}

func isChosen(r *Row, i int) bool {
	_, holds := meets(r, equal, i)
	return holds
}

func bindBetween(b *Binding) Kernel {
	order := bindOrder(b)
	b.Pinot = "(" + order.spell(0, ">=", 1) + " AND " + order.spell(0, "<=", 2) + ")"
	return func(r *Row) {
		possible := (r.IsNull(1) || order.holds(r, 0, greater|equal, 1)) && (r.IsNull(2) || order.holds(r, 0, less|equal, 2))
		if r.addBool(possible); possible && (r.IsNull(1) || r.IsNull(2)) {
			r.SetNull()
		}
	}
}

func bindIn(b *Binding) Kernel {
	order := bindOrder(b)
	var tests []string
	for i := 1; i < len(b.Types); i++ {
		tests = append(tests, order.spell(0, "=", i))
	}
	b.Pinot = "(" + strings.Join(tests, " OR ") + ")"
	return func(r *Row) {
		unknown := false
		for i := 1; r.has(i); i++ {
			if r.IsNull(i) {
				unknown = true
			} else if order.holds(r, 0, equal, i) {
				r.addBool(true)
				return
			}
		}
		if r.addBool(false); unknown {
			r.SetNull()
		}
	}
}
