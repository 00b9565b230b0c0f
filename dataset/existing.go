package dataset

import (
	"cmp"
	"slices"

	"decant/batch"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// FromTable returns the resolved Spec by which rows are added to an existing table. Pinot's schema and config say
// what the columns are, since someone may have changed them; the Spec that the table holds, if any, says how to fill them.
func FromTable(table *pinot.Table) (Spec, error) {
	config := table.TableConfig
	spec, err := heldSpec(table)
	if err != nil {
		return Spec{}, err
	}
	own := spec.Clone().Mapping
	spec.Name, spec.Table.TimeColumn, spec.Table.SortedColumn = config.Name, cmp.Or(config.Segments.TimeColumn, NoTimeColumn), ""
	if len(config.Index.SortedColumn) > 0 {
		spec.Table.SortedColumn = config.Index.SortedColumn[0]
	}
	columns := spec.Mapping.Columns
	inSchema := map[string]bool{}
	for role, fields := range [][]pinot.FieldSpec{table.Schema.Dimensions, table.Schema.Metrics, table.Schema.DateTimes} {
		for _, field := range fields {
			i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == field.Name && !c.Drop })
			if i < 0 {
				i, columns = len(columns), append(columns, Column{Name: field.Name})
			}
			column := &columns[i]
			column.Type, column.MultiValue = batch.Type(field.DataType), field.MultiValue()
			column.Role, column.Encoding = []Role{Dimension, Metric, DateTime}[role], encodingOf(field.Name, config)
			column.Codec, column.Declared = codecOf(*column, config), declaredBy(table, field, column.Role)
			inSchema[field.Name] = true
		}
	}
	for i := range columns {
		columns[i].Drop = columns[i].Drop || !inSchema[columns[i].Name]
	}
	spec.Mapping.Columns = columns
	if config.IsDimension {
		spec.Table.Dimension, spec.Table.PrimaryKey = true, table.Schema.PrimaryKey
	}
	trial := spec.Clone().Mapping
	obstacles := slices.Concat(obstaclesOf(table, spec, len(own.Columns) > 0), spec.followPartitioning(config.Index.Partition), trial.followTransforms(table, own))
	if len(obstacles) > 0 {
		return Spec{}, cannotFollow(table, obstacles)
	}
	return spec, nil
}

// heldSpec returns the zero Spec for a table that another tool made.
func heldSpec(table *pinot.Table) (Spec, error) {
	spec, err := Parse([]byte(table.TableConfig.Metadata.CustomConfigs[specKey]))
	if err != nil {
		return Spec{}, problem.New(problem.Conflict, "Table %s holds a Spec that this release cannot follow; upgrade Decant. %s", table.TableConfig.Name, err)
	}
	return spec, nil
}

func cannotFollow(table *pinot.Table, obstacles []string) error {
	if len(obstacles) == 0 {
		return nil
	}
	return problem.New(problem.Conflict, "Decant cannot add to table %s, because it would not follow %s; load into a new table.",
		table.TableConfig.Name, wording.List(obstacles))
}

// codecOf returns the codec that the table names for a raw column, unless the column has it anyway. Servers compress a
// column again that has another, so one that Decant lacks is no obstacle.
func codecOf(column Column, config pinot.TableConfig) string {
	if column.Encoding != Raw {
		return ""
	}
	for _, field := range config.Fields {
		if field.Name == column.Name && field.CompressionCodec != column.Compression() && slices.Contains(Codecs(), field.CompressionCodec) {
			return field.CompressionCodec
		}
	}
	return column.Codec
}

func encodingOf(column string, config pinot.TableConfig) Encoding {
	isRaw := slices.Contains(config.Index.NoDictionaryColumns, column) || slices.ContainsFunc(config.Fields, func(f pinot.FieldConfig) bool {
		return f.Name == column && f.EncodingType == pinot.RawEncoding
	})
	if isRaw && !slices.Contains(config.Index.SortedColumn, column) {
		return Raw
	}
	return Dictionary
}

// Onto returns the draft by which s adds rows to a table whose Spec is existing. The table's columns and settings
// stand, and s may only change how they are filled: a closed Mapping replaces the table's, and an open one amends it.
func (s Spec) Onto(existing Spec) (Spec, error) {
	draft, given := existing.Clone(), s.Clone()
	for i := range draft.Mapping.Columns {
		// Inference weighs these against the new rows.
		draft.Mapping.Columns[i].DateOrder, draft.Mapping.Columns[i].DecimalMark = "", ""
	}
	stored := draft.Mapping.Stored()
	if given.Mapping.IsOpen() {
		given.Mapping.overlay(&draft.Mapping)
	} else {
		draft.Mapping = given.Mapping
	}
	draft.Source, draft.Sync = given.Source, given.Sync
	draft.Reader = given.Reader.Over(draft.Reader)
	draft.Table.SegmentRows = cmp.Or(given.Table.SegmentRows, draft.Table.SegmentRows)
	draft.Table.SegmentMB = cmp.Or(given.Table.SegmentMB, draft.Table.SegmentMB)

	var faults problem.List
	if given.Table.TimeColumn != "" && given.Table.TimeColumn != existing.Table.TimeColumn {
		faults.Add("table.time_column", "Table %s has %s, and Pinot cannot change that; load into a new table.",
			existing.Name, cmp.Or(prefixed("the time column ", existing.Table.Time()), "no time column"))
	}
	draft.Mapping.conformTo(stored, existing.Name, &faults)
	return draft, faults.Err()
}

