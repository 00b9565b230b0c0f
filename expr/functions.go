package expr

import (
	"slices"

	"decant/expr/internal/builtin"
)

// Function describes one function for completion and for the reference.
type Function struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	Group   string   `json:"group"`
	// Signatures read like substr(text STRING, begin INT, [end INT]) → STRING.
	Signatures []string `json:"signatures"`
	Help       string   `json:"help"`
	// Example is an expression without columns, and Result what it gives.
	Example string `json:"example"`
	Result  string `json:"result"`
	// NeedsPinot15 marks a function that Pinot 0.11 lacks. That matters only where Pinot itself evaluates it.
	NeedsPinot15 bool `json:"needs_pinot_1_5,omitempty"`
	// OnPinot011 says how Pinot 0.11 differs, for a function that it has.
	OnPinot011 string `json:"on_pinot_0_11,omitempty"`
}

// Functions returns every function, group by group.
func Functions() []Function {
	var all []Function
	for _, f := range builtin.All() {
		described := Function{
			Name: f.Name, Aliases: slices.Clone(f.Aliases), Group: f.Group, Help: f.Help, Example: f.Example, Result: f.Result,
			NeedsPinot15: f.Newer, OnPinot011: f.OnOlder,
		}
		for _, form := range f.Forms {
			described.Signatures = append(described.Signatures, form.Signature(f.Name))
			if form.Newer {
				described.OnPinot011 = joinSentences(described.OnPinot011, "It lacks the form with "+countOf(len(form.Params), "argument")+".")
			}
		}
		all = append(all, described)
	}
	return all
}

func joinSentences(first, second string) string {
	if first == "" {
		return second
	}
	return first + " " + second
}
