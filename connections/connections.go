// Package connections opens a team's saved connections. It is the one place that reads a connection's secrets.
package connections

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"decant/connectors"
	"decant/secrets"
	"decant/store"
)

// Opener holds what is needed to open a connection.
type Opener struct {
	Store    *store.Store
	Keys     *secrets.Keyring
	Registry connectors.Registry
	// AllowAmbient lets connections use the server's own cloud identity.
	AllowAmbient bool
}

// Environment returns what the server offers to a team's connectors.
func (o Opener) Environment(ctx context.Context, team string) (connectors.Environment, error) {
	id, err := o.Store.ExternalID(ctx, team)
	return connectors.Environment{AllowAmbient: o.AllowAmbient, ExternalID: id}, err
}

// Seal puts values into a connection, with the secret ones encrypted.
func (o Opener) Seal(connection *store.Connection, connector connectors.Connector, values connectors.Values) {
	plain, secret := connector.Split(values)
	maps.DeleteFunc(secret, func(_, value string) bool { return value == "" })
	connection.Settings, connection.SecretKeys, connection.Secrets = map[string]string{}, slices.Sorted(maps.Keys(secret)), ""
	maps.Copy(connection.Settings, plain)
	if len(secret) > 0 {
		text, _ := json.Marshal(secret) //nolint:errchkjson // strings always encode
		connection.Secrets = o.Keys.Seal(text, connection.ID)
	}
}

// Values reverses Seal. With an error, it still returns the values that are not secret.
func (o Opener) Values(connection store.Connection) (connectors.Values, error) {
	var secret connectors.Values
	var err error
	if connection.Secrets != "" {
		var text []byte
		if text, err = o.Keys.Open(connection.Secrets, connection.ID); err == nil {
			err = json.Unmarshal(text, &secret)
		}
	}
	return connectors.Join(connection.Settings, secret), err
}

// Open returns an explorer for a team's connection, which the caller closes.
func (o Opener) Open(ctx context.Context, team, id string) (connectors.DataSourceExplorer, error) {
	connection, err := o.Store.Connection(ctx, team, id)
	if err != nil {
		return nil, err
	}
	values, err := o.Values(connection)
	if err != nil {
		return nil, err
	}
	env, err := o.Environment(ctx, connection.TeamID)
	if err != nil {
		return nil, err
	}
	return o.Registry.Connect(ctx, connection.Kind, values, env)
}
