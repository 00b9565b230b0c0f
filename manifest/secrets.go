package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"decant/connectors"
	"decant/problem"
)

// ReferencePattern matches a reference to an environment variable, and has its name as a group.
const ReferencePattern = `^\$\{([A-Za-z_][A-Za-z0-9_]*)\}$`

var (
	reference      = regexp.MustCompile(ReferencePattern)
	notInVariables = regexp.MustCompile(`[^A-Z0-9]+`)
)

func variableOf(value string) (string, bool) {
	if match := reference.FindStringSubmatch(value); match != nil {
		return match[1], true
	}
	return "", false
}

// Variables lists the environment variables that the Manifest refers to.
func (m Manifest) Variables() []string {
	names := map[string]bool{}
	for _, connection := range m.Connections {
		for _, value := range connection.Settings {
			if name, ok := variableOf(value); ok {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// AddConnection exports a connection, unless it is there already: the settings that are not the connector's defaults, and
// for each secret a reference to a variable of its own.
func (m *Manifest) AddConnection(connector connectors.Connector, name string, settings connectors.Values, secretKeys []string) {
	if slices.ContainsFunc(m.Connections, func(c Connection) bool { return c.Name == name }) {
		return
	}
	exported := Connection{Name: name, Kind: connector.Kind, Settings: map[string]string{}}
	for key, value := range settings {
		setting, _ := connector.Setting(key)
		if isOff := setting.Type == connectors.Switch && setting.Default == "" && value == "false"; value != setting.Default && !isOff {
			exported.Settings[key] = value
		}
	}
	taken := m.Variables()
	for _, key := range secretKeys {
		base := strings.Trim(notInVariables.ReplaceAllString(strings.ToUpper(name+"_"+key), "_"), "_")
		if base[0] <= '9' {
			base = "_" + base
		}
		variable := base
		for n := 2; slices.Contains(taken, variable); n++ {
			variable = fmt.Sprintf("%s_%d", base, n)
		}
		exported.Settings[key] = "${" + variable + "}"
	}
	m.Connections = append(m.Connections, exported)
}

// Values returns the connection's settings with the secrets that its references stand for. A secret whose variable is
// empty is left out, and unset gives that variable by the setting's key. The errors quote no value.
func (c Connection) Values(connector connectors.Connector, secrets map[string]string) (values connectors.Values, unset map[string]string, err error) {
	var faults problem.List
	values, unset = connectors.Values{}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(c.Settings)) {
		setting, known := connector.Setting(key)
		variable, isReference := variableOf(c.Settings[key])
		switch {
		case !known || c.Settings[key] == "" || !setting.Secret && !isReference:
			values[key] = c.Settings[key]
		case !setting.Secret:
			// Its value would show on pages and in exports.
			faults.Add(connectors.Field(key), "%s is not a secret, so it cannot come from the environment. Write its value.", setting.Label)
		case !isReference:
			faults.Add(connectors.Field(key), "%s is a secret, which does not belong in a file. Write ${VARIABLE}, and set that variable.", setting.Label)
		case secrets[variable] == "":
			unset[key] = variable
		default:
			values[key] = secrets[variable]
		}
	}
	return values, unset, faults.Err()
}
