package store

import "context"

// NoteResentSegment records that a segment may reach Pinot more than once, and forgets all but the latest keep.
func (tx Tx) NoteResentSegment(ctx context.Context, datasetID, segment string, keep int) error {
	return tx.exec(ctx, `UPDATE write_logs SET resent = (array_prepend($2::text, resent))[:$3] WHERE dataset_id = $1 AND $2 <> ALL(resent)`, datasetID, segment, keep)
}

// ResentSegments returns the names that NoteResentSegment has kept.
func (q Queries) ResentSegments(ctx context.Context, datasetID string) ([]string, error) {
	return value[[]string](ctx, q, `SELECT resent FROM write_logs WHERE dataset_id = $1`, datasetID)
}
