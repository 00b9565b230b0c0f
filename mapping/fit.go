package mapping

import (
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
	"decant/pinot"
)

// Fitting is a change that lets Pinot's own ingestion read a column as a Mapper does.
type Fitting struct {
	Before, After dataset.Column
}

// Note explains a new name, and is empty for other changes.
func (f Fitting) Note() string {
	if f.Before.Name == f.After.Name {
		return ""
	}
	return fmt.Sprintf("The field %s is stored as %s. Its values need converting, and Pinot converts a field only into a column of another name.", f.Before.Field(), f.After.Name)
}

// Fit settles what a Mapper decides value by value and Pinot must be told: the unit of a time, and how numbers and
// nulls are spelled. It renames the columns that then need a transform. The records are a sample, already reshaped.
func Fit(spec dataset.Spec, records *batch.Records, release pinot.Capabilities) (fittings []Fitting) {
	names := fieldNames(records)
	places, needed := Match(FieldsOf(spec.Mapping.Columns), names), spec.Mapping.Needs()
	taken := slices.Clone(names)
	for _, column := range spec.Mapping.Columns {
		taken = append(taken, column.Name)
	}
	for i, column := range spec.Mapping.Columns {
		if column.IsDerived() || !needed(column) {
			continue
		}
		f := fitter{column: column, spec: &spec, release: release}
		if places[i] >= 0 {
			f.cells, f.data, f.column.Source = records.Columns[places[i]], records.Data, names[places[i]]
		}
		f.fit(taken)
		taken = append(taken, f.column.Name)
		if c := f.column; c.Name != column.Name || c.Field() != column.Field() || c.TimeFormat != column.TimeFormat || c.TimeZone != column.TimeZone ||
			c.DecimalMark != column.DecimalMark || len(c.NullValues) != len(column.NullValues) {
			fittings = append(fittings, Fitting{Before: column, After: c})
		}
	}
	return fittings
}

type fitter struct {
	column  dataset.Column
	spec    *dataset.Spec
	release pinot.Capabilities
	cells   []batch.Cell
	data    []byte
}

// fit takes the simplest settings under which the fewest values are misread.
func (f *fitter) fit(taken []string) {
	renamed := f.column.Name
	if renamed == f.column.Field() && !f.column.Drop {
		renamed = freeName(f.column, taken)
	}
	best, least := f.column, len(f.cells)+2
	for _, name := range slices.Compact([]string{f.column.Name, renamed}) {
		for _, candidate := range f.candidates() {
			candidate.Name = name
			if misread := f.misread(candidate); misread < least {
				best, least = candidate, misread
			}
		}
	}
	f.column = best
}

func freeName(column dataset.Column, taken []string) string {
	suffix := "_value"
	if column.Type == batch.Timestamp {
		suffix = "_utc"
	}
	name := column.Name + suffix
	for n := 2; slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }); n++ {
		name = fmt.Sprintf("%s%s%d", column.Name, suffix, n)
	}
	return name
}

// candidates are settings under which a Mapper stores the same, the column's own first.
func (f *fitter) candidates() []dataset.Column {
	all := []dataset.Column{f.column}
	vary := func(change func(*dataset.Column)) {
		for _, c := range all {
			change(&c)
			all = append(all, c)
		}
	}
	switch c := f.column; {
	case c.Type.IsNumber() && c.DecimalMark == "":
		vary(func(c *dataset.Column) { c.DecimalMark = "." })
	case c.Type == batch.Timestamp && c.TimeFormat == "":
		if format, isCertain := f.timeFormat(); isCertain {
			all[0].TimeFormat = format
		} else if format != "" {
			vary(func(c *dataset.Column) { c.TimeFormat = format })
		}
		if !slices.ContainsFunc(f.cells, func(cell batch.Cell) bool { return isoWithoutOffset.Match(cell.In(f.data)) }) && all[0].TimeFormat == "" && len(all) == 1 {
			vary(func(c *dataset.Column) { c.TimeZone = "UTC" }) // no value takes its zone from the column
		}
	}
	if f.column.Type != batch.String || f.column.Trim {
		vary(func(c *dataset.Column) { c.NullValues = append(slices.Clip(c.NullValues), "") })
	}
	if f.column.Type.IsNumber() {
		vary(func(c *dataset.Column) { c.NullValues = append(slices.Clip(c.NullValues), "NaN") })
	}
	return all
}

