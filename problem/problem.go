// Package problem is the one error type that reaches people: a code for programs, a sentence that names
// the cause and the next step, and the field that caused it.
package problem

import (
	"errors"
	"fmt"
	"strings"
)

// Code classifies a failure. Codes appear in JSON output, so they never change.
type Code string

// The codes.
const (
	Usage        Code = "usage"         // the command line is wrong
	Invalid      Code = "invalid"       // a setting or form value is wrong
	BadInput     Code = "bad_input"     // the data cannot be read
	Limit        Code = "limit"         // the input is past a stated limit
	Question     Code = "question"      // the data is ambiguous and a person must choose
	OverBudget   Code = "over_budget"   // too many rows were rejected
	Drift        Code = "drift"         // the source has new fields and a person must choose
	NotFound     Code = "not_found"     // the object does not exist
	Conflict     Code = "conflict"      // the object's state forbids the action
	Unauthorized Code = "unauthorized"  // credentials are missing or wrong
	Forbidden    Code = "forbidden"     // the actor lacks the right
	Unavailable  Code = "unavailable"   // a service cannot be reached; trying again may help
	Refused      Code = "pinot_refused" // Pinot answered, and said no
	Unverified   Code = "unverified"    // Pinot does not hold what the receipt says
	Canceled     Code = "canceled"      // a person stopped the work
	Internal     Code = "internal"      // anything unexpected
)

// Error is a failure fit to show. Message never holds a secret.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Field is the form field or Spec path at fault, such as "mapping.columns[2].type".
	Field string `json:"field,omitempty"`
	// Cause is for logs and errors.Is, not for people.
	Cause error `json:"-"`
}

// New returns an Error whose message is formatted as by fmt.Sprintf.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At sets the field at fault and returns e.
func (e *Error) At(field string) *Error {
	e.Field = field
	return e
}

// Because sets the underlying error and returns e.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// List holds every fault of one form or Spec, so that a person can mend them together.
type List []*Error

// Add appends an Invalid error at field.
func (l *List) Add(field, format string, args ...any) {
	*l = append(*l, New(Invalid, format, args...).At(field))
}

// Err returns l as an error, or nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	messages := make([]string, len(l))
	for i, e := range l {
		messages[i] = e.Message
	}
	return strings.Join(messages, " ")
}

func (l List) Unwrap() []error {
	errs := make([]error, len(l))
	for i, e := range l {
		errs[i] = e
	}
	return errs
}

// All returns the Errors in err: those of a List, a single one, or none when err is unexpected.
func All(err error) List {
	if list, ok := errors.AsType[List](err); ok {
		return list
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return List{e}
	}
	return nil
}

// CodeOf returns the code of the first Error in err, or Internal when there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Internal
}
