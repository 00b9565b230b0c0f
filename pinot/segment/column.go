package segment

import (
	"decant/batch"
	"decant/problem"
)

// Role is a column's kind in the schema. It decides what is stored in place of null.
type Role uint8

// The roles.
const (
	Dimension Role = iota
	Metric
	DateTime
)

// String returns the role as segment metadata spells it.
func (r Role) String() string {
	switch r {
	case Metric:
		return "METRIC"
	case DateTime:
		return "DATE_TIME"
	default:
		return "DIMENSION"
	}
}

// Column says how to store one column.
type Column struct {
	Name string
	Role Role
	// Raw stores the values themselves rather than ids in a dictionary, which suits nearly unique ones.
	Raw bool
	// Codec compresses a raw column: PASS_THROUGH, SNAPPY, LZ4 or ZSTANDARD. The default is what Codec returns.
	Codec string
	// Format and Granularity are the schema's, for a datetime that is not a TIMESTAMP.
	Format, Granularity string
	// StandIn is the schema's defaultNullValue, if it has one.
	StandIn *string
	// Served says that the cluster is known to take the column's type in its role.
	Served       bool
	Partitioning Partitioning
}

// Check returns an Invalid error unless every supported release of Pinot can serve such a column.
// Writer.Add refuses what Check refuses.
func Check(column Column, t batch.Type, multiValue bool) error {
	refuse := func(reason string) error {
		return problem.New(problem.Invalid, "Column %s cannot be stored as asked: %s.", column.Name, reason)
	}
	switch {
	case !isType(t):
		return refuse("its type is not one of Pinot's. Choose another")
	case multiValue && column.Role != Dimension:
		return refuse("only a dimension can hold several values. Make it one")
	case multiValue && t != batch.String && (!t.IsNumber() || t == batch.BigDecimal):
		return refuse("a list can hold only INT, LONG, FLOAT, DOUBLE or STRING. Choose one of those")
	case column.Role == Metric && !t.IsNumber() && t != batch.Bytes:
		return refuse("a metric must be a number or BYTES. Make it a dimension")
	case column.Role == DateTime && t != batch.Timestamp && column.Format == "":
		return refuse("a datetime column must be a TIMESTAMP. Change its type, or make it a dimension")
	case t == batch.BigDecimal && column.Role != Metric && !column.Served:
		return refuse("Pinot 0.11 takes BIG_DECIMAL only as a metric. Make it one, or a STRING")
	case column.Partitioning.Count > 0 && !column.Partitioning.CanPartition(t, multiValue):
		return refuse("rows cannot be partitioned by its values. Choose a column of whole numbers or text")
	}
	return nil
}

func isType(t batch.Type) bool {
	return t.Storage() != batch.InText || t == batch.String || t == batch.JSON || t == batch.Bytes || t == batch.BigDecimal
}

// Codec names the compression of a raw column, for the compressionCodec of its field config. Single numbers are
// not compressed, so that a server reads any row's in place.
func Codec(t batch.Type, multiValue bool) string {
	if multiValue || t.Storage() == batch.InText {
		return "ZSTANDARD"
	}
	return "PASS_THROUGH"
}

// widthOf returns the bytes of one value of a type that is not stored as text.
func widthOf(t batch.Type) int {
	if t == batch.Int || t == batch.Boolean || t == batch.Float {
		return 4
	}
	return 8
}
