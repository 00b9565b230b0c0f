package service

import (
	"context"

	"decant/dataset"
	"decant/manifest"
	"decant/problem"
)

// planChange plans the way from a dataset's Spec to another. record is called once that is under way.
func (a *applying) planChange(_ context.Context, step *applyStep, owner Dataset, wanted dataset.Spec, record func(context.Context, *manifest.Entry) error) error {
	if err := wanted.Validate(); err != nil {
		return err
	}
	settings := SyncSettings{Sync: wanted.Sync, MaxRejected: wanted.Mapping.MaxRejected, Path: wanted.Source.Path, SpecVersion: owner.SpecVersion}
	resynced := owner.Spec.Clone()
	settings.applyTo(&resynced)
	if _, err := synced(owner, nil); err != nil || !sameSpec(resynced, wanted) {
		return problem.New(problem.Invalid, "Only a dataset's sync settings, path and error budget can change. Give the new dataset another name.")
	}
	step.carryOut = func(ctx context.Context, entry *manifest.Entry) error {
		if _, err := a.UpdateSync(ctx, a.actor, owner.ID, settings); err != nil {
			return err
		}
		return record(ctx, entry)
	}
	return nil
}
