package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"decant/batch"
	"decant/pinot"
	"decant/pinot/segment"
)

// obstaclesOf lists what Pinot's own ingestion would do for this table and our segments would not. Spec is what
// FromTable has made of the table so far, and isOurs says that the table holds one.
func obstaclesOf(table *pinot.Table, spec Spec, isOurs bool) []string {
	var obstacles []string
	config := table.TableConfig
	for _, column := range spec.Mapping.Stored() {
		if obstacle := column.obstacle(column.Name == spec.Table.Time()); obstacle != "" {
			obstacles = append(obstacles, obstacle)
		}
	}
	for _, field := range table.Schema.Complex {
		obstacles = append(obstacles, "the type "+field.DataType+" of column "+field.Name)
	}
	if table.Schema.LegacyTime != nil {
		obstacles = append(obstacles, "its timeFieldSpec, which a dateTimeFieldSpec can replace")
	}
	if ingestion := config.Ingestion; ingestion != nil {
		if ingestion.ComplexType != nil && !isOurs {
			obstacles = append(obstacles, "its complexTypeConfig")
		}
		if len(ingestion.Enrichments) > 0 {
			obstacles = append(obstacles, "its enrichmentConfigs")
		}
		if ingestion.SchemaConforming != nil {
			obstacles = append(obstacles, "its schemaConformingTransformerConfig")
		}
	}
	if config.Upsert != nil && config.Upsert.Mode != "NONE" || config.Dedup != nil {
		obstacles = append(obstacles, "its rule for rows that share a primary key")
	}
	return obstacles
}

func (c Column) obstacle(isTimeColumn bool) string {
	standIn := batch.Vector{Type: c.Type}
	switch {
	case SafeName(c.Name) != c.Name:
		return fmt.Sprintf("the column name %q, which has more than letters, digits and _", c.Name)
	case c.MultiValue && c.CheckStorable() != nil:
		return "the lists of " + string(c.Type) + " in column " + c.Name
	case c.CheckStorable() != nil:
		return "the type " + string(c.Type) + " of column " + c.Name
	case c.Declared.StandIn != nil && !segment.AddSpelled(&standIn, *c.Declared.StandIn):
		return "the defaultNullValue of column " + c.Name
	}
	if _, err := c.Clock(); isTimeColumn && err != nil {
		return "the time format " + c.Declared.Format + " of column " + c.Name
	}
	return ""
}

// followPartitioning gives the Spec the table's partitioning, or returns the obstacle.
func (s *Spec) followPartitioning(config *pinot.PartitionConfig) []string {
	s.Table.Partition = Partition{}
	if config == nil || len(config.Columns) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(config.Columns))
	if len(names) > 1 {
		return []string{"its partitioning by several columns (" + strings.Join(names, ", ") + ")"}
	}
	wanted := config.Columns[names[0]]
	i := slices.IndexFunc(s.Mapping.Columns, func(c Column) bool { return c.Name == names[0] && !c.Drop })
	f := slices.IndexFunc(segment.PartitionFunctions(), func(name string) bool { return strings.EqualFold(name, wanted.Function) })
	switch {
	case wanted.Partitions == 1:
		return nil
	case i < 0 || f < 0 || len(wanted.Settings) > 0:
		return []string{"the partition function " + wanted.Function + " of column " + names[0] + " as it is set up"}
	case wanted.Partitions > MaxPartitions:
		return []string{fmt.Sprintf("its %d partitions, which are more than %d", wanted.Partitions, MaxPartitions)}
	}
	column, function := &s.Mapping.Columns[i], segment.PartitionFunctions()[f]
	if !(segment.Partitioning{Function: function}).CanPartition(column.Type, column.MultiValue) {
		return []string{"its partitioning by " + function + " of the " + string(column.Type) + " column " + column.Name}
	}
	s.Table.Partition = Partition{Column: column.Name, Count: wanted.Partitions}
	if !slices.Contains(PartitionFunctions(), function) {
		column.Declared.PartitionFunction = function
	} else if function != s.Table.Partition.FunctionName() {
		s.Table.Partition.Function = function
	}
	return nil
}
