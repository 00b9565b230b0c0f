package service

import (
	"cmp"
	"context"

	"decant/problem"
	"decant/store"
)

// RunDetail is a run with what can be done next.
type RunDetail struct {
	Run
	CanCancel bool `json:"can_cancel"`
	CanRetry  bool `json:"can_retry"`
	CanReopen bool `json:"can_reopen"`
	CanMend   bool `json:"can_mend"`
	// CanUndo says that the deadline has not passed. Service.CheckUndo tells whether something stands in the way.
	CanUndo bool `json:"can_undo"`
	// UndoingID is the unfinished run that is undoing this one.
	UndoingID string `json:"undoing_id,omitempty"`
	// NextBackfillID is the backfill that was opened in the place of this run's. Replanned says that Decant did so,
	// because the table had changed since the plan.
	NextBackfillID string `json:"next_backfill_id,omitempty"`
	Replanned      bool   `json:"replanned,omitempty"`
	// Backfill is what a BackfillRun was approved from.
	Backfill *Backfill `json:"backfill,omitempty"`
	// Change is what a ChangeRun was approved from.
	Change *Change `json:"change,omitempty"`
	// RetriedByID and MendedByID name the later run, if there is one.
	RetriedByID string `json:"retried_by_id,omitempty"`
	MendedByID  string `json:"mended_by_id,omitempty"`

	reopenedAsID string
}

// Runs lists a dataset's runs, or the whole team's if datasetID is empty.
func (s *Service) Runs(ctx context.Context, actor Actor, datasetID string, paging Paging) (Page[Run], error) {
	return list(actor, paging, func(r Run) string { return r.ID }, func(window store.Window) ([]Run, error) {
		if datasetID != "" {
			if _, err := s.db.Dataset(ctx, actor.TeamID, datasetID); err != nil {
				return nil, err
			}
		}
		return s.db.Runs(ctx, actor.TeamID, datasetID, window)
	})
}

// Run returns one run. Its progress is at most half a second old.
func (s *Service) Run(ctx context.Context, actor Actor, id string) (RunDetail, error) {
	run, err := s.viewRun(ctx, actor, id)
	if err != nil {
		return RunDetail{}, err
	}
	owner, err := s.db.Dataset(ctx, actor.TeamID, run.DatasetID)
	if err != nil {
		return RunDetail{}, err
	}
	detail, err := detailOf(ctx, s.db.Queries, run, owner)
	detail.CanUndo = s.whyNotUndoable(detail, owner) == nil
	return detail, err
}

func (s *Service) viewRun(ctx context.Context, actor Actor, id string) (Run, error) {
	if err := actor.may(view); err != nil {
		return Run{}, err
	}
	return s.db.Run(ctx, actor.TeamID, id)
}

func lockRunDetail(ctx context.Context, tx store.Tx, actor Actor, id string) (RunDetail, Dataset, error) {
	run, owner, err := tx.LockRun(ctx, actor.TeamID, id)
	if err != nil {
		return RunDetail{}, Dataset{}, err
	}
	detail, err := detailOf(ctx, tx.Queries, run, owner)
	return detail, owner, err
}

func detailOf(ctx context.Context, q store.Queries, run Run, owner Dataset) (RunDetail, error) {
	sequels, err := q.Sequels(ctx, run.ID)
	detail := RunDetail{Run: run, RetriedByID: sequels.RetryID, MendedByID: sequels.MendID, reopenedAsID: sequels.DraftID}
	detail.UndoingID, detail.NextBackfillID, detail.Replanned = sequels.UndoID, sequels.BackfillID, sequels.Replanned
	if run.Kind == BackfillRun && err == nil {
		detail.Backfill = &Backfill{}
		*detail.Backfill, err = q.BackfillOf(ctx, run)
	}
	if run.Kind == ChangeRun && err == nil {
		detail.Change = &Change{}
		*detail.Change, err = q.ChangeOf(ctx, run)
	}
	unresolved := (run.State == Failed || run.State == Canceled) && sequels.RetryID == "" && !sequels.Relaunched
	if run.Kind == DeleteRun {
		detail.CanRetry = unresolved && !owner.BeingDeleted()
	} else if owner.State == Active {
		detail.CanCancel = !run.State.Finished() && !run.CancelRequested
		detail.CanRetry, detail.CanReopen = unresolved, unresolved
		detail.CanMend = run.State == Succeeded && run.Result.StoredRejects > 0 && sequels.MendID == "" && run.UndoneByID == ""
		if run.Kind == BackfillRun || run.Kind == UndoRun || run.Kind == ChangeRun {
			detail.CanRetry, detail.CanReopen, detail.CanMend = unresolved && !sequels.Replanned, false, false
		}
		if run.FilesPruned && run.Kind != UndoRun && run.Kind != store.StreamRun {
			detail.CanRetry, detail.CanReopen, detail.CanMend = false, false, false
		}
		if run.Kind == SyncRun { // each sync takes up whatever those before it left
			detail.CanRetry = unresolved && run.ID == owner.LastRun.ID
			detail.CanReopen, detail.CanMend = detail.CanRetry && !owner.Loaded, false
		}
	}
	return detail, err
}

