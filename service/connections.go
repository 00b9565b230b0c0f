package service

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"decant/connectors"
	"decant/problem"
	"decant/store"
)

// ConnectionInput holds a connection's settings. Their faults are at connectors.Field(key).
type ConnectionInput struct {
	// Kind names the connector. It cannot change, and may be empty in an update.
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
	// Settings replace the saved ones, except that a secret whose key is absent is kept, unless an address changes.
	Settings connectors.Values `json:"settings"`
	// Pasted, for a kind that has a Paste, is a client's configuration file. It gives the settings that Settings lacks.
	Pasted string `json:"pasted,omitempty"`
	// Revision, if set, is the one that an update was made on.
	Revision int `json:"revision,omitempty"`
}

// Registry returns the kinds of source. It needs no actor, since it holds nothing of a team's.
func (s *Service) Registry() connectors.Registry { return s.resources.Connectors }

// AllowsAmbient reports whether connections may use the server's own cloud identity.
func (s *Service) AllowsAmbient() bool { return s.resources.AllowAmbient }

// Connectors lists the kinds of source, uploads among them.
func (s *Service) Connectors(actor Actor) ([]connectors.Connector, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return s.Registry(), nil
}

// Connections lists the team's connections.
func (s *Service) Connections(ctx context.Context, actor Actor, paging Paging) (Page[Connection], error) {
	return list(actor, paging, func(c Connection) string { return c.ID }, func(window store.Window) ([]Connection, error) {
		return s.db.Connections(ctx, actor.TeamID, window)
	})
}

// Connection returns one connection.
func (s *Service) Connection(ctx context.Context, actor Actor, id string) (Connection, error) {
	if err := actor.may(view); err != nil {
		return Connection{}, err
	}
	return s.db.Connection(ctx, actor.TeamID, id)
}

// ConnectionDatasets lists the datasets that read through a connection.
func (s *Service) ConnectionDatasets(ctx context.Context, actor Actor, id string, paging Paging) (Page[Dataset], error) {
	return list(actor, paging, func(d Dataset) string { return d.ID }, func(window store.Window) ([]Dataset, error) {
		if _, err := s.db.Connection(ctx, actor.TeamID, id); err != nil {
			return nil, err
		}
		return s.db.DatasetsUsing(ctx, actor.TeamID, id, window)
	})
}

// CreateConnection saves a connection without contacting its source. Changing connections is for administrators;
// editors use them.
func (s *Service) CreateConnection(ctx context.Context, actor Actor, input ConnectionInput) (Connection, error) {
	return s.saveConnection(ctx, actor, Connection{}, func(Connection) ConnectionInput { return input })
}

// UpdateConnection replaces a connection's settings. Runs that start afterwards use them.
func (s *Service) UpdateConnection(ctx context.Context, actor Actor, id string, input ConnectionInput) (Connection, error) {
	seen, err := s.Connection(ctx, actor, id)
	if err != nil {
		return Connection{}, err
	}
	return s.saveConnection(ctx, actor, seen, func(Connection) ConnectionInput { return input })
}

// RotateSecrets replaces the given settings, such as a key and its id, and leaves all others as they are.
func (s *Service) RotateSecrets(ctx context.Context, actor Actor, id string, changed connectors.Values) (Connection, error) {
	seen, err := s.Connection(ctx, actor, id)
	if err != nil {
		return Connection{}, err
	}
	if len(changed) == 0 {
		return Connection{}, problem.New(problem.Invalid, "No new secret was given. Enter one.").At("settings")
	}
	return s.saveConnection(ctx, actor, seen, func(stored Connection) ConnectionInput {
		settings := maps.Clone(stored.Settings)
		maps.Copy(settings, changed)
		return ConnectionInput{Settings: settings}
	})
}

