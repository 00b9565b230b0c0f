// Package arrowrows turns the Arrow batches of a warehouse into batch.Records. A connector says what each column
// means; the Arrow type only says how one batch stores it, and may differ from one batch to the next.
package arrowrows

import (
	"regexp"
	"strconv"
	"time"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

// Class is what the values of a Type mean.
type Class uint8

// The classes.
const (
	Text     Class = iota
	Bytes          // binary
	Bool           // true or false
	Decimal        // an exact number, whole if its Scale is 0
	Float          // a 64-bit binary floating-point number
	Date           // a day
	Clock          // a time of day
	WallTime       // a day and time without a zone
	Instant        // a moment
	Interval       // months, days and a time
	Document       // JSON text that is kept as JSON
	Variant        // JSON text that stands for the value in it
	Record         // named Fields
	List           // any number of Fields[0]
	Map            // keys of Fields[0] with values of Fields[1]
)

// Floating is the Scale of a Decimal whose values each have their own. They are spelled without trailing zeros.
const Floating = -1

// Type is a column's type, or that of a part of one.
type Type struct {
	Class Class
	// Digits is how many a Decimal may have.
	Digits int
	// Scale is the number of digits after the point: of a Decimal, or of a time that is stored as an integer.
	Scale  int
	Fields []Column
}

// Column is a named Type.
type Column struct {
	Name string
	// SourceType is the warehouse's name for the type.
	SourceType string
	Type
}

// declared returns the Pinot type that holds every value, or nothing when only the values can tell.
func (t Type) declared() batch.Type {
	switch t.Class {
	case Text, Clock, Interval:
		return batch.String
	case Bytes:
		return batch.Bytes
	case Bool:
		return batch.Boolean
	case Float:
		return batch.Double
	case Date, WallTime, Instant:
		return batch.Timestamp
	case Document:
		return batch.JSON
	case Decimal:
		if t.Scale != 0 {
			return batch.BigDecimal
		}
		if t.Digits <= 18 {
			return batch.Long
		}
	case List:
		if class := t.Fields[0].Class; class != List && class != Document {
			return t.Fields[0].declared()
		}
	}
	return ""
}

func (t Type) canBeCursor() bool {
	return t.Class == Decimal || t.Class == Float || t.Class == Date || t.Class == WallTime || t.Class == Instant
}

// Fields returns the columns as fields, whose names are neither empty nor repeated.
func Fields(columns []Column) []batch.Field {
	taken := make(map[string]bool, len(columns))
	for _, column := range columns {
		taken[column.Name] = true
	}
	given := make(map[string]bool, len(columns))
	fields := make([]batch.Field, len(columns))
	for i, column := range columns {
		stem := column.Name
		if stem == "" {
			stem = "column_" + strconv.Itoa(i+1)
		}
		name := stem
		for n := 2; given[name] || name != column.Name && taken[name]; n++ {
			name = stem + "_" + strconv.Itoa(n)
		}
		given[name] = true
		fields[i] = batch.Field{Name: name, Type: column.declared()}
	}
	return fields
}

// Describe returns the columns as a RowSource reports them.
func Describe(columns []Column) []connectors.Column {
	described := make([]connectors.Column, len(columns))
	for i, field := range Fields(columns) {
		column := columns[i]
		described[i] = connectors.Column{
			Name: field.Name, SourceType: column.SourceType, CanBeCursor: column.canBeCursor() && field.Name == column.Name,
		}
	}
	return described
}

var number = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?$`)

// CursorColumn returns the column that the cursor names, having checked that its value could be one of that column's cells.
func CursorColumn(columns []Column, cursor connectors.Cursor) (Column, error) {
	for _, column := range columns {
		if column.Name != cursor.Column {
			continue
		}
		if !column.canBeCursor() {
			return Column{}, problem.New(problem.Invalid, "The column %s is of type %s, which cannot be a cursor. Choose a number, a date or a timestamp.",
				wording.Value(column.Name), column.SourceType)
		}
		if !column.spells(cursor.Value) {
			return Column{}, problem.New(problem.Invalid, "The saved position %s is not a value of the column %s, of type %s. Run a full refresh to start again.",
				wording.Value(cursor.Value), wording.Value(column.Name), column.SourceType)
		}
		return column, nil
	}
	return Column{}, problem.New(problem.Invalid, "The source has no column %s. Choose another cursor column.", wording.Value(cursor.Column))
}

func (t Type) spells(text string) bool {
	layout := time.DateOnly
	switch t.Class {
	case Decimal, Float:
		return number.MatchString(text)
	case WallTime:
		layout = "2006-01-02T15:04:05"
	case Instant:
		layout = "2006-01-02T15:04:05Z"
	}
	_, err := time.Parse(layout, text)
	return err == nil
}
