package store

import (
	"context"
	"encoding/json"
	"time"

	"decant/problem"
)

// CheckRequest says how to check an upsert table's replicas.
type CheckRequest struct {
	// Exact pauses consumption during the check.
	Exact bool `json:"exact,omitempty"`
	// Thorough also compares snapshots that have the same fingerprint, and searches a large table for split keys.
	Thorough bool `json:"thorough,omitempty"`
	// ReloadSegment, if set, is reloaded on every replica first.
	ReloadSegment string `json:"reload_segment,omitempty"`
}

// ReplicaCheck is one check. It is Queued, Running, Failed, or Succeeded whatever its Verdict.
type ReplicaCheck struct {
	ID        string `json:"id"`
	TeamID    string `json:"-"`
	ClusterID string `json:"cluster_id"`
	Table     string `json:"table" db:"table_name"`
	CheckRequest
	State RunState       `json:"state"`
	Note  string         `json:"note"`
	Error *problem.Error `json:"error"`
	// Verdict is consistent, diverged or unknown once the check has Succeeded. Summary has the counts behind it.
	Verdict string          `json:"verdict"`
	Summary json.RawMessage `json:"-"`
	// Began counts the segments that this check was the first to find diverged.
	Began int `json:"began"`
	// ResumeOwed is true from before the table is paused until it has been resumed.
	ResumeOwed bool       `json:"resume_owed"`
	JobID      int64      `json:"-"`
	CreatedBy  string     `json:"created_by"`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at"`
}

// Open reports whether the check keeps another of its table from starting.
func (c ReplicaCheck) Open() bool { return c.FinishedAt == nil || c.ResumeOwed }

const (
	checkColumns = `id, team_id, cluster_id, table_name, exact, thorough, reload_segment, state, note, error, verdict, summary, began,
		resume_owed, job_id, created_by, created_at, finished_at`
	selectCheck = `SELECT ` + checkColumns + ` FROM replica_checks `

	// How many of a table's checks are kept, and how many of them with their reports. Those at which a difference
	// began are counted apart, so that a frequent schedule does not push them out.
	keptChecks, keptReports = 1000, 20
)

// ReplicaCheck returns one check.
func (q Queries) ReplicaCheck(ctx context.Context, team, id string) (ReplicaCheck, error) {
	return one[ReplicaCheck](ctx, q, "check", selectCheck+`WHERE team_id = $1 AND id = $2`, team, id)
}

// ReplicaChecks lists a table's checks.
func (q Queries) ReplicaChecks(ctx context.Context, team, cluster, table string, window Window) ([]ReplicaCheck, error) {
	checks, err := many[ReplicaCheck](ctx, q, selectCheck+`WHERE team_id = $1 AND cluster_id = $2 AND table_name = $3 AND id < $4 ORDER BY id DESC LIMIT $5`,
		team, cluster, table, window.before(), window.Limit)
	return checks, orNotFound(err, "table")
}

// LatestVerdicts returns the newest check that Succeeded of each of a cluster's tables.
func (q Queries) LatestVerdicts(ctx context.Context, team, cluster string) ([]ReplicaCheck, error) {
	return many[ReplicaCheck](ctx, q, `SELECT c.* FROM checked_tables t, LATERAL (`+selectCheck+`WHERE cluster_id = t.cluster_id AND table_name = t.table_name
		AND state = 'succeeded' ORDER BY id DESC LIMIT 1) c WHERE t.team_id = $1 AND t.cluster_id = $2`, team, cluster)
}

// LatestVerdict is LatestVerdicts for one table.
func (q Queries) LatestVerdict(ctx context.Context, team, cluster, table string) (ReplicaCheck, error) {
	return one[ReplicaCheck](ctx, q, "check", selectCheck+`WHERE team_id = $1 AND cluster_id = $2 AND table_name = $3 AND state = 'succeeded'
		ORDER BY id DESC LIMIT 1`, team, cluster, table)
}

// ReplicaReport returns a check's report as JSON, which is null if it has none or no longer.
func (q Queries) ReplicaReport(ctx context.Context, team, id string) (json.RawMessage, error) {
	return value[json.RawMessage](ctx, q, `SELECT coalesce((SELECT report FROM replica_checks WHERE team_id = $1 AND id = $2), 'null')`, team, id)
}

