package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"decant/jobs"
	"decant/problem"
	"decant/store"
)

// UndoCheck says what an undo would do, and what stands in its way.
type UndoCheck struct {
	// Possible says that there are no Obstacles.
	Possible  bool            `json:"possible"`
	Until     *time.Time      `json:"until"`
	Obstacles []jobs.Obstacle `json:"obstacles"`
	// Leaving counts the rows that the run loaded, and Returning those that it removed.
	Leaving   int64 `json:"leaving"`
	Returning int64 `json:"returning"`
	// Notes are the other consequences.
	Notes []string `json:"notes"`
}

// CheckUndo asks the cluster whether a run can be undone now. It changes nothing.
func (s *Service) CheckUndo(ctx context.Context, actor Actor, runID string) (UndoCheck, error) {
	run, err := s.Run(ctx, actor, runID)
	if err != nil {
		return UndoCheck{}, err
	}
	owner, err := s.db.Dataset(ctx, actor.TeamID, run.DatasetID)
	if err != nil {
		return UndoCheck{}, err
	}
	return s.checkUndo(ctx, actor, run, owner)
}

func (s *Service) checkUndo(ctx context.Context, actor Actor, run RunDetail, owner Dataset) (UndoCheck, error) {
	check := UndoCheck{Until: run.UndoUntil, Obstacles: []jobs.Obstacle{}, Notes: []string{}}
	if err := s.whyNotUndoable(run, owner); err != nil {
		check.Obstacles = append(check.Obstacles, jobs.Obstacle{Reason: err.Error(), RunID: cmp.Or(run.UndoneByID, run.UndoingID)})
		return check, nil //nolint:nilerr // it is the verdict
	}
	check.Leaving, check.Returning, check.Notes = run.Result.Receipt.Loaded, run.Result.Removed, undoNotes(run, owner)
	if last := owner.LastRun; !last.State.Finished() {
		check.Obstacles = append(check.Obstacles, jobs.Obstacle{RunID: last.ID, Reason: fmt.Sprintf("Run %d has not finished. Wait for it, or cancel it.", last.Number)})
		return check, nil
	}
	client, err := s.connect(ctx, actor, owner.ClusterID)
	if err != nil {
		return UndoCheck{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, tablePatience)
	defer cancel()
	obstacles, err := s.resources.UndoObstacles(ctx, client, run.Run)
	check.Obstacles, check.Possible = append(check.Obstacles, obstacles...), len(obstacles) == 0
	return check, fromCluster(err)
}

func (s *Service) whyNotUndoable(run RunDetail, owner Dataset) error {
	switch {
	case owner.State != Active:
		return beingDeleted(owner)
	case run.UndoneByID != "" || run.UndoingID != "":
		return problem.New(problem.Conflict, "Run %d has been undone, or is being undone.", run.Number)
	case run.Kind == UndoRun:
		return problem.New(problem.Conflict, "An undo cannot be undone. Load, sync or backfill the rows again.")
	case run.UndoUntil == nil:
		return problem.New(problem.Conflict, "Run %d has nothing to undo: it did not succeed, changed no rows, or kept no copies.", run.Number)
	case !s.now().Before(*run.UndoUntil):
		return problem.New(problem.Conflict, "The time to undo run %d ended on %s. Backfill the range instead.",
			run.Number, run.UndoUntil.UTC().Format("2 Jan 2006 at 15:04 UTC"))
	default:
		return nil
	}
}

func undoNotes(run RunDetail, owner Dataset) []string {
	notes := []string{}
	if run.Kind == SyncRun {
		notes = append(notes, "Decant forgets this sync, so the next one loads the same changes again, as the source has them by then.")
		if owner.Spec.Sync.Schedule != "" && !owner.Paused {
			notes = append(notes, "The schedule is paused, to give you time to mend the source.")
		}
	}
	if len(run.Result.NewFields) > 0 {
		notes = append(notes, "Columns that this run added stay, since Pinot cannot drop one.")
	}
	if run.Backfill != nil && run.Backfill.MoveBoundary {
		notes = append(notes, "The time boundary that this run moved stays where it is.")
	}
	return notes
}

// UndoRun queues a run that takes back a load, a sync or a backfill. It fails with problem.Conflict if CheckUndo finds
// an obstacle. Asking twice returns the same run.
func (s *Service) UndoRun(ctx context.Context, actor Actor, runID string) (Run, error) {
	if err := actor.may(edit); err != nil {
		return Run{}, err
	}
	check, err := s.CheckUndo(ctx, actor, runID)
	if err != nil {
		return Run{}, err
	}
	// The worker looks for obstacles once more, since a run may get in between.
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		target, owner, err := lockRunDetail(ctx, tx, actor, runID)
		switch undoID := cmp.Or(target.UndoingID, target.UndoneByID); {
		case err != nil:
			return Run{}, err
		case undoID != "":
			return tx.Run(ctx, actor.TeamID, undoID)
		case !check.Possible:
			return Run{}, problem.New(problem.Conflict, "%s", check.Obstacles[0].Reason)
		}
		if err := s.whyNotUndoable(target, owner); err != nil {
			return Run{}, err
		}
		return s.enqueue(ctx, tx, actor, owner, Run{Kind: UndoRun, SpecVersion: owner.SpecVersion, UndoesRunID: runID}, nil)
	})
}
