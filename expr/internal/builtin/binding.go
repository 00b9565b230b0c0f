package builtin

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"decant/batch"
)

// Binding is one call of a function in an expression, before any row is read.
type Binding struct {
	// Given has the type of each argument as written, and Types after conversion to its parameter's.
	Given, Types []Type
	// Constants has a vector of one row for each argument that is the same in every row, and nil for the others.
	Constants []*batch.Vector
	Now       time.Time

	// Result, Pinot and Newer start as the form's, and Bind may change them.
	Result Type
	Pinot  string
	Newer  bool

	Warnings []string
	// Fault is the first reason to refuse the call, and FaultArg the argument it is about.
	Fault    *Fault
	FaultArg int
}

// Fault is a reason to refuse a setting such as a pattern or a zone.
type Fault struct {
	Message, Hint string
	// Offset is the place within the setting's text in characters, or -1 for the whole of it.
	Offset int
}

func (f *Fault) Error() string {
	if f.Hint == "" {
		return f.Message
	}
	return f.Message + "; " + f.Hint
}

func faultf(hint, format string, args ...any) *Fault {
	return &Fault{Message: fmt.Sprintf(format, args...), Hint: hint, Offset: -1}
}

func (b *Binding) refuse(arg int, err error) {
	if b.Fault != nil {
		return
	}
	fault, ok := errors.AsType[*Fault](err)
	if !ok {
		fault = faultf("", "%v", err)
	}
	b.Fault, b.FaultArg = fault, arg
}

// fixed returns what a constant text argument means, or the fallback if it was not given.
func fixed[T any](b *Binding, arg int, fallback T, parse func(string) (T, error)) T {
	if arg >= len(b.Constants) || b.Constants[arg].Nulls[0] {
		return fallback
	}
	value, err := parse(string(b.Constants[arg].TextAt(0)))
	if err != nil {
		b.refuse(arg, err)
	}
	return value
}

// varying is like fixed for an argument that may come from a column. The function it returns fails the row,
// and returns false, when that row's text means nothing.
func varying[T any](b *Binding, arg int, fallback T, parse func(string) (T, error)) func(*Row) (T, bool) {
	if arg >= len(b.Constants) || b.Constants[arg] != nil {
		value := fixed(b, arg, fallback, parse)
		return func(*Row) (T, bool) { return value, true }
	}
	const maxRemembered, maxSettingBytes = 512, 1000
	type outcome struct {
		value T
		err   error
	}
	remembered := map[string]outcome{}
	return func(r *Row) (T, bool) {
		setting := r.text(arg)
		if len(setting) > maxSettingBytes {
			r.Fail("%s is longer than %d bytes", quote(setting), maxSettingBytes)
			return fallback, false
		}
		known, ok := remembered[string(setting)]
		if !ok {
			if len(remembered) == maxRemembered {
				clear(remembered)
			}
			known.value, known.err = parse(string(setting))
			remembered[string(setting)] = known
		}
		if known.err != nil {
			r.Fail("%v", known.err)
		}
		return known.value, known.err == nil
	}
}

// option is one of the words that a setting may be.
type option[T any] struct {
	word  string
	value T
}

// pick returns the option that a word names, in any case.
func pick[T any](word string, options []option[T]) (T, error) {
	var words []string
	for _, o := range options {
		if strings.EqualFold(o.word, word) {
			return o.value, nil
		}
		words = append(words, "'"+o.word+"'")
	}
	return options[0].value, faultf("use one of "+strings.Join(words, ", ")+".", "Unknown choice %q", word)
}

// choice returns the option that a constant argument names.
func choice[T any](b *Binding, arg int, fallback T, options []option[T]) T {
	return fixed(b, arg, fallback, func(word string) (T, error) { return pick(word, options) })
}

// leastLong spells the value that Pinot's functions give in place of a LONG that they cannot find.
const leastLong = "CAST('-9223372036854775808' AS LONG)"

// isNullLiteral reports whether an argument is given and always null. Pinot cannot take that for a number.
func isNullLiteral(b *Binding, arg int) bool {
	return arg < len(b.Constants) && b.Constants[arg] != nil && b.Constants[arg].Nulls[0]
}
