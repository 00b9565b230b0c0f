package store

import (
	"context"
	"time"

	"decant/alerts"
	"decant/problem"
)

// Destination is where a team's alerts go. It never holds a secret in the clear.
type Destination struct {
	ID       string          `json:"id"`
	TeamID   string          `json:"-"`
	Name     string          `json:"name"`
	Settings alerts.Settings `json:"settings"`
	// Kinds are the alerts that it gets. Empty means all.
	Kinds []alerts.Kind `json:"kinds"`
	// Problem is why the last try at an alert failed, if it did.
	Problem   string    `json:"problem"`
	Revision  int       `json:"revision"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	Secrets   string    `json:"-"`
}

const selectDestination = `SELECT id, team_id, name, settings, kinds, secrets, revision, created_by, created_at,
	coalesce((SELECT problem FROM alert_deliveries WHERE destination_id = d.id AND tried_at IS NOT NULL ORDER BY tried_at DESC LIMIT 1), '') AS problem
	FROM alert_destinations d `

// Destination returns one destination.
func (q Queries) Destination(ctx context.Context, team, id string) (Destination, error) {
	return one[Destination](ctx, q, "destination", selectDestination+`WHERE team_id = $1 AND id = $2`, team, id)
}

// LockDestination returns one destination and keeps other transactions from changing it.
func (tx Tx) LockDestination(ctx context.Context, team, id string) (Destination, error) {
	return one[Destination](ctx, tx.Queries, "destination", selectDestination+`WHERE team_id = $1 AND id = $2 FOR NO KEY UPDATE`, team, id)
}

// Destinations lists a team's destinations.
func (q Queries) Destinations(ctx context.Context, team string, window Window) ([]Destination, error) {
	return many[Destination](ctx, q, selectDestination+`WHERE team_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, team, window.before(), window.Limit)
}

// SaveDestination inserts a destination, or replaces the one with its id. Messages that wait after a failed try are
// then due at once.
func (tx Tx) SaveDestination(ctx context.Context, d Destination) error {
	err := tx.exec(ctx, `WITH hurried AS (UPDATE alert_deliveries SET due_at = now() WHERE destination_id = $1::text AND state = 'waiting' AND problem <> '')
		INSERT INTO alert_destinations (id, team_id, name, settings, kinds, secrets, created_by) VALUES ($1::text, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET name = $3, settings = $4, kinds = $5, secrets = $6, revision = alert_destinations.revision + 1`,
		d.ID, d.TeamID, d.Name, d.Settings, d.Kinds, d.Secrets, d.CreatedBy)
	if violates(err, "alert_destinations_name") {
		return problem.New(problem.Conflict, "A destination is already named %q. Choose another name.", d.Name).At("name")
	}
	return err
}

// DeleteDestination removes a destination with the messages that wait for it.
func (tx Tx) DeleteDestination(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM alert_destinations WHERE id = $1`, id)
}
