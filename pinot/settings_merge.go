package pinot

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"decant/wording"
)

// DefaultTenant holds a table that names no other.
const DefaultTenant = "DefaultTenant"

// Difference is a setting that Pinot has otherwise than expected.
type Difference struct {
	Path string `json:"path"`
	// Expected and Actual are JSON, or empty where the setting is absent. What may be a secret is hidden.
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	// Collides says that the change sets it to a third value.
	Collides bool `json:"collides"`
}

var (
	// Pinot or Decant writes these for itself.
	bookkeeping  = regexp.MustCompile(`^(config\.(tableName|segmentsConfig\.schemaName|metadata\.customConfigs\.decant\..*)|schema\.schemaName)$`)
	confidential = regexp.MustCompile(`(?i)password|secret|jaas|credential|token|user\.info|key(store|\b)|accesskey|streamConfig|batchConfigMaps|://[^/"]*@`)
)

// merger carries the changes from one JSON value to the next over to a third, and notes where that differs from the first.
type merger struct{ differences []Difference }

func (m *merger) merge(path string, base, next, actual any) any {
	if _, isObject := firstOf(actual, next, base).(map[string]any); isObject || isKeyed(path) {
		return m.mergeEntries(path, base, next, actual)
	}
	changes := !same(path, base, next)
	if !same(path, base, actual) && !bookkeeping.MatchString(path) {
		d := Difference{Path: path, Expected: show(path, base), Actual: show(path, actual), Collides: changes && !same(path, next, actual)}
		m.differences = append(m.differences, d)
	}
	if changes {
		return next
	}
	return actual
}

func (m *merger) mergeEntries(path string, base, next, actual any) any {
	baseKeys, was := entriesOf(path, base)
	nextKeys, will := entriesOf(path, next)
	actualKeys, is := entriesOf(path, actual)
	if actual == nil && reflect.DeepEqual(base, next) && isEntry(path) { // removed outside, as a whole
		m.differences = append(m.differences, Difference{Path: path, Expected: show(path, base)})
		return nil
	}
	object, list, seen := map[string]any{}, []any{}, map[string]bool{}
	for _, key := range slices.Concat(actualKeys, nextKeys, baseKeys) {
		if seen[key] {
			continue
		}
		seen[key] = true
		at := path + "." + key
		if isKeyed(path) {
			at = path + "[" + key + "]"
		}
		if isEntry(at) && was[key] == nil && will[key] == nil { // added outside, as a whole
			m.differences = append(m.differences, Difference{Path: at, Actual: show(at, is[key])})
			object[key], list = is[key], append(list, is[key])
		} else if value := m.merge(at, was[key], will[key], is[key]); value != nil {
			object[key], list = value, append(list, value)
		}
	}
	switch {
	case base != nil && next == nil && (len(list) == 0 || isEntry(path)):
		if len(list) > 0 { // what was added to the entry leaves with it
			m.collide(path)
		}
		return nil
	case len(list) == 0 && actual == nil && base != nil:
		return nil
	case isKeyed(path):
		return list
	case isEntry(path) && actual == nil && base != nil:
		m.collide(path)
		return next
	case base == nil && next != nil && actual == nil:
		return next
	}
	return object
}

func (m *merger) collide(path string) {
	for i, d := range m.differences {
		m.differences[i].Collides = d.Collides || strings.HasPrefix(d.Path, path)
	}
}

func firstOf(values ...any) any {
	if i := slices.IndexFunc(values, func(value any) bool { return value != nil }); i >= 0 {
		return values[i]
	}
	return nil
}

var keyedList = regexp.MustCompile(`^(schema\.\w+FieldSpecs|config\.(fieldConfigList|tableIndexConfig\.\w+Columns|ingestionConfig\.(transformConfigs|streamIngestionConfig\.streamConfigMaps)))$`)

// isKeyed is true for the lists whose entries are merged one by one.
func isKeyed(path string) bool { return keyedList.MatchString(path) }

func isEntry(path string) bool { return strings.HasSuffix(path, "]") }

func entriesOf(path string, value any) (keys []string, entries map[string]any) {
	if object, isObject := value.(map[string]any); isObject {
		return slices.Sorted(maps.Keys(object)), object
	}
	list, _ := value.([]any)
	entries = map[string]any{}
	for i, entry := range list {
		key := fmt.Sprint(entry)
		if object, isObject := entry.(map[string]any); isObject {
			key = fmt.Sprint(firstOf(object["name"], object["columnName"]))
		}
		if strings.HasSuffix(path, "streamConfigMaps") {
			key = strconv.Itoa(i)
		}
		keys, entries[key] = append(keys, key), entry
	}
	return keys, entries
}

func same(path string, a, b any) bool {
	isUnset := func(value any) bool {
		list, isList := value.([]any)
		return value == nil || isList && len(list) == 0 || value == DefaultTenant && strings.HasPrefix(path, "config.tenants.")
	}
	return reflect.DeepEqual(a, b) || isUnset(a) && isUnset(b)
}

func show(path string, value any) string {
	const mostBytes = 300
	if value == nil {
		return ""
	}
	text, _ := json.Marshal(value) //nolint:errchkjson // it was JSON a moment ago
	if confidential.MatchString(path+string(text)) && !strings.Contains(path, "].realtime.segment.flush.") {
		return "(hidden)"
	}
	return wording.Clip(string(text), mostBytes)
}
