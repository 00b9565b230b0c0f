package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"decant/connectors"
	"decant/dataset"
	"decant/problem"
)

// Request asks a server to apply a Manifest.
type Request struct {
	Manifest Manifest `json:"manifest"`
	// Secrets has the values of the variables that the Manifest refers to. The server never reads its own environment.
	Secrets map[string]string `json:"secrets,omitempty"`
	// AllowRebuild consents to changes that load a table's rows again.
	AllowRebuild bool `json:"allow_rebuild,omitempty"`
	// Overwrite consents to changes that replace what was set in Pinot outside Decant.
	Overwrite bool `json:"overwrite,omitempty"`
}

// The fields at which a lack of consent is reported.
const (
	RebuildField   = "allow_rebuild"
	OverwriteField = "overwrite"
)

// Action is what applying does to one entry.
type Action string

// The actions.
const (
	Create    Action = "create"
	Update    Action = "update"
	Rebuild   Action = "rebuild"
	Unchanged Action = "unchanged"
)

// Plan is what applying a Manifest does, or did. It holds no secret.
type Plan struct {
	// Entries has the connections and then the datasets, each in the Manifest's order.
	Entries []Entry `json:"entries"`
	// Problems stand in the way of applying. Their fields are paths in the Manifest.
	Problems problem.List `json:"problems"`
}

// Entry is the Plan for one connection or dataset.
type Entry struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Action Action `json:"action"`
	// ID is empty while it has not been created.
	ID          string       `json:"id,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Notes       []string     `json:"notes,omitempty"`
	// Overwrites says that the change replaces something that was set outside Decant.
	Overwrites bool `json:"overwrites,omitempty"`
	// RunID is the run that carries the entry out, if there is one to wait for.
	RunID string `json:"run_id,omitempty"`
}

// Difference is one value that changes. From and To are JSON, or Hidden, or empty for a value that is absent.
type Difference struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Hidden stands for a secret in a Difference.
const Hidden = "(secret)"

// DiffSettings compares a connection's settings.
func DiffSettings(connector connectors.Connector, from, to connectors.Values) (differences []Difference) {
	for _, setting := range connector.Settings {
		show := func(value string) string {
			if setting.Secret && value != "" {
				return Hidden
			}
			return shown(reflect.ValueOf(value))
		}
		if from[setting.Key] != to[setting.Key] {
			differences = append(differences, Difference{connectors.Field(setting.Key), show(from[setting.Key]), show(to[setting.Key])})
		}
	}
	return differences
}

// Diff compares two Specs, and names columns, indexes and star-trees where a path would number them.
func Diff(from, to dataset.Spec) []Difference {
	from, to = from.Clone(), to.Clone() // an empty list is then an absent one
	differences := slices.Concat(
		diffList("mapping.columns", &from.Mapping.Columns, &to.Mapping.Columns, func(c dataset.Column) string { return cmp.Or(c.Name, c.Source) }),
		diffList("table.indexes", &from.Table.Indexes, &to.Table.Indexes, indexID),
		diffList("table.star_trees", &from.Table.StarTrees, &to.Table.StarTrees, func(t dataset.StarTree) string { return strings.Join(t.Dimensions, ",") }),
	)
	return append(diffValues("", reflect.ValueOf(from), reflect.ValueOf(to)), differences...)
}

// diffList compares two lists by their elements' names, and empties them.
func diffList[T any](path string, from, to *[]T, nameOf func(T) string) (differences []Difference) {
	named := func(list *[]T) (names []string, elements map[string]T) {
		elements = map[string]T{}
		for _, element := range *list {
			name := nameOf(element)
			for _, taken := elements[name]; taken; _, taken = elements[name] {
				name += "'"
			}
			names, elements[name] = append(names, name), element
		}
		*list = nil
		return names, elements
	}
	oldNames, old := named(from)
	newNames, next := named(to)
	var keptOld, keptNew []string
	for _, name := range oldNames {
		if _, stays := next[name]; stays {
			keptOld = append(keptOld, name)
		} else {
			differences = append(differences, Difference{Path: fmt.Sprintf("%s[%s]", path, name), From: shown(reflect.ValueOf(old[name]))})
		}
	}
	for _, name := range newNames {
		at, element := fmt.Sprintf("%s[%s]", path, name), reflect.ValueOf(next[name])
		if was, found := old[name]; found {
			keptNew, differences = append(keptNew, name), append(differences, diffValues(at, reflect.ValueOf(was), element)...)
		} else {
			differences = append(differences, Difference{Path: at, To: shown(element)})
		}
	}
	return append(differences, diffValues(path, reflect.ValueOf(keptOld), reflect.ValueOf(keptNew))...)
}

func diffValues(path string, from, to reflect.Value) (differences []Difference) {
	if from.Kind() != reflect.Struct {
		if before, after := shown(from), shown(to); before != after {
			return []Difference{{path, before, after}}
		}
		return nil
	}
	for i := range from.NumField() {
		key, _, _ := strings.Cut(from.Type().Field(i).Tag.Get("json"), ",")
		differences = append(differences, diffValues(strings.TrimPrefix(path+"."+key, "."), from.Field(i), to.Field(i))...)
	}
	return differences
}

func shown(value reflect.Value) string {
	if value.IsZero() {
		return ""
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value.Interface()) //nolint:errchkjson // strings, numbers and lists always encode
	return strings.TrimSpace(text.String())
}
