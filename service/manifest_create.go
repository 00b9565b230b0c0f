package service

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/manifest"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

const standInName = "Example row"

// planCreation plans a new dataset. failed, if it has an id, is an earlier one whose first run failed, and makes way.
func (a *applying) planCreation(ctx context.Context, step *applyStep, given dataset.Spec, cluster Cluster, failed Dataset) (err error) {
	step.Action = manifest.Create
	if manifest.IsComplete(given) {
		given.Table.Advice.Settled = given.Table.Advice.Settled || given.WantsAdvice() // or it would not be the table that was written down
	}
	var sample []byte
	if given.Writes.Enabled {
		if sample, err = manifest.Sample(given, a.now()); err != nil {
			return err
		}
	} else if !selects(given) {
		return problem.New(problem.Invalid, "A manifest cannot upload files. Give the dataset a source with a connection and a path or query, "+
			"or set writes.enabled, or create it from files first.").At("source")
	}
	faults, err := verdict(a.reviewCreation(ctx, step, given, cluster, sample))
	if failed.ID != "" {
		step.Notes = append(step.Notes, "Its first run did not succeed, so it is deleted and created again.")
		faults = slices.DeleteFunc(faults, func(fault *problem.Error) bool { return fault.Message == store.NameTaken(given.Name).Message })
	}
	if err != nil {
		return err
	}
	step.carryOut = func(ctx context.Context, entry *manifest.Entry) error {
		if failed.ID != "" {
			if _, err := a.DeleteDataset(ctx, a.actor, failed.ID, DeleteOptions{}); err != nil {
				return err
			}
		}
		spec := a.withConnectionID(given)
		run, err := a.launchSpec(ctx, spec, cluster, sample)
		if err != nil {
			return err
		}
		entry.ID, entry.RunID = run.DatasetID, run.ID
		return a.db.SaveApplied(ctx, run.DatasetID, store.Applied{Spec: spec, Latest: spec, RunID: run.ID})
	}
	return faults.Err()
}

// reviewCreation is the review of a draft that is never stored.
func (a *applying) reviewCreation(ctx context.Context, step *applyStep, given dataset.Spec, cluster Cluster, sample []byte) error {
	draft := Draft{ID: store.NewID(), TeamID: a.actor.TeamID, Kind: CreateDraft, ClusterID: cluster.ID, Spec: a.withConnectionID(given)}
	review := Review{Preview: Preview{Draft: draft}}
	var err error
	if input, isUnsaved := a.unsaved[strings.ToLower(strings.TrimSpace(given.Source.Connection))]; isUnsaved {
		step.Notes = append(step.Notes, "Its source is sampled once the connection is saved.")
		return a.tryUnsaved(ctx, draft.Spec, input)
	} else if sample != nil {
		err = a.reviewWrites(ctx, &review, sample)
	} else {
		review, err = a.review(ctx, a.actor, draft)
	}
	if review.Report != nil {
		resolved := review.Report.Spec
		resolved.Name, resolved.Version, resolved.Source.Connection = "", 0, given.Source.Connection
		step.Differences = manifest.Diff(dataset.Spec{}, resolved)
	}
	step.Notes = append(step.Notes, review.Notes...)
	if err != nil {
		return err
	}
	return review.Problems.Err()
}

// tryUnsaved checks that a connection's new settings reach the Spec's source.
func (a *applying) tryUnsaved(ctx context.Context, spec dataset.Spec, input ConnectionInput) error {
	status, err := a.TestConnectionInput(ctx, a.actor, spec.Source.Connection, input, syncs.SelectionOf(spec))
	if check, failed := connectors.FirstFailure(status.Checks); failed {
		return problem.New(problem.Invalid, "Connection %s fails its test. %s", wording.Value(input.Name), strings.TrimSpace(check.Detail+" "+check.Remedy)).At("source")
	}
	return err
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (a *applying) reviewWrites(ctx context.Context, r *Review, sample []byte) (err error) {
	input := ingest.Input{Name: standInName, Size: int64(len(sample)), Open: func(context.Context) (ingest.File, error) {
		return memoryFile{bytes.NewReader(sample)}, nil
	}}
	r.Report, err = a.inspect(ctx, []ingest.Input{input}, r.Draft.Spec, ingest.InspectOptions{Sample: true, TempDir: a.resources.Files.ScratchDir()})
	if err != nil {
		return err
	} else if len(r.Report.Problems) > 0 {
		return r.Report.Problems
	}
	ctx, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	return a.askCluster(ctx, a.actor, r)
}

// launchSpec takes a Spec the way that a person would, and leaves no draft behind if that fails.
func (a *applying) launchSpec(ctx context.Context, spec dataset.Spec, cluster Cluster, sample []byte) (run Run, err error) {
	draft, err := a.CreateDraft(ctx, a.actor, DraftInput{ClusterID: cluster.ID})
	if err != nil {
		return run, err
	}
	if _, err = a.UpdateDraft(ctx, a.actor, draft.ID, DraftChange{Revision: draft.Revision, Spec: &spec}); err == nil && sample != nil {
		_, err = a.AddUpload(ctx, a.actor, draft.ID, standInName, bytes.NewReader(sample))
	}
	if err == nil {
		run, err = a.Launch(ctx, a.actor, draft.ID, LaunchInput{})
	}
	if err != nil {
		_ = a.DeleteDraft(context.WithoutCancel(ctx), a.actor, draft.ID) // one that stays can be discarded by hand
	}
	return run, err
}
