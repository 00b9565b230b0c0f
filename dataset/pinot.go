package dataset

import (
	"math"
	"strconv"

	"decant/batch"
	"decant/pinot"
	"decant/pinot/segment"
)

// specKey is where a table's custom config holds its Spec.
const specKey = "decant.spec"

// Schema returns the Pinot schema of a resolved Spec.
func (s Spec) Schema() pinot.Schema {
	schema := pinot.Schema{Name: s.Name, PrimaryKey: s.Table.PrimaryKey}
	for _, column := range s.Mapping.Stored() {
		field := pinot.FieldSpec{Name: column.Name, DataType: string(column.Type)}
		if column.MultiValue {
			field.SingleValue = new(false)
		}
		// Our segments are never cut, but whatever else feeds the table would cut at 512 characters, and Pinot 0.11
		// cannot raise the limit later.
		if column.Type == batch.String {
			field.MaxLength = math.MaxInt32
		}
		switch column.Role {
		case Metric:
			schema.Metrics = append(schema.Metrics, column.Declared.applyTo(field))
		case DateTime:
			field.Format, field.Granularity = pinot.TimestampFormat, pinot.TimestampGranularity
			schema.DateTimes = append(schema.DateTimes, column.Declared.applyTo(field))
		default:
			schema.Dimensions = append(schema.Dimensions, column.Declared.applyTo(field))
		}
	}
	return schema
}

// TableConfig returns the Pinot table config of a resolved Spec, which carries the Spec itself for later loads.
func (s Spec) TableConfig() pinot.TableConfig {
	// Leniency towards one load is none towards the next, and the sync settings change without the table.
	s.Mapping.MaxRejected, s.Sync = "", Sync{}
	config := pinot.TableConfig{
		Name: s.Name, Type: pinot.Offline,
		Segments: pinot.SegmentsConfig{TimeColumn: s.Table.Time(), Replication: strconv.Itoa(max(1, s.Table.Replication))},
		Index:    pinot.IndexConfig{NullHandlingEnabled: true},
		Ingestion: &pinot.IngestionConfig{
			Batch: &pinot.BatchIngestionConfig{SegmentIngestionType: pinot.Append, SegmentIngestionFrequency: pinot.Daily},
		},
		Metadata: pinot.Metadata{CustomConfigs: map[string]string{specKey: string(s.JSON())}},
	}
	s.tune(&config)
	return config
}

// CheckStorable returns an error unless every supported release can serve the resolved column.
func (c Column) CheckStorable() error { return segment.Check(c.Segment(), c.Type, c.MultiValue) }
