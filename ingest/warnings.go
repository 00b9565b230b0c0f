package ingest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	warnings = slices.Concat(describeFields(files, f.Spec.Mapping), describeTwins(f.inputs), warnings)
	if more := len(warnings) - mostFileWarnings; more > 0 {
		warnings = append(warnings[:mostFileWarnings], fmt.Sprintf("There are %s about single files.", wording.Count(more, "more warning", "more warnings")))
	}
	return warnings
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
