package store

import (
	"context"
	"encoding/json"
	"time"
)

// CheckedTable is what Decant remembers of an upsert table between checks of its replicas.
type CheckedTable struct {
	ClusterID string `json:"-"`
	Name      string `json:"-" db:"table_name"`
	TeamID    string `json:"-"`
	// Schedule is a cron expression in UTC, or empty.
	Schedule    string     `json:"schedule"`
	NextCheckAt *time.Time `json:"next_check_at"`
	Partitions  int        `json:"-"`
	// Onsets has the segments that were diverged when they could last be judged.
	Onsets map[string]Onset `json:"onsets"`
}

// Onset bounds when a segment's replicas began to differ.
type Onset struct {
	// CheckID and SeenAt are of the check that first saw the difference.
	CheckID string    `json:"check_id"`
	SeenAt  time.Time `json:"seen_at"`
	// AgreedAt is when the check before that one found the segment consistent, if it did.
	AgreedAt *time.Time `json:"agreed_at"`
}

const selectCheckedTable = `SELECT cluster_id, table_name, team_id, schedule, next_check_at, partitions, onsets FROM checked_tables t `

// CheckedTables returns those of a cluster.
func (q Queries) CheckedTables(ctx context.Context, team, cluster string) ([]CheckedTable, error) {
	return many[CheckedTable](ctx, q, selectCheckedTable+`WHERE team_id = $1 AND cluster_id = $2 ORDER BY table_name`, team, cluster)
}

// CheckedTable returns one.
func (q Queries) CheckedTable(ctx context.Context, team, cluster, table string) (CheckedTable, error) {
	return one[CheckedTable](ctx, q, "table", selectCheckedTable+`WHERE team_id = $1 AND cluster_id = $2 AND table_name = $3`, team, cluster, table)
}

// LockCheckedTable returns one, which it first makes if the team may use the cluster. It is locked before its checks.
func (tx Tx) LockCheckedTable(ctx context.Context, team, cluster, table string) (CheckedTable, error) {
	err := tx.exec(ctx, `INSERT INTO checked_tables (cluster_id, table_name, team_id)
		SELECT id, $3, $1::id FROM clusters c WHERE `+usable+` AND id = $2 ON CONFLICT DO NOTHING`, team, cluster, table)
	if err != nil {
		return CheckedTable{}, orNotFound(err, "table")
	}
	return one[CheckedTable](ctx, tx.Queries, "cluster",
		selectCheckedTable+`WHERE team_id = $1 AND cluster_id = $2 AND table_name = $3 FOR NO KEY UPDATE`, team, cluster, table)
}

// SaveCheckedTable stores a locked one.
func (tx Tx) SaveCheckedTable(ctx context.Context, t CheckedTable) error {
	return tx.exec(ctx, `UPDATE checked_tables SET schedule = $3, next_check_at = $4, partitions = $5, onsets = $6 WHERE cluster_id = $1 AND table_name = $2`,
		t.ClusterID, t.Name, t.Schedule, t.NextCheckAt, t.Partitions, t.Onsets)
}

// LockDueTables returns some tables whose check is due, passing over any that are locked.
func (tx Tx) LockDueTables(ctx context.Context, now time.Time) ([]CheckedTable, error) {
	return many[CheckedTable](ctx, tx.Queries, selectCheckedTable+`WHERE next_check_at <= $1 ORDER BY next_check_at LIMIT 200 FOR NO KEY UPDATE SKIP LOCKED`, now)
}

// ServerAddresses returns a cluster's overrides as a JSON object.
func (q Queries) ServerAddresses(ctx context.Context, cluster string) (json.RawMessage, error) {
	return value[json.RawMessage](ctx, q, `SELECT coalesce((SELECT addresses FROM server_addresses WHERE cluster_id = $1), '{}')`, cluster)
}

// SaveServerAddresses replaces them.
func (q Queries) SaveServerAddresses(ctx context.Context, cluster string, addresses json.RawMessage) error {
	return q.exec(ctx, `INSERT INTO server_addresses VALUES ($1, $2) ON CONFLICT (cluster_id) DO UPDATE SET addresses = $2`, cluster, addresses)
}
