package jobs

import (
	"cmp"
	"context"
	"sync"

	"decant/clusters"
	"decant/ingest"
	"decant/ingest/writes"
	"decant/store"
	"decant/writelog"
)

// openForWrites creates the empty table that a run's files are a sample for. It is safe to run twice, since the same
// sample gives the same Spec and the table names its owner.
func (w *Worker) openForWrites(ctx context.Context, a *attempt) error {
	version, err := w.Store.SpecVersion(ctx, a.dataset.ID, a.run.SpecVersion)
	if err != nil {
		return err
	}
	a.meter.note("Creating table " + a.dataset.Name + ".")
	sample, scratch := w.Inputs(a.run.Uploads), w.Files.ScratchDir()
	report, err := ingest.Inspect(ctx, sample, version.Spec, ingest.InspectOptions{Sample: true, TempDir: scratch})
	if err != nil {
		return err
	}
	example, err := writes.Example(ctx, sample[0], report.Spec, scratch)
	if err := cmp.Or(report.Problems.Err(), err); err != nil {
		return err
	}
	client, err := clusters.Connect(ctx, w.Store, w.Keys, a.dataset.TeamID, a.dataset.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := ingest.CreateEmpty(ctx, client, report.Spec, a.dataset.ID, a.meter.note); err != nil {
		return err
	}
	if err := w.Store.OpenWriteLog(ctx, a.dataset.ID, example); err != nil {
		return err
	}
	a.result = &store.RunResult{Result: *ingest.NewResult(report.Spec), Changes: []string{}}
	return nil
}

// publishWrites starts moving written rows to Pinot until ctx ends. The caller waits for that to stop.
func (w *Worker) publishWrites(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	running.Go(func() {
		writelog.Publisher{Store: w.Store, Keys: w.Keys, Logger: w.Logger, TempDir: w.Files.ScratchDir()}.Run(ctx)
	})
	return running.Wait
}
