// Package builtin is the registry of functions: what each is called, takes and gives, and how it computes one row.
package builtin

import (
	"slices"
	"strings"
	"sync"

	"decant/batch"
)

// Type is the type of a value. The zero Type is that of the literal NULL.
type Type struct {
	Type       batch.Type
	MultiValue bool
}

func (t Type) String() string {
	switch {
	case t.Type == "":
		return "NULL"
	case t.MultiValue:
		return string(t.Type) + " list"
	default:
		return string(t.Type)
	}
}

// Types that only parameters and results have.
const (
	// Any takes a value as it is.
	Any batch.Type = "ANY"
	// Common brings all parameters that have it, and the result if it has it, to one type.
	Common batch.Type = "T"
)

// Function is one entry of the registry.
type Function struct {
	Name    string
	Aliases []string
	Group   string
	Help    string
	// Example gives Result, spelled as by batch.Vector.Format, with a list in square brackets.
	Example, Result string
	Forms           []Form
	// Newer marks a function that Pinot 0.11 lacks.
	Newer bool
	// OnOlder says how Pinot 0.11 differs, when it has the function.
	OnOlder   string
	UsesClock bool
}

// Form is one way to call a function. The first form that fits the arguments is taken.
type Form struct {
	Params []Param
	// Repeat is how many of the last parameters may be given again and again.
	Repeat int
	Result Type
	// Bind checks the constant arguments and returns the kernel, which may own buffers.
	Bind func(*Binding) Kernel
	// Next makes a form lazy: given that argument i has been computed, it returns the next one that the row needs.
	Next func(r *Row, i int) int
	// Newer marks a form that Pinot 0.11 lacks.
	Newer bool
	// Pinot spells the call for Pinot, with {0} for the first argument, when the function's name will not do.
	Pinot string
}

// Param is one parameter of a Form.
type Param struct {
	Name string
	Type Type
	// Only lists the types that are accepted, when that is not all that convert to Type.
	Only []batch.Type
	// Optional parameters come last.
	Optional bool
	// Constant parameters must be the same in every row.
	Constant bool
	// Nullable parameters reach the kernel when null. Any other null makes the result null.
	Nullable bool
}

func param(name string, t batch.Type) Param { return Param{Name: name, Type: one(t)} }
func text(name string) Param                { return param(name, batch.String) }
func integer(name string) Param             { return param(name, batch.Int) }
func long(name string) Param                { return param(name, batch.Long) }
func double(name string) Param              { return param(name, batch.Double) }
func binary(name string) Param              { return param(name, batch.Bytes) }

func (p Param) optional() Param                { p.Optional = true; return p }
func (p Param) constant() Param                { p.Constant = true; return p }
func (p Param) nullable() Param                { p.Nullable = true; return p }
func (p Param) list() Param                    { p.Type.MultiValue = true; return p }
func (p Param) only(types ...batch.Type) Param { p.Only = types; return p }

func one(t batch.Type) Type { return Type{Type: t} }

// form returns a Form whose kernel has no state.
func form(result batch.Type, kernel Kernel, params ...Param) Form {
	return bound(result, func(*Binding) Kernel { return kernel }, params...)
}

// bound returns a Form whose kernel is made anew for each call in an expression.
func bound(result batch.Type, bind func(*Binding) Kernel, params ...Param) Form {
	return Form{Params: params, Result: one(result), Bind: bind}
}

func forms(all ...Form) []Form { return all }

func (f Form) newer() Form                        { f.Newer = true; return f }
func (f Form) givingList() Form                   { f.Result.MultiValue = true; return f }
func (f Form) spelled(template string) Form       { f.Pinot = template; return f }
func (f Form) repeating(params int) Form          { f.Repeat = params; return f }
func (f Form) lazy(next func(*Row, int) int) Form { f.Next = next; return f }

// ParamsFor returns the parameter of each of count arguments, or false if the form does not take that many.
func (f *Form) ParamsFor(count int) ([]Param, bool) {
	if f.Repeat == 0 || count <= len(f.Params) && f.Params[len(f.Params)-1].Optional {
		if count > len(f.Params) || count < len(f.Params) && !f.Params[count].Optional {
			return nil, false
		}
		return f.Params[:count], true
	}
	required := len(f.Params)
	if f.Params[required-1].Optional {
		required--
	}
	params := slices.Clone(f.Params[:required])
	for len(params)+f.Repeat <= count {
		params = append(params, f.Params[required-f.Repeat:required]...)
	}
	if len(params) < count {
		params = append(params, f.Params[required:]...)
	}
	return params, len(params) == count
}

// Signature spells a form for people, as in substr(text STRING, begin INT, [end INT]) → STRING.
func (f *Form) Signature(name string) string {
	var parts []string
	for i, p := range f.Params {
		part := p.Name + " " + p.Type.String()
		switch {
		case p.Optional:
			part = "[" + part + "]"
		case f.Repeat > 0 && (i+1 == len(f.Params) || f.Params[i+1].Optional):
			part += ", …"
		}
		parts = append(parts, part)
	}
	return name + "(" + strings.Join(parts, ", ") + ") → " + f.Result.String()
}

// Canonical returns a function's name without what does not matter in it: case and underscores.
func Canonical(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// All returns every function, group by group. Callers must not change them.
func All() []*Function { return registry().all }

// Find returns the function with this name or alias, or nil.
func Find(name string) *Function { return registry().byName[Canonical(name)] }

type index struct {
	all    []*Function
	byName map[string]*Function
}

var registry = sync.OnceValue(func() index {
	built := index{byName: map[string]*Function{}}
	for _, group := range groups() {
		for _, f := range group.functions {
			f.Group = group.name
			built.all = append(built.all, &f)
			for _, name := range append([]string{f.Name}, f.Aliases...) {
				built.byName[Canonical(name)] = &f
			}
		}
	}
	return built
})

type group struct {
	name      string
	functions []Function
}

func groups() []group {
	return []group{
		{"Time", slices.Concat(timeTextFunctions(), calendarFunctions(), epochFunctions())},
		{"Text", slices.Concat(textFunctions(), textPartFunctions(), regexpFunctions())},
		{"Number", slices.Concat(arithmeticFunctions(), numberFunctions())},
		{"Logic", slices.Concat(logicFunctions(), comparisonFunctions())},
		{"JSON", jsonFunctions()},
		{"List", listFunctions()},
		{"Conversion", append([]Function{castFunction()}, encodingFunctions()...)},
		{"Hash", hashFunctions()},
	}
}