// misread counts the cells that Pinot would not read as the preview does, and is past all of them for settings that
// Pinot cannot follow or that would change the preview.
func (f *fitter) misread(candidate dataset.Column) (count int) {
	r := newReading(candidate, f.spec, "", f.release)
	before, beforeErr := newConverter(f.column, &f.spec.Mapping)
	after, afterErr := newConverter(candidate, &f.spec.Mapping)
	if r.direct && r.needsTransform || beforeErr != nil || afterErr != nil {
		return len(f.cells) + 1
	}
	for _, cell := range f.cells {
		kind, text := cell.Kind(), cell.In(f.data)
		was := before.spell(kind, text)
		if kind == batch.NullCell || was == nil {
			continue
		}
		if !slices.Equal(was, after.spell(kind, text)) {
			return len(f.cells) + 1
		}
		if !r.isMarker(text) && !r.alike(kind, string(text)) {
			count++
		}
	}
	return count
}

// spell returns the values that a cell becomes, or nil if it is refused.
func (c *converter) spell(kind batch.Kind, text []byte) []string {
	c.out.Reset(c.column.Type, c.column.MultiValue)
	if c.addRow(kind, text) != accepted {
		return nil
	}
	values := []string{}
	for i, end := c.out.ValuesOf(0); i < end && !c.out.Nulls[0]; i++ {
		values = append(values, c.out.Format(i))
	}
	return values
}

// timeFormat returns a format for the first value that has one. It is certain for a source's own times.
func (f *fitter) timeFormat() (format string, isCertain bool) {
	for _, cell := range f.cells {
		text := string(literal.Trim(cell.In(f.data)))
		var number literal.Number
		switch {
		case cell.Kind() == batch.TimeCell && !strings.Contains(text, "T"):
			return literal.Days.Format(), true
		case cell.Kind() == batch.TimeCell && strings.HasSuffix(avroTypeOf(f.spec, f.column.Field()).LogicalType, "-millis"):
			return epochMillis, true
		case cell.Kind() == batch.TimeCell:
			return literal.Micros.Format(), true // whose transform suits any unit
		case isoWithOffset.MatchString(text) || isoWithoutOffset.MatchString(text):
			return "", false
		case number.Scan([]byte(text), '.'):
			if whole, fits := number.Truncated(); fits && literal.UnitBySize(whole) != literal.NoUnit {
				return literal.UnitBySize(whole).Format(), false
			}
		case text != "":
			if pattern := f.patternOf(text); pattern != "" {
				return pattern, false
			}
		}
	}
	return "", false
}

// patternOf tries the common layouts of a time that is not ISO 8601, for one that gives what its shape does.
func (f *fitter) patternOf(text string) string {
	byShape, err := newConverter(f.column, &f.spec.Mapping)
	if err != nil {
		return ""
	}
	want := byShape.spell(batch.TextCell, []byte(text))
	dates := []string{"dd/MM/yyyy", "MM/dd/yyyy", "dd.MM.yyyy", "dd-MM-yyyy", "MM-dd-yyyy", "yyyy/MM/dd", "dd MMM yyyy", "EEE, dd MMM yyyy", "MMM dd, yyyy", "dd/MMM/yyyy", "yyyy-MM-dd"}
	if f.column.DateOrder == dataset.MonthFirst {
		dates = append([]string{"MM/dd/yyyy", "MM-dd-yyyy"}, dates...)
	}
	for _, date := range dates {
		for _, clock := range []string{"", " HH:mm", " HH:mm:ss", " HH:mm:ss.SSS", " HH:mm:ss,SSS", " hh:mm a", " hh:mm:ss a", " HH:mm:ss Z", " HH:mm:ss z", ":HH:mm:ss Z"} {
			candidate := f.column
			candidate.TimeFormat = date + clock
			if c, err := newConverter(candidate, &f.spec.Mapping); err == nil && len(want) > 0 && slices.Equal(want, c.spell(batch.TextCell, []byte(text))) {
				return candidate.TimeFormat
			}
		}
	}
	return ""
}
