package expr

import (
	"slices"
	"strings"

	"decant/batch"
	"decant/expr/internal/builtin"
	"decant/expr/internal/syntax"
)

// candidate is a form of a function that takes a given number of arguments.
type candidate struct {
	form   *builtin.Form
	params []builtin.Param
}

func candidates(function *builtin.Function, count int) []candidate {
	var all []candidate
	for i := range function.Forms {
		if params, ok := function.Forms[i].ParamsFor(count); ok {
			all = append(all, candidate{&function.Forms[i], params})
		}
	}
	return all
}

// choose returns the first candidate that accepts every argument, or the objection of the last, which is the most lenient.
func choose(call *syntax.Node, all []candidate, args []value) (chosen candidate, err *Error) {
	for _, chosen = range all {
		i := 0
		for i < len(args) && accepts(chosen.params[i], args[i]) {
			i++
		}
		if i == len(args) {
			return chosen, nil
		}
		err = wrongType(call, chosen.params[i], args[i])
	}
	return chosen, err
}

// isNumeric reports whether values of a type are taken as numbers without a cast.
func isNumeric(t batch.Type) bool { return t.IsNumber() || t == batch.Timestamp || t == batch.Boolean }

// asNumber reads a text literal such as '5' as a number.
func asNumber(v value) (value, bool) {
	if v.source.Kind != syntax.Text || v.typ.Type != batch.String {
		return v, false
	}
	return number(v.source, strings.TrimSpace(v.source.Value))
}

// accepts reports whether an argument converts to a parameter's type without a cast. Anything can be spelled as
// text, but text from a column is never taken for a number or for bytes, since that is how rows get lost.
func accepts(p builtin.Param, arg value) bool {
	from, to := arg.typ.Type, p.Type.Type
	switch {
	case from == "" || to == builtin.Common:
		return true
	case to == builtin.Any:
		return arg.typ.MultiValue || !p.Type.MultiValue
	case arg.typ.MultiValue != p.Type.MultiValue:
		return false
	case p.Only != nil:
		return slices.Contains(p.Only, from)
	case from == to || to == batch.String:
		return true
	case to == batch.Timestamp:
		return from.IsNumber() || arg.source.Kind == syntax.Text
	case to.IsNumber():
		_, isDigits := asNumber(arg)
		return isNumeric(from) || isDigits
	default:
		return false
	}
}

// commonType returns the type that holds the arguments of all Common parameters.
func commonType(call *syntax.Node, params []builtin.Param, args []value) (Type, *Error) {
	var typed, literals []value
	for i, arg := range args {
		switch {
		case params[i].Type.Type != builtin.Common || arg.typ == Type{}:
		case arg.source.Kind == syntax.Text:
			literals = append(literals, arg)
		default:
			typed = append(typed, arg)
		}
	}
	if len(typed) == 0 {
		return Type{Type: batch.String}, nil
	}
	// A literal adapts to the rest, so one that is not a literal leads.
	if lead := slices.IndexFunc(typed, func(v value) bool { return v.source.Kind != syntax.Number }); lead > 0 {
		typed[0], typed[lead] = typed[lead], typed[0]
	}
	common := typed[0].typ
	for _, arg := range append(typed[1:], literals...) {
		t := arg.typ
		if digits, ok := asNumber(arg); ok && common.Type.IsNumber() {
			t = digits.typ
		} else if arg.source.Kind == syntax.Text && !common.Type.IsNumber() {
			t.Type = common.Type // as in time > '2023-04-26'; the conversion refuses text that is no such value
			if t.Type == batch.JSON {
				t.Type = batch.String
			}
		}
		if common.Type == batch.BigDecimal && arg.source.Kind == syntax.Number {
			t.Type = batch.BigDecimal
		}
		wide, ok := wider(common.Type, t.Type)
		if !ok || t.MultiValue != common.MultiValue {
			return Type{}, syntax.Errorf(arg.source.Start, "%s cannot mix %s with %s", label(call), describe(typed[0]), describe(arg)).
				Advise("convert one of them with CAST(… AS type).")
		}
		common.Type = wide
	}
	return common, nil
}

func wider(a, b batch.Type) (batch.Type, bool) {
	either := func(t batch.Type) bool { return a == t || b == t }
	switch {
	case a == b:
		return a, true
	case either(batch.String) && either(batch.JSON):
		return batch.String, true
	case !isNumeric(a) || !isNumeric(b) || either(batch.Boolean) && either(batch.Timestamp):
		return "", false
	case either(batch.Float):
		return batch.Double, true
	}
	ranks := []batch.Type{batch.Boolean, batch.Int, batch.Long, batch.Timestamp, batch.BigDecimal, batch.Double}
	return ranks[max(slices.Index(ranks, a), slices.Index(ranks, b))], true
}
