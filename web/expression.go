package web

import (
	"regexp"
	"strconv"

	"decant/expr"
)

// SavedNameField is the control that names an expression to save.
const SavedNameField = "saved_name"

var characterPosition = regexp.MustCompile(`at character (\d+)`)

// errorPosition returns the character, counted from 1, that a message about an expression points at, or 0.
func errorPosition(message string) int {
	match := characterPosition.FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	position, _ := strconv.Atoi(match[1])
	return position
}

// around cuts source before and after one character. Past the end, that character is a space.
func around(source string, position int) (before, at, after string) {
	characters := []rune(source)
	if position > len(characters) {
		return source, " ", ""
	}
	return string(characters[:position-1]), string(characters[position-1]), string(characters[position:])
}

// completion is a column that the editor can offer. Text is its name as an expression must spell it.
type completion struct {
	Name string `json:"name"`
	Text string `json:"text"`
	Type string `json:"type"`
}

// completions lists the columns that an expression can use, which excludes its own.
func (w *Wizard) completions(own string) []completion {
	list := []completion{}
	for _, c := range w.report().Spec.Mapping.Columns {
		if c.Name == own {
			continue
		}
		list = append(list, completion{Name: c.Name, Text: expr.QuoteName(c.Name), Type: string(c.Type)})
	}
	return list
}

// functionGroup is one heading of the function reference.
type functionGroup struct {
	Name      string
	Functions []expr.Function
}

func functionGroups() []functionGroup {
	var groups []functionGroup
	places := map[string]int{}
	for _, function := range expr.Functions() {
		name := function.Group
		if _, known := places[name]; !known {
			places[name] = len(groups)
			groups = append(groups, functionGroup{Name: name})
		}
		groups[places[name]].Functions = append(groups[places[name]].Functions, function)
	}
	return groups
}