// CancelRun cancels a queued run at once, and asks a running one to stop, in whichever process it is. A run that has
// published its rows by then still succeeds.
func (s *Service) CancelRun(ctx context.Context, actor Actor, id string) (Run, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		run, owner, err := tx.LockRun(ctx, actor.TeamID, id)
		switch {
		case err != nil || run.State == Canceled:
			return run, err
		case run.State.Finished():
			return Run{}, problem.New(problem.Conflict, "Run %d has already %s, so there is nothing to cancel.", run.Number, run.State)
		case run.Kind == DeleteRun:
			return Run{}, problem.New(problem.Conflict, "A deletion cannot be canceled, since part of the table may be gone.")
		case run.State == Queued && run.MayHavePublished(run.Attempt):
			return Run{}, problem.New(problem.Conflict, "Run %d was interrupted and may have published its rows, so it must start again to find out.", run.Number)
		}
		if err := checkCancelable(ctx, tx, run); err != nil {
			return Run{}, err
		}
		if err := tx.CancelRuns(ctx, owner.ID, id); err != nil {
			return Run{}, err
		}
		return tx.Run(ctx, actor.TeamID, id)
	})
}

// RetryRun queues a new run with the files and Spec of one that failed or was canceled. Retrying twice returns the same run.
func (s *Service) RetryRun(ctx context.Context, actor Actor, id string) (Run, error) {
	return s.retry(ctx, actor, id, false)
}

// AcceptExpiry is RetryRun for a load that stopped at rows which the table's retention would delete. It loads them too.
func (s *Service) AcceptExpiry(ctx context.Context, actor Actor, id string) (Run, error) {
	return s.retry(ctx, actor, id, true)
}

func (s *Service) retry(ctx context.Context, actor Actor, id string, acceptExpiry bool) (Run, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		last, owner, err := lockRunDetail(ctx, tx, actor, id)
		switch {
		case err != nil:
			return Run{}, err
		case last.RetriedByID != "":
			return tx.Run(ctx, actor.TeamID, last.RetriedByID)
		case !last.CanRetry:
			return Run{}, notUnresolved(last, "retried")
		}
		if last.Kind == SyncRun {
			last.SpecVersion = owner.SpecVersion
		}
		return s.enqueue(ctx, tx, actor, owner, Run{
			Kind: last.Kind, SpecVersion: last.SpecVersion, Again: last.Again, KeepTable: last.KeepTable, AcceptExpiry: last.AcceptExpiry || acceptExpiry,
			MendsRunID: last.MendsRunID, UndoesRunID: last.UndoesRunID, RetryOfID: last.ID, OriginID: last.OriginID, Uploads: last.Uploads,
		}, nil)
	})
}

// ReopenRun turns a run that failed or was canceled back into a draft, with its files and choices. If no run of the
// dataset has succeeded, the dataset is deleted, so that the draft can change anything.
func (s *Service) ReopenRun(ctx context.Context, actor Actor, id string) (Draft, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Draft, error) {
		last, owner, err := lockRunDetail(ctx, tx, actor, id)
		switch {
		case err != nil:
			return Draft{}, err
		case last.reopenedAsID != "":
			return tx.Draft(ctx, actor.TeamID, last.reopenedAsID)
		case !last.CanReopen:
			return Draft{}, notUnresolved(last, "turned back into a draft")
		}
		version, err := tx.SpecVersion(ctx, owner.ID, last.SpecVersion)
		if err != nil {
			return Draft{}, err
		}
		draft := Draft{TeamID: actor.TeamID, Spec: version.Spec, ClusterID: owner.ClusterID, Uploads: last.Uploads, CreatedBy: actor.Name}
		switch {
		case last.Kind == MendRun:
			draft.Kind, draft.DatasetID, draft.MendsRunID = MendDraft, owner.ID, last.MendsRunID
		case owner.Loaded:
			draft.Kind, draft.DatasetID = AppendDraft, owner.ID
		default:
			draft.Kind = CreateDraft
			_, err = s.deleteDataset(ctx, tx, actor, owner, DeleteOptions{})
		}
		draft, insertErr := tx.InsertDraft(ctx, draft, id)
		return draft, cmp.Or(err, insertErr)
	})
}

func notUnresolved(run RunDetail, verb string) error {
	if run.FilesPruned {
		return filesPruned(run.Run)
	}
	return problem.New(problem.Conflict, "Run %d cannot be %s. That is only for a run that failed or was canceled, and that nothing has followed.", run.Number, verb)
}
