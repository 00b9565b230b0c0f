// Package mapping applies a Mapping to records: it reshapes them, converts cells to typed values, derives columns,
// filters, and says why it rejects a row. Previews and builds share it, so what one shows the other stores.
package mapping

import (
	"math"
	"regexp"
	"slices"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
	"decant/problem"
	"decant/wording"
)

// Mapper maps batch after batch, on one goroutine.
type Mapper struct {
	columns []*column
	// order lists the columns that are needed, each after its inputs. The filter runs after the first beforeFilter,
	// so that a row which it leaves out cannot be rejected for a column that it does not read.
	order        []int
	beforeFilter int
	filter       *formula
	timeColumn   *column
	clock        *dataset.Clock
	instants     batch.Vector
	unnests      bool

	wanted   []string
	fields   []batch.Field
	places   []int
	verdicts verdicts
	output   Output
	scratch  batch.Records
	inputs   []*batch.Vector
}

type column struct {
	*converter
	formula *formula
	path    *regexp.Regexp
	// kept is out without the rows that were filtered or rejected.
	kept batch.Vector
}

// Output is one mapped batch. It is valid until the Mapper's next call.
type Output struct {
	// Vectors are the stored columns, in the Mapping's order.
	Vectors []*batch.Vector
	// Kept has the place in the batch of each row that was kept.
	Kept     []int32
	Filtered int
	// Rejects include the batch's Faults, and are in the order of their lines.
	Rejects []Reject
}

// Rows returns the number of rows that were kept.
func (o *Output) Rows() int { return o.Vectors[0].Rows() }

// New returns a Mapper for a resolved Spec, in whose expressions now() is the given time. Its errors are a problem.List.
func New(spec dataset.Spec, now time.Time) (*Mapper, error) {
	columns := slices.Clone(spec.Mapping.Columns)
	l := newLinker(columns, now)
	m := &Mapper{
		filter: l.linkFilter(spec.Mapping.Filter), columns: make([]*column, len(columns)),
		wanted: FieldsOf(columns), unnests: len(spec.Mapping.Unnest) > 0,
	}
	m.clock, _ = spec.Clock()
	m.beforeFilter = len(l.order)
	for i := range columns {
		if !columns[i].Drop {
			l.link(i)
		}
	}
	m.order = l.order
	for _, i := range m.order {
		c, fault := newColumn(columns[i], l.formulas[i], &spec.Mapping, i)
		if fault != nil {
			l.faults = append(l.faults, fault)
			continue
		}
		if m.columns[i] = c; !c.column.Drop && c.column.Name == spec.Table.Time() && m.clock != nil {
			m.timeColumn = c
		}
	}
	return m, l.faults.Err()
}

func newColumn(spec dataset.Column, f *formula, mapping *dataset.Mapping, place int) (*column, *problem.Error) {
	// Pinot's time functions give epoch milliseconds.
	if f != nil && spec.Type == batch.Timestamp && spec.TimeFormat == "" && f.program.Type().Type == batch.Long {
		spec.TimeFormat = literal.Millis.Format()
	}
	converter, err := newConverter(spec, mapping)
	if err != nil {
		return nil, problem.New(problem.Invalid, "%s", err).At(dataset.ColumnPath(place, "time_format"))
	}
	if why := converter.setDefault(); why != accepted {
		return nil, problem.New(problem.Invalid, "The default %s of column %s is %s; give one that fits %s.",
			wording.Value(*spec.Default), spec.Name, why, spec.Type).At(dataset.ColumnPath(place, "default"))
	}
	c := &column{converter: converter, formula: f}
	if spec.FromPath != "" {
		if c.path, err = regexp.Compile(spec.FromPath); err != nil {
			return nil, problem.New(problem.Invalid, "%s", err).At(dataset.ColumnPath(place, "from_path"))
		}
	}
	return c, nil
}

// Apply maps records, already reshaped, that come from the named file.
func (m *Mapper) Apply(file string, records *batch.Records) *Output {
	m.bind(records.Fields)
	m.verdicts.reset(records.Len())
	for _, i := range m.order[:m.beforeFilter] {
		m.fill(i, file, records)
	}
	m.applyFilter(records.Len())
	for _, i := range m.order[m.beforeFilter:] {
		m.fill(i, file, records)
	}
	m.checkTimes()
	if m.unnests {
		m.verdicts.spreadOverRecords(records.Lines)
	}
	return m.collect(records)
}

func (m *Mapper) bind(fields []batch.Field) {
	if m.places != nil && slices.Equal(m.fields, fields) {
		return
	}
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	m.fields, m.places = slices.Clone(fields), Match(m.wanted, names)
}

