package dataset

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"decant/pinot"
)

// Adopted returns the Spec of a table that becomes a dataset filled by uploads: FromTable's, with those of the table's
// indexes and settings that a Spec can express. The others stay in Pinot's config.
func Adopted(table *pinot.Table) (Spec, error) {
	spec, err := FromTable(table)
	if err != nil {
		return Spec{}, err
	}
	config, t := table.TableConfig, &spec.Table
	spec.Version, spec.Source, spec.Sync, spec.Writes, spec.Stream = Version, Source{}, Sync{}, Writes{}, Stream{}
	t.Replication, _ = strconv.Atoi(config.Segments.Replication) // without one, the default holds
	t.RetentionDays = int(math.Ceil(config.Retention().Hours() / 24))
	t.Tenants, t.Indexes, t.StarTrees, t.Advice.Settled = Tenants(config.Tenants), nil, nil, true
	for _, tenant := range []*string{&t.Tenants.Broker, &t.Tenants.Server} {
		if *tenant == pinot.DefaultTenant {
			*tenant = ""
		}
	}
	for _, column := range spec.Mapping.Stored() {
		t.Indexes = append(t.Indexes, slices.DeleteFunc(indexesOf(column.Name, config), func(x Index) bool { return x.Kind.Obstacle(column) != "" })...)
	}
	for _, tree := range config.Index.StarTrees {
		if t.StarTrees = append(t.StarTrees, starTreeOf(tree)); spec.Validate() != nil {
			t.StarTrees = t.StarTrees[:len(t.StarTrees)-1]
		}
	}
	return spec, spec.Validate()
}

func indexesOf(column string, config pinot.TableConfig) (indexes []Index) {
	lists := map[IndexKind][]string{
		InvertedIndex: config.Index.InvertedIndexColumns, RangeIndex: config.Index.RangeIndexColumns,
		BloomIndex: config.Index.BloomFilterColumns, JSONIndex: config.Index.JSONIndexColumns,
	}
	var field pinot.FieldConfig
	if i := slices.IndexFunc(config.Fields, func(f pinot.FieldConfig) bool { return f.Name == column }); i >= 0 {
		field = config.Fields[i]
	}
	for _, kind := range IndexKinds()[1:] {
		if list, isListed := lists[kind]; isListed && !slices.Contains(list, column) || !isListed && !slices.Contains(field.IndexTypes, strings.ToUpper(string(kind))) {
			continue
		}
		index := Index{Column: column, Kind: kind}
		if kind == TimestampIndex && field.Timestamp != nil {
			index.Granularities = field.Timestamp.Granularities
		} else if kind == H3Index {
			index.Resolution, _ = strconv.Atoi(field.Properties["resolutions"]) // several of them show as set outside
		}
		indexes = append(indexes, index)
	}
	return indexes
}

func starTreeOf(config pinot.StarTreeConfig) StarTree {
	tree := StarTree{Dimensions: config.Dimensions, SkipStarNodes: config.SkipStarNodes, LeafRecords: config.LeafRecords}
	for _, pair := range config.Pairs {
		function, column, _ := strings.Cut(pair, "__")
		tree.Aggregates = append(tree.Aggregates, Aggregate{Function: strings.ToUpper(function), Column: strings.TrimPrefix(column, "*")})
	}
	return tree
}
