package store

import (
	"context"
	"time"
)

// SavedQuery is a statement that a dataset's table should answer quickly.
type SavedQuery struct {
	ID        string    `json:"id"`
	SQL       string    `json:"sql"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

const savedQueryColumns = `id, sql, created_by, created_at`

// SavedQueries lists a dataset's, oldest first.
func (q Queries) SavedQueries(ctx context.Context, datasetID string) ([]SavedQuery, error) {
	return many[SavedQuery](ctx, q, `SELECT `+savedQueryColumns+` FROM saved_queries WHERE dataset_id = $1 ORDER BY id`, datasetID)
}

// InsertSavedQuery adds a statement to a dataset.
func (q Queries) InsertSavedQuery(ctx context.Context, datasetID, sql, createdBy string) (SavedQuery, error) {
	return one[SavedQuery](ctx, q, "query", `INSERT INTO saved_queries (id, dataset_id, sql, created_by) VALUES ($1, $2, $3, $4) RETURNING `+savedQueryColumns,
		NewID(), datasetID, sql, createdBy)
}

// DeleteSavedQuery removes one of a dataset's statements.
func (q Queries) DeleteSavedQuery(ctx context.Context, datasetID, id string) error {
	_, err := value[string](ctx, q, `DELETE FROM saved_queries WHERE dataset_id = $1 AND id = $2 RETURNING id`, datasetID, id)
	return orNotFound(err, "query")
}
