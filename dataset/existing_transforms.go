package dataset

import (
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/expr"
	"decant/pinot"
	"decant/wording"
)

// transformedSuffix ends the name of the dropped column that holds what a table's transform gives.
const transformedSuffix = "_by_transform"

// WithTransformsOf returns a draft, as Onto gave it, that also applies the table's transforms and filter. Pinot runs
// them only on segments that it builds itself.
func (s Spec) WithTransformsOf(table *pinot.Table) (Spec, error) {
	held, err := heldSpec(table)
	if err != nil {
		return s, err
	}
	s = s.Clone()
	return s, cannotFollow(table, s.Mapping.followTransforms(table, held.Mapping))
}

// Transforms returns the table's transforms: those in its config, and those that older schemas hold.
func Transforms(table *pinot.Table) []pinot.TransformConfig {
	var transforms []pinot.TransformConfig
	if ingestion := table.TableConfig.Ingestion; ingestion != nil {
		transforms = slices.Clone(ingestion.Transforms)
	}
	for _, field := range table.Schema.Fields() {
		if field.Transform != "" && !slices.ContainsFunc(transforms, func(t pinot.TransformConfig) bool { return t.Column == field.Name }) {
			transforms = append(transforms, pinot.TransformConfig{Column: field.Name, Function: field.Transform})
		}
	}
	return transforms
}

// followTransforms returns the obstacles. What Decant compiled from the table's own Mapping is in m already.
func (m *Mapping) followTransforms(table *pinot.Table, own Mapping) (obstacles []string) {
	transforms := slices.DeleteFunc(Transforms(table), func(t pinot.TransformConfig) bool {
		_, isStored := m.Column(t.Column)
		return own.has(t.Column) || m.has(t.Column+transformedSuffix) || (!isStored && len(own.Columns) > 0)
	})
	// A transform may give a column that is not in the schema, for others to read.
	for _, t := range transforms {
		if !m.has(t.Column) {
			m.Columns = append(m.Columns, Column{Name: t.Column, Expression: t.Function, Drop: true})
		}
	}
	for _, t := range transforms {
		if err := m.addSources(t.Function); err != nil {
			obstacles = append(obstacles, fmt.Sprintf("the transform %s of column %s (%s)", wording.Clip(t.Function, 100), t.Column, reasonOf(err)))
		} else if i := slices.IndexFunc(m.Columns, func(c Column) bool { return c.Name == t.Column && !c.Drop }); i >= 0 {
			m.transform(i, t.Function)
		}
	}
	ingestion := table.TableConfig.Ingestion
	if ingestion == nil || ingestion.Filter == nil || own.Filter != "" || strings.Contains(m.Filter, ingestion.Filter.Function) {
		return obstacles
	}
	filter := ingestion.Filter.Function
	if err := m.addSources(filter); err != nil {
		return append(obstacles, fmt.Sprintf("its filter %s (%s)", wording.Clip(filter, 100), reasonOf(err)))
	}
	if m.Filter != "" {
		filter = "(" + m.Filter + ") OR (" + filter + ")"
	}
	m.Filter = filter
	return obstacles
}

func reasonOf(err error) string {
	first, _, _ := strings.Cut(err.Error(), ". ")
	return strings.TrimSuffix(first, ".")
}

func (m *Mapping) has(name string) bool {
	return slices.ContainsFunc(m.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// transform derives column i. As in Pinot, a value that the record has under the column's name wins.
func (m *Mapping) transform(i int, function string) {
	stored := m.Columns[i]
	given := stored
	given.Drop, given.Default, given.Declared = true, nil, Declared{Optional: true, Format: stored.Declared.Format, Served: stored.Declared.Served}
	derived := Column{Name: stored.Name + transformedSuffix, Expression: function, Drop: true, Type: stored.Type, MultiValue: stored.MultiValue}
	m.Columns[i] = Column{
		Name: stored.Name, Expression: "coalesce(" + expr.QuoteName(given.Name) + ", " + expr.QuoteName(derived.Name) + ")",
		Type: stored.Type, Role: stored.Role, MultiValue: stored.MultiValue, Default: stored.Default,
		Encoding: stored.Encoding, Codec: stored.Codec, Declared: stored.Declared,
	}
	m.Columns = append(m.Columns, given, derived)
}

// addSources adds a dropped column for each field that an expression reads and no column has. Its type is the first
// that the expression takes, and never inferred: a count of seconds would become a TIMESTAMP, in milliseconds.
func (m *Mapping) addSources(source string) error {
	expression, err := expr.Parse(source)
	if err != nil {
		return err
	}
	types := map[string]expr.Type{}
	var fields []string
	isCheckable := true
	for _, name := range expression.Columns() {
		i := slices.IndexFunc(m.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) || strings.EqualFold(c.Source, name) })
		if i < 0 {
			fields = append(fields, name)
			continue
		}
		types[name], isCheckable = expr.Type{Type: m.Columns[i].Type, MultiValue: m.Columns[i].MultiValue}, isCheckable && m.Columns[i].Type != ""
	}
	if err := chooseTypes(expression, fields, types); err != nil && isCheckable {
		return err
	}
	for _, field := range fields {
		m.Columns = append(m.Columns, Column{Name: SafeName(field), Source: field, Drop: true, Type: types[field].Type, MultiValue: types[field].MultiValue})
	}
	return nil
}

// chooseTypes completes types so that the expression compiles. Text comes first, since that is what Pinot reads from CSV.
// If nothing does, it leaves the fields as text and returns the error for that.
func chooseTypes(expression *expr.Expression, fields []string, types map[string]expr.Type) error {
	const mostTries = 4096
	choices := []expr.Type{{Type: batch.String}, {Type: batch.Double}, {Type: batch.Long}, {Type: batch.Boolean}, {Type: batch.String, MultiValue: true}}
	try := func(combination int) (isLast bool, err error) {
		for _, field := range fields {
			types[field], combination = choices[combination%len(choices)], combination/len(choices)
		}
		_, err = expression.Compile(func(name string) (expr.Type, bool) {
			t, found := types[name]
			return t, found
		})
		return combination > 0, err
	}
	for combination := range mostTries {
		if isLast, err := try(combination); isLast {
			break
		} else if err == nil {
			return nil
		}
	}
	_, err := try(0)
	return err
}
