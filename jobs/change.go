package jobs

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"decant/clusters"
	"decant/ingest"
	live "decant/ingest/changes"
	"decant/ingest/streams"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

const (
	// writesLease is how long written rows still wait after a rebuild that failed.
	writesLease    = 20 * time.Second
	writesPatience = 5 * time.Minute
)

// WithChange opens a dataset's cluster, and its stream if it has one, for a Change from its present Spec.
func (r Resources) WithChange(ctx context.Context, owner store.Dataset, work func(live.Change) error) error {
	change := live.Change{From: owner.Spec, To: owner.Spec, Owner: owner.ID}
	if owner.Spec.IsStream() {
		return r.WithStream(ctx, owner, func(table streams.Table) error {
			change.Pinot, change.Source = table.Pinot, table.Source
			return work(change)
		})
	}
	client, err := clusters.Connect(ctx, r.Store, r.Keys, owner.TeamID, owner.ClusterID)
	if err != nil {
		return err
	}
	defer client.Close()
	change.Pinot = client
	return work(change)
}

// UnfinishedRebuild is the error for what must wait until the rebuild of that run has been tried again.
func UnfinishedRebuild(number int) error {
	return problem.New(problem.Conflict, "Run %d has not finished moving this dataset to its rebuilt table. Open that run, and try it again if it has failed.", number)
}

// checkNotSwitching keeps a load from creating the table anew while a rebuild has its rows under another name.
func (w *Worker) checkNotSwitching(ctx context.Context, run store.Run) error {
	number, err := w.Store.SwitchingRun(ctx, run.DatasetID, run.OriginID)
	if number > 0 && run.Kind != store.DeleteRun {
		return UnfinishedRebuild(number)
	}
	return err
}

func (w *Worker) change(ctx context.Context, a *attempt) error {
	approved, err := w.Store.ChangeOf(ctx, a.run)
	if err != nil {
		return err
	}
	from, fromErr := w.Store.SpecVersion(ctx, a.dataset.ID, approved.FromVersion)
	to, toErr := w.Store.SpecVersion(ctx, a.dataset.ID, a.run.SpecVersion)
	if err := cmp.Or(fromErr, toErr, w.settle(ctx, a.dataset)); err != nil {
		return err
	}
	if !approved.Switching && a.dataset.SpecVersion != approved.FromVersion {
		return problem.New(problem.Conflict, "Nothing was changed: the dataset has had another Spec since this plan. Plan the change again.")
	}
	scratch := filepath.Join(w.Files.ScratchDir(), "run-"+a.run.ID)
	if err := cmp.Or(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if approved.Plan.Rebuilds() && from.Spec.HasWriteLog() {
		release, err := w.holdWrites(ctx, a)
		if err != nil {
			return err
		}
		defer release()
	}
	return w.WithChange(ctx, a.dataset, func(change live.Change) (err error) {
		change.From, change.To = from.Spec, to.Spec
		result := ingest.NewResult(to.Spec)
		if approved.Adopts {
			err = ingest.Claim(ctx, change.Pinot, to.Spec.Name, a.dataset.ID)
		} else {
			approval := live.Approval{Plan: approved.Plan, Switching: approved.Switching, Switch: func(ctx context.Context) error { return w.startSwitch(ctx, a.run) }}
			result, err = change.Apply(ctx, approval, ingest.Options{Run: a.run.OriginID, TempDir: scratch, Progress: a.meter.update})
		}
		if err == nil {
			a.result = &store.RunResult{Result: *result, Changes: []string{}, SpecVersion: to.Version}
		}
		return err
	})
}

func (w *Worker) startSwitch(ctx context.Context, run store.Run) error {
	return w.Store.InTx(ctx, func(tx store.Tx) error {
		current, _, err := tx.LockRun(ctx, run.TeamID, run.ID)
		if err != nil {
			return err
		}
		if current.CancelRequested {
			return problem.New(problem.Canceled, "The run was canceled before the old table was touched.")
		}
		return tx.StartSwitch(ctx, run)
	})
}

// holdWrites keeps written rows in Postgres until some time after release is called.
func (w *Worker) holdWrites(ctx context.Context, a *attempt) (release func(), err error) {
	a.meter.note("Waiting for the written rows that are on their way to Pinot.")
	err = pinot.Poll(ctx, writesPatience, func() (bool, error) { return w.Store.HoldWrites(ctx, a.run, writesLease) })
	if errors.Is(err, pinot.ErrGaveUp) {
		return nil, problem.New(problem.Conflict, "Nothing was changed: written rows have been on their way to Pinot for minutes. See the dataset's page for why, then try again.")
	} else if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(writesLease / 4):
				_, _ = w.Store.HoldWrites(ctx, a.run, writesLease) // a segment that gets through fails the rebuild
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}, nil
}

// recordChange keeps the sync settings that a person saved while the run lasted.
func (w *Worker) recordChange(ctx context.Context, tx store.Tx, a *attempt, owner store.Dataset) (err error) {
	spec := a.result.Spec
	if owner.SpecVersion != a.dataset.SpecVersion {
		spec.Sync, spec.Source, spec.Mapping.MaxRejected = owner.Spec.Sync, owner.Spec.Source, owner.Spec.Mapping.MaxRejected
	}
	owner.Spec, owner.Name, owner.NewFields = spec, spec.Name, nil
	if owner.SpecVersion, err = tx.EnsureSpecVersion(ctx, owner.ID, spec, a.run.CreatedBy); err != nil {
		return err
	}
	if err := tx.FinishChange(ctx, a.run, owner); err != nil {
		return err
	}
	return tx.SaveSchedule(ctx, owner, w.now())
}

// dropRebuilt drops the tables that a dataset's unfinished rebuilds have left.
func (w *Worker) dropRebuilt(ctx context.Context, a *attempt, client *pinot.Client) error {
	names, err := w.Store.RebuiltNames(ctx, a.dataset.ID)
	for _, name := range names {
		for _, table := range []string{ingest.StandIn(name), name} {
			if _, err := ingest.Drop(ctx, client, table, a.dataset.ID, a.meter.note); err != nil {
				return err
			}
		}
	}
	return err
}
