package service

import (
	"cmp"
	"context"
	"slices"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest/changes"
	"decant/jobs"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

// ChangeRun gives a live table another Spec, or adopts a table.
const ChangeRun = store.ChangeRun

// Change is what a ChangeRun was approved to do.
type Change = store.Change

// ChangeInput asks for a live dataset to have another Spec.
type ChangeInput struct {
	// Spec is the whole of it. What it leaves to inference stays as the dataset has it.
	Spec dataset.Spec `json:"spec"`
	// SpecVersion, if set, is the one that the edit was made on.
	SpecVersion int `json:"spec_version,omitempty"`
	// Rebuild agrees to a rebuild, and Overwrite to replacing what was set outside Decant. A plan needs neither.
	Rebuild   bool `json:"rebuild,omitempty"`
	Overwrite bool `json:"overwrite,omitempty"`
}

// ChangePlan is what a change would do.
type ChangePlan struct {
	changes.Plan
	// Ready says that there are Steps and no Problems.
	Ready bool `json:"ready"`
	// Spec is the given one, resolved. SpecVersion is the one that it would replace.
	Spec        dataset.Spec `json:"spec"`
	SpecVersion int          `json:"spec_version"`
}

// PlanChange says what it takes to give a dataset another Spec, and what has been set in Pinot outside Decant. It
// changes nothing. A Spec that is wrong or cannot be applied is among the Problems, not an error.
func (s *Service) PlanChange(ctx context.Context, actor Actor, datasetID string, input ChangeInput) (ChangePlan, error) {
	if err := actor.may(edit); err != nil {
		return ChangePlan{}, err
	}
	owner, err := s.Dataset(ctx, actor, datasetID)
	if err := cmp.Or(err, checkTakesChange(owner, input.SpecVersion)); err != nil {
		return ChangePlan{}, err
	}
	plan := ChangePlan{SpecVersion: owner.SpecVersion, Plan: changes.Plan{Steps: dataset.Steps{}, Outside: []pinot.Difference{}, Notes: []string{}}}
	if plan.Spec, err = input.Spec.Succeeding(owner.Spec); err != nil {
		plan.Spec, plan.Problems = input.Spec, problem.All(err)
		return plan, nil
	}
	if plan.Plan, err = s.planTable(ctx, owner, plan.Spec); err != nil {
		return ChangePlan{}, err
	}
	if len(plan.Problems) == 0 {
		faults, err := verdict(s.checkNewSettings(ctx, actor, owner, plan.Spec))
		if err != nil {
			return ChangePlan{}, err
		}
		plan.Problems = append(plan.Problems, faults...)
	}
	plan.Ready = len(plan.Steps) > 0 && len(plan.Problems) == 0
	return plan, nil
}

func (s *Service) planTable(ctx context.Context, owner Dataset, next dataset.Spec) (plan changes.Plan, err error) {
	ctx, cancel := context.WithTimeout(ctx, tablePatience)
	defer cancel()
	err = s.resources.WithChange(ctx, owner, func(change changes.Change) (err error) {
		change.To = next
		plan, err = change.Plan(ctx)
		return err
	})
	return plan, fromCluster(err)
}

// OutsideChanges lists the settings that Pinot has otherwise than a dataset's Spec says.
func (s *Service) OutsideChanges(ctx context.Context, actor Actor, datasetID string) ([]pinot.Difference, error) {
	owner, err := s.Dataset(ctx, actor, datasetID)
	if err := cmp.Or(err, checkTakesChange(owner, 0)); err != nil {
		return nil, err
	}
	plan, err := s.planTable(ctx, owner, owner.Spec)
	return plan.Outside, cmp.Or(err, plan.Problems.Err())
}

func checkTakesChange(owner Dataset, seenVersion int) error {
	switch {
	case owner.State != Active:
		return beingDeleted(owner)
	case owner.Connector == ExistingTable:
		return problem.New(problem.Conflict, "Decant did not create table %s, and only backfills it. Adopt the table first.", owner.Name)
	case !owner.Loaded:
		return problem.New(problem.Conflict, "The first run of %s has not succeeded, so there is no table to change. Go back to its draft.", owner.Name)
	case owner.SpecVersion != cmp.Or(seenVersion, owner.SpecVersion):
		return problem.New(problem.Conflict, "The dataset has changed since you last saw it. Look at it again, then repeat this.").At("spec_version")
	default:
		return nil
	}
}

// checkNewSettings checks what the cluster cannot: the name among datasets, and the source.
func (s *Service) checkNewSettings(ctx context.Context, actor Actor, owner Dataset, next dataset.Spec) error {
	old := owner.Spec
	namesakes, err := s.db.DatasetsNamed(ctx, owner.ClusterID, next.Name)
	switch {
	case err != nil:
		return err
	case next.Name != old.Name && len(namesakes) > 0:
		return store.NameTaken(next.Name)
	case (!selects(next) || next.ReadsMessages()) && next.Sync != old.Sync:
		return problem.New(problem.Invalid, "This dataset has no syncs. Remove the sync settings.").At("sync")
	case !selects(next) || next.ReadsMessages():
		return nil
	case old.Sync.Cursor != "" && !slices.Contains([]string{"", old.Sync.Cursor}, next.Sync.Cursor):
		return problem.New(problem.Invalid, "Another cursor than %s would lose or double rows. Sync once without a cursor, then choose the new one.", old.Sync.Cursor).At("sync.cursor")
	}
	if next.Source.Path != old.Source.Path {
		if _, err = s.CountFiles(ctx, actor, owner.ConnectionID, connectors.Selection{Path: next.Source.Path}); err != nil {
			return err
		}
	}
	if next.Sync.Cursor != old.Sync.Cursor {
		err = s.checkSync(ctx, actor.TeamID, next)
	}
	owner.Spec = next
	return cmp.Or(err, s.checkEngine(ctx, actor, owner, old.Sync.Engine))
}

// ApplyChange plans a change and queues the run that makes it. If the plan has Problems, they are the error.
func (s *Service) ApplyChange(ctx context.Context, actor Actor, datasetID string, input ChangeInput) (Run, error) {
	plan, err := s.PlanChange(ctx, actor, datasetID, input)
	switch {
	case err != nil:
		return Run{}, err
	case len(plan.Problems) > 0:
		return Run{}, plan.Problems
	case !plan.Ready:
		return Run{}, problem.New(problem.Conflict, "The dataset has this Spec already, so there is nothing to apply.")
	case plan.Rebuilds() && !input.Rebuild:
		return Run{}, problem.New(problem.Invalid, "This change needs a rebuild. Read what the plan says of the table's name, then agree to it.").At("rebuild")
	case plan.Collides() && !input.Overwrite:
		return Run{}, problem.New(problem.Conflict, "This change would overwrite what was set outside Decant. Agree to that, or give the Spec the value that Pinot has.").At("overwrite")
	}
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		owner, err := tx.LockDataset(ctx, actor.TeamID, datasetID)
		if err := cmp.Or(err, checkTakesChange(owner, plan.SpecVersion)); err != nil {
			return Run{}, err
		}
		return s.enqueueChange(ctx, tx, actor, owner, plan.Spec, Change{FromVersion: owner.SpecVersion, Plan: plan.Plan})
	})
}

