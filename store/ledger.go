package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Ledger is a dataset's memory of its syncs, as seen by one attempt at a run. It refuses to be changed once that
// attempt has lost the run, and keeps a journal of what it overwrites, for an undo.
type Ledger struct {
	queries Queries
	inTx    func(context.Context, func(Tx) error) error
	run     Run
}

// Ledger returns the ledger of a run's dataset.
func (s *Store) Ledger(run Run) Ledger { return Ledger{s.Queries, s.InTx, run} }

// Ledger returns a ledger whose writes are part of the transaction.
func (tx Tx) Ledger(run Run) Ledger {
	return Ledger{tx.Queries, func(_ context.Context, work func(Tx) error) error { return work(tx) }, run}
}

// Files returns the version of each file, by name.
func (l Ledger) Files(ctx context.Context) (map[string]string, error) {
	versions := map[string]string{}
	var name, version []byte
	rows, _ := l.queries.db.Query(ctx, `SELECT name, version FROM synced_files WHERE dataset_id = $1`, l.run.DatasetID)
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
		err := tx.exec(ctx, `INSERT INTO sync_journal (origin_id, is_bookmark, name, before)
			SELECT $2, false, touched, version FROM unnest($3::bytea[] || $4::bytea[]) touched
			LEFT JOIN synced_files ON dataset_id = $1 AND name = touched ON CONFLICT DO NOTHING`, l.run.DatasetID, l.run.OriginID, names, gone)
		if err != nil {
			return err
		}
		if err := tx.exec(ctx, `DELETE FROM synced_files WHERE dataset_id = $1 AND name = ANY($2)`, l.run.DatasetID, gone); err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO synced_files (dataset_id, name, version) SELECT $1, * FROM unnest($2::bytea[], $3::bytea[])
			ON CONFLICT (dataset_id, name) DO UPDATE SET version = excluded.version`, l.run.DatasetID, names, stamps)
	})
}

// Bookmark returns what SetBookmark last stored, or nil.
func (l Ledger) Bookmark(ctx context.Context) ([]byte, error) {
	return value[[]byte](ctx, l.queries, `SELECT (SELECT nullif(bookmark, '') FROM sync_bookmarks WHERE dataset_id = $1)`, l.run.DatasetID)
}

// SetBookmark stores a position in a warehouse.
func (l Ledger) SetBookmark(ctx context.Context, bookmark []byte) error {
	return l.write(ctx, func(tx Tx) error {
		err := tx.exec(ctx, `INSERT INTO sync_journal (origin_id, is_bookmark, name, before)
			VALUES ($2, true, '', (SELECT bookmark FROM sync_bookmarks WHERE dataset_id = $1)) ON CONFLICT DO NOTHING`, l.run.DatasetID, l.run.OriginID)
		if err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO sync_bookmarks (dataset_id, bookmark) VALUES ($1, coalesce($2::bytea, ''))
			ON CONFLICT (dataset_id) DO UPDATE SET bookmark = excluded.bookmark`, l.run.DatasetID, bookmark)
	})
}

func (l Ledger) write(ctx context.Context, work func(Tx) error) error {
	return l.inTx(ctx, func(tx Tx) error {
		if err := tx.OpenUndoPoint(ctx, l.run); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		// The check comes last, so that a long write does not hold up the heartbeat.
		return tx.checkHeld(ctx, l.run)
	})
}

func (tx Tx) checkHeld(ctx context.Context, run Run) error {
	held, err := tx.changed(ctx, `SELECT FROM runs WHERE id = $1 AND attempt = $2 AND state = 'running' FOR SHARE`, run.ID, run.Attempt)
	if err == nil && !held {
		return errors.New("another attempt has taken the run over")
	}
	return err
}

// RewindLedger puts back what a sync overwrote, so that the next one finds the same changes again.
func (tx Tx) RewindLedger(ctx context.Context, sync Run) error {
	return tx.exec(ctx, `WITH journal AS (SELECT * FROM sync_journal WHERE origin_id = $2),
		added AS (DELETE FROM synced_files WHERE dataset_id = $1 AND name IN (SELECT name FROM journal WHERE NOT is_bookmark AND before IS NULL)),
		changed AS (INSERT INTO synced_files (dataset_id, name, version)
			SELECT $1::text, name, before FROM journal WHERE NOT is_bookmark AND before IS NOT NULL
			ON CONFLICT (dataset_id, name) DO UPDATE SET version = excluded.version)
		UPDATE sync_bookmarks SET bookmark = coalesce(before, '') FROM journal WHERE dataset_id = $1 AND is_bookmark`, sync.DatasetID, sync.OriginID)
}

// SyncsSharingState returns the origins of other syncs that wrote the same entries of the ledger as this one.
func (q Queries) SyncsSharingState(ctx context.Context, sync Run) ([]string, error) {
	return values[string](ctx, q, `SELECT DISTINCT r.origin_id FROM runs r WHERE r.dataset_id = $1 AND r.number > $3 AND EXISTS (
		SELECT FROM sync_journal own JOIN sync_journal other USING (is_bookmark, name) WHERE own.origin_id = $2 AND other.origin_id = r.origin_id)`,
		sync.DatasetID, sync.OriginID, sync.Number)
}
