// Package batch holds the two shapes in which data crosses packages: Records, which is what a source said,
// and Vector, which is what Pinot will store. Both are columns over buffers that their owner reuses.
package batch

// Type is a Pinot data type.
type Type string

// The data types.
const (
	Int        Type = "INT"
	Long       Type = "LONG"
	Float      Type = "FLOAT"
	Double     Type = "DOUBLE"
	BigDecimal Type = "BIG_DECIMAL"
	Boolean    Type = "BOOLEAN"
	Timestamp  Type = "TIMESTAMP"
	String     Type = "STRING"
	JSON       Type = "JSON"
	Bytes      Type = "BYTES"
)

// Types lists every Type, in the order in which forms offer them.
func Types() []Type {
	return []Type{String, Int, Long, Float, Double, BigDecimal, Boolean, Timestamp, JSON, Bytes}
}

// Storage names the slice of a Vector that holds a Type's values.
type Storage uint8

// The storages.
const (
	InInts Storage = iota
	InFloats
	InText
)

// Storage returns where a Vector keeps values of this type.
func (t Type) Storage() Storage {
	switch t {
	case Int, Long, Boolean, Timestamp:
		return InInts
	case Float, Double:
		return InFloats
	default:
		return InText
	}
}

// IsNumber reports whether values of this type can be added up.
func (t Type) IsNumber() bool {
	return t == Int || t == Long || t == Float || t == Double || t == BigDecimal
}
