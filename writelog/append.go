// Package writelog is the durable way into a table for rows that arrive a few at a time. Append commits mapped rows to
// Postgres, and a Publisher moves them from there to Pinot, each exactly once. docs/write-api.md draws the states.
package writelog

import (
	"bytes"
	"context"
	"errors"
	"time"

	"decant/ingest/writes"
	"decant/problem"
	"decant/store"
)

// KeyLife is how long a Key is remembered.
const KeyLife = 24 * time.Hour

// rejectsKept is how many of one write's rejects join the recent ones.
const rejectsKept = 20

// Key makes a write safe to repeat. The zero Key does not.
type Key struct {
	Name string
	// Digest stands for the content. The same Name with another Digest is refused.
	Digest []byte
}

// Outcome is the reply to a write.
type Outcome struct {
	writes.Reply
	// Replayed says that an earlier write with this key stored the rows, and that this is its reply.
	Replayed bool `json:"replayed"`
}

var errKeyUsed = errors.New("an earlier write has the key")

// Append returns once the rows are on disk in Postgres. The dataset's log must have been opened.
func Append(ctx context.Context, db *store.Store, datasetID string, key Key, rows *writes.Rows) (Outcome, error) {
	err := AppendIf(ctx, db, datasetID, []*writes.Rows{rows}, func(tx store.Tx) error {
		if key.Name == "" {
			return nil
		}
		isFirst, err := tx.ClaimWriteKey(ctx, datasetID, key.Name, store.WriteKey{Digest: key.Digest, Reply: rows.Reply})
		if err == nil && !isFirst {
			return errKeyUsed
		}
		return err
	})
	if !errors.Is(err, errKeyUsed) {
		return Outcome{Reply: rows.Reply}, err
	}
	if outcome, err := Replay(ctx, db, datasetID, key); err != nil || outcome.Replayed {
		return outcome, err
	}
	return Append(ctx, db, datasetID, key, rows) // the key expired this very moment
}

// AppendIf is Append for a writer that has its own way to tell a repeat. admit runs first in the same transaction, and
// its error keeps the rows out.
func AppendIf(ctx context.Context, db *store.Store, datasetID string, parts []*writes.Rows, admit func(store.Tx) error) (err error) {
	// Packed first, so that no connection or lock waits for it.
	batches := make([]store.WriteBatch, len(parts))
	for i, rows := range parts {
		batches[i] = countsOf(rows)
		if batches[i].Data, batches[i].Bytes, err = rows.Pack(); err != nil {
			return err
		}
	}
	return db.InTx(ctx, func(tx store.Tx) error {
		if err := tx.InsistOnDurability(ctx); err != nil {
			return err
		}
		if err := admit(tx); err != nil {
			return err
		}
		for i, batch := range batches {
			if err := tx.InsertWriteBatch(ctx, datasetID, batch, firstRejects(parts[i])); err != nil {
				return err
			}
		}
		// Asked after the inserts, which wait for a deletion that has counted the waiting rows.
		return tx.RequireActive(ctx, datasetID)
	})
}

// Replay returns the Outcome of the write that used a key. If none has, the Outcome is not Replayed.
func Replay(ctx context.Context, db *store.Store, datasetID string, key Key) (Outcome, error) {
	if key.Name == "" {
		return Outcome{}, nil
	}
	earlier, err := db.WriteKey(ctx, datasetID, key.Name)
	switch {
	case problem.CodeOf(err) == problem.NotFound:
		return Outcome{}, nil
	case err != nil:
		return Outcome{}, err
	case !bytes.Equal(earlier.Digest, key.Digest):
		return Outcome{}, problem.New(problem.Conflict, "This Idempotency-Key was used with another body, so nothing was stored. Give each batch of rows its own key.").At("Idempotency-Key")
	}
	return Outcome{Reply: earlier.Reply, Replayed: true}, nil
}

// NoteRefusal counts and shows the rejects of a write that was refused as a whole. It stores no row.
func NoteRefusal(ctx context.Context, db *store.Store, datasetID string, rows *writes.Rows) error {
	batch := countsOf(rows)
	batch.Rows, batch.Filtered = 0, 0
	return db.InsertWriteBatch(ctx, datasetID, batch, firstRejects(rows))
}

func countsOf(rows *writes.Rows) store.WriteBatch {
	receipt := rows.Receipt
	return store.WriteBatch{Rows: receipt.Loaded, Filtered: receipt.Filtered, Rejected: receipt.Rejected, NewFields: rows.NewFields}
}

func firstRejects(rows *writes.Rows) []writes.Reject {
	return rows.Rejects[:min(len(rows.Rejects), rejectsKept)]
}
