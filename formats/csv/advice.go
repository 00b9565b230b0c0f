package csv

import (
	"fmt"
	"slices"
	"strings"

	"decant/formats/internal/layout"
)

// warnOfShape names the way out when the whole sample, and not just a row, is at odds with the table that was found.
func (r *Reader) warnOfShape(sampled rows, found layout.Table) {
	body := slices.DeleteFunc(slices.Clone(sampled.cells[found.Start+1:]), layout.Row.Blank)
	if len(body) < 3 {
		return
	}
	if found.Header && !slices.ContainsFunc(body, func(row layout.Row) bool { return row.Extent() <= found.Columns }) {
		r.info.Warn("The header has %d names, and all of the first rows have more fields. Add the missing names, or set the header to false and the lines to skip to %d.",
			found.Columns, r.line+int64(sampled.records[found.Start].breaks))
	}
	if found.Columns == 1 && sampled.records[found.Start].fields[0].quoted {
		if delimiter := innerDelimiter(sampled.cells[found.Start], body); delimiter != "" {
			r.info.Warn("Each line is one quoted value with %s inside it, as when a spreadsheet has opened a file with the wrong delimiter and saved it. If it should have several columns, use the original file.",
				describeDelimiter(delimiter))
		}
	}
}

// innerDelimiter returns the delimiter that the first row of one column holds, if no other row holds it less often.
func innerDelimiter(first layout.Row, body []layout.Row) string {
	for _, delimiter := range []string{"\t", ";", "|", ","} {
		n := strings.Count(first.Cells[0], delimiter)
		if n > 1 && !slices.ContainsFunc(body, func(row layout.Row) bool { return strings.Count(row.Cells[0], delimiter) < n }) {
			return delimiter
		}
	}
	return ""
}

// suggestDelimiter warns when the delimiter that was forced splits nothing and another would.
func (r *Reader) suggestDelimiter(s sample, options Options) {
	options.Delimiter = ""
	if better := sniff(s, options).delimiter; better != "" && better != r.delimiter {
		r.info.Warn("The delimiter %s gives only one column. The file seems to use %s: set the delimiter to that, or let it be detected.",
			describeDelimiter(r.delimiter), describeDelimiter(better))
	}
}

func delimiterNames() [][2]string {
	return [][2]string{{"comma", ","}, {"semicolon", ";"}, {"tab", "\t"}, {`\t`, "\t"}, {"bar", "|"}, {"pipe", "|"}, {"space", " "}, {"colon", ":"}}
}

// DelimiterNamed returns the delimiter that a word such as "tab" stands for. Any other text stands for itself.
func DelimiterNamed(name string) string {
	for _, pair := range delimiterNames() {
		if strings.EqualFold(pair[0], name) {
			return pair[1]
		}
	}
	return name
}

func describeDelimiter(delimiter string) string {
	for _, pair := range delimiterNames() {
		if pair[1] == delimiter {
			return fmt.Sprintf("%q (%s)", delimiter, pair[0])
		}
	}
	return fmt.Sprintf("%q", delimiter)
}
