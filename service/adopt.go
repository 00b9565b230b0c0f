package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"decant/connectors/upload"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/changes"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// AdoptInput names an offline table that is not yet a dataset.
type AdoptInput struct {
	ClusterID string `json:"cluster_id"`
	Table     string `json:"table"`
}

// AdoptTable makes an existing table a dataset that takes files and changes. Its run marks the table as the dataset's,
// and changes nothing else. A table that has only been backfilled so far keeps its dataset, with its runs.
func (s *Service) AdoptTable(ctx context.Context, actor Actor, input AdoptInput) (Run, error) {
	if err := actor.may(edit); err != nil {
		return Run{}, err
	}
	if input.ClusterID == "" || input.Table == "" || !store.Storable(input.Table) {
		return Run{}, problem.New(problem.Invalid, "Name a cluster and one of its offline tables.").At("table")
	}
	found, err := askTable(ctx, s, actor, Backfill{ClusterID: input.ClusterID}, func(ctx context.Context, client *pinot.Client) (Dataset, error) {
		name := strings.TrimSuffix(input.Table, pinot.OfflineName(""))
		if err := mayReach(ctx, s.db.Queries, actor, edit, input.ClusterID, name); err != nil {
			return Dataset{}, err
		}
		return s.describeAdopted(ctx, client, name)
	})
	if err != nil {
		return Run{}, err
	}
	found.TeamID, found.ClusterID, found.CreatedBy = actor.TeamID, input.ClusterID, actor.Name
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		namesakes, err := tx.DatasetsNamed(ctx, found.ClusterID, found.Name)
		for _, other := range namesakes {
			if other.State == Active && other.Connector == ExistingTable && other.TeamID == actor.TeamID && other.Name == found.Name {
				found.ID = other.ID
			}
		}
		if err == nil && found.ID == "" {
			found.ID, err = tx.InsertDataset(ctx, found)
		}
		if err != nil {
			return Run{}, err
		}
		owner, err := tx.LockDataset(ctx, actor.TeamID, found.ID)
		if err != nil {
			return Run{}, err
		}
		version, err := tx.EnsureSpecVersion(ctx, owner.ID, found.Spec, actor.Name)
		if err != nil {
			return Run{}, err
		}
		if err := tx.AdoptDataset(ctx, owner.ID, found.Connector, version, found.Rows); err != nil {
			return Run{}, err
		}
		nothing := changes.Plan{Steps: dataset.Steps{}, Outside: []pinot.Difference{}, Notes: []string{}, Problems: problem.List{}}
		return s.enqueueChange(ctx, tx, actor, owner, found.Spec, Change{FromVersion: version, Plan: nothing, Adopts: true})
	})
}

func (s *Service) describeAdopted(ctx context.Context, client *pinot.Client, name string) (Dataset, error) {
	// Pinot 1.x would also find a table by another letter case, or with its database in front.
	if names, err := client.OfflineTables(ctx); err != nil {
		return Dataset{}, err
	} else if !slices.Contains(names, name) {
		return Dataset{}, problem.New(problem.Invalid, "The cluster has no offline table named %s. For a real-time table, create a dataset on its stream.", wording.Value(name)).At("table")
	}
	table, err := client.Table(ctx, name)
	if err != nil {
		return Dataset{}, err
	}
	if taken, err := s.db.DatasetExists(ctx, ingest.OwnerOf(table)); err != nil || taken {
		return Dataset{}, cmp.Or[error](err, problem.New(problem.Conflict, "Table %s belongs to a dataset already.", name).At("table"))
	}
	found := Dataset{Name: name, Connector: upload.Kind}
	if found.Spec, err = dataset.Adopted(table); err != nil {
		return Dataset{}, err
	}
	holdings, err := publish.Holdings(ctx, client, name)
	for _, h := range holdings {
		found.Rows += h.Rows
	}
	return found, err
}