func (m *Mapper) fill(i int, file string, records *batch.Records) {
	c := m.columns[i]
	var cells []batch.Cell
	source := &m.scratch
	switch {
	case c.formula != nil:
		result := m.evaluate(c.formula, c.column.Name, records.Len())
		if c.takesAsItIs(result) {
			c.out.Reset(result.Type, result.MultiValue)
			c.out.AppendRows(result, 0, result.Rows())
			return
		}
		cells = cellsOf(result, source)
	case c.path != nil:
		cells = m.repeat(PathValue(c.path, file), records.Len())
	case m.places[i] < 0:
		cells = m.repeat("", records.Len())
	default:
		cells, source = records.Columns[m.places[i]], records
	}
	c.convert(cells, source.Data, func(row int, why cause) {
		m.verdicts.reject(row, c.column.Name, string(why), func() string {
			return "The value " + wording.Value(string(cells[row].In(source.Data))) + " is " + string(why) + "."
		})
	})
}

// takesAsItIs reports whether an expression's result needs no conversion. Floats do, since one may be NaN.
func (c *column) takesAsItIs(result *batch.Vector) bool {
	hasSettings := c.fallback != nil || len(c.column.NullValues) > 0 || c.column.Trim
	return !hasSettings && result.Type == c.column.Type && result.MultiValue == c.column.MultiValue &&
		!slices.ContainsFunc(result.Floats, math.IsNaN)
}

// PathValue returns what a from_path pattern takes from a file's name, or "".
func PathValue(pattern *regexp.Regexp, file string) string {
	match := pattern.FindStringSubmatch(file)
	if len(match) == 0 {
		return ""
	}
	return match[min(1, len(match)-1)]
}

// repeat returns a column in which every cell is the text, or null for "".
func (m *Mapper) repeat(text string, rows int) []batch.Cell {
	m.scratch.Reset([]batch.Field{{}})
	var cell batch.Cell
	if text != "" {
		cell = m.scratch.Store(batch.TextCell, []byte(text))
	}
	for range rows {
		m.scratch.Columns[0] = append(m.scratch.Columns[0], cell)
	}
	return m.scratch.Columns[0]
}

func (m *Mapper) evaluate(f *formula, column string, rows int) *batch.Vector {
	m.inputs = m.inputs[:0]
	for _, input := range f.inputs {
		m.inputs = append(m.inputs, &m.columns[input].out)
	}
	result, failures := f.program.Eval(m.inputs, rows)
	for _, failure := range failures {
		m.verdicts.reject(failure.Row, column, failure.Cause, func() string { return failure.Reason })
	}
	return result
}

func (m *Mapper) applyFilter(rows int) {
	if m.filter == nil {
		return
	}
	result := m.evaluate(m.filter, "", rows)
	for row, value := range result.Ints {
		if value != 0 && !result.Nulls[row] {
			m.verdicts.filter(row)
		}
	}
}

func (m *Mapper) checkTimes() {
	if m.timeColumn == nil {
		return
	}
	name, values := m.timeColumn.column.Name, &m.timeColumn.out
	times := m.clock.Instants(values, &m.instants)
	for row, millis := range times.Ints {
		switch {
		case dataset.FitsTimeColumn(millis):
		case times.Nulls[row] && !values.Nulls[row]:
			m.verdicts.reject(row, name, string(notPattern), func() string {
				return "The value " + wording.Value(values.Format(row)) + " is " + string(notPattern) + ", " + m.timeColumn.column.Declared.Format + "."
			})
		case times.Nulls[row]:
			m.verdicts.reject(row, name, string(missingTime), func() string { return "The row has no value in the time column." })
		default:
			m.verdicts.reject(row, name, string(unstoredTime), func() string {
				return "The time " + times.Format(row) + " is " + string(unstoredTime) + "."
			})
		}
	}
}

func (m *Mapper) collect(records *batch.Records) *Output {
	kept := m.verdicts.keptRows()
	m.output = Output{Vectors: m.output.Vectors[:0], Kept: kept, Filtered: m.verdicts.filtered, Rejects: m.verdicts.rejectsOf(records)}
	for _, c := range m.columns {
		if c == nil || c.column.Drop {
			continue
		}
		vector := &c.out
		if len(kept) < records.Len() {
			vector = &c.kept
			vector.Reset(c.out.Type, c.out.MultiValue)
			vector.Gather(&c.out, kept)
		}
		m.output.Vectors = append(m.output.Vectors, vector)
	}
	return &m.output
}

// Changes returns, for each column of the Mapping, how its values have been changed so far.
func (m *Mapper) Changes() []Changes {
	changes := make([]Changes, len(m.columns))
	for i, c := range m.columns {
		if c != nil {
			changes[i] = c.changes
		}
	}
	return changes
}
