package store

import (
	"context"
	"time"

	"decant/problem"
)

// Connection is a team's way into a source. It never holds a secret in the clear.
type Connection struct {
	ID     string `json:"id"`
	TeamID string `json:"-"`
	// Kind names the connector.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Settings are those that may be shown, and SecretKeys names the others that are set.
	Settings   map[string]string `json:"settings"`
	SecretKeys []string          `json:"secret_keys"`
	// Datasets counts the datasets that read through it.
	Datasets  int       `json:"datasets"`
	Revision  int       `json:"revision"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Secrets is the sealed values of SecretKeys.
	Secrets string `json:"-"`
}

const selectConnection = `SELECT id, team_id, kind, name, settings, secret_keys, secrets, revision, created_by, created_at, updated_at,
	(SELECT count(*) FROM datasets d WHERE d.connection_id = c.id) AS datasets FROM connections c `

// Connection returns one connection.
func (q Queries) Connection(ctx context.Context, team, id string) (Connection, error) {
	return one[Connection](ctx, q, "connection", selectConnection+`WHERE `+usable+` AND id = $2`, team, id)
}

// LockConnection returns one connection and keeps other transactions from changing it.
func (tx Tx) LockConnection(ctx context.Context, team, id string) (Connection, error) {
	return one[Connection](ctx, tx.Queries, "connection", selectConnection+`WHERE team_id = $1 AND id = $2 FOR UPDATE`, team, id)
}

// Connections lists a team's connections, and those shared with it.
func (q Queries) Connections(ctx context.Context, team string, window Window) ([]Connection, error) {
	return many[Connection](ctx, q, selectConnection+`WHERE `+usable+` AND id < $2 ORDER BY id DESC LIMIT $3`,
		team, window.before(), window.Limit)
}

// SaveConnection inserts a connection, or replaces the name and settings of the one with its id.
func (q Queries) SaveConnection(ctx context.Context, c Connection) error {
	err := q.exec(ctx, `INSERT INTO connections (id, team_id, kind, name, settings, secret_keys, secrets, created_by)
		VALUES ($1, $2, $3, $4, $5, coalesce($6::text[], '{}'), $7, $8)
		ON CONFLICT (id) DO UPDATE SET name = $4, settings = $5, secret_keys = excluded.secret_keys, secrets = $7,
			revision = connections.revision + 1, updated_at = now()`,
		c.ID, c.TeamID, c.Kind, c.Name, c.Settings, c.SecretKeys, c.Secrets, c.CreatedBy)
	if violates(err, "connections_name") {
		return problem.New(problem.Conflict, "A connection is already named %q. Choose another name.", c.Name).At("name")
	}
	return err
}

// DeleteConnection refuses while a dataset reads through the connection.
func (q Queries) DeleteConnection(ctx context.Context, id string) error {
	err := q.exec(ctx, `DELETE FROM connections WHERE id = $1`, id)
	if violates(err, "datasets_connection_id_fkey") {
		return problem.New(problem.Conflict, "Datasets still read through this connection. Delete them first.")
	}
	return err
}

// DatasetsUsing lists a team's datasets that read through a connection.
func (q Queries) DatasetsUsing(ctx context.Context, team, connectionID string, window Window) ([]Dataset, error) {
	return q.datasets(ctx, `WHERE d.connection_id = $1 AND d.team_id = $4 AND d.id < $2 ORDER BY d.id DESC LIMIT $3`, connectionID, window.before(), window.Limit, team)
}

// DatasetIDsUsing returns the datasets of all teams that read through a connection.
func (q Queries) DatasetIDsUsing(ctx context.Context, connectionID string) ([]string, error) {
	return values[string](ctx, q, `SELECT id FROM datasets WHERE connection_id = $1 ORDER BY id`, connectionID)
}

// ExternalID returns the random id by which a team's cloud roles know it.
func (q Queries) ExternalID(ctx context.Context, team string) (string, error) {
	id, err := value[string](ctx, q, `SELECT external_id FROM teams WHERE id = $1`, team)
	return id, orNotFound(err, "team")
}

// Sealed is the encrypted secrets of one cluster or connection.
type Sealed struct{ ID, Name, Secrets string }

// Reseal replaces every team's sealed secrets with what change returns for them, and counts them.
func (tx Tx) Reseal(ctx context.Context, change func(Sealed) (string, error)) (count int, err error) {
	for _, table := range []string{"clusters", "connections", "alert_destinations"} {
		records, err := many[Sealed](ctx, tx.Queries, `SELECT id, name, secrets FROM `+table+` WHERE secrets <> '' ORDER BY id FOR NO KEY UPDATE`)
		if err != nil {
			return 0, err
		}
		for _, record := range records {
			sealed, err := change(record)
			if err != nil {
				return 0, err
			}
			if err := tx.exec(ctx, `UPDATE `+table+` SET secrets = $2 WHERE id = $1`, record.ID, sealed); err != nil {
				return 0, err
			}
		}
		count += len(records)
	}
	return count, nil
}
