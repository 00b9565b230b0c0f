package service

import (
	"cmp"
	"context"

	"decant/connectors/upload"
	"decant/connectors/writeapi"
	"decant/dataset"
	"decant/store"
)

// LaunchInput adjusts a launch.
type LaunchInput struct {
	// Revision is the one that was reviewed. With 0, whatever the draft now holds is launched.
	Revision int `json:"revision,omitempty"`
	// Again loads files even if the table holds them already.
	Again bool `json:"again,omitempty"`
	// AcceptExpiry loads rows that are older than the table's retention, which would otherwise stop the run.
	AcceptExpiry bool `json:"accept_expiry,omitempty"`
}

// Launch reviews a draft and queues its run, creating the dataset if it is a new one. If the Review has Problems, they are
// the error. Launching a draft twice returns the same run.
func (s *Service) Launch(ctx context.Context, actor Actor, draftID string, input LaunchInput) (Run, error) {
	if err := actor.may(edit); err != nil {
		return Run{}, err
	}
	draft, err := s.db.Draft(ctx, actor.TeamID, draftID)
	if err != nil {
		return Run{}, err
	}
	if draft.RunID != "" {
		return s.db.Run(ctx, actor.TeamID, draft.RunID)
	}
	review, err := s.review(ctx, actor, draft)
	if err != nil {
		return Run{}, err
	}
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		var owner Dataset
		if draft.DatasetID != "" {
			if owner, err = tx.LockDataset(ctx, actor.TeamID, draft.DatasetID); err != nil {
				return Run{}, err
			}
		}
		// A launch that got in first comes before the review's verdict, which may be that its name is now taken.
		current, err := tx.LockDraft(ctx, actor.TeamID, draftID)
		switch {
		case err != nil:
			return Run{}, err
		case current.RunID != "":
			return tx.Run(ctx, actor.TeamID, current.RunID)
		case current.Revision != draft.Revision || current.Revision != cmp.Or(input.Revision, current.Revision):
			return Run{}, staleRevision()
		case !review.Ready:
			return Run{}, review.Problems
		}
		run := Run{Kind: LoadRun, Again: input.Again, Uploads: draft.Uploads}
		if selects(draft.Spec) {
			run = Run{Kind: SyncRun}
		}
		if review.Stream != nil || review.Report.Spec.IsSubscribed() { // its table is made from the reviewed Spec, not from another sample
			run, draft.Spec = Run{Kind: StreamRun}, review.Report.Spec
		}
		if draft.Kind == CreateDraft && draft.Spec.Writes.Enabled {
			run.Kind = OpenRun
		}
		if draft.Kind == CreateDraft {
			owner, err = createDataset(ctx, tx, actor, draft)
			run.SpecVersion = owner.SpecVersion
		} else {
			err = prepareAddition(ctx, tx, actor, draft, owner, &run)
		}
		if err != nil {
			return Run{}, err
		}
		run.AcceptExpiry = input.AcceptExpiry
		if run, err = s.enqueue(ctx, tx, actor, owner, run, &review.Report.Spec); err != nil {
			return Run{}, err
		}
		return run, tx.MarkLaunched(ctx, draftID, run.ID)
	})
}

func createDataset(ctx context.Context, tx store.Tx, actor Actor, draft Draft) (Dataset, error) {
	created := Dataset{TeamID: actor.TeamID, Name: draft.Spec.Name, ClusterID: draft.ClusterID, Connector: upload.Kind, Spec: draft.Spec, CreatedBy: actor.Name}
	if selects(draft.Spec) {
		connection, err := tx.HoldConnection(ctx, actor.TeamID, draft.Spec.Source.Connection)
		if err != nil {
			return Dataset{}, err
		}
		created.Connector, created.ConnectionID = connection.Kind, connection.ID
	}
	if draft.Spec.Writes.Enabled {
		created.Connector = writeapi.Kind
	}
	id, err := tx.InsertDataset(ctx, created)
	if err != nil {
		return Dataset{}, err
	}
	return tx.Dataset(ctx, actor.TeamID, id)
}

// prepareAddition fills in a run that adds rows to a dataset.
func prepareAddition(ctx context.Context, tx store.Tx, actor Actor, draft Draft, owner Dataset, run *Run) error {
	// The dataset's Spec, unlike the copy in the table, has every mended Mapping.
	spec, err := draft.Spec.Onto(owner.Spec)
	if err := cmp.Or(checkTakesFiles(owner), err); err != nil {
		return err
	}
	if draft.Kind == MendDraft {
		mended, err := tx.Run(ctx, actor.TeamID, draft.MendsRunID)
		if err != nil {
			return err
		}
		run.Kind, run.MendsRunID, run.Again = MendRun, mended.ID, mended.Again
	}
	run.SpecVersion, err = tx.EnsureSpecVersion(ctx, owner.ID, spec, actor.Name)
	return err
}

// enqueue records a run of a locked dataset together with its job.
func (s *Service) enqueue(ctx context.Context, tx store.Tx, actor Actor, owner Dataset, run Run, previewed *dataset.Spec) (Run, error) {
	run.CreatedBy = actor.Name
	return s.queue.StartRun(ctx, tx, owner, run, previewed)
}
