package mapping

import (
	"slices"

	"decant/dataset"
)

// Match pairs the fields that columns ask for with those that a file has. It returns, for each wanted name, its
// place in present, or -1. An exact name comes first; then one that differs only as dataset.MatchKey allows, among
// the fields that nothing asks for exactly. An empty wanted name matches nothing.
func Match(wanted, present []string) []int {
	exact := make(map[string]int, len(present))
	for i, name := range present {
		exact[name] = i
	}
	places := make([]int, len(wanted))
	taken := make([]bool, len(present))
	complete := true
	for i, name := range wanted {
		place, found := exact[name]
		if found {
			taken[place] = true
		} else {
			place, complete = -1, complete && name == ""
		}
		places[i] = place
	}
	if complete {
		return places
	}
	loose := map[string]int{}
	for i, name := range slices.Backward(present) {
		if !taken[i] {
			loose[dataset.MatchKey(name)] = i
		}
	}
	for i, name := range wanted {
		if places[i] < 0 && name != "" {
			if place, found := loose[dataset.MatchKey(name)]; found {
				places[i] = place
			}
		}
	}
	return places
}

// FieldsOf returns the field that each column reads, "" for a derived one.
func FieldsOf(columns []dataset.Column) []string {
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = column.Field()
	}
	return fields
}
