package service

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"decant/dataset"
	"decant/manifest"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// withConnectionID turns a manifest's Spec into the server's. The id is empty while the connection is only planned.
func (a *applying) withConnectionID(spec dataset.Spec) dataset.Spec {
	spec.Source.Connection = a.have.connection(spec.Source.Connection).ID
	return spec
}

func (a *applying) planDataset(ctx context.Context, step *applyStep, entry manifest.Dataset) error {
	cluster, err := a.have.cluster(entry.Cluster)
	faults := append(problem.All(err), problem.All(entry.Validate())...)
	given, connection := a.withConnectionID(entry.Spec), entry.Source.Connection
	if _, isPlanned := a.unsaved[strings.ToLower(strings.TrimSpace(connection))]; connection != "" && given.Source.Connection == "" && !isPlanned {
		faults.Add("source.connection", "No connection is named %s. Add it to the manifest's connections, or check the name.", wording.Value(connection))
	}
	if len(faults) > 0 {
		return faults
	}
	i := slices.IndexFunc(a.have.datasets, func(d Dataset) bool { return d.ClusterID == cluster.ID && strings.EqualFold(d.Name, entry.Name) })
	if i < 0 {
		return a.planCreation(ctx, step, entry.Spec, cluster, Dataset{})
	}
	owner := a.have.datasets[i]
	applied, err := a.db.Applied(ctx, owner.ID)
	isBusy := owner.LastRun != nil && !owner.LastRun.State.Finished()
	switch {
	case err != nil:
		return err
	case owner.Connector == ExistingTable:
		return onlyBackfilled(owner)
	case owner.Name != entry.Name:
		return problem.New(problem.Invalid, "The table is named %s, and Pinot cannot rename it. Write the name that way.", owner.Name).At("name")
	case !owner.Loaded && !isBusy && applied.Latest.Name != "":
		return a.planCreation(ctx, step, entry.Spec, cluster, owner)
	}
	step.ID = owner.ID
	given.Table.Advice.Settled = given.Table.Advice.Settled || applied.Latest.Table.Advice.Settled && manifest.IsComplete(given)
	switch {
	case applied.RunID != "" && sameSpec(given, applied.Latest):
		step.RunID, step.Notes = applied.RunID, []string{"The run that applies this has not finished."}
		return nil
	case !owner.Loaded && sameSpec(given, owner.Spec):
		step.Notes = []string{"Its first run has not succeeded."}
		return nil
	case !owner.Loaded || applied.RunID != "":
		return problem.New(problem.Conflict, "Run %d must succeed before the dataset can change. Wait for it or retry it, or delete the dataset.", owner.LastRun.Number)
	}
	return a.planUpdate(ctx, step, owner, given, applied, connection)
}

func sameSpec(a, b dataset.Spec) bool { return bytes.Equal(a.JSON(), b.JSON()) }

func (a *applying) planUpdate(ctx context.Context, step *applyStep, owner Dataset, given dataset.Spec, applied store.Applied, connection string) error {
	if given.Source.Connection != owner.ConnectionID || connection != "" && owner.ConnectionID == "" || given.Writes != owner.Spec.Writes {
		return problem.New(problem.Invalid, "A dataset keeps the connection, or the Write API, that it was created with. "+
			"Change the connection's settings, or give the new dataset another name.").At("source.connection")
	}
	step.carryOut = func(ctx context.Context, entry *manifest.Entry) error {
		return a.db.SaveApplied(ctx, owner.ID, store.Applied{Spec: applied.Spec, Latest: given, RunID: entry.RunID})
	}
	if wanted := manifest.Merge(given, applied.Spec, owner.Spec); len(manifest.Diff(owner.Spec, wanted)) > 0 {
		return a.planChange(ctx, step, owner, wanted)
	}
	return nil
}
