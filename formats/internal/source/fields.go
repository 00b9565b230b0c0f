package source

import (
	"strconv"
	"strings"

	"decant/batch"
)

// Fields returns a field for each name, so that none is empty and no two differ only in case.
func Fields(names []string) []batch.Field {
	fields := make([]batch.Field, len(names))
	taken := make(map[string]bool, len(names))
	// The source's own names come first, so that a made-up "id_2" never displaces a real one.
	for i, name := range names {
		if key := strings.ToLower(name); name != "" && !taken[key] {
			fields[i].Name, taken[key] = name, true
		}
	}
	repeats := map[string]int{}
	for i, name := range names {
		if fields[i].Name != "" {
			continue
		}
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		unique, key := name, strings.ToLower(name)
		for taken[strings.ToLower(unique)] {
			repeats[key]++
			unique = name + "_" + strconv.Itoa(repeats[key]+1)
		}
		fields[i].Name, taken[strings.ToLower(unique)] = unique, true
	}
	return fields
}

// UnnamedFields returns the fields of a table without a header.
func UnnamedFields(columns int) []batch.Field {
	fields := Fields(make([]string, columns))
	for i := range fields {
		fields[i].Unnamed = true
	}
	return fields
}

// SchemaFields is Fields for the names of a schema, which need not be valid UTF-8.
func SchemaFields(names []string) []batch.Field {
	for i, name := range names {
		names[i] = Printable([]byte(name))
	}
	return Fields(names)
}
