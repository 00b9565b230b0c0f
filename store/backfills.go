package store

import (
	"context"
	"time"
)

const selectBackfill = `SELECT b.id, b.team_id, coalesce(b.cluster_id, '') AS cluster_id, b.table_name AS table,
	coalesce((SELECT name FROM clusters WHERE id = b.cluster_id), '') AS cluster_name,
	coalesce((SELECT id FROM datasets WHERE cluster_id = b.cluster_id AND name = b.table_name AND state = 'active'), '') AS dataset_id,
	b.settings, b.state, b.revision, b.progress, b.plan, b.error, b.replanned, b.move_boundary, coalesce(b.run_id, '') AS run_id,
	b.created_by, b.created_at, b.updated_at, b.job_id, b.attempt FROM backfills b `

func (q Queries) backfill(ctx context.Context, where string, args ...any) (Backfill, error) {
	b, err := one[Backfill](ctx, q, "backfill", selectBackfill+where, args...)
	if err != nil {
		return Backfill{}, err
	}
	return b, q.addBackfillUploads(ctx, &b)
}

func (q Queries) backfills(ctx context.Context, where string, args ...any) ([]Backfill, error) {
	list, err := many[Backfill](ctx, q, selectBackfill+where, args...)
	for i := 0; err == nil && i < len(list); i++ {
		err = q.addBackfillUploads(ctx, &list[i])
	}
	return list, err
}

func (q Queries) addBackfillUploads(ctx context.Context, b *Backfill) (err error) {
	const held = selectUpload + `JOIN backfill_uploads ON upload_id = id WHERE backfill_id = $1 AND fetched = $2 ORDER BY id`
	if b.Uploads, err = many[Upload](ctx, q, held, b.ID, false); err != nil {
		return err
	}
	b.Fetched, err = many[Upload](ctx, q, held, b.ID, true)
	return err
}

// Backfill returns one backfill, approved or not.
func (q Queries) Backfill(ctx context.Context, team, id string) (Backfill, error) {
	return q.backfill(ctx, `WHERE b.team_id = $1 AND b.id = $2`, team, id)
}

// LockBackfill returns one backfill and keeps other transactions from changing it. Lock its dataset first, if at all.
func (tx Tx) LockBackfill(ctx context.Context, team, id string) (Backfill, error) {
	return tx.backfill(ctx, `WHERE b.team_id = $1 AND b.id = $2 FOR UPDATE OF b`, team, id)
}

// BackfillOf returns the backfill that a run, or an earlier try of it, was approved from.
func (q Queries) BackfillOf(ctx context.Context, run Run) (Backfill, error) {
	return q.backfill(ctx, `WHERE b.run_id = $1`, run.OriginID)
}

// Backfills lists a team's backfills that are not approved.
func (q Queries) Backfills(ctx context.Context, team string, window Window) ([]Backfill, error) {
	return q.backfills(ctx, `WHERE b.team_id = $1 AND b.run_id IS NULL AND b.id < $2 ORDER BY b.id DESC LIMIT $3`, team, window.before(), window.Limit)
}

// UntouchedBackfill returns one that the same person started on the same table and never edited.
func (q Queries) UntouchedBackfill(ctx context.Context, like Backfill) (Backfill, error) {
	return q.backfill(ctx, `WHERE b.team_id = $1 AND b.cluster_id = $2 AND b.table_name = $3 AND b.created_by = $4
		AND b.run_id IS NULL AND b.revision = 1 AND b.settings->>'from' = '' LIMIT 1`, like.TeamID, like.ClusterID, like.Table, like.CreatedBy)
}

