package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"decant/wording"
)

// Hidden stands for a value that is, or may be, a secret.
const Hidden = "(hidden)"

const (
	maxValueBytes = 2000
	maxFields     = 500
	maxDepth      = 12
)

// Columns that hold secrets never get here. These catch one that a person typed elsewhere, as into a config override.
var (
	secretPath  = regexp.MustCompile(`(?i)(password|passwd|secret|token|jaas\.config|credentials?|user\.info|(private|access|secret|api|account|store)[._-]?key)$`)
	secretValue = regexp.MustCompile(`(?i)(password|secret|token|key)"?\s*[=:]\s*\S|://[^/\s]*:[^/\s]*@|PRIVATE KEY-----`)
)

// Row is a row's audited columns as text. Before is nil for a new row, and After for a deleted one.
type Row struct {
	Kind, ID, Name string
	Before, After  map[string]string
}

// Changes compares each row with itself, and looks into columns that hold JSON. Rows that stayed the same are left out.
func Changes(rows []Row) []Change {
	changes := []Change{}
	for _, row := range rows {
		change := Change{Kind: row.Kind, ID: row.ID, Name: row.Name, Verb: "changed", Fields: differences(flatten(row.Before), flatten(row.After))}
		switch {
		case row.Before == nil:
			change.Verb = "created"
		case row.After == nil:
			change.Verb = "deleted"
		case len(change.Fields) == 0:
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

func differences(before, after map[string]string) []Field {
	fields, all := []Field{}, maps.Clone(before)
	maps.Copy(all, after)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if before[path] != after[path] {
			fields = append(fields, Field{Path: path, Before: shown(path, before[path]), After: shown(path, after[path])})
		}
	}
	if more := len(fields) - maxFields; more > 0 {
		fields = append(fields[:maxFields], Field{Path: "…", After: wording.Count(more, "more field", "more fields")})
	}
	return fields
}

func shown(path, value string) string {
	if value != "" && (secretPath.MatchString(path) || secretValue.MatchString(value)) {
		return Hidden
	}
	return wording.Clip(value, maxValueBytes)
}

func flatten(columns map[string]string) map[string]string {
	leaves := map[string]string{}
	for column, text := range columns {
		addLeaves(leaves, column, text, 0)
	}
	return leaves
}

func addLeaves(leaves map[string]string, path, text string, depth int) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case depth < maxDepth && strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &object) == nil:
		for key, value := range object {
			addLeaves(leaves, path+"."+key, unquoted(value), depth+1)
		}
	case depth < maxDepth && strings.HasPrefix(text, "[") && json.Unmarshal([]byte(text), &list) == nil:
		for i, value := range list {
			addLeaves(leaves, fmt.Sprintf("%s[%d]", path, i), unquoted(value), depth+1)
		}
	case text != "null":
		leaves[path] = text
	}
}

func unquoted(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// String gives the change on one line.
func (c Change) String() string {
	fields := make([]string, len(c.Fields))
	for i, field := range c.Fields {
		fields[i] = fmt.Sprintf("%s: %q -> %q", field.Path, field.Before, field.After)
	}
	return fmt.Sprintf("%s %s %s (%s)", c.Verb, c.Kind, cmp.Or(c.Name, c.ID), strings.Join(fields, ", "))
}
