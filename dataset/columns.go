package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/expr"
	"decant/literal"
	"decant/pinot/segment"
)

// IsDerived reports whether the column's values come from something other than a field.
func (c Column) IsDerived() bool { return c.Expression != "" || c.FromPath != "" }

// Field returns the name of the field that the column reads, or "" for a derived column.
func (c Column) Field() string {
	if c.IsDerived() {
		return ""
	}
	return cmp.Or(c.Source, c.Name)
}

// IsOpen reports whether fields that no column mentions get a column of their own.
func (m *Mapping) IsOpen() bool { return m.AddFields || len(m.Columns) == 0 }

// Stored returns the columns that the table has.
func (m *Mapping) Stored() []Column {
	return slices.DeleteFunc(slices.Clone(m.Columns), func(c Column) bool { return c.Drop })
}

// Needs returns a test for the columns that are stored or that an expression reads.
func (m *Mapping) Needs() func(Column) bool {
	read := map[string]bool{}
	for _, column := range append(slices.Clip(m.Columns), Column{Expression: m.Filter}) {
		if column.Expression == "" {
			continue
		}
		if expression, err := expr.Parse(column.Expression); err == nil {
			for _, name := range expression.Columns() {
				read[strings.ToLower(name)] = true
			}
		}
	}
	return func(c Column) bool {
		return !c.Declared.Optional && (!c.Drop || read[strings.ToLower(c.Name)] || read[strings.ToLower(c.Source)])
	}
}

// SetLocale sets what is given of a zone, a date order and a decimal mark for all columns, over their own settings.
func (m *Mapping) SetLocale(from Mapping) {
	m.TimeZone, m.DateOrder, m.DecimalMark = cmp.Or(from.TimeZone, m.TimeZone), cmp.Or(from.DateOrder, m.DateOrder), cmp.Or(from.DecimalMark, m.DecimalMark)
	for i := range m.Columns {
		c := &m.Columns[i]
		if from.TimeZone != "" {
			c.TimeZone = ""
		}
		if from.DateOrder != "" {
			c.DateOrder = ""
		}
		if from.DecimalMark != "" {
			c.DecimalMark = ""
		}
	}
}

// Set records a choice for one column. It replaces the entry that reads the same field or, for a derived column, has
// the same name.
func (m *Mapping) Set(column Column) {
	m.AddFields = m.IsOpen()
	i := slices.IndexFunc(m.Columns, func(c Column) bool {
		return c.Field() == column.Field() && (!column.IsDerived() || c.Name == column.Name)
	})
	if i < 0 {
		m.Columns = append(m.Columns, column)
		return
	}
	m.Columns[i] = column
}

// ColumnPath returns the path of one setting of column i, as errors name it.
func ColumnPath(i int, key string) string { return fmt.Sprintf("mapping.columns[%d].%s", i, key) }

// Time returns the name of the time column, or "".
func (t Table) Time() string {
	if t.TimeColumn == NoTimeColumn {
		return ""
	}
	return t.TimeColumn
}

// FitsTimeColumn reports whether a time column may hold the instant: from 1971 until, not including, 2071.
func FitsTimeColumn(millis int64) bool { return millis >= segment.MinTime && millis < segment.MaxTime }

// DateOrders lists the orders, each at the place of its literal.Order.
func DateOrders() []DateOrder { return []DateOrder{DayFirst, MonthFirst, YearFirst} }

// Literal returns the order as package literal knows it, and false when none is set.
func (o DateOrder) Literal() (literal.Order, bool) {
	i := slices.Index(DateOrders(), o)
	return literal.Order(max(i, 0)), i >= 0
}

// EmptyVectors returns a vector of each column's type.
func EmptyVectors(columns []Column) []batch.Vector {
	vectors := make([]batch.Vector, len(columns))
	for i, column := range columns {
		vectors[i].Reset(column.Type, column.MultiValue)
	}
	return vectors
}
