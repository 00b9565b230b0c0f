package store

import (
	"context"
	"time"

	"decant/ingest/changes"
)

// ChangeRun gives a live table another Spec, or adopts a table.
const ChangeRun RunKind = "change"

// Change is what a ChangeRun was approved to do. The run has the Spec version to change to.
type Change struct {
	FromVersion int          `json:"from_version"`
	Plan        changes.Plan `json:"plan"`
	// Adopts says that the run only marks an existing table as the dataset's.
	Adopts bool `json:"adopts"`
	// Switching says that a rebuild's new table is verified, and that the dataset has yet to move to it.
	Switching bool `json:"switching"`
}

// InsertChange records a new run's Change.
func (tx Tx) InsertChange(ctx context.Context, run Run, c Change) error {
	return tx.exec(ctx, `INSERT INTO changes VALUES ($1, $2, $3, $4, $5)`, run.OriginID, run.DatasetID, c.FromVersion, c.Plan, c.Adopts)
}

// ChangeOf returns a ChangeRun's Change.
func (q Queries) ChangeOf(ctx context.Context, run Run) (Change, error) {
	return one[Change](ctx, q, "change", `SELECT from_version, plan, adopts, switching FROM changes WHERE origin_id = $1`, run.OriginID)
}

// SwitchingRun returns the number of the last try at a rebuild that is Switching, or 0. It passes over one origin.
func (q Queries) SwitchingRun(ctx context.Context, datasetID, exceptOriginID string) (int, error) {
	return value[int](ctx, q, `SELECT coalesce(max(r.number), 0) FROM changes c JOIN runs r USING (origin_id)
		WHERE c.dataset_id = $1 AND c.switching AND c.origin_id <> $2`, datasetID, exceptOriginID)
}

// RebuiltNames returns the table names of a dataset's changes, under which an unfinished rebuild may have left a table.
func (q Queries) RebuiltNames(ctx context.Context, datasetID string) ([]string, error) {
	return values[string](ctx, q, `SELECT DISTINCT v.spec->>'name' FROM runs r
		JOIN spec_versions v ON v.dataset_id = r.dataset_id AND v.version = r.spec_version WHERE r.dataset_id = $1 AND r.kind = $2`, datasetID, ChangeRun)
}

// StartSwitch marks a locked run's Change as Switching, and holds the dataset's written rows back until FinishChange.
func (tx Tx) StartSwitch(ctx context.Context, run Run) error {
	if err := tx.exec(ctx, `WITH held AS (UPDATE write_tasks SET holder = $1::text, busy_until = 'infinity' WHERE dataset_id = $2)
		UPDATE changes SET switching = true WHERE origin_id = $1::text`, run.OriginID, run.DatasetID); err != nil {
		return err
	}
	return tx.checkHeld(ctx, run)
}

// FinishChange gives a locked dataset its Name. After a rebuild it ends the undos of earlier runs, whose copies no longer fit.
func (tx Tx) FinishChange(ctx context.Context, run Run, d Dataset) error {
	err := tx.exec(ctx, `WITH switched AS (UPDATE changes SET switching = false WHERE origin_id = $1::text AND switching RETURNING dataset_id),
		ended AS (UPDATE runs SET undo_until = now() WHERE dataset_id IN (SELECT dataset_id FROM switched) AND undo_until > now()),
		freed AS (UPDATE write_tasks SET holder = '', busy_until = now() WHERE dataset_id = $2::text AND holder = $1::text)
		UPDATE datasets SET name = $3 WHERE id = $2::text`, run.OriginID, d.ID, d.Name)
	if violates(err, "datasets_name") {
		return NameTaken(d.Name)
	}
	return err
}

// HoldWrites takes or renews the leases on a dataset's written rows, each at a moment when no segment is on its way to
// Pinot. It reports whether the run has them all, as it does for a dataset without any.
func (q Queries) HoldWrites(ctx context.Context, run Run, lease time.Duration) (bool, error) {
	return value[bool](ctx, q, `WITH held AS (
			UPDATE write_tasks t SET holder = $1, busy_until = greatest(t.busy_until, now() + $3::interval) FROM write_logs l
			WHERE t.dataset_id = $2 AND l.dataset_id = $2 AND (t.holder = $1 OR t.busy_until <= now() AND l.segment = '') RETURNING 1)
		SELECT (SELECT count(*) FROM held) = (SELECT count(*) FROM write_tasks WHERE dataset_id = $2)`, run.OriginID, run.DatasetID, lease)
}

// DatasetExists reports whether any team has a dataset of this id.
func (q Queries) DatasetExists(ctx context.Context, id string) (bool, error) {
	return value[bool](ctx, q, `SELECT EXISTS (SELECT FROM datasets WHERE id = $1)`, id)
}

// AdoptDataset makes a locked dataset one of this connector that holds so many rows and follows this Spec version.
func (tx Tx) AdoptDataset(ctx context.Context, id, connector string, specVersion int, rows int64) error {
	return tx.exec(ctx, `UPDATE datasets SET connector = $2, loaded = true, spec_version = $3, rows = $4 WHERE id = $1`, id, connector, specVersion, rows)
}