// InsertBackfill adds a backfill with its Uploads and Fetched, which must exist. followsRunID may be empty.
func (tx Tx) InsertBackfill(ctx context.Context, b Backfill, followsRunID string) (Backfill, error) {
	id := NewID()
	err := tx.exec(ctx, `INSERT INTO backfills (id, team_id, cluster_id, table_name, settings, state, plan, error, replanned, follows_run_id, created_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif($10, ''), $11)`,
		id, b.TeamID, b.ClusterID, b.Table, b.Settings, b.State, b.Plan, b.Error, b.Replanned, followsRunID, b.CreatedBy)
	if err != nil {
		return Backfill{}, err
	}
	err = tx.exec(ctx, `INSERT INTO backfill_uploads SELECT $1::text, unnest($2::text[]), false UNION SELECT $1::text, unnest($3::text[]), true`,
		id, UploadIDs(b.Uploads), UploadIDs(b.Fetched))
	if err != nil {
		return Backfill{}, err
	}
	return tx.Backfill(ctx, b.TeamID, id)
}

// SaveBackfill stores a locked backfill as its next revision.
func (tx Tx) SaveBackfill(ctx context.Context, b Backfill) (Backfill, error) {
	err := tx.exec(ctx, `UPDATE backfills SET settings = $2, state = $3, plan = $4, error = $5, replanned = $6, move_boundary = $7,
		run_id = nullif($8, ''), job_id = $9, attempt = $10, progress = '{}', revision = revision + 1, heartbeat_at = now(), updated_at = now()
		WHERE id = $1`, b.ID, b.Settings, b.State, b.Plan, b.Error, b.Replanned, b.MoveBoundary, b.RunID, b.JobID, b.Attempt)
	if err != nil {
		return Backfill{}, err
	}
	return tx.Backfill(ctx, b.TeamID, b.ID)
}

// InsertBackfillUpload records a stored file and gives it to a backfill.
func (tx Tx) InsertBackfillUpload(ctx context.Context, b Backfill, u Upload, fetched bool) (Upload, error) {
	return one[Upload](ctx, tx.Queries, "file", `WITH held AS (INSERT INTO backfill_uploads VALUES ($6, $1, $7))
		INSERT INTO uploads (id, team_id, name, size, fingerprint) VALUES ($1, $2, $3, $4, $5) RETURNING id, name, size, fingerprint, created_at`,
		u.ID, b.TeamID, u.Name, u.Size, u.Fingerprint, b.ID, fetched)
}

// DetachBackfillUploads takes files out of a backfill, and returns the ids of those that nothing holds any more.
func (tx Tx) DetachBackfillUploads(ctx context.Context, id string, uploads []Upload) ([]string, error) {
	ids := UploadIDs(uploads)
	if err := tx.exec(ctx, `DELETE FROM backfill_uploads WHERE backfill_id = $1 AND upload_id = ANY($2::text[])`, id, ids); err != nil {
		return nil, err
	}
	return tx.DeleteUnusedUploads(ctx, ids)
}

// DeleteBackfill removes a backfill whose files have been detached.
func (tx Tx) DeleteBackfill(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM backfills WHERE id = $1`, id)
}

// PlanHeartbeat stores the planning's progress, and reports whether its job is still the one that should plan.
func (q Queries) PlanHeartbeat(ctx context.Context, b Backfill, progress Progress) (bool, error) {
	return q.changed(ctx, `UPDATE backfills SET heartbeat_at = now(), progress = $3 WHERE id = $1 AND job_id = $2 AND state = 'planning'`,
		b.ID, b.JobID, progress)
}

// LockSilentPlans returns the backfills whose planning has given no sign of life for lease, passing over any that are locked.
func (tx Tx) LockSilentPlans(ctx context.Context, lease time.Duration) ([]Backfill, error) {
	return tx.backfills(ctx, `WHERE b.run_id IS NULL AND b.state = 'planning' AND b.heartbeat_at < now() - $1::interval FOR UPDATE OF b SKIP LOCKED`, lease)
}

// LockForgottenBackfills returns some that were left unapproved before cutoff, passing over any that are locked.
func (tx Tx) LockForgottenBackfills(ctx context.Context, cutoff time.Time) ([]Backfill, error) {
	return tx.backfills(ctx, `WHERE b.run_id IS NULL AND b.updated_at < $1 LIMIT 100 FOR UPDATE OF b SKIP LOCKED`, cutoff)
}
