package pinot

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Patch is a JSON object that is laid over a table config. Objects merge key by key and null removes a key, as in
// RFC 7396. A list replaces the list, with two exceptions that let a patch outlive changes to the rest of the
// config: the entries of fieldConfigList merge by name, and those of streamConfigMaps by position.
type Patch string

// MarshalJSON writes the config with its Overrides laid over it.
func (c TableConfig) MarshalJSON() ([]byte, error) {
	type plain TableConfig
	config, err := json.Marshal(plain(c))
	if err != nil {
		return nil, err
	}
	return c.Overrides.Apply(config)
}

// Apply returns the JSON of a table config with the patch laid over it.
func (p Patch) Apply(config []byte) ([]byte, error) {
	if p == "" {
		return config, nil
	}
	var documents [2]any
	for i, text := range [][]byte{config, []byte(p)} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&documents[i]); err != nil {
			return nil, err
		}
	}
	return json.Marshal(patched("", documents[0], documents[1]))
}

func patched(key string, base, patch any) any {
	switch patch := patch.(type) {
	case map[string]any:
		object, isObject := base.(map[string]any)
		if !isObject {
			object = map[string]any{}
		}
		for name, value := range patch {
			if object[name] = patched(name, object[name], value); value == nil {
				delete(object, name)
			}
		}
		return object
	case []any:
		if list, isList := base.([]any); isList && (key == "fieldConfigList" || key == "streamConfigMaps") {
			return patchedEntries(list, patch, key == "fieldConfigList")
		}
	}
	return patch
}

func patchedEntries(list, patch []any, byName bool) []any {
	nameOf := func(entry any) string {
		object, _ := entry.(map[string]any)
		name, _ := object["name"].(string)
		return name
	}
	for i, entry := range patch {
		if byName {
			i = slices.IndexFunc(list, func(other any) bool { return nameOf(other) == nameOf(entry) })
		}
		if i < 0 || i >= len(list) {
			i, list = len(list), append(list, nil)
		}
		list[i] = patched("", list[i], entry)
	}
	return list
}