func (s *Service) enqueueChange(ctx context.Context, tx store.Tx, actor Actor, owner Dataset, spec dataset.Spec, change Change) (Run, error) {
	if number, err := tx.SwitchingRun(ctx, owner.ID, ""); err != nil || number > 0 {
		return Run{}, cmp.Or(err, jobs.UnfinishedRebuild(number))
	}
	if last := owner.LastRun; last != nil && last.Kind == ChangeRun && !last.State.Finished() {
		return Run{}, problem.New(problem.Conflict, "Run %d is changing this dataset. Wait for it, then plan again.", last.Number)
	}
	version, err := tx.EnsureSpecVersion(ctx, owner.ID, spec, actor.Name)
	if err != nil {
		return Run{}, err
	}
	run, err := s.enqueue(ctx, tx, actor, owner, Run{Kind: ChangeRun, SpecVersion: version}, nil)
	if err != nil {
		return Run{}, err
	}
	return run, tx.InsertChange(ctx, run, change)
}

// checkCancelable refuses to stop a change at a point where the table would be left between two Specs.
func checkCancelable(ctx context.Context, tx store.Tx, run Run) error {
	if run.Kind != ChangeRun {
		return nil
	}
	change, err := tx.ChangeOf(ctx, run)
	if err == nil && (change.Switching || run.State == Running && !change.Plan.Rebuilds()) {
		return problem.New(problem.Conflict, "Run %d has begun to change the table, and must finish. Change the dataset back afterwards.", run.Number)
	}
	return err
}
