package web

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"net/url"
	"slices"
	"strings"

	"decant/connectors"
	"decant/service"
)

// RemoveSecretField lists, in a connection's form, the keys of the saved secrets to remove.
const RemoveSecretField = "remove_secret"

// ConnectionPath is the address of a connection's page.
func ConnectionPath(id string) string { return "/connections/" + url.PathEscape(id) }

// ConnectionList is a page of connections, with the kinds that can be added.
type ConnectionList struct {
	service.Page[service.Connection]
	Cursor string
	Kinds  connectors.Registry
}

// skippedReading reports whether a test passed without having read anything.
func skippedReading(status *service.ConnectionStatus) bool {
	return status != nil && status.OK && slices.ContainsFunc(status.Checks, func(check connectors.Check) bool {
		return check.Stage == connectors.Read && check.Verdict == connectors.Skipped
	})
}

// ConnectionView is a connection with a page of the datasets that use it. Status is set after a test.
type ConnectionView struct {
	service.Connection
	Connector connectors.Connector
	Users     service.Page[service.Dataset]
	Cursor    string
	Status    *service.ConnectionStatus
}

// ConnectionForm makes a connection or, when Connection has an ID, edits one.
type ConnectionForm struct {
	Connection service.Connection
	Connector  connectors.Connector
	// Values are the settings to show, with their defaults and without secrets.
	Values       connectors.Values
	Form         Form
	Guide        []connectors.Snippet
	Status       *service.ConnectionStatus
	AllowAmbient bool
	// Pasted is set while the form holds a configuration file.
	Pasted *service.PastedSettings
}

func (f ConnectionForm) action() string {
	if f.Connection.ID == "" {
		return "/connections"
	}
	return ConnectionPath(f.Connection.ID)
}

// settings returns the common or the advanced settings that apply to the choices made so far.
func (f ConnectionForm) settings(advanced bool) []connectors.Setting {
	return slices.DeleteFunc(slices.Clone(f.Connector.Settings), func(s connectors.Setting) bool {
		return s.Advanced != advanced || !s.Applies(f.Values)
	})
}

func (f ConnectionForm) controls() []string {
	names := []string{"name", "path", PastedField}
	for _, setting := range append(f.settings(false), f.settings(true)...) {
		names = append(names, connectors.Field(setting.Key))
	}
	return names
}

func (f ConnectionForm) hasSecret(key string) bool {
	return slices.Contains(f.Connection.SecretKeys, key)
}

func (f ConnectionForm) field(s connectors.Setting) field {
	shown := field{Name: connectors.Field(s.Key), Label: s.Label, Hint: s.Help, Placeholder: s.Example, Required: s.Required, Secret: s.Secret}
	if !s.Required && s.Default == "" && s.Type != connectors.Switch {
		shown.Label += " (optional)"
	}
	if !s.Secret {
		shown.Saved = f.Values[s.Key]
		return shown
	}
	shown.Type, shown.Autocomplete = "password", "new-password"
	if f.isPasted(s.Key) {
		shown.Placeholder = "Taken from the pasted file"
	}
	shown.Hint += " " + secretHint(f.hasSecret(s.Key))
	return shown
}

func (f ConnectionForm) choices(s connectors.Setting) []option {
	if s.Type == connectors.Switch {
		return []option{{"false", "No"}, {"true", "Yes"}}
	}
	options := make([]option, len(s.Choices))
	for i, choice := range s.Choices {
		options[i] = option{choice.Value, choice.Label}
		if choice.Ambient && !f.AllowAmbient {
			options[i].Label += " (not allowed on this server)"
		}
	}
	return options
}

// savedSetting spells a setting of a saved connection, or returns "" if it has no value.
func savedSetting(connection service.Connection, s connectors.Setting) string {
	if slices.Contains(connection.SecretKeys, s.Key) {
		return "Saved, and never shown"
	}
	for _, choice := range s.Choices {
		if choice.Value == connection.Settings[s.Key] {
			return choice.Label
		}
	}
	return cmp.Or(certificateText(connection.Settings[s.Key]), shorten(connection.Settings[s.Key], 120))
}

// certificateText says whose the first certificate in a PEM text is and when it ends, or returns "" if there is none.
func certificateText(text string) string {
	block, rest := pem.Decode([]byte(text))
	if block == nil {
		return ""
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return ""
	}
	subject := cmp.Or(certificate.Subject.CommonName, certificate.Subject.String(), "No name")
	summary := shorten(subject, 120) + ", valid until " + certificate.NotAfter.UTC().Format("2 Jan 2006")
	if others := strings.Count(string(rest), "-----BEGIN CERTIFICATE-----"); others > 0 {
		summary += ", and " + number(others) + " more"
	}
	return summary
}

func kindLabel(kinds connectors.Registry, kind string) string {
	if connector, err := kinds.Lookup(kind); err == nil {
		return connector.Label
	}
	return kind
}

func stageName(stage connectors.Stage) string {
	return labelOf([]option{
		{string(connectors.ResolveName), "Find the host"}, {string(connectors.OpenPort), "Reach its port"}, {string(connectors.TLS), "Agree on TLS"},
		{string(connectors.Login), "Sign in"}, {string(connectors.List), "List"}, {string(connectors.Read), "Read"},
		{string(connectors.Brokers), "Reach each broker"}, {string(connectors.SchemaRegistry), "Schema Registry"}, {string(connectors.Pinot), "From Pinot"},
		{"prerequisites", "Prerequisites"}, {"kafka", "Kafka"}, {"connect", "Kafka Connect"},
	}, string(stage))
}

func verdictBadge(verdict connectors.Verdict) (tone, string) {
	switch verdict {
	case connectors.Passed:
		return good, "Passed"
	case connectors.Failed:
		return bad, "Failed"
	default:
		return passedOver, "Skipped"
	}
}
