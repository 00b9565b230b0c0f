package jobs

import (
	"context"
	"time"

	"decant/store"
)

// DefaultKeepFiles is how long a finished run keeps its uploads and its rejected rows.
const DefaultKeepFiles = 90 * 24 * time.Hour

func (w *Worker) pruneRunFiles(ctx context.Context) (err error) {
	for more := w.keepFiles > 0; more && err == nil; {
		err = w.Store.InTx(ctx, func(tx store.Tx) error {
			count, uploadIDs, runIDs, err := tx.PruneRunFiles(ctx, w.now().Add(-w.keepFiles))
			if more = count > 0; err != nil {
				return err
			}
			return w.queue.RemoveFiles(ctx, tx, uploadIDs, runIDs)
		})
	}
	return err
}
