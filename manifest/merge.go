package manifest

import (
	"cmp"
	"reflect"
	"slices"

	"decant/dataset"
)

// Merge returns the Spec that a dataset should have. given is what its file says now, applied what that said last, if
// anything, and live the dataset's resolved Spec.
//
// What the file states is set, and what it has stopped stating is removed. What it has never stated stays, since that is
// what inference and advice chose. A complete file, as an export is, states everything outside its columns.
func Merge(given, applied, live dataset.Spec) dataset.Spec {
	given, live = given.Clone(), live.Clone()
	before := applied
	if IsComplete(given) {
		if before = live.Clone(); IsComplete(applied) {
			before.Mapping.Columns = applied.Mapping.Columns
		}
	}
	merged := mergeFields(given, before, live)
	merged.Name, merged.Version, merged.Mapping.AddFields = live.Name, live.Version, live.Mapping.AddFields
	merged.Mapping.Columns = mergeColumns(given, before.Mapping.Columns, live.Mapping.Columns)
	merged.Table.TimeColumn = cmp.Or(merged.Table.TimeColumn, live.Table.TimeColumn)
	merged.Table.Advice.Settled = merged.Table.Advice.Settled || live.Table.Advice.Settled
	if given.Stream.Format.Encoding == "" {
		merged.Stream.Format = mergeFields(given.Stream.Format, dataset.Stream{}.Format, live.Stream.Format)
	}
	merged.Stream.Consumer = cmp.Or(merged.Stream.Consumer, live.Stream.Consumer)
	skips := given.Table.Advice.Skips
	merged.Table.Indexes = mergeList(given.Table.Indexes, before.Table.Indexes, live.Table.Indexes, indexID, skips)
	merged.Table.StarTrees = mergeList(given.Table.StarTrees, before.Table.StarTrees, live.Table.StarTrees, dataset.StarTree.SuggestionID, skips)
	if given.Table.SortedColumn == "" && skips(dataset.SuggestionID(dataset.SortedIndex)) {
		merged.Table.SortedColumn = ""
	}
	if given.Table.Partition.Column == "" && skips(dataset.PartitionSuggestion) {
		merged.Table.Partition = dataset.Partition{}
	}
	return merged
}

// IsComplete reports whether a Spec leaves nothing about its table to inference and advice.
func IsComplete(spec dataset.Spec) bool {
	return spec.Version > 0 && !spec.Mapping.IsOpen() && spec.Table.TimeColumn != ""
}

func indexID(index dataset.Index) string { return dataset.SuggestionID(index.Kind, index.Column) }

// mergeFields applies Merge's rule to each field of a struct, and takes a list or a map as one value.
func mergeFields[T any](given, before, live T) T {
	var merge func(into, given, before reflect.Value)
	merge = func(into, given, before reflect.Value) {
		if into.Kind() == reflect.Struct {
			for i := range into.NumField() {
				merge(into.Field(i), given.Field(i), before.Field(i))
			}
		} else if !given.IsZero() || !before.IsZero() {
			into.Set(given)
		}
	}
	merge(reflect.ValueOf(&live).Elem(), reflect.ValueOf(given), reflect.ValueOf(before))
	return live
}

// mergeList applies Merge's rule to each element, and keeps the live order, so that a file's own is no change.
func mergeList[T any](given, before, live []T, id func(T) string, skipped func(id string) bool) (merged []T) {
	given = slices.Clone(given)
	for _, element := range live {
		same := func(other T) bool { return id(other) == id(element) }
		if i := slices.IndexFunc(given, same); i >= 0 {
			merged, given = append(merged, given[i]), slices.Delete(given, i, i+1)
		} else if !slices.ContainsFunc(before, same) && !skipped(id(element)) {
			merged = append(merged, element)
		}
	}
	return append(merged, given...)
}

// place finds a column by its name or, failing that, by the field that it reads. It passes over the places that are taken.
func place(columns []dataset.Column, wanted dataset.Column, taken func(int) bool) int {
	for _, matches := range []func(dataset.Column) bool{
		func(c dataset.Column) bool {
			return wanted.Name != "" && c.Name == wanted.Name && c.Drop == wanted.Drop
		},
		func(c dataset.Column) bool { return wanted.Field() != "" && c.Field() == wanted.Field() },
		func(c dataset.Column) bool {
			return wanted.Field() != "" && dataset.MatchKey(c.Field()) == dataset.MatchKey(wanted.Field())
		},
	} {
		for i, column := range columns {
			if !taken(i) && matches(column) {
				return i
			}
		}
	}
	return -1
}

// pair returns, for each wanted column, its place among columns or -1. Those that have their name there go first.
func pair(wanted, columns []dataset.Column) []int {
	places := slices.Repeat([]int{-1}, len(wanted))
	taken := make([]bool, len(columns))
	for _, byName := range []bool{true, false} {
		for i, column := range wanted {
			if places[i] >= 0 {
				continue
			}
			if j := place(columns, column, func(j int) bool { return taken[j] }); j >= 0 && (!byName || columns[j].Name == column.Name) {
				places[i], taken[j] = j, true
			}
		}
	}
	return places
}

func mergeColumns(file dataset.Spec, before, live []dataset.Column) []dataset.Column {
	given, isOpen := file.Mapping.Columns, file.Mapping.IsOpen()
	stated := make([]*dataset.Column, len(live))
	for i, j := range pair(before, live) {
		if j >= 0 {
			stated[j] = &before[i]
		}
	}
	var listed, added []dataset.Column
	places := pair(given, live)
	for i, j := range places {
		switch {
		case j >= 0:
			live[j] = mergeColumn(given[i], *cmp.Or(stated[j], &dataset.Column{}), live[j])
			listed = append(listed, live[j])
		case isOpen && given[i].Name == "" && given[i].Default == nil && place(before, given[i], func(int) bool { return false }) >= 0:
			// It amends a field that the source turned out not to have, and so got no column.
		default:
			listed, added = append(listed, given[i]), append(added, given[i])
		}
	}
	var open []dataset.Column
	for j, column := range live {
		switch isListed := slices.Contains(places, j); {
		case isListed || isOpen && stated[j] == nil:
			open = append(open, column)
		case isOpen && !column.IsDerived():
			open = append(open, mergeColumn(dataset.Column{}, *stated[j], column))
		case stated[j] == nil && (column.Drop || file.Sync.OnDrift == dataset.AddColumns):
			listed = append(listed, column) // a new field of the source, which was ignored or added
		}
	}
	if isOpen {
		return append(open, added...)
	}
	return listed
}

func mergeColumn(given, before, live dataset.Column) dataset.Column {
	if given.Type != "" && given.Type != live.Type {
		// What was inferred for one type does not hold for another.
		live = dataset.Column{Name: live.Name, Source: live.Source}
	}
	merged := mergeFields(given, before, live)
	merged.Name, merged.Type = cmp.Or(merged.Name, live.Name), cmp.Or(merged.Type, live.Type)
	merged.Role, merged.Encoding = cmp.Or(merged.Role, live.Role), cmp.Or(merged.Encoding, live.Encoding)
	merged.Source, merged.Expression, merged.FromPath = given.Field(), given.Expression, given.FromPath
	if !given.IsDerived() && given.Source == "" && (given.Name == "" || before.Source == "") {
		merged.Source = cmp.Or(live.Source, given.Name) // a column that is only named goes on reading its field
	}
	return merged
}
