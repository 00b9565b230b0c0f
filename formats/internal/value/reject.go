package value

import (
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/source"
)

// RejectDamagedText turns each record with text that is not UTF-8 into a Fault. Writers do not all check their strings.
func RejectDamagedText(out *batch.Records) {
	kept := 0
	for row, line := range out.Lines {
		if field := damagedField(out, row); field >= 0 {
			out.Faults = append(out.Faults, batch.Fault{
				Line: line, Cause: "damaged text", Text: recordText(out, row),
				Reason: "The field " + out.Fields[field].Name + " holds bytes that are not UTF-8 text.",
			})
			continue
		}
		for _, column := range out.Columns {
			column[kept] = column[row]
		}
		out.Lines[kept] = line
		kept++
	}
	out.Lines = out.Lines[:kept]
	for i := range out.Columns {
		out.Columns[i] = out.Columns[i][:kept]
	}
}

func damagedField(out *batch.Records, row int) int {
	for i, column := range out.Columns {
		if cell := column[row]; cell.Kind() != batch.BinaryCell && !utf8.Valid(cell.In(out.Data)) {
			return i
		}
	}
	return -1
}

func recordText(out *batch.Records, row int) string {
	var text []byte
	separator := byte('{')
	for i, column := range out.Columns {
		text = append(Quote(append(text, separator), []byte(out.Fields[i].Name)), ':')
		text, separator = JSON(text, column[row].Kind(), column[row].In(out.Data)), ','
	}
	return source.Printable(append(text, '}'))
}
