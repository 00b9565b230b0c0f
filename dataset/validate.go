package dataset

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/expr"
	"decant/expr/javatime"
	"decant/literal"
	"decant/problem"
)

const (
	maxReplication = 100
	// A column of one segment must stay well under the 2 GiB that Pinot's 32-bit offsets reach.
	maxSegmentMB = 1024
)

// Validate returns a problem.List of everything that is wrong with a Spec, as far as that shows without data.
func (s Spec) Validate() error {
	var faults problem.List
	if s.Version < 0 || s.Version > Version {
		faults.Add("version", "The Spec has version %d and this release reads up to %d; upgrade Decant.", s.Version, Version)
	}
	if s.Name != "" {
		faults = append(faults, problem.All(CheckTableName(s.Name))...)
	}
	s.Mapping.validate(&faults)
	s.validateTable(&faults)
	s.validateTuning(&faults)
	s.validateSync(&faults)
	s.validateWrites(&faults)
	s.validateStream(&faults)
	return faults.Err()
}

func (m *Mapping) validate(faults *problem.List) {
	validateLocale(faults, func(key string) string { return "mapping." + key }, m.TimeZone, m.DateOrder, m.DecimalMark)
	_, err := ParseBudget(m.MaxRejected)
	*faults = append(*faults, problem.All(err)...)
	if m.Filter != "" {
		if _, err := expr.Parse(m.Filter); err != nil {
			faults.Add("mapping.filter", "%s", err)
		}
	}
	names := map[string]bool{}
	for i, column := range m.Columns {
		at := func(key string) string { return ColumnPath(i, key) }
		column.validateOrigin(faults, at)
		column.validateType(faults, at)
		column.validateReading(faults, at)
		if name := strings.ToLower(column.Name); name != "" && !column.Drop {
			if names[name] {
				faults.Add(at("name"), "Another column is named %s, and Pinot ignores letter case; choose another name.", column.Name)
			}
			names[name] = true
		}
	}
	if !m.IsOpen() && len(m.Stored()) == 0 {
		faults.Add("mapping.columns", "Every column is dropped; keep at least one.")
	}
}

