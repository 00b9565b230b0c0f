package builtin

import (
	"fmt"
	"strings"

	"decant/batch"
)

const nullFailsOnOlder = "A null fails the row."

func logicFunctions() []Function {
	test := param("test", batch.Boolean).nullable()
	value := param("value", Common).nullable()
	anything := param("value", Any).nullable()
	otherwise := param("otherwise", Common).nullable().optional()
	return []Function{{
		Name: "caseWhen", Newer: true,
		Help:    "The value after the first test that is true, else the last value or null. Also written CASE WHEN test THEN value ELSE otherwise END, or CASE x WHEN 1 THEN value END.",
		Example: "CASE WHEN 7 > 5 THEN 'large' ELSE 'small' END", Result: "large",
		Forms: forms(form(Common, caseWhen, test, value, otherwise).repeating(2).lazy(nextInCase)),
	}, {
		Name: "coalesce", Newer: true, Help: "The first value that is not null.",
		Example: "coalesce(NULL, 'unknown')", Result: "unknown",
		Forms: forms(form(Common, coalesce, value).repeating(1).lazy(until(func(r *Row, i int) bool { return !r.IsNull(i) }))),
	}, {
		Name: "nullIf", Newer: true, Help: "Null if the two values are the same, else the first.",
		Example: "nullIf('N/A', 'N/A')", Result: "null",
		Forms: forms(bound(Common, bindNullIf, param("value", Common), param("unwanted", Common).nullable())),
	}, {
		Name: "isNull", Help: "Whether the value is null. Also written value IS NULL.",
		Example: "'' IS NULL", Result: "false",
		Forms: forms(form(batch.Boolean, func(r *Row) { r.addBool(r.IsNull(0)) }, anything)),
	}, {
		Name: "isNotNull", Help: "Whether there is a value. Also written value IS NOT NULL.",
		Example: "0 IS NOT NULL", Result: "true",
		Forms: forms(form(batch.Boolean, func(r *Row) { r.addBool(!r.IsNull(0)) }, anything)),
	}, {
		Name: "and", OnOlder: nullFailsOnOlder,
		Help:    "False if any test is false, else null if any is null, else true. Later tests run only when needed. Also written a AND b.",
		Example: "1 < 2 AND 2 < 3", Result: "true",
		Forms: forms(connective(" AND ", false, (*Row).isFalse, test)),
	}, {
		Name: "or", OnOlder: nullFailsOnOlder,
		Help:    "True if any test is true, else null if any is null, else false. Later tests run only when needed. Also written a OR b.",
		Example: "1 > 2 OR 2 < 3", Result: "true",
		Forms: forms(connective(" OR ", true, (*Row).isTrue, test)),
	}, {
		Name: "not", OnOlder: nullFailsOnOlder,
		Help:    "The opposite of a test. Also written NOT test.",
		Example: "NOT 1 = 2", Result: "true",
		Forms: forms(form(batch.Boolean, func(r *Row) { r.addBool(r.isFalse(0)) }, param("test", batch.Boolean)).spelled("(NOT {0})")),
	}}
}

// until makes a form stop at the first argument that settles the result.
func until(settles func(*Row, int) bool) func(*Row, int) int {
	return func(r *Row, i int) int {
		if settles(r, i) {
			return len(r.Args)
		}
		return i + 1
	}
}

// connective returns AND or OR, whose result is decisive as soon as one test settles it.
func connective(keyword string, decisive bool, settles func(*Row, int) bool, test Param) Form {
	kernel := func(r *Row) {
		unknown := false
		for i := range r.Args {
			if settles(r, i) {
				r.addBool(decisive)
				return
			}
			unknown = unknown || r.IsNull(i)
		}
		if r.addBool(!decisive); unknown {
			r.SetNull()
		}
	}
	return bound(batch.Boolean, func(b *Binding) Kernel {
		b.Pinot = "(" + strings.Join(placeholders(len(b.Types)), keyword) + ")"
		return kernel
	}, test, test).repeating(1).lazy(until(settles))
}

func placeholders(count int) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf("{%d}", i)
	}
	return all
}

func coalesce(r *Row) {
	i := 0
	for r.has(i+1) && r.IsNull(i) {
		i++
	}
	r.Copy(i)
}

func nextInCase(r *Row, i int) int {
	switch {
	case i%2 == 1 || !r.has(i+1):
		return len(r.Args)
	case r.isTrue(i):
		return i + 1
	default:
		return i + 2
	}
}

func caseWhen(r *Row) {
	i := 0
	for ; r.has(i + 1); i += 2 {
		if r.isTrue(i) {
			r.Copy(i + 1)
			return
		}
	}
	if r.has(i) {
		r.Copy(i)
	} else {
		r.SetNull()
	}
}

func bindNullIf(b *Binding) Kernel {
	order := bindOrder(b)
	b.Pinot = "caseWhen(isDistinctFrom(" + order.identity("{0}") + ", " + order.identity("{1}") + "), {0})"
	return func(r *Row) {
		if order.identical(r) {
			r.SetNull()
		} else {
			r.Copy(0)
		}
	}
}
