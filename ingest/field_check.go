package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"decant/dataset"
	"decant/mapping"
	"decant/problem"
	"decant/wording"
)

// fieldFit is how a file's fields meet the columns.
type fieldFit struct {
	matched int
	// missing are fields that the table needs and the file lacks; extra are the file's that no column mentions.
	missing, extra []string
}

func fitOf(m dataset.Mapping, fields []string) fieldFit {
	var fit fieldFit
	used := make([]bool, len(fields))
	isNeeded := m.Needs()
	columns := m.Columns
	for i, place := range mapping.Match(mapping.FieldsOf(columns), fields) {
		switch {
		case place >= 0:
			used[place] = true
			fit.matched++
		case !columns[i].IsDerived() && isNeeded(columns[i]):
			fit.missing = append(fit.missing, columns[i].Field())
		}
	}
	for place, field := range fields {
		if !used[place] {
			fit.extra = append(fit.extra, field)
		}
	}
	return fit
}

// checkFields refuses a file that would give rows of nothing but nulls, or that has nothing in common with the others.
func (s *survey) checkFields(files []fileOutcome) error {
	columns, owner := s.draft.Mapping.Columns, "the Spec"
	if s.existing != nil {
		owner = "table " + s.existing.Name
	}
	isFirst := s.draft.Mapping.IsOpen() && s.existing == nil
	for _, file := range files {
		for _, p := range file.parts {
			switch {
			case len(p.fields) == 0:
			case isFirst:
				isFirst, owner, columns = false, p.name, nil
				for _, field := range p.fields {
					columns = append(columns, dataset.Column{Source: field})
				}
			default:
				if fit := fitOf(dataset.Mapping{Columns: columns}, p.fields); fit.matched == 0 {
					return problem.New(problem.BadInput, "%s has the columns %s, and %s has %s, so none match.%s%s "+
						"Check that it is the right file and that its header is recognised, or name each column's source in a Spec.",
						p.name, wording.List(fit.extra), owner, wording.List(fit.missing), fit.suggestions(), s.readerHints(file))
				}
			}
		}
	}
	return nil
}

// readerHints returns sentences, each with a space before it, on how the file was read.
func (s *survey) readerHints(file fileOutcome) string {
	hints := append([]string{""}, file.info.Warnings...)
	if s.draft.Reader != (dataset.Reader{}) {
		hints = append(hints, "It was read with the settings "+string(dataset.Spec{Reader: s.draft.Reader}.JSON())+".")
	}
	return strings.Join(hints, " ")
}

// describeUnmatched names the fields that the draft amends, flattens or unnests and that the input lacks.
func (s *survey) describeUnmatched(f *findings) []string {
	var fields []string
	for _, group := range groupByFields(f.files()) {
		fields = append(fields, group.fields...)
	}
	missing := f.Unmatched
	// A table's later files may well lack a nested field.
	for _, path := range slices.Concat(s.draft.Mapping.Flatten, s.draft.Mapping.Unnest) {
		isWithin := func(field string) bool {
			return strings.HasPrefix(strings.ToLower(field)+".", strings.ToLower(path)+".")
		}
		if path != "*" && s.existing == nil && !slices.ContainsFunc(fields, isWithin) {
			missing = append(missing, path)
		}
	}
	var sentences []string
	for _, name := range missing {
		sentences = append(sentences, fmt.Sprintf("The input has no field %s.%s", wording.Value(name), fieldFit{extra: []string{name}, missing: fields}.suggestions()))
	}
	return sentences
}

// suggestions pairs the fields that are left over on both sides by likeness, as a sentence with a space before it.
func (f fieldFit) suggestions() string {
	const mostCompared = 200
	var pairs []string
	for _, field := range f.extra[:min(len(f.extra), mostCompared)] {
		best, bestScore := "", 0.45
		for _, wanted := range f.missing[:min(len(f.missing), mostCompared)] {
			if score := likeness(field, wanted); score > bestScore {
				best, bestScore = wanted, score
			}
		}
		if best != "" {
			pairs = append(pairs, field+" is "+best)
		}
	}
	if len(pairs) == 0 {
		return ""
	}
	return " Perhaps " + wording.List(pairs) + "."
}

// likeness is 1 for the same name and 0 for nothing in common.
func likeness(a, b string) float64 {
	plain := func(name string) string {
		return strings.ReplaceAll(dataset.MatchKey(wording.Clip(name, 100)), "_", "")
	}
	a, b = plain(a), plain(b)
	score := 1 - float64(levenshtein.ComputeDistance(a, b))/float64(max(len(a), len(b), 1))
	if min(len(a), len(b)) > 1 && (strings.Contains(a, b) || strings.Contains(b, a)) {
		score = (score + 1) / 2
	}
	return score
}

// fileGroup is the files that have the same fields.
type fileGroup struct{ fields, names []string }

func groupByFields(files []fileOutcome) []*fileGroup {
	var groups []*fileGroup
	byFields := map[string]*fileGroup{}
	for _, file := range files {
		for _, p := range file.parts {
			fields := p.allFields()
			key := strings.Join(slices.Sorted(slices.Values(fields)), "\x00")
			if byFields[key] == nil {
				byFields[key] = &fileGroup{fields: fields}
				groups = append(groups, byFields[key])
			}
			byFields[key].names = append(byFields[key].names, p.name)
		}
	}
	return groups
}

// describeFields warns of columns that stay null and of fields that are not loaded, once for files that are alike.
func describeFields(files []fileOutcome, m dataset.Mapping) []string {
	var warnings []string
	for _, g := range groupByFields(files) {
		fit := fitOf(m, g.fields)
		if len(fit.missing) > 0 && len(g.fields) > 0 {
			warnings = append(warnings, fmt.Sprintf("In %s there is no %s, so those rows hold null there.", wording.List(g.names), wording.List(fit.missing)))
		}
		if len(fit.extra) > 0 {
			warnings = append(warnings, fmt.Sprintf("In %s, %s not loaded, since no column reads %s: %s.%s", wording.List(g.names),
				wording.Count(len(fit.extra), "field is", "fields are"), pronoun(len(fit.extra)), wording.List(fit.extra), fit.suggestions()))
		}
	}
	return warnings
}

func pronoun(count int) string {
	if count == 1 {
		return "it"
	}
	return "them"
}
