package jobs

import (
	"context"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/pinot"
	"decant/store"
)

const scheduleActor = "Schedule"

// sync makes the table follow its source.
func (w *Worker) sync(ctx context.Context, a *attempt, client *pinot.Client, spec dataset.Spec, options ingest.Options) (*store.RunResult, error) {
	source, err := w.Connections().Open(ctx, a.dataset.TeamID, a.dataset.ConnectionID)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	result, err := syncs.Run(ctx, syncs.Request{
		Client: client, Source: source, Spec: spec, Ledger: w.Store.Ledger(a.run), Options: options,
		Postpone: func(conclusion syncs.Conclusion) { a.conclusion = conclusion },
	})
	if result == nil {
		return nil, err
	}
	if result.UpToDate && !a.dataset.Loaded {
		// An earlier attempt did the work and died before it could record the Spec that it had resolved.
		if result.Spec, err = specOfTable(ctx, client, spec.Name); err != nil {
			return nil, err
		}
	}
	if err == nil && (!result.UpToDate || a.run.Attempt > 1) {
		a.tableRows = countRows(ctx, client, spec.Name)
	}
	return &store.RunResult{Result: *result.Result, Sync: &store.SyncSummary{
		UpToDate: result.UpToDate, NewFiles: result.NewFiles, ChangedFiles: result.ChangedFiles, DeletedFiles: result.DeletedFiles, Cursor: result.Cursor,
		Version: result.Version,
	}}, err
}

// countRows returns nil if Pinot does not answer, which is no reason to fail a sync that is done.
func countRows(ctx context.Context, client *pinot.Client, table string) *int64 {
	result, err := client.Query(ctx, "SELECT COUNT(*) FROM "+pinot.Quote(pinot.OfflineName(table)))
	if err != nil || len(result.Rows) == 0 {
		return nil
	}
	rows, err := result.Rows[0][0].Int()
	if err != nil {
		return nil
	}
	return &rows
}

func specOfTable(ctx context.Context, client *pinot.Client, name string) (dataset.Spec, error) {
	table, err := client.Table(ctx, name)
	if err != nil {
		return dataset.Spec{}, err
	}
	return dataset.FromTable(table)
}

// startDueSyncs queues one run for each dataset that is due, however many times it has fallen due. The dataset's lock
// keeps other workers from doing the same.
func (w *Worker) startDueSyncs(ctx context.Context) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		now := w.now()
		due, err := tx.LockDueDatasets(ctx, now)
		if err != nil {
			return err
		}
		for _, owner := range due {
			if !owner.LastRun.State.Finished() {
				continue // a person started one a moment ago
			}
			run := store.Run{Kind: store.SyncRun, SpecVersion: owner.SpecVersion, Scheduled: true, CreatedBy: scheduleActor}
			if _, err := w.queue.StartRun(ctx, tx, owner, run, nil); err != nil {
				return err
			}
			if err := tx.SaveSchedule(ctx, owner, now); err != nil {
				return err
			}
		}
		return nil
	})
}
