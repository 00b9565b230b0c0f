package store

import "context"

const selectUpload = `SELECT id, name, size, fingerprint, created_at FROM uploads `

// UploadIDs returns the id of each upload.
func UploadIDs(uploads []Upload) []string {
	ids := make([]string, len(uploads))
	for i, upload := range uploads {
		ids[i] = upload.ID
	}
	return ids
}

func (q Queries) draftUploads(ctx context.Context, draftID string) ([]Upload, error) {
	return many[Upload](ctx, q, selectUpload+`JOIN draft_uploads ON upload_id = id WHERE draft_id = $1 ORDER BY id`, draftID)
}

func (q Queries) runUploads(ctx context.Context, runID string) ([]Upload, error) {
	return many[Upload](ctx, q, selectUpload+`JOIN run_uploads ON upload_id = id WHERE run_id = $1 ORDER BY id`, runID)
}

// InsertUpload records a stored file and gives it to a draft.
func (tx Tx) InsertUpload(ctx context.Context, draft Draft, u Upload) (Upload, error) {
	saved, err := one[Upload](ctx, tx.Queries, "file", `INSERT INTO uploads (id, team_id, name, size, fingerprint) VALUES ($1, $2, $3, $4, $5)
		RETURNING id, name, size, fingerprint, created_at`, u.ID, draft.TeamID, u.Name, u.Size, u.Fingerprint)
	if err != nil {
		return Upload{}, err
	}
	return saved, tx.exec(ctx, `INSERT INTO draft_uploads (draft_id, upload_id) VALUES ($1, $2)`, draft.ID, u.ID)
}

// DetachUpload takes a file out of a draft. Pass it to DeleteUnusedUploads afterwards.
func (tx Tx) DetachUpload(ctx context.Context, draftID, uploadID string) error {
	_, err := value[string](ctx, tx.Queries, `DELETE FROM draft_uploads WHERE draft_id = $1 AND upload_id = $2 RETURNING upload_id`, draftID, uploadID)
	return orNotFound(err, "file")
}

// DeleteUnusedUploads removes those of the uploads that no draft or run holds, and returns their ids.
func (tx Tx) DeleteUnusedUploads(ctx context.Context, ids []string) ([]string, error) {
	// Without the lock, two holders letting go at once would each see the other and keep the file.
	if err := tx.exec(ctx, `SELECT FROM uploads WHERE id = ANY($1::text[]) ORDER BY id FOR UPDATE`, ids); err != nil {
		return nil, err
	}
	return values[string](ctx, tx.Queries, `DELETE FROM uploads u WHERE id = ANY($1::text[])
		AND NOT EXISTS (SELECT FROM draft_uploads WHERE upload_id = u.id)
		AND NOT EXISTS (SELECT FROM backfill_uploads WHERE upload_id = u.id)
		AND NOT EXISTS (SELECT FROM run_uploads WHERE upload_id = u.id) RETURNING id`, ids)
}
