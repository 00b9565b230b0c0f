package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"decant/pinot"
	"decant/problem"
)

// Overrides is part of a Pinot table config, as a compact JSON object. It is laid over the config that the rest of
// the Spec gives, by the rules of pinot.Patch. A Spec has it as a nested object.
type Overrides string

const maxOverridesBytes = 64 << 10

var errOverridesShape = errors.New("overrides must be an object with keys of Pinot's table config, such as {routing: {instanceSelectorType: replicaGroup}}")

// ParseOverrides reads overrides in YAML or JSON.
func ParseOverrides(text string) (Overrides, error) {
	var overrides Overrides
	unmarshal := yaml.Unmarshal
	if json.Valid([]byte(text)) {
		unmarshal = json.Unmarshal
	}
	if len(text) > maxOverridesBytes {
		return "", overridesTooLarge()
	}
	if err := unmarshal([]byte(text), &overrides); err != nil {
		return "", problem.New(problem.Invalid, "The overrides cannot be read: %s.", describe(err)).At("table.overrides")
	}
	return overrides, nil
}

func overridesTooLarge() *problem.Error {
	return problem.New(problem.Limit, "The overrides are larger than %d KB; keep only the keys that differ.", maxOverridesBytes>>10).At("table.overrides")
}

// MarshalJSON implements json.Marshaler.
func (o Overrides) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("{}"), nil
	}
	return []byte(o), nil
}

// UnmarshalJSON sorts the keys, so that equal overrides are equal strings.
func (o *Overrides) UnmarshalJSON(data []byte) error {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil {
		return errOverridesShape
	}
	return o.set(object)
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (o *Overrides) UnmarshalYAML(node *yaml.Node) error {
	var object map[string]any
	if node.Decode(&object) != nil {
		return errOverridesShape
	}
	return o.set(object)
}

func (o *Overrides) set(object map[string]any) error {
	text, err := json.Marshal(object)
	if err != nil {
		return errOverridesShape
	}
	if *o = Overrides(text); len(object) == 0 {
		*o = ""
	}
	return nil
}

// MarshalYAML implements yaml.Marshaler.
func (o Overrides) MarshalYAML() (any, error) {
	var object map[string]any
	err := yaml.Unmarshal([]byte(o), &object)
	return object, err
}

// Text returns the overrides as YAML that ParseOverrides reads.
func (o Overrides) Text() string {
	var text strings.Builder
	if o != "" {
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		_ = encoder.Encode(o) // it is a JSON object
	}
	return text.String()
}

var (
	secretKey    = regexp.MustCompile(`(?i)password|secret|jaas|credential$|token$|user\.info|keystore\.key`)
	streamConfig = regexp.MustCompile(`\.streamConfig(s|Maps\[\d+\])$`)
	// Decant finds its table, its schema, and the Spec in it, by these.
	ownKey = regexp.MustCompile(`^(tableName|tableType|segmentsConfig\.schemaName|metadata\.customConfigs\.decant\..*)$`)
)

func (o Overrides) validate(faults *problem.List) {
	var object map[string]any
	if len(o) > maxOverridesBytes {
		*faults = append(*faults, overridesTooLarge())
	} else if json.Unmarshal([]byte(o), &object) == nil {
		checkOverridden(faults, "", object)
	}
}

func checkOverridden(faults *problem.List, path string, value any) {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			checkOverridden(faults, fmt.Sprintf("%s[%d]", path, i), element)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			at := strings.TrimPrefix(path+"."+key, ".")
			_, isObject := value[key].(map[string]any)
			switch {
			case ownKey.MatchString(at), !isObject && (at == "metadata" || at == "metadata.customConfigs"):
				faults.Add("table.overrides", "Decant knows its table by %s, so that cannot be overridden; leave it out.", at)
			case secretKey.MatchString(key) && value[key] != nil:
				faults.Add("table.overrides", "%s looks like a secret, and a Spec is shown and exported in the clear; keep it in the connection.", at)
			case streamConfig.MatchString(path) && pinot.IsConnectionKey(key): // Pinot would take the connection's secrets there
				faults.Add("table.overrides", "%s says where or as whom Pinot connects, which only the connection decides; change it there.", at)
			default:
				checkOverridden(faults, at, value[key])
			}
		}
	}
}

// Only returns the overrides of these top-level keys.
func (o Overrides) Only(keys ...string) Overrides {
	var object map[string]json.RawMessage
	_ = json.Unmarshal([]byte(o), &object) // none leave it empty
	maps.DeleteFunc(object, func(key string, _ json.RawMessage) bool { return !slices.Contains(keys, key) })
	if len(object) == 0 {
		return ""
	}
	text, _ := json.Marshal(object) //nolint:errchkjson // it was JSON a moment ago
	return Overrides(text)
}