// Reconsider clears each date order and decimal mark that only repeats the table's, so that inference weighs it against
// the new rows and asks if they disagree. Once a person has answered for the whole Mapping, they stand.
func (m *Mapping) Reconsider(table []Column) {
	for i := range m.Columns {
		c := &m.Columns[i]
		j := slices.IndexFunc(table, func(other Column) bool { return other.Name == c.Name })
		if j >= 0 && m.DateOrder == "" && c.DateOrder == table[j].DateOrder {
			c.DateOrder = ""
		}
		if j >= 0 && m.DecimalMark == "" && c.DecimalMark == table[j].DecimalMark {
			c.DecimalMark = ""
		}
	}
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// Over returns r with base's settings wherever it has none.
func (r Reader) Over(base Reader) Reader {
	return Reader{
		Format: cmp.Or(r.Format, base.Format), Delimiter: cmp.Or(r.Delimiter, base.Delimiter), Quote: cmp.Or(r.Quote, base.Quote),
		Escape: cmp.Or(r.Escape, base.Escape), Comment: cmp.Or(r.Comment, base.Comment), Encoding: cmp.Or(r.Encoding, base.Encoding),
		Header: cmp.Or(r.Header, base.Header), SkipLines: cmp.Or(r.SkipLines, base.SkipLines), Sheet: cmp.Or(r.Sheet, base.Sheet),
	}
}

func (m *Mapping) overlay(base *Mapping) {
	base.Filter, base.MaxRejected = cmp.Or(m.Filter, base.Filter), cmp.Or(m.MaxRejected, base.MaxRejected)
	base.Unnest, base.Flatten, base.KeepJSON = union(base.Unnest, m.Unnest), union(base.Flatten, m.Flatten), union(base.KeepJSON, m.KeepJSON)
	base.SetLocale(*m)
	// An answer that was given for an earlier load lives on in that load's columns.
	base.DateOrder, base.DecimalMark = m.DateOrder, m.DecimalMark
	for _, column := range m.Columns {
		i := slices.IndexFunc(base.Columns, func(c Column) bool {
			if column.Name != "" {
				return c.Name == column.Name && c.Drop == column.Drop
			}
			return MatchKey(c.Field()) == MatchKey(column.Source) || c.Name == column.Source
		})
		if i < 0 {
			base.Columns = append(base.Columns, column)
			continue
		}
		column.overlay(&base.Columns[i])
	}
}

func union(paths, more []string) []string {
	return append(paths, slices.DeleteFunc(more, func(path string) bool { return slices.Contains(paths, path) })...)
}

func (c Column) overlay(base *Column) {
	if c.Name != "" && (c.Source != "" || c.IsDerived()) {
		base.Source, base.Expression, base.FromPath = c.Source, c.Expression, c.FromPath
	}
	base.Type, base.Split, base.Default = cmp.Or(c.Type, base.Type), cmp.Or(c.Split, base.Split), cmp.Or(c.Default, base.Default)
	base.Drop, base.Trim, base.Padded = base.Drop || c.Drop, base.Trim || c.Trim, base.Padded || c.Padded
	base.DecimalMark, base.Symbol, base.DateOrder = c.DecimalMark, cmp.Or(c.Symbol, base.Symbol), c.DateOrder
	base.TimeFormat, base.TimeZone = cmp.Or(c.TimeFormat, base.TimeFormat), cmp.Or(c.TimeZone, base.TimeZone)
	if len(c.NullValues) > 0 {
		base.NullValues = c.NullValues
	}
}

// conformTo gives each stored column the table's type, role and encoding, adds the table's other columns, and finds
// where the two disagree.
func (m *Mapping) conformTo(stored []Column, table string, faults *problem.List) {
	missing := slices.Clone(stored)
	for i := range m.Columns {
		column := &m.Columns[i]
		if column.Drop {
			continue
		}
		column.Name = cmp.Or(column.Name, SafeName(column.Source))
		j := slices.IndexFunc(missing, func(c Column) bool { return c.Name == column.Name })
		if j < 0 {
			faults.Add(ColumnPath(i, "name"), "Table %s has no column %s; drop it, or load into a new table.", table, column.Name)
			continue
		}
		fixed := missing[j]
		if (column.Type != "" && column.Type != fixed.Type) || ((column.MultiValue || column.Split != "") && !fixed.MultiValue) {
			faults.Add(ColumnPath(i, "type"), "Column %s of table %s is %s, and Pinot cannot change a column's type; load into a new table.",
				column.Name, table, fixed.Type)
		}
		column.Type, column.MultiValue, column.Role, column.Encoding = fixed.Type, fixed.MultiValue, fixed.Role, fixed.Encoding
		column.Codec, column.Declared = fixed.Codec, fixed.Declared
		missing = slices.Delete(missing, j, j+1)
	}
	for _, column := range missing {
		if slices.ContainsFunc(m.Columns, func(c Column) bool { return cmp.Or(c.Name, SafeName(c.Source)) == column.Name }) {
			faults.Add("mapping.columns", "Table %s has the column %s, and Pinot cannot drop a column; keep it.", table, column.Name)
		}
		m.Columns = append(m.Columns, column)
	}
}
