package service

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"decant/store"
)

// DeleteOptions adjust DeleteDataset.
type DeleteOptions struct {
	// KeepTable leaves Pinot alone, as for a cluster that is gone.
	KeepTable bool
	// DiscardWaiting lets a table be kept without the written rows that have yet to reach it.
	DiscardWaiting bool
}

// Datasets lists the team's datasets.
func (s *Service) Datasets(ctx context.Context, actor Actor, paging Paging) (Page[Dataset], error) {
	return list(actor, paging, func(d Dataset) string { return d.ID }, func(window store.Window) ([]Dataset, error) {
		return s.db.Datasets(ctx, actor.TeamID, window)
	})
}

// Dataset returns one dataset.
func (s *Service) Dataset(ctx context.Context, actor Actor, id string) (Dataset, error) {
	if err := actor.may(view); err != nil {
		return Dataset{}, err
	}
	return s.db.Dataset(ctx, actor.TeamID, id)
}

// SpecVersions lists the versions of a dataset's Spec.
func (s *Service) SpecVersions(ctx context.Context, actor Actor, datasetID string, paging Paging) (Page[SpecVersion], error) {
	return list(actor, paging, func(v SpecVersion) string { return strconv.Itoa(v.Version) }, func(window store.Window) ([]SpecVersion, error) {
		before, cursorErr := paging.position(math.MaxInt64)
		if _, err := s.db.Dataset(ctx, actor.TeamID, datasetID); cmp.Or(err, cursorErr) != nil {
			return nil, cmp.Or(err, cursorErr)
		}
		return s.db.SpecVersions(ctx, datasetID, before, window.Limit)
	})
}

// DeleteDataset cancels a dataset's runs and queues the run that deletes it, with its files and the table that it
// created. The dataset is Deleting until it and that run are problem.NotFound. If the run fails, call again.
func (s *Service) DeleteDataset(ctx context.Context, actor Actor, id string, options DeleteOptions) (Run, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		owner, err := tx.LockDataset(ctx, actor.TeamID, id)
		if err != nil {
			return Run{}, err
		}
		return s.deleteDataset(ctx, tx, actor, owner, options)
	})
}

func (s *Service) deleteDataset(ctx context.Context, tx store.Tx, actor Actor, owner Dataset, options DeleteOptions) (Run, error) {
	if owner.BeingDeleted() && owner.LastRun.KeepTable == options.KeepTable {
		return *owner.LastRun, nil
	}
	if options.KeepTable && !options.DiscardWaiting {
		if err := checkNoRowWaits(ctx, tx, owner); err != nil {
			return Run{}, err
		}
	}
	if err := tx.MarkDeleting(ctx, owner.ID); err != nil {
		return Run{}, err
	}
	if err := tx.CancelRuns(ctx, owner.ID, ""); err != nil {
		return Run{}, err
	}
	return s.enqueue(ctx, tx, actor, owner, Run{Kind: DeleteRun, SpecVersion: owner.SpecVersion, KeepTable: options.KeepTable}, nil)
}
