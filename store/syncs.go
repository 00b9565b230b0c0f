package store

import (
	"context"
	"time"
)

// SaveSchedule stores a locked dataset's Paused, NewFields and SpecVersion, and works out from them and its Spec when
// it is next due. A schedule starts with the first successful sync.
func (tx Tx) SaveSchedule(ctx context.Context, d Dataset, now time.Time) error {
	var next *time.Time
	if due, ok := d.Spec.Sync.Next(now); ok && d.ConnectionID != "" && d.State == Active && d.Loaded && !d.Paused && len(d.NewFields) == 0 {
		next = &due
	}
	return tx.exec(ctx, `UPDATE datasets SET paused = $2, new_fields = $3, spec_version = $4, next_sync_at = $5 WHERE id = $1`,
		d.ID, d.Paused, d.NewFields, d.SpecVersion, next)
}

// LockDueDatasets returns some datasets whose sync is due and that have no unfinished run, passing over any that are locked.
func (tx Tx) LockDueDatasets(ctx context.Context, now time.Time) ([]Dataset, error) {
	ids, err := values[string](ctx, tx.Queries, `SELECT id FROM datasets d WHERE next_sync_at <= $1
		AND NOT EXISTS (SELECT FROM runs WHERE dataset_id = d.id AND state IN ('queued', 'running'))
		ORDER BY next_sync_at LIMIT 200 FOR UPDATE SKIP LOCKED`, now)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return tx.datasets(ctx, `WHERE d.id = ANY($1::text[])`, ids)
}

// SyncsAfter returns the dataset's later syncs that have succeeded.
func (q Queries) SyncsAfter(ctx context.Context, run Run) ([]Run, error) {
	return many[Run](ctx, q, selectRun+`WHERE r.dataset_id = $1 AND r.number > $2 AND r.kind = $3 AND r.state = $4`, run.DatasetID, run.Number, SyncRun, Succeeded)
}

// KeepOnlyIdleRun notes that a scheduled run found nothing to do, and removes the earlier ones that found the same.
func (tx Tx) KeepOnlyIdleRun(ctx context.Context, run Run) error {
	return tx.exec(ctx, `WITH earlier AS (DELETE FROM runs WHERE dataset_id = $1 AND idle)
		UPDATE runs SET idle = true WHERE id = $2`, run.DatasetID, run.ID)
}
