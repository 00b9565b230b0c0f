package jobs

import (
	"context"
	"errors"
	"time"

	live "decant/ingest/changes"
	"decant/store"
	"decant/wording"
)

const (
	defaultDriftInterval = 10 * time.Minute
	driftPatience        = 30 * time.Second
)

// compareConfigs records which tables differ from their Specs, for the teams that could be alerted to it.
func (w *Worker) compareConfigs(ctx context.Context) error {
	datasets, err := w.Store.IdleAlertedDatasets(ctx)
	if err != nil {
		return err
	}
	var faults []error
	for _, owner := range datasets {
		faults = append(faults, w.compareConfig(ctx, owner))
	}
	return errors.Join(faults...)
}

func (w *Worker) compareConfig(ctx context.Context, owner store.Dataset) error {
	ctx, cancel := context.WithTimeout(ctx, driftPatience)
	defer cancel()
	var plan live.Plan
	err := w.WithChange(ctx, owner, func(change live.Change) (err error) {
		plan, err = change.Plan(ctx)
		return err
	})
	if err != nil || len(plan.Problems) > 0 {
		return err
	}
	// A run that began meanwhile may itself have made the difference.
	now, err := w.Store.Dataset(ctx, owner.TeamID, owner.ID)
	if err != nil || now.SpecVersion != owner.SpecVersion || now.LastRun != nil && !now.LastRun.State.Finished() {
		return err
	}
	var paths []string
	for _, difference := range plan.Outside {
		paths = append(paths, difference.Path)
	}
	summary := ""
	if len(paths) > 0 {
		summary = "Pinot and the dataset's Spec differ in " + wording.List(paths) + "."
	}
	return w.Store.SetConfigDrift(ctx, owner.ID, summary)
}
