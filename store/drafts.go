package store

import "context"

// A draft without a cluster of its own follows the team's default: the managed one, else the oldest.
const selectDraft = `SELECT id, team_id, kind, spec, revision, created_by, created_at, updated_at,
	coalesce(cluster_id, (SELECT c.id FROM clusters c WHERE c.team_id = d.team_id
		OR EXISTS (SELECT FROM shares WHERE team_id = d.team_id AND object_id = c.id) ORDER BY c.team_id = d.team_id DESC, c.managed DESC, c.id LIMIT 1), '') AS cluster_id,
	coalesce(dataset_id, '') AS dataset_id, coalesce(mends_run_id, '') AS mends_run_id, coalesce(run_id, '') AS run_id
	FROM drafts d `

func (q Queries) draft(ctx context.Context, where string, args ...any) (Draft, error) {
	draft, err := one[Draft](ctx, q, "draft", selectDraft+where, args...)
	if err != nil {
		return Draft{}, err
	}
	draft.Uploads, err = q.draftUploads(ctx, draft.ID)
	return draft, err
}

// Draft returns one draft, launched or not.
func (q Queries) Draft(ctx context.Context, team, id string) (Draft, error) {
	return q.draft(ctx, `WHERE team_id = $1 AND id = $2`, team, id)
}

// LockDraft returns one draft and keeps other transactions from changing it.
func (tx Tx) LockDraft(ctx context.Context, team, id string) (Draft, error) {
	return tx.draft(ctx, `WHERE team_id = $1 AND id = $2 FOR UPDATE OF d`, team, id)
}

// DraftMending returns the open draft that mends a run's rejects.
func (q Queries) DraftMending(ctx context.Context, runID string) (Draft, error) {
	return q.draft(ctx, `WHERE mends_run_id = $1 AND run_id IS NULL ORDER BY id DESC LIMIT 1`, runID)
}

// Drafts lists a team's open drafts.
func (q Queries) Drafts(ctx context.Context, team string, window Window) ([]Draft, error) {
	drafts, err := many[Draft](ctx, q, selectDraft+`WHERE team_id = $1 AND run_id IS NULL AND id < $2 ORDER BY id DESC LIMIT $3`,
		team, window.before(), window.Limit)
	for i := 0; err == nil && i < len(drafts); i++ {
		drafts[i].Uploads, err = q.draftUploads(ctx, drafts[i].ID)
	}
	return drafts, err
}

// InsertDraft adds a draft with its Uploads, which must exist. reopensRunID may be empty.
func (tx Tx) InsertDraft(ctx context.Context, d Draft, reopensRunID string) (Draft, error) {
	id := NewID()
	err := tx.exec(ctx, `INSERT INTO drafts (id, team_id, kind, spec, cluster_id, dataset_id, mends_run_id, reopens_run_id, created_by)
		VALUES ($1, $2, $3, $4, nullif($5, ''), nullif($6, ''), nullif($7, ''), nullif($8, ''), $9)`,
		id, d.TeamID, d.Kind, d.Spec, d.ClusterID, d.DatasetID, d.MendsRunID, reopensRunID, d.CreatedBy)
	if err != nil {
		return Draft{}, err
	}
	err = tx.exec(ctx, `INSERT INTO draft_uploads (draft_id, upload_id) SELECT $1, unnest($2::text[])`, id, UploadIDs(d.Uploads))
	if err != nil {
		return Draft{}, err
	}
	return tx.Draft(ctx, d.TeamID, id)
}

// SaveDraft stores the draft's Spec and cluster as its next revision.
func (tx Tx) SaveDraft(ctx context.Context, d Draft) error {
	return tx.exec(ctx, `UPDATE drafts SET spec = $2, cluster_id = nullif($3, ''), revision = revision + 1, updated_at = now()
		WHERE id = $1`, d.ID, d.Spec, d.ClusterID)
}

// MarkLaunched closes a draft. Its files now belong to the run alone.
func (tx Tx) MarkLaunched(ctx context.Context, draftID, runID string) error {
	return tx.exec(ctx, `WITH released AS (DELETE FROM draft_uploads WHERE draft_id = $1)
		UPDATE drafts SET run_id = $2, updated_at = now() WHERE id = $1`, draftID, runID)
}

// DeleteDraft removes a draft. Pass its uploads to DeleteUnusedUploads afterwards.
func (tx Tx) DeleteDraft(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM drafts WHERE id = $1`, id)
}
