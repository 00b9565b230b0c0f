package service

import (
	"context"

	"decant/dataset"
	"decant/problem"
	"decant/store"
)

// DraftInput says what a new draft is for. When it is empty, that is a new dataset on the default cluster.
type DraftInput struct {
	ClusterID string `json:"cluster_id,omitempty"`
	// ConnectionID starts the Spec's Source. The draft then reads from there, and has no uploads.
	ConnectionID string `json:"connection_id,omitempty"`
	// DatasetID asks for a draft that adds files to this dataset.
	DatasetID string `json:"dataset_id,omitempty"`
	// MendsRunID asks for a draft that loads this run's rejected rows. If one is open, that one is returned.
	MendsRunID string `json:"mends_run_id,omitempty"`
}

// CreateDraft starts a draft.
func (s *Service) CreateDraft(ctx context.Context, actor Actor, input DraftInput) (Draft, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Draft, error) {
		if input.MendsRunID != "" {
			return mendDraft(ctx, tx, actor, input.MendsRunID)
		}
		draft := Draft{
			TeamID: actor.TeamID, Kind: CreateDraft, ClusterID: input.ClusterID, CreatedBy: actor.Name,
			Spec: dataset.Spec{Mapping: dataset.Mapping{AddFields: true}},
		}
		if input.DatasetID != "" {
			owner, err := tx.LockDataset(ctx, actor.TeamID, input.DatasetID)
			if err != nil {
				return Draft{}, err
			}
			if err := checkTakesFiles(owner); err != nil {
				return Draft{}, err
			}
			draft.Kind, draft.DatasetID, draft.ClusterID, draft.Spec.Name = AppendDraft, owner.ID, owner.ClusterID, owner.Name
		} else if err := checkClusterChoice(ctx, tx.Queries, actor, input.ClusterID); err != nil {
			return Draft{}, err
		}
		if input.ConnectionID != "" && draft.Kind == CreateDraft {
			if _, err := tx.Connection(ctx, actor.TeamID, input.ConnectionID); err != nil {
				return Draft{}, err
			}
			draft.Spec.Source.Connection = input.ConnectionID
		}
		return tx.InsertDraft(ctx, draft, "")
	})
}

func mendDraft(ctx context.Context, tx store.Tx, actor Actor, runID string) (Draft, error) {
	detail, owner, err := lockRunDetail(ctx, tx, actor, runID)
	if err != nil {
		return Draft{}, err
	}
	if detail.Kind == SyncRun {
		return Draft{}, problem.New(problem.Conflict, "Only the rejected rows of uploads can be mended here. Correct these in the source, and sync again.")
	}
	if !detail.CanMend {
		return Draft{}, problem.New(problem.Conflict, "Run %d has no rejected rows left to load. Only those of a successful run can be mended, once.", detail.Number)
	}
	if open, err := tx.DraftMending(ctx, runID); problem.CodeOf(err) != problem.NotFound {
		return open, err
	}
	version, err := tx.SpecVersion(ctx, owner.ID, detail.Result.SpecVersion)
	if err != nil {
		return Draft{}, err
	}
	return tx.InsertDraft(ctx, Draft{
		TeamID: actor.TeamID, Kind: MendDraft, Spec: version.Spec, ClusterID: owner.ClusterID, DatasetID: owner.ID,
		MendsRunID: runID, Uploads: detail.Uploads, CreatedBy: actor.Name,
	}, "")
}

func checkTakesFiles(owner Dataset) error {
	switch {
	case owner.State != Active:
		return beingDeleted(owner)
	case owner.Connector == ExistingTable:
		return problem.New(problem.Conflict, "Decant did not create table %s, and only backfills it. Backfill the range that the files cover.", owner.Name)
	case owner.Spec.IsSubscribed():
		return problem.New(problem.Conflict, "Dataset %s is filled from a subscription, so files cannot be added to it. Backfill the range that they cover.", owner.Name)
	case owner.ConnectionID != "":
		return problem.New(problem.Conflict, "Dataset %s follows its source, so files cannot be added to it. Put them in the source, and sync.", owner.Name)
	case !owner.Loaded:
		return problem.New(problem.Conflict, "The first run of %s has not succeeded. Wait for it, retry it, or go back to its draft.", owner.Name)
	default:
		return nil
	}
}

func beingDeleted(owner Dataset) error {
	return problem.New(problem.Conflict, "Dataset %s is being deleted. Create a new one.", owner.Name)
}

func checkClusterChoice(ctx context.Context, q store.Queries, actor Actor, id string) error {
	if id == "" {
		return nil
	}
	_, err := q.Cluster(ctx, actor.TeamID, id)
	if problem.CodeOf(err) == problem.NotFound {
		return problem.New(problem.Invalid, "That cluster is not registered. Choose another.").At("cluster_id")
	}
	return err
}

// Drafts lists the team's drafts that have not been launched.
func (s *Service) Drafts(ctx context.Context, actor Actor, paging Paging) (Page[Draft], error) {
	return list(actor, paging, func(d Draft) string { return d.ID }, func(window store.Window) ([]Draft, error) {
		return s.db.Drafts(ctx, actor.TeamID, window)
	})
}

// Draft returns one draft. One that was launched has a RunID and no Uploads.
func (s *Service) Draft(ctx context.Context, actor Actor, id string) (Draft, error) {
	if err := actor.may(view); err != nil {
		return Draft{}, err
	}
	return s.db.Draft(ctx, actor.TeamID, id)
}

// DeleteDraft discards a draft, with the files that nothing else uses.
func (s *Service) DeleteDraft(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, edit, func(tx store.Tx) error {
		draft, err := lockOpenDraft(ctx, tx, actor, id)
		if err != nil {
			return err
		}
		if err := tx.DeleteDraft(ctx, id); err != nil {
			return err
		}
		return s.releaseUploads(ctx, tx, store.UploadIDs(draft.Uploads))
	})
}

func (s *Service) editableDraft(ctx context.Context, actor Actor, id string) (Draft, error) {
	if err := actor.may(edit); err != nil {
		return Draft{}, err
	}
	return unlessLaunched(s.db.Draft(ctx, actor.TeamID, id))
}

func lockOpenDraft(ctx context.Context, tx store.Tx, actor Actor, id string) (Draft, error) {
	return unlessLaunched(tx.LockDraft(ctx, actor.TeamID, id))
}

func unlessLaunched(draft Draft, err error) (Draft, error) {
	if err == nil && draft.RunID != "" {
		return Draft{}, problem.New(problem.Conflict, "This draft has been launched and can no longer change. Open its run.")
	}
	return draft, err
}
