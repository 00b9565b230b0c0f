package store

import (
	"context"
	"time"

	"decant/ingest/streams"
)

// StreamRun creates a stream's table and sees it start consuming.
const StreamRun RunKind = "stream"

const (
	// StreamHistoryLife is how long points are kept. Past denseHistory, one in every sparseStep is.
	StreamHistoryLife = 30 * 24 * time.Hour
	denseHistory      = 6 * time.Hour
	sparseStep        = 10 * time.Minute
	// For eagerFor after a person's action, a stream is looked at every eagerStep.
	eagerFor  = 30 * time.Second
	eagerStep = 2 * time.Second
)

// StreamWatch is what is known of a stream table.
type StreamWatch struct {
	DatasetID, TeamID string
	// Status is nil before the first look.
	Status      *streams.Status
	DismissedAt time.Time
}

// StreamHealth is the verdict of the last look.
type StreamHealth struct {
	DatasetID string
	// Level is empty, and CheckedAt nil, before the first look.
	Level     streams.Level
	Summary   string
	CheckedAt *time.Time
}

// StartWatching has workers look at a dataset's stream table from now on.
func (q Queries) StartWatching(ctx context.Context, datasetID string) error {
	return q.exec(ctx, `INSERT INTO stream_watches (dataset_id, eager_until) VALUES ($1, now() + $2) ON CONFLICT DO NOTHING`, datasetID, eagerFor)
}

// ClaimStreams returns up to limit streams whose look is due, and keeps them from other workers for the lease.
func (q Queries) ClaimStreams(ctx context.Context, interval, lease time.Duration, limit int) ([]StreamWatch, error) {
	return many[StreamWatch](ctx, q, `UPDATE stream_watches w SET busy_until = now() + $2, looked_at = now() FROM datasets d
		WHERE d.id = w.dataset_id AND w.dataset_id IN (
			SELECT dataset_id FROM stream_watches JOIN datasets ON id = dataset_id
			WHERE state = $4 AND loaded AND busy_until <= now() AND (looked_at + $1 <= now() OR eager_until > now() AND looked_at + $5 <= now())
			ORDER BY looked_at LIMIT $3 FOR UPDATE OF stream_watches SKIP LOCKED)
		RETURNING w.dataset_id, d.team_id, w.status, w.dismissed_at`, interval, lease, limit, Active, eagerStep)
}

// SaveStreamStatus records a look, with its point in the history and its count of rows, and ends the claim.
func (s *Store) SaveStreamStatus(ctx context.Context, datasetID string, status streams.Status) error {
	return s.InTx(ctx, func(tx Tx) error {
		// The dataset comes first, as it does in its deletion.
		if exists, err := tx.changed(ctx, `UPDATE datasets SET rows = $2 WHERE id = $1`, datasetID, status.Rows); err != nil || !exists {
			return err
		}
		err := tx.exec(ctx, `UPDATE stream_watches SET status = $2, level = $3, summary = $4, checked_at = $5, busy_until = 'epoch' WHERE dataset_id = $1`,
			datasetID, status, status.Level, status.Summary, status.At)
		if err != nil || status.Level == streams.Unknown {
			return err
		}
		return tx.exec(ctx, `INSERT INTO stream_points (dataset_id, at, point) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, datasetID, status.At, status.Point())
	})
}

// HurryStream has a stream looked at often for a while. With dismiss it also acknowledges what has been found so far.
func (q Queries) HurryStream(ctx context.Context, datasetID string, dismiss bool) error {
	return q.exec(ctx, `UPDATE stream_watches SET eager_until = now() + $2, looked_at = 'epoch',
		dismissed_at = CASE WHEN $3 THEN coalesce(checked_at, dismissed_at) ELSE dismissed_at END WHERE dataset_id = $1`, datasetID, eagerFor, dismiss)
}

// StreamWatch returns that of a team's dataset.
func (q Queries) StreamWatch(ctx context.Context, team, datasetID string) (StreamWatch, error) {
	return one[StreamWatch](ctx, q, "stream table", `SELECT dataset_id, team_id, status, dismissed_at
		FROM stream_watches JOIN datasets ON id = dataset_id WHERE team_id = $1 AND dataset_id = $2`, team, datasetID)
}

// StreamHealths returns the verdicts on those of the datasets that are stream tables.
func (q Queries) StreamHealths(ctx context.Context, datasetIDs []string) ([]StreamHealth, error) {
	return many[StreamHealth](ctx, q, `SELECT dataset_id, level, summary, checked_at FROM stream_watches WHERE dataset_id = ANY($1::text[])`, datasetIDs)
}

// StreamHistory returns the last point of each step since a time, oldest first.
func (q Queries) StreamHistory(ctx context.Context, datasetID string, since time.Time, step time.Duration) ([]streams.Point, error) {
	return values[streams.Point](ctx, q, `SELECT point FROM stream_points WHERE dataset_id = $1 AND at IN (
		SELECT max(at) FROM stream_points WHERE dataset_id = $1 AND at >= $2 GROUP BY floor(extract(epoch FROM at) / $3::float8)) ORDER BY at`,
		datasetID, since, step.Seconds())
}

// PruneStreamHistory deletes the points that are too old, and thins those that are no longer recent.
func (q Queries) PruneStreamHistory(ctx context.Context, now time.Time) error {
	return q.exec(ctx, `DELETE FROM stream_points WHERE at < $1 OR (dataset_id, at) IN (
		SELECT dataset_id, at FROM (
			SELECT dataset_id, at, row_number() OVER (PARTITION BY dataset_id, floor(extract(epoch FROM at) / $3::float8) ORDER BY at DESC) AS place
			FROM stream_points WHERE at < $2) ranked WHERE place > 1)`, now.Add(-StreamHistoryLife), now.Add(-denseHistory), sparseStep.Seconds())
}
