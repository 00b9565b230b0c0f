package web

import (
	"net/url"
	"slices"
	"strings"

	"decant/problem"
)

// Form is a submission that is shown again: what was typed, and what is wrong with it. The zero Form shows saved values.
type Form struct {
	// ID tells which of a page's forms was submitted.
	ID     string
	Values url.Values
	// Errors have the names of the form's controls as their fields.
	Errors problem.List
}

// only returns f if it is the form with this id, and otherwise the zero Form.
func (f Form) only(id string) Form {
	if f.ID == id {
		return f
	}
	return Form{}
}

func (f Form) value(name, saved string) string {
	if f.Values.Has(name) {
		return f.Values.Get(name)
	}
	return saved
}

func (f Form) errorAt(name string) string {
	var messages []string
	for _, e := range f.Errors {
		if e.Field == name {
			messages = append(messages, e.Message)
		}
	}
	return strings.Join(messages, " ")
}

// errorsBeside returns the errors that belong to none of these controls.
func (f Form) errorsBeside(names ...string) problem.List {
	return slices.DeleteFunc(slices.Clone(f.Errors), func(e *problem.Error) bool { return slices.Contains(names, e.Field) })
}

// field describes one labelled control.
type field struct {
	Name, Label, Hint, Placeholder string
	// Saved is shown unless the form holds a typed value.
	Saved string
	// Prefix keeps ids apart when several forms have a control of this name.
	Prefix             string
	Type, Autocomplete string
	// Suggestions is the id of a datalist.
	Suggestions string
	// Secret values are never written into a page.
	Secret                                 bool
	Mono, Whole, Required, Focus, ReadOnly bool
}

func (f field) id() string { return f.Prefix + strings.NewReplacer(".", "-", "_", "-").Replace(f.Name) }

// option is one entry of a select.
type option struct{ Value, Label string }

func optionsOf[T ~string](values []T) []option {
	options := make([]option, len(values))
	for i, value := range values {
		options[i] = option{string(value), string(value)}
	}
	return options
}

// including adds value to the options if they lack it, so that a select never shows something other than what is saved.
func including(options []option, value string) []option {
	if value == "" || slices.ContainsFunc(options, func(o option) bool { return o.Value == value }) {
		return options
	}
	return append(slices.Clip(options), option{value, value})
}
