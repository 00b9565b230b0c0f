package jobs

import (
	"context"

	"decant/clusters"
	"decant/ingest"
	"decant/ingest/streams"
	"decant/store"
)

// dropTable drops the dataset's table, unless something else made a table of that name.
func (w *Worker) dropTable(ctx context.Context, a *attempt) error {
	if a.run.KeepTable {
		return nil
	}
	a.meter.note("Deleting table " + a.dataset.Name + ".")
	if a.dataset.Spec.Stream.HasChanges() {
		return w.WithStream(ctx, a.dataset, func(table streams.Table) error { return table.Remove(ctx, a.meter.note) })
	}
	client, err := clusters.Connect(ctx, w.Store, w.Keys, a.dataset.TeamID, a.dataset.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	if a.dataset.Spec.IsStream() {
		return streams.Drop(ctx, client, a.dataset.Name, a.dataset.ID, a.meter.note)
	}
	if err := w.dropRebuilt(ctx, a, client); err != nil {
		return err
	}
	_, err = ingest.Drop(ctx, client, a.dataset.Name, a.dataset.ID, a.meter.note)
	return err
}

func (w *Worker) forgetDataset(ctx context.Context, tx store.Tx, owner store.Dataset) error {
	runIDs, uploadIDs, err := tx.DeleteDataset(ctx, owner.ID)
	if err != nil {
		return err
	}
	return w.queue.RemoveFiles(ctx, tx, uploadIDs, runIDs)
}
