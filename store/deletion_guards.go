package store

import (
	"context"
	"time"

	"decant/problem"
)

// LockWaitingRows counts a locked dataset's written rows that are not yet in Pinot. If there are none, no write
// commits before this transaction ends.
func (tx Tx) LockWaitingRows(ctx context.Context, datasetID string) (int64, error) {
	const count = `SELECT coalesce(sum(rows), 0)::bigint FROM write_batches WHERE dataset_id = $1`
	// Writes that overlap without a break could keep the lock from ever being granted.
	if rows, err := value[int64](ctx, tx.Queries, count, datasetID); err != nil || rows > 0 {
		return rows, err
	}
	// Each write shares this row through its foreign key.
	if err := tx.exec(ctx, `SELECT FROM write_logs WHERE dataset_id = $1 FOR UPDATE`, datasetID); err != nil {
		return 0, err
	}
	return value[int64](ctx, tx.Queries, count, datasetID)
}

// RequireActive fails a write whose dataset has begun to be deleted.
func (q Queries) RequireActive(ctx context.Context, datasetID string) error {
	active, err := value[bool](ctx, q, `SELECT EXISTS (SELECT FROM datasets WHERE id = $1 AND state = $2)`, datasetID, Active)
	if err == nil && !active {
		return problem.New(problem.Conflict, "The dataset is being deleted, so nothing was stored. Send the rows to another.")
	}
	return err
}

// LockPausedTables names the tables of a cluster that exact checks have yet to resume, except where the check ended
// longer ago than patience. No check pauses another before this transaction ends.
func (tx Tx) LockPausedTables(ctx context.Context, clusterID string, patience time.Duration) ([]string, error) {
	if err := tx.exec(ctx, `SELECT FROM checked_tables WHERE cluster_id = $1 FOR UPDATE`, clusterID); err != nil {
		return nil, err
	}
	if err := tx.exec(ctx, `SELECT FROM replica_checks WHERE cluster_id = $1 AND finished_at IS NULL FOR UPDATE`, clusterID); err != nil {
		return nil, err
	}
	return values[string](ctx, tx.Queries, `SELECT table_name FROM replica_checks
		WHERE cluster_id = $1 AND resume_owed AND coalesce(finished_at, now()) > now() - $2::interval ORDER BY table_name`, clusterID, patience)
}
