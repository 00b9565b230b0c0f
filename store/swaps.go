package store

import (
	"context"
	"time"

	"decant/ingest"
)

// Swap is one attempt's intent to exchange segments of a table.
type Swap struct {
	ID, RunID, OriginID string
	Swap                ingest.Swap
}

const selectSwap = `SELECT s.id, s.run_id, s.origin_id, s.swap FROM swaps s JOIN runs r ON r.id = s.run_id `

// OpenUndoPoint comes before anything is kept for an undo of the run. It waits for a pruning of the same point.
func (q Queries) OpenUndoPoint(ctx context.Context, run Run) error {
	return q.exec(ctx, `INSERT INTO undo_points VALUES ($1) ON CONFLICT (origin_id) DO UPDATE SET origin_id = excluded.origin_id`, run.OriginID)
}

// InsertSwap records what a running attempt is about to do.
func (tx Tx) InsertSwap(ctx context.Context, run Run, id string, swap ingest.Swap) error {
	if err := tx.OpenUndoPoint(ctx, run); err != nil {
		return err
	}
	if err := tx.exec(ctx, `INSERT INTO swaps VALUES ($1, $2, $3, $4, $5)`, id, run.OriginID, run.ID, run.Attempt, swap); err != nil {
		return err
	}
	return tx.checkHeld(ctx, run)
}

// AbandonedSwaps returns a dataset's swaps whose attempt has ended with their outcome unknown.
func (q Queries) AbandonedSwaps(ctx context.Context, datasetID string) ([]Swap, error) {
	return many[Swap](ctx, q, selectSwap+`WHERE r.dataset_id = $1 AND s.happened IS NULL
		AND NOT (r.state = 'running' AND r.attempt = s.attempt) ORDER BY r.number, s.attempt, s.id`, datasetID)
}

// SettleSwap records a swap's outcome, unless that is known.
func (tx Tx) SettleSwap(ctx context.Context, id string, happened bool) error {
	return tx.exec(ctx, `UPDATE swaps SET happened = $2 WHERE id = $1 AND happened IS NULL`, id, happened)
}

// SwapsOf returns the swaps that a run and its earlier tries have made, in order.
func (q Queries) SwapsOf(ctx context.Context, run Run) ([]Swap, error) {
	return many[Swap](ctx, q, selectSwap+`WHERE s.origin_id = $1 AND s.happened ORDER BY r.number, s.attempt, s.id`, run.OriginID)
}

// SwapsAfter returns the swaps that the dataset's later runs have made, in order.
func (q Queries) SwapsAfter(ctx context.Context, run Run) ([]Swap, error) {
	return many[Swap](ctx, q, selectSwap+`WHERE r.dataset_id = $1 AND r.number > $2 AND s.happened ORDER BY r.number, s.attempt, s.id`,
		run.DatasetID, run.Number)
}

// LastTries returns the newest run of each origin.
func (q Queries) LastTries(ctx context.Context, originIDs []string) ([]Run, error) {
	return many[Run](ctx, q, selectRun+`WHERE r.id IN (
		SELECT DISTINCT ON (origin_id) id FROM runs WHERE origin_id = ANY($1::text[]) ORDER BY origin_id, number DESC)`, originIDs)
}

// OfferUndo sets the deadline of a run that has changed its table.
func (tx Tx) OfferUndo(ctx context.Context, runID string, until time.Time) error {
	return tx.exec(ctx, `UPDATE runs SET undo_until = $2 WHERE id = $1`, runID, until)
}

// MarkUndone links a run to the one that undid it, and reports whether that is news.
func (tx Tx) MarkUndone(ctx context.Context, runID, undoID string) (bool, error) {
	return tx.changed(ctx, `UPDATE runs SET undone_by_id = $2 WHERE id = $1 AND undone_by_id IS NULL`, runID, undoID)
}

// LockSpentUndoPoints returns some origins whose copies nothing can need any more. A run that was not offered an undo
// keeps its point for as long as one that was, if it may have changed the table: a retry could still finish it, and
// it can stand in the way of others.
func (tx Tx) LockSpentUndoPoints(ctx context.Context, now time.Time, window time.Duration) ([]string, error) {
	return values[string](ctx, tx.Queries, `SELECT origin_id FROM undo_points p WHERE NOT EXISTS (
			SELECT FROM runs r WHERE r.origin_id = p.origin_id AND (r.state IN ('queued', 'running') OR r.undo_until > $1
				OR EXISTS (SELECT FROM swaps s WHERE s.run_id = r.id AND (s.happened IS NULL
					OR s.happened AND r.undo_until IS NULL AND r.finished_at + $2::interval > $1))
				OR EXISTS (SELECT FROM runs u WHERE u.undoes_run_id = r.id AND (u.state IN ('queued', 'running')
					OR EXISTS (SELECT FROM swaps s WHERE s.run_id = u.id AND s.happened IS NULL)))))
		LIMIT 100 FOR UPDATE SKIP LOCKED`, now, window)
}

// DeleteUndoPoints forgets these origins' swaps and journals.
func (tx Tx) DeleteUndoPoints(ctx context.Context, originIDs []string) error {
	return tx.exec(ctx, `DELETE FROM undo_points WHERE origin_id = ANY($1::text[])`, originIDs)
}

// DatasetRef names a dataset of some team.
type DatasetRef struct{ TeamID, DatasetID string }

// DatasetsInDoubt returns the datasets with a finished run whose swap has an unknown outcome.
func (q Queries) DatasetsInDoubt(ctx context.Context) ([]DatasetRef, error) {
	return many[DatasetRef](ctx, q, `SELECT DISTINCT r.team_id, r.dataset_id FROM swaps s JOIN runs r ON r.id = s.run_id
		WHERE s.happened IS NULL AND r.state NOT IN ('queued', 'running')`)
}
