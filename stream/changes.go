package stream

import (
	"slices"

	"decant/batch"
)

// Envelope is what a message has around its record.
type Envelope string

// Debezium is the envelope of Debezium's change events: the row before and after, the operation and the log position.
const Debezium Envelope = "debezium"

// Database is the kind of database that changes come from, under Debezium's name for it.
type Database string

// The databases whose log positions Decant can order.
const (
	Postgres Database = "postgresql"
	MySQL    Database = "mysql"
)

// The fields that a change has beside its row's.
const (
	// ChangedAtField is when the database made the change, or when a snapshot read the row.
	ChangedAtField = "cdc_changed_at"
	// PositionField is a number that grows with each change to a row.
	PositionField = "cdc_position"
	DeletedField  = "cdc_deleted"
)

// Changes describes the change events of one table.
type Changes struct {
	Database Database `json:"database,omitempty" yaml:"database,omitempty"`
	// Wrapped says that each event is the payload of an object that also holds its schema.
	Wrapped bool `json:"wrapped,omitempty" yaml:"wrapped,omitempty"`
	// Key names the fields of the table's primary key, which are all that a delete is sure to have.
	Key []string `json:"key,omitempty" yaml:"key,omitempty"`
	// Fields are the table's columns, where their types are known. Any other is read as plain JSON.
	Fields []Field `json:"fields,omitempty" yaml:"fields,omitempty"`
}

// Field is one column of a table whose changes are read.
type Field struct {
	Name string `json:"name" yaml:"name"`
	// Type is the one that holds its values, and List says that a row has several.
	Type batch.Type `json:"type" yaml:"type"`
	List bool       `json:"list,omitempty" yaml:"list,omitempty"`
	Form Form       `json:"form,omitempty" yaml:"form,omitempty"`
	// Scale is the number of digits after the point, for the form unscaled.
	Scale int `json:"scale,omitempty" yaml:"scale,omitempty"`
}

// Form is how Debezium writes a value that JSON has no type for. The zero Form is plain JSON.
type Form string

// The forms.
const (
	// Days, Millis, Micros and Nanos count from 1970. They are read as milliseconds.
	Days   Form = "days"
	Millis Form = "millis"
	Micros Form = "micros"
	Nanos  Form = "nanos"
	// ISOTime is ISO 8601 text.
	ISOTime Form = "iso"
	// Digits is a decimal number as text.
	Digits Form = "digits"
	// Unscaled is a decimal number without its point, in two's complement and base64. OwnScale is an object that has
	// such a value and its scale.
	Unscaled Form = "unscaled"
	OwnScale Form = "own_scale"
	Base64   Form = "base64"
)

// Forms lists all but the zero Form.
func Forms() []Form {
	return []Form{Days, Millis, Micros, Nanos, ISOTime, Digits, Unscaled, OwnScale, Base64}
}

// IsDecimal reports whether values of this form are exact decimal numbers.
func (f Form) IsDecimal() bool { return f == Digits || f == Unscaled || f == OwnScale }

// IsEpoch reports whether values of this form are read as milliseconds since 1970.
func (f Form) IsEpoch() bool { return f == Days || f == Millis || f == Micros || f == Nanos }

// Infinite returns a regular expression for the JSON of the values that Pinot has no room for, which are read as null:
// Postgres's infinite times and its decimals that are no number. It is empty for a form without any.
func (f Form) Infinite() string {
	switch f {
	case Days:
		return `^-?\d{8,}$`
	case Millis, Micros, Nanos:
		return `^-?922337\d{10,}$`
	case ISOTime:
		return `^"-?infinity"$`
	case Digits:
		return `^"(NAN|POSITIVE_INFINITY|NEGATIVE_INFINITY)"$`
	default:
		return ""
	}
}

// OwnFields returns the fields that a change has beside its row's.
func OwnFields() []Field {
	return []Field{{Name: ChangedAtField, Type: batch.Timestamp, Form: Millis}, {Name: PositionField, Type: batch.Long}, {Name: DeletedField, Type: batch.Boolean}}
}

// Field returns the one of that name, which is plain if it is not known.
func (c Changes) Field(name string) Field {
	if i := slices.IndexFunc(c.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return c.Fields[i]
	}
	return Field{Name: name}
}

// ExactPrefix starts the name of a field that holds what a key's time has beyond its milliseconds, so that two rows of one
// millisecond stay two. The value is Debezium's own count or, for ISO 8601, the nanoseconds within the millisecond.
const ExactPrefix = "cdc_exact_"

// FinerDigits is a regular expression whose group is those nanoseconds, without the zeros at their end.
const FinerDigits = `\.\d{3}(\d{1,6})`

// ExactKeys returns a field for each time in the Key that can be finer than a millisecond.
func (c Changes) ExactKeys() (fields []Field) {
	for _, name := range c.Key {
		if form := c.Field(name).Form; form == Micros || form == Nanos || form == ISOTime {
			fields = append(fields, Field{Name: ExactPrefix + name, Type: batch.Long})
		}
	}
	return fields
}

// KeyFields returns all that identify a row.
func (c Changes) KeyFields() (fields []Field) {
	for _, name := range c.Key {
		fields = append(fields, c.Field(name))
	}
	return append(fields, c.ExactKeys()...)
}

// EnvelopeFields returns the names at the top of a message.
func (c Changes) EnvelopeFields() []string {
	if c.Wrapped {
		return []string{"schema", "payload"}
	}
	return []string{"before", "after", "source", "op", "transaction", "ts_ms", "ts_us", "ts_ns"}
}
