// Package dataset defines the Spec, validates it and translates it to a Pinot schema and table config.
package dataset

import "decant/batch"

// Version is the Spec format that this release writes.
const Version = 1

// Spec says how a source becomes a table. Whatever it leaves out is inferred, so the zero Spec is valid and a
// draft holds only what a person chose. A resolved Spec is one that inference has completed.
type Spec struct {
	Version int `json:"version,omitempty" yaml:"version,omitempty"`
	// Name is the Pinot table's, without a type suffix.
	Name    string  `json:"name,omitempty" yaml:"name,omitempty"`
	Source  Source  `json:"source,omitzero" yaml:"source,omitempty"`
	Reader  Reader  `json:"reader,omitzero" yaml:"reader,omitempty"`
	Mapping Mapping `json:"mapping,omitzero" yaml:"mapping,omitempty"`
	Table   Table   `json:"table,omitzero" yaml:"table,omitempty"`
	Sync    Sync    `json:"sync,omitzero" yaml:"sync,omitempty"`
	Writes  Writes  `json:"writes,omitzero" yaml:"writes,omitempty"`
	Stream  Stream  `json:"stream,omitzero" yaml:"stream,omitempty"`
}

// Reader overrides what is otherwise detected, file by file. It converts to formats.Options, which
// describes the fields.
type Reader struct {
	Format    string `json:"format,omitempty" yaml:"format,omitempty"`
	Delimiter string `json:"delimiter,omitempty" yaml:"delimiter,omitempty"`
	Quote     string `json:"quote,omitempty" yaml:"quote,omitempty"`
	Escape    string `json:"escape,omitempty" yaml:"escape,omitempty"`
	Comment   string `json:"comment,omitempty" yaml:"comment,omitempty"`
	Encoding  string `json:"encoding,omitempty" yaml:"encoding,omitempty"`
	Header    *bool  `json:"header,omitempty" yaml:"header,omitempty"`
	SkipLines *int   `json:"skip_lines,omitempty" yaml:"skip_lines,omitempty"`
	Sheet     string `json:"sheet,omitempty" yaml:"sheet,omitempty"`
}

// Mapping turns records into typed rows: unnest, flatten, convert, derive, filter, in that order.
type Mapping struct {
	// Unnest names lists whose elements each become a row, outermost first: "items", "items.tags".
	Unnest []string `json:"unnest,omitempty" yaml:"unnest,omitempty"`
	// Flatten names objects whose keys each become a field, "address" giving "address.city". "*" means every object.
	Flatten []string `json:"flatten,omitempty" yaml:"flatten,omitempty"`
	// KeepJSON names objects that stay whole although Flatten or Unnest reaches them.
	KeepJSON []string `json:"keep_json,omitempty" yaml:"keep_json,omitempty"`

	Columns []Column `json:"columns,omitempty" yaml:"columns,omitempty"`
	// AddFields gives a column to each field that Columns does not mention. An empty Columns implies it.
	AddFields bool `json:"add_fields,omitempty" yaml:"add_fields,omitempty"`

	// Filter is an expression; rows for which it is true are left out, as in Pinot's own filter.
	Filter string `json:"filter,omitempty" yaml:"filter,omitempty"`
	// TimeZone is the IANA zone of times that carry no offset. The default is UTC.
	TimeZone string `json:"time_zone,omitempty" yaml:"time_zone,omitempty"`
	// DateOrder and DecimalMark answer for each column whose own values leave the question open.
	DateOrder   DateOrder `json:"date_order,omitempty" yaml:"date_order,omitempty"`
	DecimalMark string    `json:"decimal_mark,omitempty" yaml:"decimal_mark,omitempty"`
	// MaxRejected is the error budget, a count or a percentage. See ParseBudget.
	MaxRejected string `json:"max_rejected,omitempty" yaml:"max_rejected,omitempty"`
}

// Column is one column of the table. Its values come from Source, Expression or FromPath.
type Column struct {
	Name string `json:"name,omitempty" yaml:"name,omitempty"`
	// Source is the field to read, matched without regard to case. The default is Name.
	Source string `json:"source,omitempty" yaml:"source,omitempty"`
	// Expression derives the value from other columns, dropped ones included.
	Expression string `json:"expression,omitempty" yaml:"expression,omitempty"`
	// FromPath is a regular expression over the file's name; the value is its first group, or the whole match.
	FromPath string `json:"from_path,omitempty" yaml:"from_path,omitempty"`
	// Drop keeps the column out of the table.
	Drop bool `json:"drop,omitempty" yaml:"drop,omitempty"`

	Type       batch.Type `json:"type,omitempty" yaml:"type,omitempty"`
	Role       Role       `json:"role,omitempty" yaml:"role,omitempty"`
	MultiValue bool       `json:"multi_value,omitempty" yaml:"multi_value,omitempty"`
	// Split cuts text at this separator into a multi-value column.
	Split string `json:"split,omitempty" yaml:"split,omitempty"`
	// Default is stored in place of null.
	Default *string `json:"default,omitempty" yaml:"default,omitempty"`
	// Trim removes white space around text. Other types always ignore it.
	Trim bool `json:"trim,omitempty" yaml:"trim,omitempty"`
	// NullValues are spellings that mean null, such as "NA".
	NullValues []string `json:"null_values,omitempty" yaml:"null_values,omitempty"`

	// DecimalMark, "." or ",", decides numbers such as 1,234 that could be read with either.
	DecimalMark string `json:"decimal_mark,omitempty" yaml:"decimal_mark,omitempty"`
	// Symbol is a currency or percent sign that may stand before or after a number.
	Symbol string `json:"symbol,omitempty" yaml:"symbol,omitempty"`
	// Padded accepts numbers with leading zeros, such as 007, which are otherwise rejected.
	Padded bool `json:"padded,omitempty" yaml:"padded,omitempty"`
	// TimeFormat is a Java pattern such as yyyyMMddHH, or epoch_days, epoch_hours, epoch_minutes, epoch_seconds,
	// epoch_millis, epoch_micros, epoch_nanos or spreadsheet_serial. Without it each value is read by its shape.
	TimeFormat string    `json:"time_format,omitempty" yaml:"time_format,omitempty"`
	DateOrder  DateOrder `json:"date_order,omitempty" yaml:"date_order,omitempty"`
	TimeZone   string    `json:"time_zone,omitempty" yaml:"time_zone,omitempty"`

	Encoding Encoding `json:"encoding,omitempty" yaml:"encoding,omitempty"`
	// Codec compresses a raw column, and implies that encoding. See Codecs and Column.Compression.
	Codec string `json:"codec,omitempty" yaml:"codec,omitempty"`
	// Declared is set for a table that another tool made.
	Declared Declared `json:"declared,omitzero" yaml:"declared,omitempty"`
}

// Role is how Pinot treats a column.
type Role string

// The roles.
const (
	Dimension Role = "dimension"
	Metric    Role = "metric"
	DateTime  Role = "datetime"
)

// DateOrder says how to read a date such as 03/04/2023.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	// YearFirst is for two-digit years, as in 23-04-26; a four-digit year in front needs no setting.
	YearFirst DateOrder = "ymd"
)

// Encoding is how a segment stores a column.
type Encoding string

// The encodings.
const (
	Dictionary Encoding = "dictionary"
	Raw        Encoding = "raw"
)
