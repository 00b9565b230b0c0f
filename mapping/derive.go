package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/expr"
	"decant/problem"
)

// formula is a compiled expression and the columns that it reads, by their place in the Mapping.
type formula struct {
	program *expr.Program
	inputs  []int
}

// linker compiles a Mapping's expressions and orders its columns so that each follows those that it reads.
type linker struct {
	columns  []dataset.Column
	formulas []*formula
	state    []linkState
	order    []int
	faults   problem.List
	warnings []string
	now      time.Time
}

type linkState uint8

const (
	unlinked linkState = iota
	linking
	linked
	broken
)

// errBrokenInput marks a fault that is reported at another column.
var errBrokenInput = errors.New("it reads a column that is at fault")

func newLinker(columns []dataset.Column, now time.Time) *linker {
	return &linker{now: now, columns: columns, formulas: make([]*formula, len(columns)), state: make([]linkState, len(columns))}
}

// TypeExpressions checks every expression of a Mapping whose other columns have their types, and gives each derived
// column that has no type that of its expression. It warns of calls that Pinot understands otherwise than people do.
func TypeExpressions(mapping *dataset.Mapping) (warnings []string, err error) {
	l := newLinker(mapping.Columns, time.Time{})
	l.linkFilter(mapping.Filter)
	for i := range mapping.Columns {
		l.link(i)
	}
	return l.warnings, l.faults.Err()
}

func (l *linker) link(i int) {
	if l.state[i] != unlinked {
		return
	}
	l.state[i] = linking
	if column := &l.columns[i]; column.Expression != "" {
		f, err := l.compile(column.Expression, i)
		if err != nil {
			l.state[i] = broken
			l.report(dataset.ColumnPath(i, "expression"), err)
			return
		}
		l.formulas[i] = f
		result := f.program.Type()
		if column.Type == "" {
			column.Type = result.Type
		}
		if result.MultiValue && dataset.CanBeList(column.Type) {
			column.MultiValue = true
		}
	}
	l.state[i], l.order = linked, append(l.order, i)
}

func (l *linker) linkFilter(source string) *formula {
	if source == "" {
		return nil
	}
	f, err := l.compile(source, -1)
	if err != nil {
		l.report("mapping.filter", err)
		return nil
	}
	if result := f.program.Type(); result.Type != batch.Boolean || result.MultiValue {
		l.faults.Add("mapping.filter", "The filter gives %s, not true or false; compare it with something, as in amount < 0.", result.Type)
	}
	return f
}

func (l *linker) report(field string, err error) {
	if !errors.Is(err, errBrokenInput) {
		l.faults.Add(field, "%s", err)
	}
}

// compile links the expression of column self, or with -1 the filter.
func (l *linker) compile(source string, self int) (*formula, error) {
	expression, err := expr.Parse(source)
	if err != nil {
		return nil, err
	}
	f := &formula{}
	for _, name := range expression.Columns() {
		input := l.find(name, self)
		if input < 0 {
			continue // Compile points at it
		}
		if l.state[input] == linking {
			return nil, problem.New(problem.Invalid, "%s depends on itself through %s; break the circle.", l.describe(self), name)
		}
		if l.link(input); l.state[input] == broken {
			return nil, errBrokenInput
		}
		f.inputs = append(f.inputs, input)
	}
	scope := expr.Scope{Now: l.now, Lookup: func(name string) (expr.Type, bool) {
		input := l.find(name, self)
		if input < 0 {
			return expr.Type{}, false
		}
		return expr.Type{Type: l.columns[input].Type, MultiValue: l.columns[input].MultiValue}, true
	}}
	for i, column := range l.columns {
		if i != self {
			scope.Names = append(scope.Names, column.Name)
		}
	}
	if f.program, err = expression.CompileIn(scope); err != nil {
		return nil, err
	}
	for _, warning := range f.program.Warnings() {
		l.warnings = append(l.warnings, l.describe(self)+": "+warning)
	}
	return f, nil
}

func (l *linker) describe(i int) string {
	if i < 0 {
		return "The filter"
	}
	return fmt.Sprintf("Column %s", l.columns[i].Name)
}

// find prefers a stored column's name, then a dropped one's, then a field's. Skipping self lets a derived column
// take the name of the dropped column that it is made from.
func (l *linker) find(name string, self int) int {
	for _, matches := range []func(dataset.Column) bool{
		func(c dataset.Column) bool { return !c.Drop && strings.EqualFold(c.Name, name) },
		func(c dataset.Column) bool { return strings.EqualFold(c.Name, name) },
		func(c dataset.Column) bool { return strings.EqualFold(c.Source, name) },
	} {
		for i, column := range l.columns {
			if i != self && matches(column) {
				return i
			}
		}
	}
	return -1
}

// cellsOf spells an expression's result as cells, for a column that asks for another type or has settings to apply.
func cellsOf(result *batch.Vector, into *batch.Records) []batch.Cell {
	kind := batch.StringCell
	switch {
	case result.Type.IsNumber():
		kind = batch.NumberCell
	case result.Type == batch.Boolean:
		kind = batch.BoolCell
	case result.Type == batch.Timestamp:
		kind = batch.TimeCell
	}
	into.Reset([]batch.Field{{}})
	cells := slices.Grow(into.Columns[0], result.Rows())
	var list []byte
	for row, null := range result.Nulls {
		switch {
		case null:
			cells = append(cells, batch.Cell{})
		case result.MultiValue:
			list = append(list[:0], '[')
			for i, end := result.ValuesOf(row); i < end; i++ {
				list = append(appendJSONString(list, []byte(result.Format(i))), ',')
			}
			list[len(list)-1] = ']'
			cells = append(cells, into.Store(batch.ArrayCell, list))
		case result.Type == batch.Bytes:
			cells = append(cells, into.Store(batch.BinaryCell, result.TextAt(row)))
		default:
			cells = append(cells, into.Store(kind, []byte(result.Format(row))))
		}
	}
	into.Columns[0] = cells
	return cells
}
