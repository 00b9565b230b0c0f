package store

import (
	"context"
	"time"
)

// A run keeps its files while a mend may still read them.
const prunable = `NOT r.files_pruned AND r.finished_at < $1 AND r.files_since < $1
	AND NOT EXISTS (SELECT FROM runs m WHERE m.mends_run_id = r.id AND NOT m.files_pruned)
	AND NOT EXISTS (SELECT FROM drafts WHERE mends_run_id = r.id AND run_id IS NULL)`

// PruneRunFiles has some of the runs that ended before cutoff let go of their files. It returns how many did, the
// uploads that nothing holds any more, and the runs whose rejects are to be removed.
func (tx Tx) PruneRunFiles(ctx context.Context, cutoff time.Time) (count int, uploadIDs, runIDs []string, err error) {
	// A retry or a mend holds the dataset while it takes the files over.
	datasets, err := values[string](ctx, tx.Queries, `SELECT id FROM datasets
		WHERE id IN (SELECT dataset_id FROM runs r WHERE `+prunable+` LIMIT 50) FOR UPDATE SKIP LOCKED`, cutoff)
	if err != nil {
		return 0, nil, nil, err
	}
	type prunedRun struct {
		ID     string
		Result *RunResult
	}
	runs, err := many[prunedRun](ctx, tx.Queries, `UPDATE runs SET files_pruned = true
		WHERE id IN (SELECT id FROM runs r WHERE dataset_id = ANY($2::text[]) AND `+prunable+` LIMIT 1000) RETURNING id, result`, cutoff, datasets)
	if err != nil {
		return 0, nil, nil, err
	}
	ids := make([]string, len(runs))
	for i, run := range runs {
		if ids[i] = run.ID; run.Result != nil && run.Result.StoredRejects > 0 {
			runIDs = append(runIDs, run.ID)
		}
	}
	held, err := values[string](ctx, tx.Queries, `DELETE FROM run_uploads WHERE run_id = ANY($1::text[]) RETURNING upload_id`, ids)
	if err != nil {
		return 0, nil, nil, err
	}
	uploadIDs, err = tx.DeleteUnusedUploads(ctx, held)
	return len(runs), uploadIDs, runIDs, err
}
