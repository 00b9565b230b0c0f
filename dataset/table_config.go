package dataset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"decant/pinot"
	"decant/pinot/segment"
)

// tune adds encodings, indexes and settings to a config, in the forms that 0.11 and 1.x both follow.
func (s Spec) tune(config *pinot.TableConfig) {
	table := s.Table
	config.Tenants, config.Overrides = pinot.Tenants(table.Tenants), pinot.Patch(table.Overrides)
	if table.RetentionDays > 0 {
		config.Segments.RetentionTimeUnit, config.Segments.RetentionTimeValue = "DAYS", strconv.Itoa(table.RetentionDays)
	}
	if table.Dimension {
		config.IsDimension, config.Ingestion.Batch.SegmentIngestionType = true, pinot.Refresh
	}
	if table.SortedColumn != "" {
		config.Index.SortedColumn = []string{table.SortedColumn}
	}
	if p := table.Partition; p.Column != "" {
		config.Index.Partition = &pinot.PartitionConfig{Columns: map[string]pinot.ColumnPartition{p.Column: {Function: p.FunctionName(), Partitions: p.Count}}}
		config.Routing = &pinot.RoutingConfig{SegmentPrunerTypes: []string{"partition"}}
	}
	for _, column := range s.Mapping.Stored() {
		field := pinot.FieldConfig{Name: column.Name, EncodingType: pinot.DictionaryEncoding}
		if column.Encoding == Raw {
			config.Index.NoDictionaryColumns = append(config.Index.NoDictionaryColumns, column.Name)
			field.EncodingType, field.CompressionCodec = pinot.RawEncoding, column.Compression()
		}
		for _, index := range table.Indexes {
			if index.Column == column.Name {
				index.addTo(&config.Index, &field)
			}
		}
		if column.Encoding == Raw || len(field.IndexTypes) > 0 {
			config.Fields = append(config.Fields, field)
		}
	}
	for _, tree := range table.StarTrees {
		config.Index.StarTrees = append(config.Index.StarTrees, tree.config())
		// Without this, servers build no tree for a segment that comes without one.
		config.Index.DynamicStarTrees = true
	}
}

// Compression returns the codec of the resolved column when it is stored raw.
func (c Column) Compression() string { return cmp.Or(c.Codec, segment.Codec(c.Type, c.MultiValue)) }

func (x Index) addTo(lists *pinot.IndexConfig, field *pinot.FieldConfig) {
	listOf := map[IndexKind]*[]string{
		InvertedIndex: &lists.InvertedIndexColumns, RangeIndex: &lists.RangeIndexColumns,
		BloomIndex: &lists.BloomFilterColumns, JSONIndex: &lists.JSONIndexColumns,
	}
	if list := listOf[x.Kind]; list != nil {
		*list = append(*list, x.Column)
		return
	}
	field.IndexTypes = append(field.IndexTypes, strings.ToUpper(string(x.Kind)))
	if x.Kind == H3Index {
		field.Properties = map[string]string{"resolutions": strconv.Itoa(cmp.Or(x.Resolution, defaultResolution))}
	}
	if x.Kind == TimestampIndex {
		field.Timestamp = &pinot.TimestampConfig{Granularities: x.TimeGranularities()}
	}
}

// TimeGranularities returns those of a timestamp index, or the default.
func (x Index) TimeGranularities() []string {
	if len(x.Granularities) == 0 {
		return []string{defaultGranularity}
	}
	return slices.Clone(x.Granularities)
}

func (t StarTree) config() pinot.StarTreeConfig {
	config := pinot.StarTreeConfig{Dimensions: t.Dimensions, SkipStarNodes: t.SkipStarNodes, LeafRecords: t.Leaf()}
	for _, aggregate := range t.Aggregates {
		config.Pairs = append(config.Pairs, aggregate.Function+"__"+cmp.Or(aggregate.Column, "*"))
	}
	return config
}
