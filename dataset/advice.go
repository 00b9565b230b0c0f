package dataset

import (
	"slices"
	"strings"

	"decant/problem"
)

// Advice steers the suggestions that complete a new table's settings.
type Advice struct {
	// Queries are SQL statements that the table should answer quickly.
	Queries []string `json:"queries,omitempty" yaml:"queries,omitempty"`
	// Skip has the ids of suggestions that are switched off.
	Skip []string `json:"skip,omitempty" yaml:"skip,omitempty"`
	// Settled adds no suggestion: the table is complete as it is written.
	Settled bool `json:"settled,omitempty" yaml:"settled,omitempty"`
}

// WantsAdvice reports whether suggestions are to complete the draft. A resolved Spec gets none unasked, so that it
// gives the same table in every release.
func (s Spec) WantsAdvice() bool {
	isResolved := s.Version > 0 && !s.Mapping.IsOpen() && s.Table.TimeColumn != ""
	return !s.Table.Advice.Settled && (!isResolved || len(s.Table.Advice.Queries) > 0)
}

// PartitionSuggestion is the id of the suggestion to partition, by whichever column.
const PartitionSuggestion = "partition"

const starTreeSuggestion = "star_tree"

// SuggestionID returns the id of a suggestion, such as inverted:country. That of the order names no column, so that
// switching it off does not bring on the second best.
func SuggestionID[K ~string](kind K, columns ...string) string {
	if IndexKind(kind) == SortedIndex {
		return string(kind)
	}
	return string(kind) + ":" + strings.Join(slices.Sorted(slices.Values(columns)), ",")
}

// SuggestionID returns the id that the tree has as a suggestion.
func (t StarTree) SuggestionID() string { return SuggestionID(starTreeSuggestion, t.Dimensions...) }

// Skips reports whether a suggestion is switched off. So is a star-tree on some of the dimensions of one that is,
// since all the rows may call for two trees where a sample called for one.
func (a Advice) Skips(id string) bool {
	return slices.ContainsFunc(a.Skip, func(skipped string) bool { return covers(skipped, id) })
}

func covers(skipped, id string) bool {
	all, skipsTree := strings.CutPrefix(skipped, starTreeSuggestion+":")
	some, isTree := strings.CutPrefix(id, starTreeSuggestion+":")
	if !skipsTree || !isTree {
		return skipped == id
	}
	return !slices.ContainsFunc(strings.Split(some, ","), func(name string) bool { return !slices.Contains(strings.Split(all, ","), name) })
}

// Switch turns a suggestion on or off.
func (a *Advice) Switch(id string, on bool) {
	if on {
		a.Skip = slices.DeleteFunc(a.Skip, func(skipped string) bool { return covers(skipped, id) })
	} else if !a.Skips(id) {
		a.Skip = append(a.Skip, id)
	}
}

// SetIndex gives a column an index, or takes it away and keeps advice from bringing it back.
func (t *Table) SetIndex(kind IndexKind, column string, on bool) {
	t.Advice.Switch(SuggestionID(kind, column), on)
	switch {
	case kind == SortedIndex && on:
		t.SortedColumn = column
	case kind == SortedIndex && t.SortedColumn == column:
		t.SortedColumn = ""
	case on && !t.Has(kind, column):
		t.Indexes = append(t.Indexes, Index{Column: column, Kind: kind})
	case !on:
		t.Indexes = slices.DeleteFunc(t.Indexes, func(x Index) bool { return x.Kind == kind && x.Column == column })
	}
}

// WithoutIndexes returns a copy of the Spec whose table has no index, order or partitioning, and is advised none.
func (s Spec) WithoutIndexes() Spec {
	s = s.Clone()
	s.Table.SortedColumn, s.Table.Indexes, s.Table.StarTrees, s.Table.Partition = "", nil, nil, Partition{}
	s.Table.Advice = Advice{Settled: true}
	return s
}

// Validate holds the queries to their limits, which come from the 1 MB that ZooKeeper has for a table and its Spec.
func (a Advice) Validate() error {
	size := 0
	for _, query := range a.Queries {
		size += len(query)
	}
	if len(a.Queries) > MaxQueries || size > MaxQueryBytes {
		return problem.New(problem.Limit, "Advice takes up to %d queries and %d KB of SQL; keep one query of each shape.", MaxQueries, MaxQueryBytes>>10).At("table.advice.queries")
	}
	return nil
}
