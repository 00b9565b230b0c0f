package minion

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/expr"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
)

// Fit returns a resolved Spec as minions can follow it, with a note on each change that shows. The records are a reshaped
// sample of the files' own fields. The columns of an existing table, which may be nil, keep their names.
func Fit(spec, draft dataset.Spec, existing *dataset.Spec, records *batch.Records, release pinot.Capabilities) (_ dataset.Spec, notes []string) {
	spec = spec.Clone()
	if draft.Table.SortedColumn == "" { // it was only a suggestion
		spec.Table.SortedColumn = ""
	}
	if draft.Table.Partition.Column == "" {
		spec.Table.Partition = dataset.Partition{}
	}
	m := &spec.Mapping
	isReferredTo := m.Filter != "" || slices.ContainsFunc(m.Columns, func(c dataset.Column) bool { return c.Expression != "" })
	for _, fitting := range mapping.Fit(spec, records, release) {
		before, after := fitting.Before, fitting.After
		i := slices.IndexFunc(m.Columns, func(c dataset.Column) bool { return c.Name == before.Name && c.Field() == before.Field() })
		if !slices.ContainsFunc(records.Fields, func(f batch.Field) bool { return f.Name == after.Field() }) {
			continue
		}
		if existing != nil {
			if _, isStored := existing.Mapping.Column(before.Name); isStored && after.Name != before.Name {
				continue // translating says what is in the way
			}
		}
		if m.Columns[i] = after; after.Name == before.Name {
			continue
		}
		notes = append(notes, fitting.Note())
		spec.Table.RenameColumn(before.Name, after.Name)
		if after.Name, after.Drop = before.Name, true; isReferredTo {
			m.Columns = append(m.Columns, after)
		}
	}
	return spec, notes
}

// Refit gives a draft the names that Fit gave its columns when the table was made from it. A first run that is
// repeated still has the draft.
func Refit(draft, existing dataset.Spec) dataset.Spec {
	draft = draft.Clone()
	stored := existing.Mapping.Stored()
	for _, column := range stored {
		former := column.Field()
		if column.IsDerived() || !strings.HasPrefix(column.Name, former+"_") || slices.ContainsFunc(stored, func(c dataset.Column) bool { return c.Name == former }) {
			continue
		}
		draft.Table.RenameColumn(former, column.Name)
		i := slices.IndexFunc(draft.Mapping.Columns, func(c dataset.Column) bool {
			return !c.Drop && !c.IsDerived() && c.Field() == former && cmp.Or(c.Name, former) == former
		})
		if i < 0 {
			continue
		}
		draft.Mapping.Columns[i] = column
		for _, twin := range existing.Mapping.Columns { // expressions know the column by its former name
			if twin.Drop && twin.Name == former {
				draft.Mapping.Columns = append(draft.Mapping.Columns, twin)
			}
		}
	}
	return draft
}

// CheckTable returns a problem.List of the table's settings that minions would not follow.
func CheckTable(table dataset.Table) error {
	var faults problem.List
	if table.SortedColumn != "" {
		faults.Add("table.sorted_column", "Pinot's minions do not sort rows, so they cannot fill a table sorted by %s. Use the direct engine, or no sorted column.", table.SortedColumn)
	}
	if table.Partition.Column != "" {
		faults.Add("table.partition", "Pinot's minions make one segment of each file, so they cannot partition by %s. Use the direct engine, or no partitions.", table.Partition.Column)
	}
	if table.Dimension {
		faults.Add("table.dimension", "Pinot's minions do not check that keys are unique, which a dimension table needs. Use the direct engine.")
	}
	return faults.Err()
}

// Translate spells the Mapping for one file. What a column takes from the file's path becomes a constant: fromFolders has
// the fields that folders such as day=2023-04-26/ give and that the file lacks.
func Translate(spec dataset.Spec, file string, fromFolders map[string]string, release pinot.Capabilities) (*mapping.Translation, error) {
	columns := slices.Clone(spec.Mapping.Columns)
	for i := range columns {
		c := &columns[i]
		value := fromFolders[dataset.MatchKey(c.Field())]
		if pattern, err := regexp.Compile(c.FromPath); err == nil && c.FromPath != "" {
			value = mapping.PathValue(pattern, file)
		}
		if value != "" {
			c.Source, c.FromPath, c.Expression = "", "", expr.PinotText(value)
		}
	}
	spec.Mapping.Columns = columns
	translation, err := mapping.Translate(spec, release)
	if err != nil {
		return nil, err
	}
	translation.FailUnfit()
	return translation, nil
}

// Uncounted returns the keys of a receipt that minions leave unknown for a Mapping, and sentences on all that they do not count.
func Uncounted(m dataset.Mapping) (keys, notes []string) {
	if m.Filter != "" {
		keys = append(keys, "read", "filtered")
		notes = append(notes, "Pinot's minions do not count the rows that the filter leaves out, so the receipt shows only those that were loaded.")
	}
	if len(m.Unnest) > 0 {
		keys = append(keys, "read", "unnested")
		notes = append(notes, "Pinot's minions do not count the rows that unnesting adds, so the receipt shows them as read.")
	}
	slices.Sort(keys)
	return slices.Compact(keys), append(notes,
		"With Pinot's minions, Decant examines only the start of each file, and takes the columns' types from that. The receipt counts the rows "+
			"in the table, but not nulls, nor values that were rounded or defaulted. No row is set aside: a value that does not fit fails its file, and then nothing is published.")
}
