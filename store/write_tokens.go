package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// WriteToken lets a program write to one dataset. Only the token's hash is stored.
type WriteToken struct {
	ID        string    `json:"id"`
	DatasetID string    `json:"dataset_id"`
	TeamID    string    `json:"-"`
	Name      string    `json:"name"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	// UsedAt is right to within a minute.
	UsedAt *time.Time `json:"used_at"`
}

const selectWriteToken = `SELECT t.id, t.dataset_id, d.team_id, t.name, t.created_by, t.created_at, t.used_at FROM write_tokens t JOIN datasets d ON d.id = t.dataset_id `

// InsertWriteToken adds a token.
func (tx Tx) InsertWriteToken(ctx context.Context, token WriteToken, hash []byte) (WriteToken, error) {
	id := NewID()
	err := tx.exec(ctx, `INSERT INTO write_tokens (id, dataset_id, name, token_hash, created_by) VALUES ($1, $2, $3, $4, $5)`,
		id, token.DatasetID, token.Name, hash, token.CreatedBy)
	if err != nil {
		return WriteToken{}, err
	}
	return one[WriteToken](ctx, tx.Queries, "token", selectWriteToken+`WHERE t.id = $1`, id)
}

// WriteTokens lists a dataset's tokens, oldest first.
func (q Queries) WriteTokens(ctx context.Context, datasetID string) ([]WriteToken, error) {
	return many[WriteToken](ctx, q, selectWriteToken+`WHERE t.dataset_id = $1 ORDER BY t.id`, datasetID)
}

// UseWriteToken returns the token with this hash, and notes its use.
func (q Queries) UseWriteToken(ctx context.Context, hash []byte) (WriteToken, error) {
	return one[WriteToken](ctx, q, "token", `WITH noted AS (
		UPDATE write_tokens SET used_at = now() WHERE token_hash = $1 AND (used_at IS NULL OR used_at < now() - interval '1 minute')) `+
		selectWriteToken+`WHERE t.token_hash = $1`, hash)
}

// DeleteWriteToken removes one of a dataset's tokens.
func (q Queries) DeleteWriteToken(ctx context.Context, datasetID, id string) error {
	found, err := q.changed(ctx, `DELETE FROM write_tokens WHERE dataset_id = $1 AND id = $2`, datasetID, id)
	if err == nil && !found {
		err = pgx.ErrNoRows
	}
	return orNotFound(err, "token")
}
