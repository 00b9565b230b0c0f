package store

import (
	"context"
	"time"

	"decant/dataset"
	"decant/ingest/writes"
)

// OpenRun creates the empty table of a dataset that takes writes.
const OpenRun RunKind = "open"

// WriteTarget is what a write needs to know of its dataset.
type WriteTarget struct {
	ID, TeamID, ClusterID string
	State                 DatasetState
	// Open says that the dataset takes writes, and that its table has been created.
	Open bool
	Spec dataset.Spec
}

// WriteBatch is one write's rows on their way to Pinot.
type WriteBatch struct {
	Rows, Filtered, Rejected int64
	// Bytes is the size of the values that Data packs.
	Bytes     int64
	NewFields []string
	Data      []byte
}

// WriteKey is what is remembered under an idempotency key.
type WriteKey struct {
	Digest []byte
	Reply  writes.Reply
}

// OpenWriteLog lets a dataset take writes. example is a row to show people, or empty.
func (q Queries) OpenWriteLog(ctx context.Context, datasetID, example string) error {
	return q.exec(ctx, `WITH log AS (INSERT INTO write_logs (dataset_id, example) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING dataset_id)
		INSERT INTO write_tasks (dataset_id, kind) SELECT dataset_id, unnest($3::text[]) FROM log`, datasetID, example, []WriteTaskKind{PublishWrites, MergeWrites})
}

// WriteTarget returns a dataset without its runs.
func (q Queries) WriteTarget(ctx context.Context, team, id string) (WriteTarget, error) {
	return one[WriteTarget](ctx, q, "dataset", `SELECT d.id, d.team_id, d.cluster_id, d.state, v.spec,
		d.loaded AND EXISTS (SELECT FROM write_logs WHERE dataset_id = d.id) AS open
		FROM datasets d JOIN spec_versions v ON v.dataset_id = d.id AND v.version = d.spec_version WHERE d.team_id = $1 AND d.id = $2`, team, id)
}

// TakeWriteTurn reports whether a request is within a dataset's rate, which allows bursts of a second's worth.
func (q Queries) TakeWriteTurn(ctx context.Context, datasetID string, perSecond int) (bool, error) {
	return q.changed(ctx, `INSERT INTO write_rates AS r VALUES ($1, now() + $2::interval) ON CONFLICT (dataset_id)
		DO UPDATE SET paid_until = greatest(r.paid_until, now()) + $2::interval WHERE r.paid_until + $2::interval <= now() + '1 second'`,
		datasetID, time.Second/time.Duration(perSecond))
}

// WaitingBytes returns the size of the values that have been accepted and not yet published.
func (q Queries) WaitingBytes(ctx context.Context, datasetID string) (int64, error) {
	return value[int64](ctx, q, `SELECT coalesce(sum(bytes), 0)::bigint FROM write_batches WHERE dataset_id = $1`, datasetID)
}

// InsistOnDurability makes the commit wait for the disk, even where the server is set not to.
func (tx Tx) InsistOnDurability(ctx context.Context) error {
	return tx.exec(ctx, `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`)
}

// WriteKey returns what was stored under a key, or problem.NotFound.
func (q Queries) WriteKey(ctx context.Context, datasetID, key string) (WriteKey, error) {
	return one[WriteKey](ctx, q, "key", `SELECT digest, reply FROM write_keys WHERE dataset_id = $1 AND key = $2`, datasetID, key)
}

// ClaimWriteKey reports whether the key was free. It waits for the outcome of another transaction that has claimed it.
func (tx Tx) ClaimWriteKey(ctx context.Context, datasetID, key string, record WriteKey) (bool, error) {
	return tx.changed(ctx, `INSERT INTO write_keys (dataset_id, key, digest, reply) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		datasetID, key, record.Digest, record.Reply)
}

// DeleteOldWriteKeys forgets the keys that are older than life.
func (q Queries) DeleteOldWriteKeys(ctx context.Context, life time.Duration) error {
	return q.exec(ctx, `DELETE FROM write_keys WHERE created_at < now() - $1::interval`, life)
}

// InsertWriteBatch adds a batch to a dataset's log, and rejects to its recent ones.
func (q Queries) InsertWriteBatch(ctx context.Context, datasetID string, b WriteBatch, rejects []writes.Reject) error {
	return q.exec(ctx, `WITH noted AS (INSERT INTO write_rejects (dataset_id, reject) SELECT $1, unnest($8::json[]))
		INSERT INTO write_batches (dataset_id, rows, filtered, rejected, bytes, new_fields, data) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		datasetID, b.Rows, b.Filtered, b.Rejected, b.Bytes, b.NewFields, b.Data, rejects)
}

