package dataset

import (
	"fmt"
	"regexp"
	"slices"

	"decant/batch"
	"decant/problem"
)

// Limits of a Table.
const (
	MaxPartitions    = 256
	maxRetentionDays = 36_500
	MaxQueries       = 200
	MaxQueryBytes    = 128 << 10
)

var tenantName = regexp.MustCompile(`^[\w-]*$`)

// validateTuning checks indexes, partitioning, retention, keys and overrides.
func (s Spec) validateTuning(faults *problem.List) {
	for i := range s.Table.Indexes {
		s.validateIndex(faults, i)
	}
	for i := range s.Table.StarTrees {
		s.validateStarTree(faults, i)
	}
	for i, column := range s.Mapping.Columns {
		if column.Codec != "" && !slices.Contains(Codecs(), column.Codec) {
			faults.Add(ColumnPath(i, "codec"), "Column %s has the unknown codec %q; choose one of %v.", column.label(), column.Codec, Codecs())
		} else if column.Codec != "" && column.Encoding == Dictionary {
			faults.Add(ColumnPath(i, "codec"), "Column %s has a dictionary, and only raw values are compressed; store it raw or remove the codec.", column.label())
		}
	}
	s.validatePartition(faults)
	s.validateKey(faults)
	switch days := s.Table.RetentionDays; {
	case days < 0 || days > maxRetentionDays:
		faults.Add("table.retention_days", "Retention must be from 1 to %d days; leave it out to keep rows for ever.", maxRetentionDays)
	case days > 0 && s.Table.Dimension:
		faults.Add("table.retention_days", "Pinot never deletes a dimension table's rows by age; leave retention out.")
	case days > 0 && s.Table.TimeColumn == NoTimeColumn:
		faults.Add("table.retention_days", "Retention goes by the time column, and the table has none; choose one, or leave retention out.")
	}
	for _, tenant := range [][2]string{{"broker", s.Table.Tenants.Broker}, {"server", s.Table.Tenants.Server}} {
		if !tenantName.MatchString(tenant[1]) {
			faults.Add("table.tenants."+tenant[0], "%q is not a tenant's name, which has letters, digits, _ and - only.", tenant[1])
		}
	}
	s.Table.Overrides.validate(faults)
	*faults = append(*faults, problem.All(s.Table.Advice.Validate())...)
}

func (s Spec) validateIndex(faults *problem.List, i int) {
	index := s.Table.Indexes[i]
	at := func(key string) string { return fmt.Sprintf("table.indexes[%d].%s", i, key) }
	if kinds := IndexKinds()[1:]; !slices.Contains(kinds, index.Kind) {
		faults.Add(at("kind"), "The kind of index %q is unknown; choose one of %v, or sort with sorted_column.", index.Kind, kinds)
		return
	}
	if (Table{Indexes: s.Table.Indexes[:i]}).Has(index.Kind, index.Column) {
		faults.Add(at("column"), "Column %s has its %s twice; keep one.", index.Column, index.Kind.Title())
	} else if column, found := s.namedColumn(faults, at("column"), index.Column, "indexed"); found && index.Kind.Obstacle(column) != "" {
		faults.Add(at("column"), "Column %s can have no %s, because %s; change the column or remove the index.", column.Name, index.Kind.Title(), index.Kind.Obstacle(column))
	}
	for j, granularity := range index.Granularities {
		if index.Kind != TimestampIndex || !slices.Contains(Granularities(), granularity) || slices.Index(index.Granularities, granularity) < j {
			faults.Add(at("granularities"), "Only a timestamp index has granularities, each once, from %v.", Granularities())
			break
		}
	}
	if index.Resolution != 0 && (index.Kind != H3Index || index.Resolution < 0 || index.Resolution > maxResolution) {
		faults.Add(at("resolution"), "Only an H3 index has a resolution, from 1 to %d.", maxResolution)
	}
}

func (s Spec) validatePartition(faults *problem.List) {
	partition := s.Table.Partition
	if partition == (Partition{}) {
		return
	}
	if partition.Count < 2 || partition.Count > MaxPartitions {
		faults.Add("table.partition.count", "The number of partitions must be from 2 to %d.", MaxPartitions)
	}
	if !slices.Contains(PartitionFunctions(), partition.FunctionName()) {
		faults.Add("table.partition.function", "The partition function %q is unknown; choose one of %v.", partition.Function, PartitionFunctions())
	}
	column, found := s.namedColumn(faults, "table.partition.column", partition.Column, "its partition column")
	if found && PartitionObstacle(column) != "" {
		faults.Add("table.partition.column", "Rows cannot be partitioned by %s, because %s; choose another column.", column.Name, PartitionObstacle(column))
	} else if found && partition.Function == "Modulo" && column.Type == batch.String {
		faults.Add("table.partition.function", "Modulo needs whole numbers, and %s is STRING; choose Murmur.", column.Name)
	}
}

func (s Spec) validateKey(faults *problem.List) {
	table := s.Table
	if table.Dimension && len(table.PrimaryKey) == 0 {
		faults.Add("table.primary_key", "A dimension table needs a primary key; choose the columns that lookups go by.")
	}
	for i, name := range table.PrimaryKey {
		if slices.Index(table.PrimaryKey, name) < i {
			faults.Add("table.primary_key", "The primary key has %s twice; keep one.", name)
		} else if column, found := s.namedColumn(faults, "table.primary_key", name, "part of its primary key"); found && column.IsList() {
			faults.Add("table.primary_key", "Column %s holds lists, so it cannot be part of the primary key; choose another.", name)
		}
	}
	if !slices.Contains([]DuplicateKeys{"", FailOnDuplicates, KeepLast}, table.DuplicateKeys) {
		faults.Add("table.duplicate_keys", "The rule %q for duplicate keys is unknown; choose fail or keep_last.", table.DuplicateKeys)
	} else if table.DuplicateKeys == KeepLast && !table.Dimension {
		faults.Add("table.duplicate_keys", "Only a dimension table's keys are checked for duplicates; make it one, or leave the rule out.")
	}
}

// namedColumn finds the column that a setting names. A name that none has is a fault unless inference can still add it.
func (s Spec) namedColumn(faults *problem.List, field, name, purpose string) (Column, bool) {
	if name == "" {
		faults.Add(field, "Choose the column that is to be %s.", purpose)
		return Column{}, false
	}
	column, found := s.Mapping.Column(name)
	if _, hasUnnamed := s.Mapping.Column(""); !found && !s.Mapping.IsOpen() && !hasUnnamed {
		faults.Add(field, "The table has no column %q to be %s; choose one that it keeps.", name, purpose)
	}
	return column, found
}
