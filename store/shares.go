package store

import (
	"context"
	"time"
)

// The kinds of record that a team can share.
const (
	DatasetKind    = "dataset"
	ConnectionKind = "connection"
	ClusterKind    = "cluster"
)

// usable is the condition that the team $1 owns the connection or cluster c, or has been given the use of it.
const usable = `(c.team_id = $1 OR EXISTS (SELECT FROM shares WHERE team_id = $1 AND object_id = c.id))`

// Share lets a team view another's dataset, or use its connection or cluster.
type Share struct {
	ID         string    `json:"id"`
	Kind       string    `json:"kind"`
	ObjectID   string    `json:"object_id"`
	ObjectName string    `json:"object_name"`
	OwnerID    string    `json:"owner_id"`
	OwnerName  string    `json:"owner_name"`
	TeamID     string    `json:"team_id"`
	TeamName   string    `json:"team_name"`
	CreatedBy  string    `json:"created_by"`
	CreatedAt  time.Time `json:"created_at"`
}

// Shareable is a record that a team can share.
type Shareable struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Name string `json:"name"`
}

const shareables = `(SELECT id, 'dataset' AS kind, name, team_id FROM datasets
	UNION ALL SELECT id, 'connection', name, team_id FROM connections UNION ALL SELECT id, 'cluster', name, team_id FROM clusters) o `

const selectShare = `SELECT s.id, o.kind, s.object_id, o.name AS object_name, o.team_id AS owner_id, owner.name AS owner_name,
	s.team_id, t.name AS team_name, s.created_by, s.created_at
	FROM shares s JOIN ` + shareables + `ON o.id = s.object_id JOIN teams owner ON owner.id = o.team_id JOIN teams t ON t.id = s.team_id `

// Shareables lists what a team owns, by kind and name.
func (q Queries) Shareables(ctx context.Context, team string) ([]Shareable, error) {
	return many[Shareable](ctx, q, `SELECT id, kind, name FROM `+shareables+`WHERE team_id = $1 ORDER BY kind, lower(name)`, team)
}

// Shares lists those that a team has given or received.
func (q Queries) Shares(ctx context.Context, team string) ([]Share, error) {
	return many[Share](ctx, q, selectShare+`WHERE $1::text IN (s.team_id, o.team_id) ORDER BY o.kind, lower(o.name), s.id`, team)
}

// InsertShare shares one of the owner's records with a team, unless that is done already.
func (tx Tx) InsertShare(ctx context.Context, owner, objectID, team, createdBy string) (Share, error) {
	const noun = "dataset, connection or cluster in this team"
	err := tx.exec(ctx, `INSERT INTO shares (id, team_id, dataset_id, connection_id, cluster_id, created_by)
		SELECT $4, $3, CASE kind WHEN 'dataset' THEN id END, CASE kind WHEN 'connection' THEN id END, CASE kind WHEN 'cluster' THEN id END, $5
		FROM `+shareables+`WHERE team_id = $1 AND id = $2 ON CONFLICT DO NOTHING`, owner, objectID, team, NewID(), createdBy)
	if err != nil {
		return Share{}, orNotFound(err, noun)
	}
	return one[Share](ctx, tx.Queries, noun, selectShare+`WHERE o.team_id = $1 AND s.object_id = $2 AND s.team_id = $3`, owner, objectID, team)
}

// DeleteShare ends one that the owner has given.
func (tx Tx) DeleteShare(ctx context.Context, owner, id string) error {
	_, err := value[string](ctx, tx.Queries, `DELETE FROM shares s USING `+shareables+`WHERE o.id = s.object_id AND o.team_id = $1 AND s.id = $2 RETURNING s.id`, owner, id)
	return orNotFound(err, "share")
}

// Ownership says whose a record is, and whether they share it with the team that asks.
type Ownership struct {
	Kind, TeamID, TeamName string
	Shared                 bool
}

// OwnerOf finds a record of any team and kind by its id. A run is shared with its dataset.
func (q Queries) OwnerOf(ctx context.Context, asker, id string) (Ownership, error) {
	return one[Ownership](ctx, q, "record", `SELECT o.kind, o.team_id, t.name AS team_name,
			EXISTS (SELECT FROM shares WHERE team_id = $1 AND object_id = o.shared_as) AS shared
		FROM (SELECT id, kind, team_id, id AS shared_as FROM `+shareables+`
			UNION ALL SELECT id, 'run', team_id, dataset_id FROM runs
			UNION ALL SELECT id, 'draft', team_id, id FROM drafts
			UNION ALL SELECT id, 'backfill', team_id, id FROM backfills
			UNION ALL SELECT id, 'expression', team_id, id FROM named_expressions
			UNION ALL SELECT id, 'destination', team_id, id FROM alert_destinations
			UNION ALL SELECT id, 'check', team_id, id FROM replica_checks) o
		JOIN teams t ON t.id = o.team_id WHERE o.id = $2`, asker, id)
}

// TableClaim says that a table is a dataset's. Its Name is in lower case.
type TableClaim struct {
	Name, TeamID string
	Shared       bool
}

// TableClaims returns the datasets of any team that have one of these names, on the cluster or on another with the
// same controller or broker. On a cluster that is only shared, a dataset claims nothing until it has made its table.
func (q Queries) TableClaims(ctx context.Context, asker string, cluster Cluster, names []string) ([]TableClaim, error) {
	return many[TableClaim](ctx, q, `SELECT lower(d.name) AS name, d.team_id, EXISTS (SELECT FROM shares WHERE team_id = $1 AND object_id = d.id) AS shared
		FROM datasets d JOIN clusters c ON c.id = d.cluster_id
		WHERE (lower(c.controller) = lower($2) OR lower(c.broker) = lower($3)) AND lower(d.name) = ANY ($4)
			AND (d.loaded OR d.team_id = c.team_id)`, asker, cluster.Controller, cluster.Broker, names)
}

// HoldConnection returns a connection that the team may use, and keeps other transactions from changing it.
func (tx Tx) HoldConnection(ctx context.Context, team, id string) (Connection, error) {
	return one[Connection](ctx, tx.Queries, "connection", selectConnection+`WHERE `+usable+` AND id = $2 FOR SHARE`, team, id)
}