// SealWrites gives the oldest batches, up to about maxBytes, to the segment of this name. If another segment is still on
// its way, it changes nothing and returns that one's name.
func (tx Tx) SealWrites(ctx context.Context, datasetID, segment string, maxBatches int, maxBytes int64) (string, error) {
	open, err := value[string](ctx, tx.Queries, `UPDATE write_logs SET segment = coalesce(nullif(segment, ''), $2) WHERE dataset_id = $1 RETURNING segment`, datasetID, segment)
	if err != nil || open != segment {
		return open, orNotFound(err, "dataset")
	}
	return segment, tx.exec(ctx, `UPDATE write_batches SET segment = $2 WHERE dataset_id = $1 AND id IN (
		SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS before FROM write_batches WHERE dataset_id = $1 ORDER BY id LIMIT $3) oldest
		WHERE before < $4)`, datasetID, segment, maxBatches, maxBytes)
}

// SealedWrites returns all of a segment's batches, or none once it has been recorded as published.
func (q Queries) SealedWrites(ctx context.Context, datasetID, segment string) ([]WriteBatch, error) {
	return many[WriteBatch](ctx, q, `SELECT rows, filtered, rejected, bytes, new_fields, data FROM write_batches
		WHERE dataset_id = $1 AND segment = $2 ORDER BY id`, datasetID, segment)
}

// SegmentUnderWay returns the name of the segment that is sealed and not yet recorded as published, or "".
func (q Queries) SegmentUnderWay(ctx context.Context, datasetID string) (string, error) {
	return value[string](ctx, q, `SELECT coalesce(max(segment), '') FROM write_logs WHERE dataset_id = $1`, datasetID)
}

// RecordPublishedWrites drops a segment's batches and adds them to the counts, unless that has been done.
func (tx Tx) RecordPublishedWrites(ctx context.Context, datasetID, segment string, newFields []string) error {
	// The dataset's row comes first, as in every transaction.
	if err := tx.exec(ctx, `SELECT FROM datasets WHERE id = $1 FOR NO KEY UPDATE`, datasetID); err != nil {
		return err
	}
	known, err := values[[]string](ctx, tx.Queries, `SELECT new_fields FROM write_logs WHERE dataset_id = $1 AND segment = $2 FOR NO KEY UPDATE`, datasetID, segment)
	if err != nil || len(known) == 0 {
		return err
	}
	return tx.exec(ctx, `WITH gone AS (DELETE FROM write_batches WHERE dataset_id = $1 AND segment = $2 RETURNING rows, filtered, rejected, accepted_at),
		sums AS (SELECT coalesce(sum(rows), 0) AS rows, coalesce(sum(filtered), 0) AS filtered, coalesce(sum(rejected), 0) AS rejected, max(accepted_at) AS last FROM gone),
		counted AS (UPDATE datasets d SET rows = d.rows + sums.rows FROM sums WHERE id = $1),
		pruned AS (DELETE FROM write_rejects WHERE dataset_id = $1 AND id <= (SELECT id FROM write_rejects WHERE dataset_id = $1 ORDER BY id DESC OFFSET $4 LIMIT 1))
		UPDATE write_logs l SET segment = '', published = published + sums.rows, filtered = l.filtered + sums.filtered, rejected = l.rejected + sums.rejected,
			segments = segments + least(sums.rows, 1), new_fields = $3, written_at = greatest(written_at, sums.last) FROM sums WHERE dataset_id = $1`,
		datasetID, segment, writes.AddFields(known[0], newFields), RecentWriteRejects)
}
