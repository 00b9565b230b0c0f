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

const (
	// MaxFields bounds what flattening may make of objects whose keys are data.
	MaxFields = 10_000
	// MaxUnnestedRows bounds the rows that one record may become.
	MaxUnnestedRows = 100_000
	// MaxDepth bounds the flattening of JSON in text, which no reader has looked into.
	MaxDepth = 100
	// maxCells and maxBytes bound a batch after unnesting and flattening, and so the memory that they take.
	maxCells = 16 << 20
	maxBytes = 256 << 20
)

// Reshaper flattens objects into fields and unnests lists into rows. Inference and Mapper both see its output.
type Reshaper struct {
	mapping *dataset.Mapping
}

// NewReshaper returns the Reshaper for a draft or resolved Mapping.
func NewReshaper(mapping *dataset.Mapping) Reshaper { return Reshaper{mapping: mapping} }

// Apply reshapes records in place and returns how many rows unnesting added. A record that cannot be reshaped
// becomes a Fault.
func (r Reshaper) Apply(records *batch.Records) (unnested int, err error) {
	if len(r.mapping.Flatten)+len(r.mapping.Unnest) == 0 {
		return 0, nil
	}
	before := records.Len() + len(records.Faults)
	records.Fields = slices.Clone(records.Fields)
	if err := r.flatten(records); err != nil {
		return 0, err
	}
	for _, path := range r.mapping.Unnest {
		if err := unnest(records, path); err != nil {
			return 0, err
		}
		if err := r.flatten(records); err != nil {
			return 0, err
		}
	}
	return records.Len() + len(records.Faults) - before, nil
}

// opens reports whether objects in the field are flattened, and whether a setting names it.
func (r Reshaper) opens(field string) (opens, named bool) {
	is := func(path string) bool { return strings.EqualFold(path, field) }
	isWithin := func(path string) bool { return hasPathPrefix(field, path) }
	leadsTo := func(path string) bool { return hasPathPrefix(path, field) }
	if slices.ContainsFunc(r.mapping.KeepJSON, is) {
		return false, false
	}
	paths := slices.Concat(r.mapping.Flatten, r.mapping.Unnest)
	named = slices.ContainsFunc(paths, is) || slices.ContainsFunc(paths, leadsTo)
	return named || slices.ContainsFunc(paths, isWithin) || slices.Contains(r.mapping.Flatten, "*"), named
}

func hasPathPrefix(path, prefix string) bool {
	return len(path) > len(prefix) && path[len(prefix)] == '.' && strings.EqualFold(path[:len(prefix)], prefix)
}

// flatten visits new fields too, since they are inserted after their parent.
func (r Reshaper) flatten(records *batch.Records) error {
	for i := 0; i < len(records.Fields); i++ {
		opens, named := r.opens(records.Fields[i].Name)
		if !opens {
			continue
		}
		children, err := splitObjects(records, i, named)
		if err != nil {
			return err
		}
		if children.objects > 0 {
			i = children.insert(records, i)
		}
	}
	return nil
}

// childColumns are the members of one column's objects.
type childColumns struct {
	objects int
	fields  []batch.Field
	columns [][]batch.Cell
	// clashes has the rows in which two values claim one field.
	clashes map[int]string
}

// splitObjects moves the members of column i's objects into columns of their own. Text that holds an object counts
// only when a setting names the field.
func splitObjects(records *batch.Records, i int, parseText bool) (*childColumns, error) {
	children := &childColumns{clashes: map[int]string{}}
	places := map[string]int{}
	for row, cell := range records.Columns[i] {
		text := literal.Trim(cell.In(records.Data))
		if containerIn(cell, text, parseText) != batch.ObjectCell {
			continue
		}
		if strings.Count(records.Fields[i].Name, ".") >= MaxDepth || len(records.Data) > maxBytes {
			return nil, problem.New(problem.Limit, "%s is nested too deeply to flatten; keep it as JSON.",
				wording.Clip(records.Fields[i].Name, 60)).At("mapping.flatten")
		}
		children.objects++
		records.Columns[i][row] = batch.Cell{}
		for member := range literal.Members(text) {
			place, known := places[member.Key]
			if !known {
				place, places[member.Key] = len(children.fields), len(children.fields)
				children.fields = append(children.fields, batch.Field{Name: records.Fields[i].Name + "." + member.Key})
				if total := len(records.Fields) + len(children.fields); total > MaxFields || total*records.Len() > maxCells {
					return nil, tooManyFields(records.Fields[i].Name)
				}
				children.columns = append(children.columns, make([]batch.Cell, records.Len()))
			}
			children.put(children.columns[place], row, store(records, member), children.fields[place].Name)
		}
	}
	return children, nil
}

func containerIn(cell batch.Cell, text []byte, parseText bool) batch.Kind {
	if parseText && (cell.Kind() == batch.TextCell || cell.Kind() == batch.StringCell) {
		return literal.Container(text)
	}
	return cell.Kind()
}

func store(records *batch.Records, member literal.Member) batch.Cell {
	start := len(records.Data)
	records.Data = append(records.Data, member.Text...)
	return batch.NewCell(member.Kind, start, len(records.Data))
}

func (c *childColumns) put(column []batch.Cell, row int, cell batch.Cell, field string) {
	switch {
	case cell.Kind() == batch.NullCell:
	case column[row].Kind() != batch.NullCell:
		c.clashes[row] = field
	default:
		column[row] = cell
	}
}

// insert puts the children after their parent at i, removes a parent that has nothing left, and returns the
// position before the first child.
func (c *childColumns) insert(records *batch.Records, i int) int {
	parent, next := i, i+1
	for place, field := range c.fields {
		if twin := slices.IndexFunc(records.Fields, func(f batch.Field) bool { return f.Name == field.Name }); twin >= 0 {
			for row, cell := range c.columns[place] {
				c.put(records.Columns[twin], row, cell, field.Name)
			}
			continue
		}
		records.Fields = slices.Insert(records.Fields, next, field)
		records.Columns = slices.Insert(records.Columns, next, c.columns[place])
		next++
	}
	if !slices.ContainsFunc(records.Columns[parent], func(cell batch.Cell) bool { return cell.Kind() != batch.NullCell }) {
		records.Fields = slices.Delete(records.Fields, parent, parent+1)
		records.Columns = slices.Delete(records.Columns, parent, parent+1)
		parent--
	}
	refuse(records, c.clashes, "two values for one field", "The field %s is given twice.")
	return parent
}

// refuse turns the records that the given rows belong to into Faults. Each row's text completes the reason.
func refuse(records *batch.Records, rows map[int]string, cause, reason string) {
	if len(rows) == 0 {
		return
	}
	refused := map[int64]bool{}
	for row, line := range records.Lines {
		if detail, found := rows[row]; found && !refused[line] {
			refused[line] = true
			records.Faults = append(records.Faults,
				batch.Fault{Line: line, Cause: cause, Reason: fmt.Sprintf(reason, detail), Text: recordText(records, row)})
		}
	}
	KeepLines(records, func(line int64) bool { return !refused[line] })
}

// KeepLines leaves only the records for whose key keep is true.
func KeepLines(records *batch.Records, keep func(key int64) bool) {
	rows := make([]int32, 0, records.Len())
	for row, line := range records.Lines {
		if keep(line) {
			rows = append(rows, int32(row))
		}
	}
	records.Keep(rows)
}
