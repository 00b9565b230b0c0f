package mapping

import (
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
	"decant/problem"
	"decant/wording"
)

// Misread is a value that a Mapper accepts and Pinot, by a Translation, would drop or store otherwise.
type Misread struct {
	// Line is the record's, as in Records.Lines.
	Line int64
	// Column is the place in the Mapping, and Setting the one to change.
	Column  int
	Setting string
	Reason  string
}

// Misreads checks records that have been reshaped. It returns them by column, and then in the records' order.
func (t *Translation) Misreads(records *batch.Records) (found []Misread) {
	names := fieldNames(records)
	places := Match(FieldsOf(t.linker.columns), names)
	for _, i := range slices.Sorted(slices.Values(t.linker.order)) {
		column, r := t.linker.columns[i], t.readings[i]
		report := func(row int, setting, reason string) {
			found = append(found, Misread{Line: records.Lines[row], Column: i, Setting: setting, Reason: reason})
		}
		if twin := slices.Index(names, column.Name); twin >= 0 && !column.Drop && !r.direct && !t.spec.Stream.HasChanges() {
			for row, cell := range records.Columns[twin] {
				if cell.Kind() != batch.NullCell {
					report(row, "name", nameInUse(column.Name))
				}
			}
		}
		if places[i] < 0 {
			continue
		}
		field := names[places[i]]
		for row, cell := range records.Columns[places[i]] {
			switch kind, text := cell.Kind(), cell.In(records.Data); {
			case kind == batch.NullCell || r.isMarker(text):
				if r.ifNull != "" {
					report(row, "default", fmt.Sprintf("A record has no value for column %s. %s.", column.Name, r.ifNull))
				}
			case field != column.Field():
				report(row, "source", fmt.Sprintf("Column %s reads the field %s, but the record spells it %s, and Pinot takes only the exact name.", column.Name, column.Field(), field))
			case kind == batch.ObjectCell && t.ComplexType != nil && !t.release.KeepsFlattenedObjects:
				report(row, "source", fmt.Sprintf("Once it flattens or unnests, Pinot %s flattens every object, and so cannot keep %s whole. Flatten it too, drop it, or upgrade Pinot.", t.release.Version, field))
			case !r.alike(kind, string(text)) && r.accepts(&t.spec.Mapping, kind, text):
				report(row, "type", fmt.Sprintf("Pinot would not read the value %s in column %s as the preview does; %s.", wording.Value(string(text)), column.Name, r.wayOut))
			}
		}
	}
	return found
}

func fieldNames(records *batch.Records) []string {
	names := make([]string, len(records.Fields))
	for i, field := range records.Fields {
		names[i] = field.Name
	}
	return names
}

func (r *reading) isMarker(text []byte) bool {
	return slices.Contains(r.column.NullValues, string(literal.Trim(text)))
}

// accepts reports whether a Mapper takes the cell.
func (r *reading) accepts(mapping *dataset.Mapping, kind batch.Kind, text []byte) bool {
	c, err := newConverter(r.column, mapping)
	c.out.Reset(r.column.Type, r.column.MultiValue)
	return err == nil && c.addRow(kind, text) == accepted
}

// Check returns a problem.List with the first Misread of each column, among records that are not yet reshaped.
// It reshapes them.
func (t *Translation) Check(records *batch.Records) error {
	var faults problem.List
	if t.ComplexType != nil {
		t.checkReshaping(records, &faults)
	}
	if _, err := NewReshaper(&t.spec.Mapping).Apply(records); err != nil {
		return err
	}
	for _, m := range slices.CompactFunc(t.Misreads(records), func(a, b Misread) bool { return a.Column == b.Column }) {
		faults.Add(dataset.ColumnPath(m.Column, m.Setting), "%s", m.Reason)
	}
	return faults.Err()
}

// checkReshaping finds what a Reshaper opens and Pinot does not.
func (t *Translation) checkReshaping(records *batch.Records, faults *problem.List) {
	read := FieldsOf(t.spec.Mapping.Stored())
	for i, field := range records.Fields {
		if strings.Contains(field.Name, ".") && slices.Contains(read, field.Name) {
			faults.Add("mapping.flatten", "Once it flattens or unnests, Pinot cannot read a field with a dot in its name, such as %s. Drop that column, or flatten nothing.", field.Name)
		}
		_, named := NewReshaper(&t.spec.Mapping).opens(field.Name)
		if named && slices.ContainsFunc(records.Columns[i], func(cell batch.Cell) bool {
			return containerIn(cell, literal.Trim(cell.In(records.Data)), true) != cell.Kind() && literal.Container(literal.Trim(cell.In(records.Data))) != batch.NullCell
		}) {
			faults.Add("mapping.flatten", "The field %s holds JSON as text, which Pinot does not flatten or unnest. Keep it whole, and derive columns with jsonPathString.", field.Name)
		}
	}
}
