package connectors

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"decant/problem"
	"decant/wording"
)

// MaxValueBytes is the size of the longest value of a setting.
const MaxValueBytes = 256 << 10

// Field returns the name under which errors about a setting are reported.
func Field(key string) string { return "settings." + key }

// Matching returns the Check of a setting whose values match a pattern.
func Matching(pattern *regexp.Regexp, otherwise string) func(string) string {
	return func(value string) string {
		if pattern.MatchString(value) {
			return ""
		}
		return otherwise
	}
}

// On reports whether a Switch is on.
func (v Values) On(key string) bool { return v[key] == "true" }

// Applies reports whether the setting is in use, given values with their defaults.
func (s Setting) Applies(values Values) bool {
	return s.When == nil || slices.Contains(s.When.Values, values[s.When.Key])
}

// WithDefaults returns the values that apply, tidied and with defaults filled in. It judges nothing, so it suits a
// form that is still being filled in. A condition sees only the settings before its own.
func (c Connector) WithDefaults(values Values) Values {
	filled := Values{}
	for _, setting := range c.Settings {
		if !setting.Applies(filled) {
			continue
		}
		if value := setting.tidy(values[setting.Key]); value != "" {
			filled[setting.Key] = value
		}
	}
	return filled
}

func (s Setting) tidy(value string) string {
	if !s.Verbatim {
		value = strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n"))
	}
	switch {
	case value != "":
		return value
	case s.Default == "" && s.Type == Switch:
		return "false"
	}
	return s.Default
}

// Validate returns the values as WithDefaults does, or a problem.List with every fault at its Field.
func (c Connector) Validate(values Values, env Environment) (Values, error) {
	var faults problem.List
	filled := c.WithDefaults(values)
	for _, setting := range c.Settings {
		if !setting.Applies(filled) {
			continue
		}
		if sentence := setting.fault(filled[setting.Key], env); sentence != "" {
			faults.Add(Field(setting.Key), "%s", sentence)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if _, known := c.Setting(key); !known {
			faults.Add(Field(wording.Clip(key, 64)), "%s has no setting %s. Check its spelling, or remove it.", c.Label, wording.Value(key))
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return filled, nil
}

// Setting returns the setting with a key.
func (c Connector) Setting(key string) (Setting, bool) {
	if i := slices.IndexFunc(c.Settings, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return c.Settings[i], true
	}
	return Setting{}, false
}

func (s Setting) fault(value string, env Environment) string {
	switch {
	case value == "" && s.Required:
		return s.Label + " is required."
	case value == "":
		return ""
	case len(value) > MaxValueBytes:
		return s.Label + " is longer than 256 KiB. Check that you pasted the right text."
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return s.Label + " is not plain text. Enter it again."
	case s.Type == Line && strings.ContainsFunc(value, unicode.IsControl):
		return s.Label + " must be one line of text."
	case s.Type == Switch && value != "true" && value != "false":
		return s.Label + " must be true or false."
	case s.Type == OneOf:
		return s.choiceFault(value, env)
	case s.Check != nil:
		return s.Check(value)
	}
	return ""
}

func (s Setting) choiceFault(value string, env Environment) string {
	var allowed []string
	for _, choice := range s.Choices {
		usable := !choice.Ambient || env.AllowAmbient
		switch {
		case choice.Value == value && usable:
			return ""
		case choice.Value == value:
			return "\"" + choice.Label + "\" uses this server's own cloud identity, which is not allowed here. " +
				"Choose another way, or ask an administrator to allow it."
		case usable:
			allowed = append(allowed, choice.Value)
		}
	}
	return s.Label + " must be one of: " + strings.Join(allowed, ", ") + "."
}

// Split parts values into those that may be shown and those that must be encrypted. Unknown keys are in neither.
func (c Connector) Split(values Values) (plain, secret Values) {
	plain, secret = Values{}, Values{}
	for _, setting := range c.Settings {
		value, given := values[setting.Key]
		switch {
		case given && setting.Secret:
			secret[setting.Key] = value
		case given:
			plain[setting.Key] = value
		}
	}
	return plain, secret
}

// Join undoes Split.
func Join(plain, secret Values) Values {
	joined := Values{}
	maps.Copy(joined, plain)
	maps.Copy(joined, secret)
	return joined
}

// MovedAddress returns the first Address that an edit changes.
func (c Connector) MovedAddress(saved, edited Values) (Setting, bool) {
	before, after := c.WithDefaults(saved), c.WithDefaults(edited)
	if i := slices.IndexFunc(c.Settings, func(s Setting) bool { return s.Address && before[s.Key] != after[s.Key] }); i >= 0 {
		return c.Settings[i], true
	}
	return Setting{}, false
}

// Merge returns edited with the saved secrets whose keys it lacks; an empty value removes a secret. If an Address
// changed no secret is carried over, for it would be sent to a place that its owner did not choose, and the error
// names those to enter again. The result still needs Validate.
func (c Connector) Merge(saved, edited Values) (Values, error) {
	before, after := c.WithDefaults(saved), c.WithDefaults(edited)
	moved, hasMoved := c.MovedAddress(saved, edited)
	merged := Join(edited, nil)
	var faults problem.List
	for _, setting := range c.Settings {
		if _, given := edited[setting.Key]; given || !setting.Secret || before[setting.Key] == "" || !setting.Applies(after) {
			continue
		}
		if hasMoved {
			faults.Add(Field(setting.Key), "%s has changed, so %s must be entered again.", moved.Label, setting.Label)
		}
		merged[setting.Key] = before[setting.Key]
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return merged, nil
}
