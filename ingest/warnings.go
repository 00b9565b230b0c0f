package ingest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"decant/dataset"
	"decant/expr/javatime"
	"decant/literal"
	"decant/wording"
)

// mostFileWarnings keeps thousands of files from burying what is said about the columns.
const mostFileWarnings = 30

// describeFiles says what the readers skipped or doubted, and where files and columns do not meet.
func (s *survey) describeFiles(f *findings) []string {
	files := f.files()
	var warnings []string
	for _, file := range files {
		for _, warning := range file.info.Warnings {
			if !strings.HasPrefix(warning, file.name) {
				warning = file.name + ": " + warning
			}
			warnings = append(warnings, warning)
		}
		if skipped := file.info.Skipped; len(skipped) > 0 && s.only == nil {
			const shown = 5
			var lines []string
			for _, line := range skipped[:min(len(skipped), shown)] {
				lines = append(lines, "line "+strconv.FormatInt(line.Line, 10)+" ("+line.Reason+")")
			}
			if more := file.info.SkippedCount - shown; more > 0 {
				lines = append(lines, wording.Number(more)+" more")
			}
			warnings = append(warnings, fmt.Sprintf("%s: %s not data and skipped: %s.",
				file.name, wording.Count(file.info.SkippedCount, "line is", "lines are"), wording.List(lines)))
		}
	}
	warnings = slices.Concat(s.describeHeader(files), describeFields(files, f.Spec.Mapping), describeTwins(f.inputs), warnings)
	if more := len(warnings) - mostFileWarnings; more > 0 {
		warnings = append(warnings[:mostFileWarnings], fmt.Sprintf("There are %s about single files.", wording.Count(more, "more warning", "more warnings")))
	}
	return warnings
}

// describeHeader doubts a first row that looks like all the others, unless a table, the draft or another file has its names.
func (s *survey) describeHeader(files []fileOutcome) []string {
	file := files[0]
	if file.info.PresumedHeader == 0 || len(file.parts) == 0 || s.existing != nil {
		return nil
	}
	names := file.parts[0].fields
	isNamed := func(column dataset.Column) bool { return slices.Contains(names, column.Field()) }
	isAlike := func(other fileOutcome) bool {
		return len(other.parts) > 0 && slices.Equal(other.parts[0].fields, names)
	}
	if slices.ContainsFunc(s.draft.Mapping.Columns, isNamed) || slices.ContainsFunc(files[1:], isAlike) {
		return nil
	}
	return []string{fmt.Sprintf("%s: Line %d looks like the rows below it, and was taken for the header. If it is data, set the header to false.",
		file.name, file.info.PresumedHeader)}
}

func describeTwins(inputs []Input) []string {
	var warnings []string
	first := map[string]string{}
	for _, input := range inputs {
		if twin, seen := first[input.Fingerprint]; seen && input.Fingerprint != "" {
			warnings = append(warnings, fmt.Sprintf("%s has the same content as %s, and both are loaded.", input.Name, twin))
		} else {
			first[input.Fingerprint] = input.Name
		}
	}
	return warnings
}

// describeValues counts every value that is stored otherwise than it was written.
func describeValues(f *findings) []string {
	var warnings []string
	columns := f.Spec.Mapping.Columns
	for i, changes := range f.changes(len(columns)) {
		warnings = append(warnings, changes.Describe(columns[i].Name)...)
		if format := columns[i].TimeFormat; format != "" && literal.UnitOf(format) == literal.NoUnit {
			if pattern, err := javatime.Compile(format); err == nil {
				for _, warning := range pattern.Warnings() {
					warnings = append(warnings, "Column "+columns[i].Name+": "+warning)
				}
			}
		}
	}
	return warnings
}
