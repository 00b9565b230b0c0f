package connectors_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/problem"
)

func example() connectors.Connector {
	byPassword := &connectors.Condition{Key: "auth", Values: []string{"password"}}
	return connectors.Connector{
		Kind: "example", Label: "Example", Help: "A source.",
		Open: func(_ context.Context, values connectors.Values, _ connectors.Environment) (connectors.DataSourceExplorer, error) {
			return nil, errors.New("cannot use " + values["password"])
		},
		Settings: []connectors.Setting{
			{Key: "url", Label: "URL", Help: "Where.", Type: connectors.Line, Required: true, Address: true, Check: connectors.CheckURL},
			{Key: "auth", Label: "Way", Help: "How.", Type: connectors.OneOf, Default: "password",
				Choices: []connectors.Choice{{Value: "password", Label: "Password"}, {Value: "own", Label: "Own", Ambient: true}}},
			{Key: "password", Label: "Password", Help: "Secret.", Type: connectors.Line, Secret: true, Verbatim: true, Required: true, When: byPassword},
			{Key: "twice", Label: "Twice", Help: "More.", Type: connectors.Switch, When: byPassword},
			{Key: "code", Label: "Code", Help: "Second.", Type: connectors.Line, Secret: true, Required: true,
				When: &connectors.Condition{Key: "twice", Values: []string{"true"}}},
		},
	}
}

func fields(err error) []string {
	var all []string
	for _, fault := range problem.All(err) {
		all = append(all, fault.Field)
	}
	return all
}

func TestValidateFillsTidiesAndDrops(t *testing.T) {
	got, err := example().Validate(connectors.Values{"url": " https://a\r\n", "password": " p ", "code": "unused"}, connectors.Environment{})
	require.NoError(t, err)
	assert.Equal(t, connectors.Values{"url": "https://a", "auth": "password", "password": " p ", "twice": "false"}, got)

	got, err = example().Validate(connectors.Values{"url": "https://a", "auth": "own", "password": "p", "twice": "true"}, connectors.Environment{AllowAmbient: true})
	require.NoError(t, err)
	assert.Equal(t, connectors.Values{"url": "https://a", "auth": "own"}, got)
}

func TestValidateNamesEveryFault(t *testing.T) {
	for want, values := range map[string]connectors.Values{
		"settings.url settings.password":               {},
		"settings.url settings.twice settings.pasword": {"url": "https://u:p@a", "password": "p", "twice": "yes", "pasword": "p"},
		"settings.auth":                                 {"url": "https://a", "auth": "own"},
		"settings.url settings.auth":                    {"url": "a:9000", "auth": "other"},
		"settings.password settings.code":               {"url": "https://a", "password": "a\nb", "twice": "true"},
		"settings.url settings.password settings.twice": {"url": "https://a\xff", "password": strings.Repeat("p", 1<<20), "twice": "\x00"},
	} {
		_, err := example().Validate(values, connectors.Environment{})
		assert.Equal(t, want, strings.Join(fields(err), " "))
	}
}

func TestSecretsAreKeptUnlessTheAddressChanges(t *testing.T) {
	saved := connectors.Values{"url": "https://a", "password": "old"}
	plain, secret := example().Split(saved)
	assert.Equal(t, connectors.Values{"url": "https://a"}, plain)
	assert.Equal(t, saved, connectors.Join(plain, secret))

	for _, c := range []struct{ edited, want connectors.Values }{
		{plain, saved},
		{connectors.Values{"url": "https://a", "password": ""}, connectors.Values{"url": "https://a", "password": ""}},
		{connectors.Values{"url": "https://b", "password": "new"}, connectors.Values{"url": "https://b", "password": "new"}},
		{connectors.Values{"url": "https://b", "auth": "own"}, connectors.Values{"url": "https://b", "auth": "own"}},
	} {
		merged, err := example().Merge(saved, c.edited)
		require.NoError(t, err)
		assert.Equal(t, c.want, merged)
	}
	_, err := example().Merge(saved, connectors.Values{"url": "https://b"})
	assert.Equal(t, []string{"settings.password"}, fields(err))
}

func TestRegistry(t *testing.T) {
	registry := connectors.Registry{example()}
	_, err := registry.Connect(t.Context(), "ftp", nil, connectors.Environment{})
	assert.Equal(t, []string{"kind"}, fields(err))
	_, err = registry.Connect(t.Context(), "example", connectors.Values{"url": "https://a", "password": "hunter2"}, connectors.Environment{})
	assert.EqualError(t, err, "cannot use [hidden]")
}

func TestSchema(t *testing.T) {
	text, err := json.Marshal(example().Schema())
	require.NoError(t, err)
	assert.JSONEq(t, `{"type": "object", "title": "Example", "description": "A source.", "additionalProperties": false, "required": ["url"],
		"properties": {
			"url": {"type": "string", "title": "URL", "description": "Where."},
			"auth": {"type": "string", "title": "Way", "description": "How.", "enum": ["password", "own"], "default": "password"},
			"password": {"type": "string", "title": "Password", "description": "Secret.", "writeOnly": true},
			"twice": {"type": "string", "title": "Twice", "description": "More.", "enum": ["true", "false"], "default": "false"},
			"code": {"type": "string", "title": "Code", "description": "Second.", "writeOnly": true}},
		"allOf": [
			{"if": {"properties": {"auth": {"enum": ["password"]}}}, "then": {"required": ["password"]}},
			{"if": {"properties": {"auth": {"enum": ["password"]}, "twice": {"enum": ["true"]}}, "required": ["twice"]}, "then": {"required": ["code"]}}]}`,
		string(text))
}

func TestAPoorDeclarationIsCaught(t *testing.T) {
	connector := example()
	require.Empty(t, connectortest.DeclarationFaults(connector))
	connector.Settings[0].Example = "no address"
	connector.Settings[1].Help = ""
	assert.Equal(t, []string{"example.url has an invalid example", "example.auth needs a sentence of help"}, connectortest.DeclarationFaults(connector))
}
