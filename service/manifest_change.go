package service

import (
	"context"
	"fmt"
	"strings"

	"decant/dataset"
	"decant/manifest"
)

// planChange plans the way from a dataset's Spec to another, and leaves the step as it is if that takes nothing.
func (a *applying) planChange(ctx context.Context, step *applyStep, owner Dataset, wanted dataset.Spec) error {
	input := ChangeInput{Spec: wanted, SpecVersion: owner.SpecVersion, Rebuild: a.request.AllowRebuild, Overwrite: a.request.Overwrite}
	plan, err := a.PlanChange(ctx, a.actor, owner.ID, input)
	if err != nil {
		return err
	} else if !plan.Ready {
		return plan.Problems.Err()
	}
	step.Action, step.Differences, step.Overwrites = manifest.Update, manifest.Diff(owner.Spec, plan.Spec), plan.Collides()
	for _, part := range plan.Steps {
		if part.Effect != dataset.AtOnce || part.Note != "" {
			step.Notes = append(step.Notes, strings.TrimSpace(fmt.Sprintf("%s (%s). %s", part.Summary, part.Effect, part.Note)))
		}
	}
	for _, outside := range plan.Outside {
		if outside.Collides {
			step.Notes = append(step.Notes, fmt.Sprintf("This overwrites %s, which was set outside Decant.", outside.Path))
		}
	}
	if step.Notes = append(step.Notes, plan.Notes...); plan.Rebuilds() {
		step.Action, step.Notes = manifest.Rebuild, append(step.Notes, plan.Naming)
	}
	record := step.carryOut
	step.carryOut = func(ctx context.Context, entry *manifest.Entry) error {
		run, err := a.ApplyChange(ctx, a.actor, owner.ID, input)
		if err != nil {
			return err
		}
		entry.RunID = run.ID
		return record(ctx, entry)
	}
	return nil
}