// InsertReplicaCheck records a queued check of a locked table that has no Open one.
func (tx Tx) InsertReplicaCheck(ctx context.Context, c ReplicaCheck) (ReplicaCheck, error) {
	return one[ReplicaCheck](ctx, tx.Queries, "check", `INSERT INTO replica_checks (id, team_id, cluster_id, table_name, exact, thorough, reload_segment, job_id, created_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING `+checkColumns, c.ID, c.TeamID, c.ClusterID, c.Table, c.Exact, c.Thorough, c.ReloadSegment, c.JobID, c.CreatedBy)
}

// ClaimReplicaCheck starts a queued check. Any other is problem.NotFound.
func (q Queries) ClaimReplicaCheck(ctx context.Context, id string) (ReplicaCheck, error) {
	return one[ReplicaCheck](ctx, q, "check", `UPDATE replica_checks SET state = 'running', heartbeat_at = now() WHERE id = $1 AND state = 'queued' RETURNING `+checkColumns, id)
}

// TouchReplicaCheck renews the lease of a running check, and reports whether it still is one.
func (q Queries) TouchReplicaCheck(ctx context.Context, id, note string) (bool, error) {
	return q.changed(ctx, `UPDATE replica_checks SET heartbeat_at = now(), note = $2 WHERE id = $1 AND state = 'running'`, id, note)
}

// OweResume notes that a running check is about to pause its table, and reports whether it may.
func (q Queries) OweResume(ctx context.Context, id string) (bool, error) {
	return q.changed(ctx, `UPDATE replica_checks SET resume_owed = true, heartbeat_at = now() WHERE id = $1 AND state = 'running'`, id)
}

// SettleResume notes that the table consumes again.
func (q Queries) SettleResume(ctx context.Context, id string) error {
	return q.exec(ctx, `UPDATE replica_checks SET resume_owed = false WHERE id = $1`, id)
}

// FinishReplicaCheck stores the State, Error, Verdict, Summary and Began of a running check, and reports whether it was one.
func (tx Tx) FinishReplicaCheck(ctx context.Context, c ReplicaCheck, report json.RawMessage) (bool, error) {
	finished, err := tx.changed(ctx, `UPDATE replica_checks SET state = $2, error = $3, verdict = $4, summary = $5, began = $6, report = $7, note = '', finished_at = now()
		WHERE id = $1 AND state = 'running'`, c.ID, c.State, c.Error, c.Verdict, c.Summary, c.Began, report)
	if err != nil {
		return false, err
	}
	return finished, tx.exec(ctx, `WITH aged AS (
			SELECT id, report IS NOT NULL AS has_report, row_number() OVER (PARTITION BY state, began > 0 ORDER BY id DESC) AS age
			FROM replica_checks WHERE cluster_id = $1 AND table_name = $2 AND NOT resume_owed
		), gone AS (DELETE FROM replica_checks WHERE id IN (SELECT id FROM aged WHERE age > $3))
		UPDATE replica_checks SET report = NULL WHERE id IN (SELECT id FROM aged WHERE has_report AND age > $4 AND age <= $3)`,
		c.ClusterID, c.Table, keptChecks, keptReports)
}

// TakeSilentChecks returns the Open checks that nobody has tended for a whole lease, and gives the caller the next one.
// Those that were running it marks as failed with that error.
func (q Queries) TakeSilentChecks(ctx context.Context, lease time.Duration, failure *problem.Error) ([]ReplicaCheck, error) {
	return many[ReplicaCheck](ctx, q, `UPDATE replica_checks SET heartbeat_at = now(),
			error = CASE state WHEN 'running' THEN $2::json ELSE error END,
			finished_at = CASE state WHEN 'running' THEN now() ELSE finished_at END,
			state = CASE state WHEN 'running' THEN 'failed' ELSE state END
		WHERE (finished_at IS NULL OR resume_owed) AND heartbeat_at < now() - $1::interval RETURNING `+checkColumns, lease, failure)
}

// SetCheckJob gives a queued check another job.
func (tx Tx) SetCheckJob(ctx context.Context, id string, job int64) error {
	return tx.exec(ctx, `UPDATE replica_checks SET job_id = $2 WHERE id = $1`, id, job)
}
