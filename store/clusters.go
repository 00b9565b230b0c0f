package store

import (
	"context"

	"decant/problem"
)

const selectCluster = `SELECT id, team_id, name, controller, broker, ca_cert, client_cert, auth, username, secrets, managed,
	revision, created_at, (SELECT count(*) FROM datasets d WHERE d.cluster_id = c.id) AS datasets FROM clusters c `

// Cluster returns one cluster.
func (q Queries) Cluster(ctx context.Context, team, id string) (Cluster, error) {
	return one[Cluster](ctx, q, "cluster", selectCluster+`WHERE `+usable+` AND id = $2`, team, id)
}

// LockCluster returns one cluster and keeps other transactions from changing it.
func (tx Tx) LockCluster(ctx context.Context, team, id string) (Cluster, error) {
	return one[Cluster](ctx, tx.Queries, "cluster", selectCluster+`WHERE team_id = $1 AND id = $2 FOR UPDATE`, team, id)
}

// Clusters lists a team's clusters, and those shared with it.
func (q Queries) Clusters(ctx context.Context, team string, window Window) ([]Cluster, error) {
	return many[Cluster](ctx, q, selectCluster+`WHERE `+usable+` AND id < $2 ORDER BY id DESC LIMIT $3`,
		team, window.before(), window.Limit)
}

// SaveCluster inserts a cluster, or replaces the settings of the one with its id.
func (q Queries) SaveCluster(ctx context.Context, c Cluster) error {
	err := q.exec(ctx, `INSERT INTO clusters (id, team_id, name, controller, broker, ca_cert, client_cert, auth, username, secrets, managed)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, false)
		ON CONFLICT (id) DO UPDATE SET name = $3, controller = $4, broker = $5, ca_cert = $6, client_cert = $7,
			auth = $8, username = $9, secrets = $10, revision = clusters.revision + 1`,
		c.ID, c.TeamID, c.Name, c.Controller, c.Broker, c.CACert, c.ClientCert, c.Auth, c.Username, c.Secrets)
	if violates(err, "clusters_name") {
		return problem.New(problem.Conflict, "A cluster is already named %q. Choose another name.", c.Name).At("name")
	}
	return err
}

// SaveManagedCluster gives the team's managed cluster these addresses, and first makes it if need be.
// Its other settings, which a person may have edited, stay.
func (tx Tx) SaveManagedCluster(ctx context.Context, team, name, controller, broker string) error {
	// Servers that start together take turns.
	if err := tx.exec(ctx, `SELECT FROM teams WHERE id = $1 FOR NO KEY UPDATE`, team); err != nil {
		return err
	}
	found, err := tx.changed(ctx, `UPDATE clusters SET controller = $2, broker = $3, revision = revision + 1
		WHERE team_id = $1 AND managed`, team, controller, broker)
	if err != nil || found {
		return err
	}
	taken, err := value[bool](ctx, tx.Queries, `SELECT EXISTS (SELECT FROM clusters WHERE team_id = $1 AND lower(name) = lower($2))`, team, name)
	if err != nil {
		return err
	}
	id := NewID()
	if taken {
		name += " " + id[len(id)-4:]
	}
	return tx.exec(ctx, `INSERT INTO clusters (id, team_id, name, controller, broker, ca_cert, client_cert, auth, username, secrets, managed)
		VALUES ($1, $2, $3, $4, $5, '', '', $6, '', '', true)`, id, team, name, controller, broker, NoAuth)
}

// DeleteCluster refuses while a dataset is on the cluster.
func (q Queries) DeleteCluster(ctx context.Context, id string) error {
	err := q.exec(ctx, `DELETE FROM clusters WHERE id = $1`, id)
	if violates(err, "datasets_cluster_id_fkey") {
		return problem.New(problem.Conflict, "This cluster still has datasets. Delete them first.")
	}
	return err
}
