package pinot

import (
	"encoding/json"
	"slices"
)

// Schema lists a table's columns. Its Name is the table's.
type Schema struct {
	Name       string      `json:"schemaName"`
	Dimensions []FieldSpec `json:"dimensionFieldSpecs,omitempty"`
	Metrics    []FieldSpec `json:"metricFieldSpecs,omitempty"`
	DateTimes  []FieldSpec `json:"dateTimeFieldSpecs,omitempty"`
	PrimaryKey []string    `json:"primaryKeyColumns,omitempty"`
	// ColumnNulls has each column's NotNull decide whether it has nulls, in place of the table's NullHandlingEnabled.
	ColumnNulls bool `json:"enableColumnBasedNullHandling,omitempty"`
	// Complex and LegacyTime are only ever read, to refuse the table.
	Complex    []FieldSpec `json:"complexFieldSpecs,omitempty"`
	LegacyTime *struct{}   `json:"timeFieldSpec,omitempty"`
}

// The Format and Granularity of a TIMESTAMP among a Schema's DateTimes, spelt as every release accepts them.
const (
	TimestampFormat      = "1:MILLISECONDS:TIMESTAMP"
	TimestampGranularity = "1:MILLISECONDS"
)

// DefaultMaxLength is the length, in UTF-16 units, at which Pinot's own ingestion cuts a STRING without MaxLength.
const DefaultMaxLength = 512

// FieldSpec is one column of a Schema.
type FieldSpec struct {
	Name string `json:"name"`
	// DataType is INT, LONG, FLOAT, DOUBLE, BIG_DECIMAL, BOOLEAN, TIMESTAMP, STRING, JSON or BYTES.
	DataType string `json:"dataType"`
	// SingleValue is false for a multi-value column; nil means true.
	SingleValue *bool `json:"singleValueField,omitempty"`
	MaxLength   int   `json:"maxLength,omitempty"`
	// DefaultNullValue is text whatever the type: digits for a number, hex for BYTES.
	DefaultNullValue *string `json:"defaultNullValue,omitempty"`
	// Format and Granularity are required among DateTimes, and only there.
	Format      string `json:"format,omitempty"`
	Granularity string `json:"granularity,omitempty"`
	NotNull     bool   `json:"notNull,omitempty"`
	// Transform is the older place for a TransformConfig.
	Transform string `json:"transformFunction,omitempty"`
}

// MultiValue reports whether a row holds a list.
func (f FieldSpec) MultiValue() bool { return f.SingleValue != nil && !*f.SingleValue }

// UnmarshalJSON also accepts the default as a number or boolean, which is how Pinot gives it back.
func (f *FieldSpec) UnmarshalJSON(data []byte) error {
	type plain FieldSpec
	field := struct {
		*plain
		DefaultNullValue *Value `json:"defaultNullValue"`
	}{plain: (*plain)(f)}
	if err := json.Unmarshal(data, &field); err != nil {
		return err
	}
	if field.DefaultNullValue != nil {
		f.DefaultNullValue = &field.DefaultNullValue.Text
	}
	return nil
}

// Fields returns every column: dimensions, metrics, then date-times.
func (s Schema) Fields() []FieldSpec { return slices.Concat(s.Dimensions, s.Metrics, s.DateTimes) }
