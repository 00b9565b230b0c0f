// Package syntax turns the text of an expression into a tree in which every operator is a function call.
package syntax

import "fmt"

// Limits on the text of an expression.
const (
	MaxLength  = 10_000
	MaxNesting = 64
)

// Kind is what a Node stands for.
type Kind uint8

// The kinds of node.
const (
	Call Kind = iota
	Column
	Text
	Number
	Boolean
	Null
)

// Node is one part of an expression.
type Node struct {
	Kind Kind
	// Value is the name of the function or column, or the literal without its quotes.
	Value string
	// Operator is the symbol or keyword that stood for this call, if one did.
	Operator string
	// Quoted marks a column that was written in double quotes.
	Quoted bool
	Args   []*Node
	// Start is where the node's text begins and At where its name or operator is, in characters from 0.
	Start, At int
}

// Error is a fault at one place in an expression.
type Error struct {
	// Offset counts characters from 0.
	Offset int
	// Message says what is wrong, without the place.
	Message string
	// Hint says what to do about it, and may be empty.
	Hint string
}

// Errorf returns an Error whose message is formatted as by fmt.Sprintf.
func Errorf(offset int, format string, args ...any) *Error {
	return &Error{Offset: offset, Message: fmt.Sprintf(format, args...)}
}

// Advise sets the hint and returns e.
func (e *Error) Advise(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Error returns the whole sentence, which counts characters from 1.
func (e *Error) Error() string {
	sentence := fmt.Sprintf("%s at character %d", e.Message, e.Offset+1)
	if e.Hint == "" {
		return sentence + "."
	}
	return sentence + "; " + e.Hint
}
