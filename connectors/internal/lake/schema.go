package lake

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/formats"
	"decant/problem"
	"decant/wording"
)

// Schema is a table's columns.
type Schema struct {
	Fields []Field
	// ByID says that a file with field ids is read by those.
	ByID bool
}

// Field is a column, or a member of a struct.
type Field struct {
	Name string
	ID   int32
	// Stored are the names that it has in a file which is not read by id.
	Stored []string
	Type   Type
	// Default is its value in a file that lacks it.
	Default Value
}

// Kind is a sort of Type.
type Kind uint8

// The kinds. A Void column is always null, an Instant has a zone and a WallTime has none.
const (
	Void Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Decimal
	Date
	Instant
	WallTime
	String
	UUID
	Binary
	Struct
	List
	Map
)

// Type is that of a Field.
type Type struct {
	Kind Kind
	// Scale is a Decimal's.
	Scale int
	// Members are a Struct's.
	Members []Field
	// Element is a List's, or a Map's value.
	Element *Type
}

// MapOf returns the type of a map. One whose keys are not scalars is read as the list of its entries.
func MapOf(keyID int32, key Type, valueID int32, value Type) Type {
	if key.Kind < Struct {
		return Type{Kind: Map, Element: &value}
	}
	return Type{Kind: List, Element: &Type{Kind: Struct, Members: []Field{
		{Name: "key", ID: keyID, Stored: []string{"key"}, Type: key}, {Name: "value", ID: valueID, Stored: []string{"value"}, Type: value},
	}}}
}

var decimalType = regexp.MustCompile(`^decimal\(\s*\d{1,2}\s*,\s*(\d{1,2})\s*\)$`)

// ScalarNamed returns the type of a column that is written as decimal(9, 2), or is among a format's names.
func ScalarNamed(column, name string, kinds map[string]Kind) (Type, error) {
	if match := decimalType.FindStringSubmatch(name); match != nil {
		scale, err := strconv.Atoi(match[1])
		return Type{Kind: Decimal, Scale: scale}, err
	}
	if kind, known := kinds[name]; known {
		return Type{Kind: kind}, nil
	}
	return Type{}, Unsupported("the type "+wording.Value(name)+" in column "+wording.Value(column), "Copy the table with that column cast to a string.")
}

// CheckDepth refuses a schema at this level of nesting if that is too deep.
func CheckDepth(depth int) error {
	if depth > formats.MaxDepth {
		return problem.New(problem.Limit, "The table's schema is nested more than %d levels deep. Flatten it.", formats.MaxDepth).At("path")
	}
	return nil
}

// declared returns the type of a scalar, or of the elements of a list of scalars.
func (t Type) declared() batch.Type {
	if t.Kind == List {
		t = *t.Element
	}
	return [Map + 1]batch.Type{
		Boolean: batch.Boolean, Int: batch.Int, Long: batch.Long, Float: batch.Float, Double: batch.Double, Decimal: batch.BigDecimal,
		Date: batch.Timestamp, Instant: batch.Timestamp, WallTime: batch.Timestamp, String: batch.String, UUID: batch.String, Binary: batch.Bytes,
	}[t.Kind]
}

// Value is a cell that is kept in a table's log. The zero Value is null.
type Value struct {
	Kind batch.Kind
	Text string
}

var decimalText = regexp.MustCompile(`^[-+]?\d{1,80}(\.\d{0,80})?([eE][-+]?\d{1,2})?$`)

// Parse spells a value of the log as one of a file would be. Bytes are in hex, and an Instant without a zone is in UTC.
func (t Type) Parse(text string) (Value, error) {
	switch t.Kind {
	case Boolean:
		if truth, err := strconv.ParseBool(text); err == nil {
			return Value{batch.BoolCell, strconv.FormatBool(truth)}, nil
		}
	case Int, Long:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Value{batch.NumberCell, strconv.FormatInt(n, 10)}, nil
		}
	case Float, Double:
		bits := map[Kind]int{Float: 32, Double: 64}[t.Kind]
		if f, err := strconv.ParseFloat(text, bits); err == nil {
			return Value{batch.NumberCell, string(batch.AppendFloat(nil, f, bits))}, nil
		}
	case Decimal:
		if decimalText.MatchString(text) {
			if exact, ok := new(big.Rat).SetString(text); ok {
				return Value{batch.NumberCell, exact.FloatString(t.Scale)}, nil
			}
		}
	case Date, Instant, WallTime:
		if spelled, ok := t.parseTime(text); ok {
			return Value{batch.TimeCell, spelled}, nil
		}
	case String, UUID:
		return Value{batch.StringCell, strings.ToValidUTF8(text, "\ufffd")}, nil
	case Binary:
		if raw, err := hex.DecodeString(text); err == nil {
			return Value{batch.BinaryCell, string(raw)}, nil
		}
	}
	return Value{}, fmt.Errorf("%s does not suit its column's type", wording.Value(text))
}

func (t Type) parseTime(text string) (string, bool) {
	const wallTime = "2006-01-02T15:04:05.999999999"
	for _, layout := range []string{time.DateOnly, wallTime, time.RFC3339Nano} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return at.UTC().Format(map[Kind]string{Date: time.DateOnly, Instant: time.RFC3339Nano, WallTime: wallTime}[t.Kind]), true
		}
	}
	return "", false
}
