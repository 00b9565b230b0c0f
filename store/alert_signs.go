package store

import (
	"context"
	"time"

	"decant/alerts"
	"decant/ingest/streams"
	"decant/problem"
)

// DatasetSigns is what is on record about a dataset that may be in trouble.
type DatasetSigns struct {
	ID, TeamID, Name, ClusterName string
	// NewFields stopped the last sync.
	NewFields   []string
	ConfigDrift string
	// Stream is nil unless the dataset is a stream that has been looked at.
	Stream *streams.Status
	// WritesOverdue says that written rows have waited too long, and WriteProblem why, if that is known.
	WritesOverdue bool
	WriteProblem  string
	// Subscription is nil unless Decant consumes for the dataset.
	Subscription *SubscriptionStatus `db:"-"`
}

// TroubledDatasets returns the signs of every team's datasets that show any trouble, have an open alert, or are among also.
func (q Queries) TroubledDatasets(ctx context.Context, also []string, writesOverdue time.Duration) ([]DatasetSigns, error) {
	signs, err := many[DatasetSigns](ctx, q, `WITH late AS (SELECT dataset_id FROM write_logs l
			WHERE (SELECT accepted_at FROM write_batches WHERE dataset_id = l.dataset_id ORDER BY id LIMIT 1) < now() - $2::interval)
		SELECT d.id, d.team_id, d.name, c.name AS cluster_name, d.new_fields, coalesce(f.summary, '') AS config_drift,
			CASE WHEN d.state = $3 THEN w.status END AS stream, late.dataset_id IS NOT NULL AS writes_overdue,
			coalesce((SELECT problem FROM write_tasks WHERE dataset_id = d.id AND kind = $4), '') AS write_problem
		FROM datasets d JOIN clusters c ON c.id = d.cluster_id LEFT JOIN stream_watches w ON w.dataset_id = d.id
			LEFT JOIN config_drifts f ON f.dataset_id = d.id LEFT JOIN late ON late.dataset_id = d.id
		WHERE d.id = ANY($1::text[]) OR d.id IN (SELECT subject COLLATE "C" FROM alerts WHERE resolved_at IS NULL) OR d.new_fields::text LIKE '["%'
			OR f.dataset_id IS NOT NULL OR late.dataset_id IS NOT NULL OR w.level NOT IN ('', $5, $6)
			OR d.id IN (SELECT dataset_id FROM subscriptions)`,
		also, writesOverdue, Active, PublishWrites, streams.Healthy, streams.Paused)
	if err != nil {
		return nil, err
	}
	return signs, q.addSubscriptionSigns(ctx, signs)
}

// RunOutcome is how a run ended.
type RunOutcome struct {
	ID, DatasetID string
	Number        int
	Kind          RunKind
	State         RunState
	Error         *problem.Error
}

// NoticeFailures returns the failed runs that it has not returned before, oldest first.
func (tx Tx) NoticeFailures(ctx context.Context) ([]RunOutcome, error) {
	return many[RunOutcome](ctx, tx.Queries, `WITH noticed AS (UPDATE runs SET failure_noticed = true WHERE id IN (
			SELECT id FROM runs WHERE state = 'failed' AND NOT failure_noticed FOR NO KEY UPDATE SKIP LOCKED)
		RETURNING id, dataset_id, number, kind, state, error) SELECT * FROM noticed ORDER BY id`)
}

// OutcomesSinceFailures returns the last run that succeeded or failed of each dataset with an open alert of a failed run.
func (q Queries) OutcomesSinceFailures(ctx context.Context) ([]RunOutcome, error) {
	return many[RunOutcome](ctx, q, `SELECT r.* FROM alerts a, LATERAL (SELECT id, dataset_id, number, kind, state, error FROM runs
			WHERE dataset_id = a.subject COLLATE "C" AND state IN ('succeeded', 'failed') ORDER BY number DESC LIMIT 1) r
		WHERE a.resolved_at IS NULL AND a.kind = $1`, alerts.RunFailed)
}

// CheckedCluster is a cluster with a table whose replicas have been checked.
type CheckedCluster struct{ ID, TeamID, Name string }

// CheckedClusters returns every team's.
func (q Queries) CheckedClusters(ctx context.Context) ([]CheckedCluster, error) {
	return many[CheckedCluster](ctx, q, `SELECT DISTINCT c.id, t.team_id, c.name FROM clusters c JOIN checked_tables t ON t.cluster_id = c.id`)
}

// IdleAlertedDatasets returns the datasets that have a table of their own and no run under way, of the teams that have
// an alert destination.
func (q Queries) IdleAlertedDatasets(ctx context.Context) ([]Dataset, error) {
	return q.datasets(ctx, `WHERE d.state = $1 AND d.loaded AND d.connector <> $2 AND d.team_id IN (SELECT team_id FROM alert_destinations)
		AND NOT EXISTS (SELECT FROM runs WHERE dataset_id = d.id AND state IN ('queued', 'running'))`, Active, ExistingTable)
}

// SetConfigDrift records how a dataset's table differs from what Decant gave it. An empty summary says that it does not.
func (q Queries) SetConfigDrift(ctx context.Context, datasetID, summary string) error {
	if summary == "" {
		return q.exec(ctx, `DELETE FROM config_drifts WHERE dataset_id = $1`, datasetID)
	}
	return q.exec(ctx, `INSERT INTO config_drifts SELECT id, $2 FROM datasets WHERE id = $1 ON CONFLICT (dataset_id) DO UPDATE SET summary = $2`, datasetID, summary)
}
