package dataset

import (
	"cmp"
	"math"

	"decant/batch"
	"decant/pinot"
	"decant/pinot/segment"
)

// Declared is what a table's schema and config ask of a column beyond what Decant would choose. FromTable fills it in.
type Declared struct {
	// Format and Granularity are Pinot's, such as 1:DAYS:EPOCH and 1:DAYS, for a datetime that is not a TIMESTAMP.
	Format      string `json:"format,omitempty" yaml:"format,omitempty"`
	Granularity string `json:"granularity,omitempty" yaml:"granularity,omitempty"`
	// StandIn is stored for null, if it is not the type's usual one.
	StandIn *string `json:"stand_in,omitempty" yaml:"stand_in,omitempty"`
	// NoNulls says that the table does not tell null from its stand-in.
	NoNulls bool `json:"no_nulls,omitempty" yaml:"no_nulls,omitempty"`
	// MaxLength is where Pinot's own ingestion would cut text.
	MaxLength int `json:"max_length,omitempty" yaml:"max_length,omitempty"`
	// Served says that the cluster takes the column's type in its role, though Decant would not choose it.
	Served bool `json:"served,omitempty" yaml:"served,omitempty"`
	// PartitionFunction replaces that of Table.Partition by one that not every release has.
	PartitionFunction string `json:"partition_function,omitempty" yaml:"partition_function,omitempty"`
	// Optional marks a field that a file may lack, since a transform then gives the value.
	Optional bool `json:"optional,omitempty" yaml:"optional,omitempty"`
}

func declaredBy(table *pinot.Table, field pinot.FieldSpec, role Role) Declared {
	t := batch.Type(field.DataType)
	d := Declared{
		StandIn: field.DefaultNullValue, NoNulls: !table.TableConfig.Index.NullHandlingEnabled,
		Served: (t == batch.BigDecimal && role == Dimension) || (t == batch.Bytes && role == Metric),
	}
	if table.Schema.ColumnNulls {
		d.NoNulls = field.NotNull
	}
	if role == DateTime && t != batch.Timestamp {
		d.Format, d.Granularity = field.Format, field.Granularity
	}
	if t == batch.String && field.MaxLength != math.MaxInt32 {
		d.MaxLength = cmp.Or(field.MaxLength, pinot.DefaultMaxLength)
	}
	return d
}

func (d Declared) applyTo(field pinot.FieldSpec) pinot.FieldSpec {
	field.Format, field.Granularity = cmp.Or(d.Format, field.Format), cmp.Or(d.Granularity, field.Granularity)
	field.DefaultNullValue = d.StandIn
	return field
}

// HoldsTimes reports whether the resolved column can be a datetime.
func (c Column) HoldsTimes() bool { return c.Type == batch.Timestamp || c.Declared.Format != "" }

// Segment returns the column as the segment writer knows it, apart from partitioning.
func (c Column) Segment() segment.Column {
	roles := map[Role]segment.Role{Dimension: segment.Dimension, Metric: segment.Metric, DateTime: segment.DateTime}
	return segment.Column{
		Name: c.Name, Role: roles[c.Role], Raw: c.Encoding == Raw, Codec: c.Codec,
		Format: c.Declared.Format, Granularity: c.Declared.Granularity, StandIn: c.Declared.StandIn, Served: c.Declared.Served,
	}
}

// SegmentColumns returns the stored columns of a resolved Spec as the segment writer knows them.
func (s Spec) SegmentColumns() []segment.Column {
	var columns []segment.Column
	for _, c := range s.Mapping.Stored() {
		column := c.Segment()
		if p := s.Table.Partition; p.Column == c.Name {
			column.Partitioning = segment.Partitioning{Function: cmp.Or(c.Declared.PartitionFunction, p.FunctionName()), Count: p.Count}
		}
		columns = append(columns, column)
	}
	return columns
}