// saveConnection replaces the connection that has been seen, or for the zero one makes another.
func (s *Service) saveConnection(ctx context.Context, actor Actor, seen Connection, inputFor func(stored Connection) ConnectionInput) (Connection, error) {
	env, err := s.environment(ctx, actor, administer)
	if err == nil && seen.TeamID == actor.TeamID { // this asks the source, so no lock is held for it
		err = s.checkLeavesNothing(ctx, seen, inputFor(seen))
	}
	if err != nil {
		return Connection{}, err
	}
	id := seen.ID
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Connection, error) {
		connection := Connection{ID: store.NewID(), TeamID: actor.TeamID, CreatedBy: actor.Name}
		if id != "" {
			if connection, err = tx.LockConnection(ctx, actor.TeamID, id); err != nil {
				return Connection{}, err
			}
		}
		input := inputFor(connection)
		if id != "" && input.Revision != 0 && input.Revision != connection.Revision {
			return Connection{}, problem.New(problem.Conflict, "The connection has changed since you last saw it. Look at it again, then repeat this.").At("revision")
		}
		var faults problem.List
		name := cmp.Or(strings.TrimSpace(input.Name), connection.Name)
		checkLine(&faults, "name", "The name", name, maxNameLength)
		connector, values, err := s.settingsOver(connection, input)
		if err == nil {
			values, err = connector.Validate(values, env)
		}
		if err := cmp.Or(append(faults, problem.All(err)...).Err(), err); err != nil {
			return Connection{}, err
		}
		connection.Kind, connection.Name = connector.Kind, name
		s.resources.Connections().Seal(&connection, connector, values)
		if err := tx.SaveConnection(ctx, connection); err != nil {
			return Connection{}, err
		}
		if err := noteSecrets(ctx, tx, store.ConnectionKind, connection.ID, input.Settings, connection.SecretKeys...); err != nil {
			return Connection{}, err
		}
		return tx.Connection(ctx, actor.TeamID, connection.ID)
	})
}

// settingsOver returns the input's settings with those secrets of a stored connection that may be kept.
func (s *Service) settingsOver(stored Connection, input ConnectionInput) (connectors.Connector, connectors.Values, error) {
	connector, err := s.Registry().Lookup(cmp.Or(input.Kind, stored.Kind))
	if err == nil {
		input.Settings, err = settingsWithPasted(connector, input)
	}
	switch {
	case err != nil:
		return connector, nil, err
	case connector.Connectionless:
		return connector, nil, problem.New(problem.Invalid, "Uploads and the Write API need no connection. Add files to a draft.").At("kind")
	case stored.Kind == "":
		return connector, input.Settings, nil
	case stored.Kind != connector.Kind:
		return connector, nil, problem.New(problem.Invalid, "A connection cannot change its kind. Create another.").At("kind")
	}
	saved, _ := s.resources.Connections().Values(stored) // what cannot be decrypted is asked for again
	values, err := connector.Merge(saved, input.Settings)
	return connector, values, err
}

func (s *Service) environment(ctx context.Context, actor Actor, needed right) (connectors.Environment, error) {
	if err := actor.may(needed); err != nil {
		return connectors.Environment{}, err
	}
	return s.resources.Connections().Environment(ctx, actor.TeamID)
}

// DeleteConnection removes a connection and its secrets. It fails with problem.Conflict while a dataset uses it.
func (s *Service) DeleteConnection(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, administer, func(tx store.Tx) error {
		if _, err := tx.LockConnection(ctx, actor.TeamID, id); err != nil {
			return err
		}
		return tx.DeleteConnection(ctx, id)
	})
}

// Guide returns what to set up on the source's side for settings that may be incomplete, such as a policy to paste.
func (s *Service) Guide(ctx context.Context, actor Actor, input ConnectionInput) ([]connectors.Snippet, error) {
	env, err := s.environment(ctx, actor, administer)
	if err != nil {
		return nil, err
	}
	snippets := []connectors.Snippet{}
	connector, err := s.Registry().Lookup(input.Kind)
	if err != nil || connector.Guide == nil {
		return snippets, err
	}
	ctx, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	return append(snippets, connector.Guide(ctx, connector.WithDefaults(input.Settings), env)...), nil
}
