package service

import (
	"context"
	"slices"
	"strings"

	"decant/manifest"
	"decant/problem"
)

// applying is one manifest on its way in.
type applying struct {
	*Service
	actor   Actor
	request manifest.Request
	have    inventory
	// unsaved has the settings of the connections that the plan creates or changes, by their names in lower case.
	unsaved map[string]ConnectionInput
	steps   []applyStep
}

// applyStep is an entry of the plan, with the way to carry it out.
type applyStep struct {
	manifest.Entry
	position int
	// carryOut is nil if there is nothing to do. It completes the Entry.
	carryOut func(context.Context, *manifest.Entry) error
}

// PlanManifest says what ApplyManifest would do, and changes nothing. What stands in the way is among the Plan's Problems.
func (s *Service) PlanManifest(ctx context.Context, actor Actor, request manifest.Request) (manifest.Plan, error) {
	a, faults, err := s.planManifest(ctx, actor, request)
	if err != nil {
		return manifest.Plan{}, err
	}
	return a.plan(faults), nil
}

// ApplyManifest makes the team's connections and datasets what the manifest says, and queues the runs that this takes. If the
// plan has Problems, they are the error and nothing changes. An entry that fails later leaves those before it applied.
func (s *Service) ApplyManifest(ctx context.Context, actor Actor, request manifest.Request) (manifest.Plan, error) {
	a, faults, err := s.planManifest(ctx, actor, request)
	if err != nil {
		return manifest.Plan{}, err
	}
	for _, step := range a.steps {
		if step.Action == manifest.Rebuild && !request.AllowRebuild {
			faults = append(faults, problem.New(problem.Conflict,
				"The change to dataset %s rebuilds its table, and nothing was applied. Look at the plan, then allow the rebuild.", step.Name).At(manifest.RebuildField))
		}
		if step.Overwrites && !request.Overwrite {
			faults = append(faults, problem.New(problem.Conflict,
				"The change to dataset %s overwrites what was set outside Decant, and nothing was applied. Look at the plan, then allow that.", step.Name).At(manifest.OverwriteField))
		}
	}
	if len(faults) > 0 {
		return manifest.Plan{}, faults
	}
	for i := range a.steps {
		step := &a.steps[i]
		if step.carryOut == nil {
			continue
		}
		if err := step.carryOut(ctx, &step.Entry); err != nil {
			return manifest.Plan{}, a.stoppedAt(i, err)
		}
	}
	return a.plan(nil), nil
}

func (a *applying) stoppedAt(i int, err error) error {
	faults := a.steps[i].Kind.Locate(a.steps[i].position, a.steps[i].Name, problem.All(err))
	if len(faults) == 0 {
		return err
	}
	if slices.ContainsFunc(a.steps[:i], func(step applyStep) bool { return step.Action != manifest.Unchanged }) {
		faults[len(faults)-1].Message += " The entries before it were applied; mend this one and apply again."
	}
	return faults
}

func (s *Service) planManifest(ctx context.Context, actor Actor, request manifest.Request) (_ *applying, faults problem.List, err error) {
	if err := actor.may(edit); err != nil {
		return nil, nil, err
	}
	if err := request.Manifest.Validate(); err != nil {
		return nil, nil, err
	}
	a := &applying{Service: s, actor: actor, request: request, unsaved: map[string]ConnectionInput{}}
	if a.have, err = s.takeInventory(ctx, actor); err != nil {
		return nil, nil, err
	}
	add := func(kind manifest.Kind, i int, name string, plan func(*applyStep) error) error {
		step := applyStep{Entry: manifest.Entry{Kind: kind, Name: strings.TrimSpace(name), Action: manifest.Unchanged}, position: i}
		err := plan(&step)
		if found := problem.All(err); len(found) > 0 {
			faults = append(faults, kind.Locate(i, name, found)...)
			return nil
		}
		a.steps = append(a.steps, step)
		return err
	}
	for i, connection := range request.Manifest.Connections {
		if err := add(manifest.ConnectionKind, i, connection.Name, func(step *applyStep) error { return a.planConnection(ctx, step, connection) }); err != nil {
			return nil, nil, err
		}
	}
	if len(faults) > 0 {
		return a, faults, nil // the datasets would only repeat them
	}
	for i, entry := range request.Manifest.Datasets {
		if err := add(manifest.DatasetKind, i, entry.Name, func(step *applyStep) error { return a.planDataset(ctx, step, entry) }); err != nil {
			return nil, nil, err
		}
	}
	return a, faults, nil
}

func (a *applying) plan(faults problem.List) manifest.Plan {
	plan := manifest.Plan{Entries: []manifest.Entry{}, Problems: append(problem.List{}, faults...)}
	for _, step := range a.steps {
		plan.Entries = append(plan.Entries, step.Entry)
	}
	return plan
}
