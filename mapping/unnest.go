package mapping

import (
	"slices"
	"strings"

	"decant/batch"
	"decant/literal"
	"decant/problem"
)

// unnest gives each element of the lists in a field a row of its own. A record with an empty list, or none, keeps
// its one row, so that no record is lost.
func unnest(records *batch.Records, path string) error {
	i := slices.IndexFunc(records.Fields, func(f batch.Field) bool { return strings.EqualFold(f.Name, path) })
	if i < 0 {
		return nil
	}
	var (
		rows     []int32
		elements []batch.Cell
		// Rows of one record are adjacent, and share their key.
		recordStart int
		// repeated is the size of the other fields' values, which each new row repeats.
		repeated int
		tooLong  = map[int]string{}
	)
	for row, cell := range records.Columns[i] {
		if row > 0 && records.Lines[row] != records.Lines[row-1] {
			recordStart = len(rows)
		}
		start := len(rows)
		if text := literal.Trim(cell.In(records.Data)); containerIn(cell, text, true) == batch.ArrayCell {
			for member := range literal.Members(text) {
				if len(rows)-recordStart >= MaxUnnestedRows {
					rows, elements, tooLong[start] = rows[:start], elements[:start], path
					break
				}
				rows, elements = append(rows, int32(row)), append(elements, store(records, member))
			}
			if _, refused := tooLong[start]; !refused {
				cell = batch.Cell{}
			}
		}
		if len(rows) == start {
			rows, elements = append(rows, int32(row)), append(elements, cell)
		}
		for j, column := range records.Columns {
			if j != i {
				repeated += (len(rows) - start) * len(column[row].In(records.Data))
			}
		}
		if len(rows)*len(records.Fields) > maxCells || repeated > maxBytes {
			line, _ := batch.SplitKey(records.Lines[row])
			return problem.New(problem.Limit,
				"Unnesting %s multiplies the rows near line %d beyond what fits in memory; unnest fewer lists, or keep this one as JSON.",
				path, line).At("mapping.unnest")
		}
	}
	records.Keep(rows)
	records.Columns[i] = elements
	refuse(records, tooLong, "too many elements to unnest", "Unnesting %s would make more than 100,000 rows of this record.")
	return nil
}

func tooManyFields(path string) error {
	return problem.New(problem.Limit,
		"Flattening %s gives thousands of fields, so its keys are probably data; keep it as JSON.", path).At("mapping.flatten")
}