func (c Column) validateOrigin(faults *problem.List, at func(string) string) {
	switch {
	case c.Name == "" && c.Field() == "":
		faults.Add(at("name"), "Give the column a name.")
	case c.Name != "" && SafeName(c.Name) != c.Name:
		faults.Add(at("name"), "The column name %q is not safe in Pinot, which needs the letters A to Z, digits and _, and no digit first; try %s.",
			c.Name, cmp.Or(SafeName(c.Name), "column_1"))
	}
	if (c.Source != "" && c.IsDerived()) || (c.Expression != "" && c.FromPath != "") {
		faults.Add(at("source"), "Column %s has more than one of source, expression and from_path; keep one.", c.label())
	}
	if c.Expression != "" {
		if _, err := expr.Parse(c.Expression); err != nil {
			faults.Add(at("expression"), "%s", err)
		}
	}
	if _, err := regexp.Compile(c.FromPath); err != nil {
		faults.Add(at("from_path"), "The path pattern of column %s is not a regular expression (%s).",
			c.label(), strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
}

// CanBeList reports whether every supported release serves multi-value columns of the type.
func CanBeList(t batch.Type) bool {
	return t == batch.String || (t.IsNumber() && t != batch.BigDecimal)
}

func (c Column) validateType(faults *problem.List, at func(string) string) {
	if c.Type != "" && !slices.Contains(batch.Types(), c.Type) {
		faults.Add(at("type"), "Column %s has the unknown type %q; choose one of %v.", c.label(), c.Type, batch.Types())
		return
	}
	isList := c.MultiValue || c.Split != ""
	if isList && c.Type != "" && !CanBeList(c.Type) {
		faults.Add(at("type"), "Pinot has no lists of %s; make column %s STRING, INT, LONG, FLOAT or DOUBLE.", c.Type, c.label())
	}
	switch {
	case !slices.Contains([]Role{"", Dimension, Metric, DateTime}, c.Role):
		faults.Add(at("role"), "Column %s has the unknown role %q; choose dimension, metric or datetime.", c.label(), c.Role)
	case isList && (c.Role == Metric || c.Role == DateTime):
		faults.Add(at("role"), "Column %s holds lists, which only a dimension can; change its role.", c.label())
	case c.Role == Metric && c.Type != "" && !c.Type.IsNumber() && !c.Declared.Served:
		faults.Add(at("role"), "Column %s is %s, and a metric must be a number; change its type or its role.", c.label(), c.Type)
	case c.Role == DateTime && c.Type != "" && !c.HoldsTimes():
		faults.Add(at("role"), "Column %s is %s, and a datetime must be a TIMESTAMP; change its type or its role.", c.label(), c.Type)
	}
	if !slices.Contains([]Encoding{"", Dictionary, Raw}, c.Encoding) {
		faults.Add(at("encoding"), "Column %s has the unknown encoding %q; choose dictionary or raw.", c.label(), c.Encoding)
	}
}

func (c Column) validateReading(faults *problem.List, at func(string) string) {
	validateLocale(faults, at, c.TimeZone, c.DateOrder, c.DecimalMark)
	if c.Symbol != "" && !literal.IsSymbol(c.Symbol) {
		faults.Add(at("symbol"), "%q is not a sign that Decant knows beside a number; use one such as $, € or %%.", c.Symbol)
	}
	if c.TimeFormat == "" {
		return
	}
	if c.Type != "" && c.Type != batch.Timestamp {
		faults.Add(at("time_format"), "Column %s is %s, so a time format has no effect; make it a TIMESTAMP or remove the format.", c.label(), c.Type)
	}
	if literal.UnitOf(c.TimeFormat) == literal.NoUnit {
		if _, err := javatime.Compile(c.TimeFormat); err != nil {
			faults.Add(at("time_format"), "%s", err)
		}
	}
}

// Zone returns the time zone that a Spec names, if there is such a zone. No name means UTC.
func Zone(name string) (*time.Location, bool) {
	if name == "" {
		return time.UTC, true
	}
	return javatime.Zone(name)
}

func validateZone(faults *problem.List, field, zone string) bool {
	_, known := Zone(zone)
	if !known {
		faults.Add(field, "The time zone %q is unknown; use a name such as Europe/Berlin, or an offset such as +05:30.", zone)
	}
	return known
}

func validateLocale(faults *problem.List, at func(string) string, zone string, order DateOrder, mark string) {
	validateZone(faults, at("time_zone"), zone)
	if !slices.Contains([]DateOrder{"", DayFirst, MonthFirst, YearFirst}, order) {
		faults.Add(at("date_order"), "The date order %q is unknown; choose dmy, mdy or ymd.", order)
	}
	if mark != "" && mark != "." && mark != "," {
		faults.Add(at("decimal_mark"), "The decimal mark %q is unknown; choose a point or a comma.", mark)
	}
}

func (c Column) label() string { return cmp.Or(c.Name, c.Source) }

func (s Spec) validateTable(faults *problem.List) {
	if s.Table.Replication < 0 || s.Table.Replication > maxReplication {
		faults.Add("table.replication", "Replication must be from 1 to %d, and at most the number of Pinot servers.", maxReplication)
	}
	if s.Table.SegmentRows < 0 {
		faults.Add("table.segment_rows", "The rows of a segment must be a positive number.")
	}
	if s.Table.SegmentMB < 0 || s.Table.SegmentMB > maxSegmentMB {
		faults.Add("table.segment_mb", "The size of a segment must be from 1 to %d MB.", maxSegmentMB)
	}
	if column, found := s.storedColumn(faults, "table.time_column", s.Table.Time()); found {
		if _, err := column.Clock(); column.Type != "" && err != nil {
			faults.Add("table.time_column", "The time column %s is %s; make it a TIMESTAMP or choose another.", column.Name, column.Type)
		} else if column.Role != "" && column.Role != DateTime {
			faults.Add("table.time_column", "The time column %s is a %s; give it the role datetime or choose another.", column.Name, column.Role)
		}
	}
	if column, found := s.storedColumn(faults, "table.sorted_column", s.Table.SortedColumn); found {
		if column.MultiValue || column.Split != "" {
			faults.Add("table.sorted_column", "Rows cannot be sorted by %s, which holds lists; choose another column.", column.Name)
		} else if column.Encoding == Raw {
			faults.Add("table.sorted_column", "The sorted column %s needs a dictionary; change its encoding or choose another.", column.Name)
		}
	}
}

// storedColumn finds the column that a table setting names. It is a fault only if inference cannot still add one.
func (s Spec) storedColumn(faults *problem.List, field, name string) (Column, bool) {
	if name == "" {
		return Column{}, false
	}
	stored := s.Mapping.Stored()
	if i := slices.IndexFunc(stored, func(c Column) bool { return c.Name == name }); i >= 0 {
		return stored[i], true
	}
	if !s.Mapping.IsOpen() && !slices.ContainsFunc(stored, func(c Column) bool { return c.Name == "" }) {
		faults.Add(field, "The table has no column %q to be its %s; choose one that it keeps.",
			name, strings.ReplaceAll(strings.TrimPrefix(field, "table."), "_", " "))
	}
	return Column{}, false
}
