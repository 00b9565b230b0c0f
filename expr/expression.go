// Package expr parses, checks and evaluates expressions in the syntax of Pinot's ingestion transforms.
// docs/expressions.md describes the language.
package expr

//go:generate go run ./internal/reference ../docs/expressions.md

import (
	"slices"
	"strings"

	"decant/expr/internal/builtin"
	"decant/expr/internal/syntax"
)

// The limits.
const (
	// MaxLength is the length of the longest expression, in characters.
	MaxLength = syntax.MaxLength
	// MaxNesting is how deep brackets, calls and CASE may nest.
	MaxNesting = syntax.MaxNesting
	// MaxValueBytes is the size of the largest value that a function may give.
	MaxValueBytes = builtin.MaxValueBytes
	// MaxBatchBytes is how much text one call of Eval may hold, in its result and on the way to it.
	MaxBatchBytes = builtin.MaxBatchBytes
)

// Type is a data type, and whether there is a list of values in each row.
type Type = builtin.Type

// Error is a fault in an expression, at an Offset in characters from 0. Its Error method gives the sentence to show:
// the Message, "at character N" counting from 1, and the Hint.
type Error = syntax.Error

// Expression is a parsed expression. It is safe for concurrent use.
type Expression struct {
	source    string
	root      *syntax.Node
	columns   []string
	usesClock bool
}

// Parse reads an expression and checks that its functions exist and have the right number of arguments.
// The error is an *Error.
func Parse(source string) (*Expression, error) {
	root, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	e := &Expression{source: source, root: root}
	if err := e.survey(root); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Expression) survey(n *syntax.Node) *Error {
	if n.Kind == syntax.Column && !slices.Contains(e.columns, n.Value) {
		e.columns = append(e.columns, n.Value)
	}
	if n.Kind != syntax.Call {
		return nil
	}
	function := builtin.Find(n.Value)
	if function == nil {
		return unknownFunction(n)
	}
	e.usesClock = e.usesClock || function.UsesClock
	if len(candidates(function, len(n.Args))) == 0 {
		return wrongCount(n, function)
	}
	for _, arg := range n.Args {
		if err := e.survey(arg); err != nil {
			return err
		}
	}
	return nil
}

// String returns the expression as it was written.
func (e *Expression) String() string { return e.source }

// Columns returns the columns that the expression reads, each once, in order of appearance.
func (e *Expression) Columns() []string { return slices.Clone(e.columns) }

// UsesClock reports whether the result depends on when the expression is compiled.
func (e *Expression) UsesClock() bool { return e.usesClock }

// QuoteName spells a column's name for use in an expression.
func QuoteName(name string) string {
	if syntax.IsPlainName(name) {
		return name
	}
	return quoted(name, `"`)
}

func quoted(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}
