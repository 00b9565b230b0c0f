package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// SaveSchedule stores a locked dataset's Paused, NewFields and SpecVersion, and works out from them and its Spec when
// it is next due. A schedule starts with the first successful sync.
func (tx Tx) SaveSchedule(ctx context.Context, d Dataset, now time.Time) error {
	var next *time.Time
	if due, ok := d.Spec.Sync.Next(now); ok && d.ConnectionID != "" && d.State == Active && d.Loaded && !d.Paused && len(d.NewFields) == 0 {
		next = &due
	}
	return tx.exec(ctx, `UPDATE datasets SET paused = $2, new_fields = $3, spec_version = $4, next_sync_at = $5 WHERE id = $1`,
		d.ID, d.Paused, d.NewFields, d.SpecVersion, next)
}

// LockDueDatasets returns some datasets whose sync is due and that have no unfinished run, passing over any that are locked.
func (tx Tx) LockDueDatasets(ctx context.Context, now time.Time) ([]Dataset, error) {
	ids, err := values[string](ctx, tx.Queries, `SELECT id FROM datasets d WHERE next_sync_at <= $1
		AND NOT EXISTS (SELECT FROM runs WHERE dataset_id = d.id AND state IN ('queued', 'running'))
		ORDER BY next_sync_at LIMIT 200 FOR UPDATE SKIP LOCKED`, now)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return tx.datasets(ctx, `WHERE d.id = ANY($1::text[])`, ids)
}

// KeepOnlyIdleRun notes that a scheduled run found nothing to do, and removes the earlier ones that found the same.
func (tx Tx) KeepOnlyIdleRun(ctx context.Context, run Run) error {
	return tx.exec(ctx, `WITH earlier AS (DELETE FROM runs WHERE dataset_id = $1 AND idle)
		UPDATE runs SET idle = true WHERE id = $2`, run.DatasetID, run.ID)
}

// CountFault notes that a run met a fault that may pass, and returns how often that has happened.
func (tx Tx) CountFault(ctx context.Context, id string) (int, error) {
	return value[int](ctx, tx.Queries, `UPDATE runs SET faults = faults + 1 WHERE id = $1 RETURNING faults`, id)
}

// Ledger is a dataset's memory of its syncs, as seen by one attempt at a run. It refuses to be changed once that
// attempt has lost the run.
type Ledger struct {
	store *Store
	run   Run
}

// Ledger returns the ledger of a run's dataset.
func (s *Store) Ledger(run Run) Ledger { return Ledger{s, run} }

// Files returns the version of each file, by name.
func (l Ledger) Files(ctx context.Context) (map[string]string, error) {
	versions := map[string]string{}
	var name, version []byte
	rows, _ := l.store.db.Query(ctx, `SELECT name, version FROM synced_files WHERE dataset_id = $1`, l.run.DatasetID)
	_, err := pgx.ForEachRow(rows, []any{&name, &version}, func() error {
		versions[string(name)] = string(version)
		return nil
	})
	return versions, err
}

// SetFiles stores these versions and forgets the removed names.
func (l Ledger) SetFiles(ctx context.Context, versions map[string]string, removed []string) error {
	var names, stamps, gone [][]byte
	for name, version := range versions {
		names, stamps = append(names, []byte(name)), append(stamps, []byte(version))
	}
	for _, name := range removed {
		gone = append(gone, []byte(name))
	}
	return l.write(ctx, func(tx Tx) error {
		if err := tx.exec(ctx, `DELETE FROM synced_files WHERE dataset_id = $1 AND name = ANY($2)`, l.run.DatasetID, gone); err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO synced_files (dataset_id, name, version) SELECT $1, * FROM unnest($2::bytea[], $3::bytea[])
			ON CONFLICT (dataset_id, name) DO UPDATE SET version = excluded.version`, l.run.DatasetID, names, stamps)
	})
}

// Bookmark returns what SetBookmark last stored, or nil.
func (l Ledger) Bookmark(ctx context.Context) ([]byte, error) {
	return value[[]byte](ctx, l.store.Queries, `SELECT (SELECT nullif(bookmark, '') FROM sync_bookmarks WHERE dataset_id = $1)`, l.run.DatasetID)
}

// SetBookmark stores a position in a warehouse.
func (l Ledger) SetBookmark(ctx context.Context, bookmark []byte) error {
	return l.write(ctx, func(tx Tx) error {
		return tx.exec(ctx, `INSERT INTO sync_bookmarks (dataset_id, bookmark) VALUES ($1, coalesce($2::bytea, ''))
			ON CONFLICT (dataset_id) DO UPDATE SET bookmark = excluded.bookmark`, l.run.DatasetID, bookmark)
	})
}

func (l Ledger) write(ctx context.Context, work func(Tx) error) error {
	return l.store.InTx(ctx, func(tx Tx) error {
		if err := work(tx); err != nil {
			return err
		}
		// The check comes last, so that a long write does not hold up the heartbeat.
		held, err := tx.changed(ctx, `SELECT FROM runs WHERE id = $1 AND attempt = $2 AND state = 'running' FOR SHARE`, l.run.ID, l.run.Attempt)
		if err == nil && !held {
			return errors.New("another attempt has taken the run over")
		}
		return err
	})
}
