package dataset

import (
	"cmp"
	"slices"

	"decant/batch"
	"decant/problem"
)

// Origins maps each stored column of a later Mapping to its name in an earlier one. A new column has no entry. One
// that has another name and is filled from the same place counts as renamed.
func Origins(earlier, later Mapping) map[string]string {
	origins, free := map[string]string{}, earlier.Stored()
	sameName := func(a, b Column) bool { return a.Name == b.Name }
	for _, matches := range []func(a, b Column) bool{func(a, b Column) bool { return sameName(a, b) && sameOrigin(a, b) }, sameOrigin, sameName} {
		for _, column := range later.Stored() {
			i := slices.IndexFunc(free, func(old Column) bool { return matches(old, column) })
			if i >= 0 && origins[column.Name] == "" {
				origins[column.Name] = free[i].Name
				free = slices.Delete(free, i, i+1)
			}
		}
	}
	return origins
}

func sameOrigin(a, b Column) bool {
	return MatchKey(a.Field()) == MatchKey(b.Field()) && a.Expression == b.Expression && a.FromPath == b.FromPath
}

// Succeeding returns the resolved Spec by which s takes the place of a live dataset's. What s leaves to inference
// stays as it is, since no rows are read. The error is a problem.List.
func (s Spec) Succeeding(current Spec) (Spec, error) {
	next, current := s.Clone(), current.Clone()
	next.Version, next.Name = cmp.Or(next.Version, current.Version), cmp.Or(next.Name, current.Name)
	if next.Stream.Format.Encoding == "" {
		next.Stream.Format = current.Stream.Format
	}
	next.Stream.Consumer = cmp.Or(next.Stream.Consumer, current.Stream.Consumer)
	isOpen := next.Mapping.IsOpen()
	if isOpen {
		next.Reader = next.Reader.Over(current.Reader)
		next.Mapping.amend(current.Mapping)
	}
	for i := range next.Mapping.Columns {
		if column := &next.Mapping.Columns[i]; !column.Drop {
			column.Name = cmp.Or(column.Name, SafeName(column.Source))
		}
	}
	origins := Origins(current.Mapping, next.Mapping)
	next.inheritTable(current, origins, isOpen)
	var faults problem.List
	keepsNoNulls := !slices.ContainsFunc(current.Mapping.Stored(), func(c Column) bool { return !c.Declared.NoNulls })
	for i := range next.Mapping.Columns {
		column := &next.Mapping.Columns[i]
		if column.Drop {
			continue
		}
		old, found := current.Mapping.Column(origins[column.Name])
		if !found {
			old.Declared.NoNulls = keepsNoNulls
		}
		if column.inherit(old, next.Table); column.Type == "" {
			faults.Add(ColumnPath(i, "type"), "The new column %s has no type, and no rows are read to infer one; give it a type.", column.Name)
		} else if err := column.CheckStorable(); err != nil {
			faults.Add(ColumnPath(i, "type"), "%s", err)
		}
	}
	if len(next.Mapping.Stored()) == 0 {
		faults.Add("mapping.columns", "Every column is dropped; keep at least one.")
	}
	return next, cmp.Or(faults.Err(), next.Validate())
}

// amend closes an open Mapping: its columns become changes and additions to the current ones.
func (m *Mapping) amend(current Mapping) {
	for _, given := range m.Columns {
		i := slices.IndexFunc(current.Columns, func(c Column) bool { return sameOrigin(c, given) })
		if i < 0 && given.Name != "" {
			i = slices.IndexFunc(current.Columns, func(c Column) bool { return c.Name == given.Name })
		}
		if i < 0 {
			current.Columns = append(current.Columns, given)
			continue
		}
		column := &current.Columns[i]
		given.DateOrder, given.DecimalMark = cmp.Or(given.DateOrder, column.DateOrder), cmp.Or(given.DecimalMark, column.DecimalMark)
		if given.Name != "" && given.Name != column.Name {
			column.Source, column.Name = column.Field(), given.Name
		}
		given.overlay(column)
		column.Role, column.Encoding, column.Codec = cmp.Or(given.Role, column.Role), cmp.Or(given.Encoding, column.Encoding), cmp.Or(given.Codec, column.Codec)
		column.MultiValue = column.MultiValue || given.MultiValue
	}
	m.Columns, m.AddFields = current.Columns, false
	m.Unnest, m.Flatten, m.KeepJSON = union(current.Unnest, m.Unnest), union(current.Flatten, m.Flatten), union(current.KeepJSON, m.KeepJSON)
}

// inheritTable keeps the time column and, for a draft that left them to advice, the indexes.
func (s *Spec) inheritTable(current Spec, origins map[string]string, isOpen bool) {
	names := map[string]string{}
	for name, old := range origins {
		names[old] = name
	}
	for _, column := range current.Mapping.Stored() {
		current.Table.RenameColumn(column.Name, names[column.Name])
	}
	table, old := &s.Table, current.Table
	table.TimeColumn = cmp.Or(table.TimeColumn, old.TimeColumn, NoTimeColumn)
	if !isOpen || table.Advice.Settled {
		return
	}
	table.SortedColumn, table.Partition = cmp.Or(table.SortedColumn, old.SortedColumn), cmp.Or(table.Partition, old.Partition)
	given := Table{Indexes: table.Indexes}
	table.Indexes = append(slices.DeleteFunc(old.Indexes, func(x Index) bool {
		return given.Has(x.Kind, x.Column) || table.Advice.Skips(SuggestionID(x.Kind, x.Column))
	}), given.Indexes...)
	if len(table.StarTrees) == 0 {
		table.StarTrees = old.StarTrees
	}
	if slices.Equal(table.Advice.Queries, old.Advice.Queries) {
		table.Advice.Settled = old.Advice.Settled
	}
}

func (c *Column) inherit(old Column, table Table) {
	c.Type, c.Role, c.MultiValue = cmp.Or(c.Type, old.Type), cmp.Or(c.Role, old.Role), c.IsList()
	c.Declared = cmp.Or(c.Declared, old.Declared)
	if c.Type != old.Type {
		c.Declared = Declared{NoNulls: c.Declared.NoNulls}
		if c.Role == old.Role && (c.Role != Metric || !c.Type.IsNumber()) {
			c.Role = ""
		}
		if old.Type == batch.Timestamp {
			c.TimeFormat, c.DateOrder, c.TimeZone = "", "", ""
		}
	}
	roles := map[batch.Type]Role{batch.Timestamp: DateTime, batch.BigDecimal: Metric}
	c.Role = cmp.Or(c.Role, roles[c.Type], Dimension)
	switch {
	case c.Encoding != "":
	case c.Codec != "":
		c.Encoding = Raw
	case table.NeedsDictionary(*c):
		c.Encoding = Dictionary
	default:
		c.Encoding = cmp.Or(old.Encoding, Dictionary)
	}
}
