package dataset

import (
	"cmp"
	"slices"
	"strings"
)

// NoTimeColumn is the Table.TimeColumn of a table without one. It is not a legal column name.
const NoTimeColumn = "-"

// Table holds the settings of the Pinot table.
type Table struct {
	// TimeColumn is a column's name, NoTimeColumn, or empty to have it chosen.
	TimeColumn string `json:"time_column,omitempty" yaml:"time_column,omitempty"`
	// SortedColumn orders the rows of each segment.
	SortedColumn string     `json:"sorted_column,omitempty" yaml:"sorted_column,omitempty"`
	Indexes      []Index    `json:"indexes,omitempty" yaml:"indexes,omitempty"`
	StarTrees    []StarTree `json:"star_trees,omitempty" yaml:"star_trees,omitempty"`
	Partition    Partition  `json:"partition,omitzero" yaml:"partition,omitempty"`

	// Replication is the number of copies of each segment. The default is 1.
	Replication int `json:"replication,omitempty" yaml:"replication,omitempty"`
	// RetentionDays has Pinot delete a segment once its newest row is that old. The default is never.
	RetentionDays int     `json:"retention_days,omitempty" yaml:"retention_days,omitempty"`
	Tenants       Tenants `json:"tenants,omitzero" yaml:"tenants,omitempty"`
	// SegmentRows and SegmentMB, the latter before compression, bound a segment's size.
	SegmentRows int `json:"segment_rows,omitempty" yaml:"segment_rows,omitempty"`
	SegmentMB   int `json:"segment_mb,omitempty" yaml:"segment_mb,omitempty"`

	// Dimension copies the table to every server, where lookUp finds its rows by PrimaryKey.
	Dimension  bool     `json:"dimension,omitempty" yaml:"dimension,omitempty"`
	PrimaryKey []string `json:"primary_key,omitempty" yaml:"primary_key,omitempty"`
	// DuplicateKeys says what becomes of a dimension table's rows that share a key. The default is FailOnDuplicates.
	DuplicateKeys DuplicateKeys `json:"duplicate_keys,omitempty" yaml:"duplicate_keys,omitempty"`

	Overrides Overrides `json:"overrides,omitempty" yaml:"overrides,omitempty"`
	Advice    Advice    `json:"advice,omitzero" yaml:"advice,omitempty"`
}

// Tenants names the brokers and the servers that hold the table. Empty means Pinot's DefaultTenant.
type Tenants struct {
	Broker string `json:"broker,omitempty" yaml:"broker,omitempty"`
	Server string `json:"server,omitempty" yaml:"server,omitempty"`
}

// Partition gives each segment the rows of one share of a column's values, so that a broker can skip the others.
type Partition struct {
	Column string `json:"column,omitempty" yaml:"column,omitempty"`
	Count  int    `json:"count,omitempty" yaml:"count,omitempty"`
	// Function is one of PartitionFunctions. The default is the first.
	Function string `json:"function,omitempty" yaml:"function,omitempty"`
}

// PartitionFunctions lists those that every supported release has.
func PartitionFunctions() []string { return []string{"Murmur", "Modulo", "HashCode", "ByteArray"} }

// FunctionName returns the function, or the default.
func (p Partition) FunctionName() string { return cmp.Or(p.Function, PartitionFunctions()[0]) }

// DuplicateKeys is a rule for rows that share a primary key.
type DuplicateKeys string

// The rules.
const (
	FailOnDuplicates DuplicateKeys = "fail"
	// KeepLast keeps the row that comes last in the input, and counts the others as filtered.
	KeepLast DuplicateKeys = "keep_last"
)

// Codecs lists the compressions of a raw column.
func Codecs() []string { return []string{"PASS_THROUGH", "LZ4", "SNAPPY", "ZSTANDARD"} }

// Column returns the stored column of that name.
func (m *Mapping) Column(name string) (Column, bool) {
	i := slices.IndexFunc(m.Columns, func(c Column) bool { return c.Name == name && !c.Drop })
	if i < 0 {
		return Column{}, false
	}
	return m.Columns[i], true
}

// NeedsDictionary reports whether one of the table's settings works only if the column has a dictionary.
func (t Table) NeedsDictionary(column Column) bool {
	column.Encoding = Raw
	return t.SortedColumn == column.Name ||
		slices.ContainsFunc(t.Indexes, func(x Index) bool { return x.Column == column.Name && x.Kind.needsDictionary(column) }) ||
		slices.ContainsFunc(t.StarTrees, func(tree StarTree) bool { return slices.Contains(tree.Dimensions, column.Name) })
}

// ForgetColumns clears every setting that names a column.
func (t *Table) ForgetColumns() {
	t.TimeColumn, t.SortedColumn, t.Indexes, t.StarTrees, t.Partition, t.Advice.Skip = "", "", nil, nil, Partition{}, nil
	t.Dimension, t.PrimaryKey, t.DuplicateKeys = false, nil, ""
}

// RenameColumn makes the settings follow a column to its new name or, given none, leave the column out.
func (t *Table) RenameColumn(from, to string) {
	if from == "" || from == to {
		return
	}
	rename := func(name *string) {
		if *name == from {
			*name = to
		}
	}
	renameAll := func(names []string) []string {
		for i := range names {
			rename(&names[i])
		}
		return slices.DeleteFunc(names, func(name string) bool { return name == "" })
	}
	rename(&t.TimeColumn)
	rename(&t.SortedColumn)
	if rename(&t.Partition.Column); t.Partition.Column == "" {
		t.Partition = Partition{}
	}
	t.PrimaryKey = renameAll(t.PrimaryKey)
	for i := range t.Indexes {
		rename(&t.Indexes[i].Column)
	}
	t.Indexes = slices.DeleteFunc(t.Indexes, func(x Index) bool { return x.Column == "" })
	for i := range t.StarTrees {
		tree := &t.StarTrees[i]
		tree.Dimensions, tree.SkipStarNodes = renameAll(tree.Dimensions), renameAll(tree.SkipStarNodes)
		tree.Aggregates = slices.DeleteFunc(tree.Aggregates, func(a Aggregate) bool { return a.Column == from && to == "" })
		for j := range tree.Aggregates {
			rename(&tree.Aggregates[j].Column)
		}
	}
	t.StarTrees = slices.DeleteFunc(t.StarTrees, func(tree StarTree) bool { return len(tree.Dimensions) == 0 || len(tree.Aggregates) == 0 })
	for i, id := range t.Advice.Skip {
		if kind, columns, found := strings.Cut(id, ":"); found {
			t.Advice.Skip[i] = kind + ":" + strings.Join(renameAll(strings.Split(columns, ",")), ",")
		}
	}
	t.Advice.Skip = slices.DeleteFunc(t.Advice.Skip, func(id string) bool { return strings.HasSuffix(id, ":") })
}
