package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	"decant/ingest"
	"decant/jobs"
	"decant/pinot"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// The records of a backfill. Package store describes them.
//
//nolint:revive // one comment serves all the aliases
type (
	Backfill         = store.Backfill
	BackfillSettings = store.BackfillSettings
	BackfillInput    = store.BackfillInput
	BackfillState    = store.BackfillState
	Obstacle         = jobs.Obstacle
)

// The values that those records hold.
const (
	BackfillRun = store.BackfillRun
	UndoRun     = store.UndoRun

	Editing  = store.Editing
	Planning = store.Planning
	Planned  = store.Planned
	Approved = store.Approved

	FromUploads    = store.FromUploads
	FromConnection = store.FromConnection
	FromNothing    = store.FromNothing

	ExistingTable = store.ExistingTable
)

// tablePatience bounds the calls that go through all of a table's segments or rows while a person waits.
const tablePatience = time.Minute

// BackfillTarget names the table to backfill: that of a dataset, any offline table of a cluster, or that of a backfill's
// run which failed or was canceled, whose settings and files are then taken up.
type BackfillTarget struct {
	DatasetID string `json:"dataset_id,omitempty"`
	ClusterID string `json:"cluster_id,omitempty"`
	Table     string `json:"table,omitempty"`
	RunID     string `json:"run_id,omitempty"`
}

// CreateBackfill starts a backfill. If the actor has an untouched one of the same table, that one is returned.
func (s *Service) CreateBackfill(ctx context.Context, actor Actor, target BackfillTarget) (Backfill, error) {
	if err := actor.may(edit); err != nil {
		return Backfill{}, err
	}
	b := Backfill{TeamID: actor.TeamID, ClusterID: target.ClusterID, State: Editing, CreatedBy: actor.Name}
	b.Table, b.Settings.Input = strings.TrimSuffix(target.Table, pinot.OfflineName("")), FromUploads
	switch {
	case target.RunID != "":
		return s.reopenBackfill(ctx, actor, target.RunID)
	case target.DatasetID != "":
		owner, err := s.db.Dataset(ctx, actor.TeamID, target.DatasetID)
		if err := cmp.Or(err, checkTakesBackfill(owner)); err != nil {
			return Backfill{}, err
		}
		if b.ClusterID, b.Table = owner.ClusterID, owner.Name; owner.ConnectionID != "" && !owner.Spec.ReadsMessages() {
			b.Settings.Source = owner.Spec.Source
		}
	case target.ClusterID == "" || target.Table == "" || !store.Storable(target.Table):
		return Backfill{}, problem.New(problem.Invalid, "Name the dataset to backfill, or a cluster and one of its offline tables.").At("table")
	}
	if err := mayReach(ctx, s.db.Queries, actor, edit, b.ClusterID, b.Table); err != nil {
		return Backfill{}, err
	}
	table, err := askTable(ctx, s, actor, b, func(ctx context.Context, client *pinot.Client) (*pinot.Table, error) {
		table, err := client.Table(ctx, b.Table)
		if problem.CodeOf(err) == problem.NotFound {
			err = problem.New(problem.Invalid, "The cluster has no offline table named %s. Only offline tables can be backfilled.", wording.Value(b.Table)).At("table")
		}
		return table, err
	})
	if err != nil {
		return Backfill{}, err
	}
	if table.TableConfig.Segments.TimeColumn == "" {
		return Backfill{}, problem.New(problem.Invalid, "Table %s has no time column, so it has no range to replace. Load into a new table instead.", b.Table).At("table")
	}
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Backfill, error) {
		if untouched, err := tx.UntouchedBackfill(ctx, b); problem.CodeOf(err) != problem.NotFound {
			return untouched, err
		}
		return tx.InsertBackfill(ctx, b, "")
	})
}

func checkTakesBackfill(owner Dataset) error {
	switch {
	case owner.State != Active:
		return beingDeleted(owner)
	case owner.Spec.IsStream() && !owner.Spec.Stream.IsHybrid():
		return problem.New(problem.Conflict, "Table %s has only a real-time half, and only offline rows can be backfilled.", owner.Name)
	case !owner.Loaded:
		return problem.New(problem.Conflict, "The first run of %s has not succeeded, so there is nothing to backfill yet.", owner.Name)
	default:
		return nil
	}
}

func (s *Service) reopenBackfill(ctx context.Context, actor Actor, runID string) (Backfill, error) {
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Backfill, error) {
		run, _, err := lockRunDetail(ctx, tx, actor, runID)
		switch {
		case err != nil:
			return Backfill{}, err
		case run.NextBackfillID != "":
			return tx.Backfill(ctx, actor.TeamID, run.NextBackfillID)
		case run.Kind != BackfillRun || !run.CanRetry:
			return Backfill{}, notUnresolved(run, "turned back into a backfill")
		}
		b, err := jobs.Reopen(ctx, tx, run.Run)
		if b.CreatedBy = actor.Name; err != nil {
			return Backfill{}, err
		}
		return tx.InsertBackfill(ctx, b, runID)
	})
}

// Backfills lists the team's backfills that have not been approved.
func (s *Service) Backfills(ctx context.Context, actor Actor, paging Paging) (Page[Backfill], error) {
	return list(actor, paging, func(b Backfill) string { return b.ID }, func(window store.Window) ([]Backfill, error) {
		return s.db.Backfills(ctx, actor.TeamID, window)
	})
}

// Backfill returns one backfill, with its plan once that is made.
func (s *Service) Backfill(ctx context.Context, actor Actor, id string) (Backfill, error) {
	if err := actor.may(view); err != nil {
		return Backfill{}, err
	}
	return s.db.Backfill(ctx, actor.TeamID, id)
}

// DeleteBackfill discards a backfill that is not approved, with its files.
func (s *Service) DeleteBackfill(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, edit, func(tx store.Tx) error {
		b, err := unlessApproved(tx.LockBackfill(ctx, actor.TeamID, id))
		if err != nil {
			return err
		}
		return s.queue.DeleteBackfill(ctx, tx, b)
	})
}

func unlessApproved(b Backfill, err error) (Backfill, error) {
	if err == nil && b.RunID != "" {
		return Backfill{}, problem.New(problem.Conflict, "This backfill has been approved and can no longer change. Open its run.")
	}
	return b, err
}

// OfflineTables lists the tables of a cluster that have an offline half, by name.
func (s *Service) OfflineTables(ctx context.Context, actor Actor, clusterID string) ([]string, error) {
	if err := actor.may(edit); err != nil {
		return nil, err
	}
	return askTable(ctx, s, actor, Backfill{ClusterID: clusterID}, func(ctx context.Context, client *pinot.Client) ([]string, error) {
		tables, err := client.OfflineTables(ctx)
		if err != nil {
			return nil, err
		}
		return reachable(ctx, s.db.Queries, actor, edit, clusterID, tables)
	})
}

// RowsPerDay counts the rows of a backfill's table as it is now, by day in UTC.
func (s *Service) RowsPerDay(ctx context.Context, actor Actor, backfillID string) ([]ingest.DayRows, error) {
	b, err := s.Backfill(ctx, actor, backfillID)
	if err == nil {
		err = mayReach(ctx, s.db.Queries, actor, view, b.ClusterID, b.Table)
	}
	if err != nil {
		return nil, err
	}
	return askTable(ctx, s, actor, b, func(ctx context.Context, client *pinot.Client) ([]ingest.DayRows, error) {
		days, err := ingest.RowsPerDay(ctx, client, b.Table)
		return append([]ingest.DayRows{}, days...), err
	})
}

// askTable keeps a client of the backfill's cluster open for work.
func askTable[T any](ctx context.Context, s *Service, actor Actor, b Backfill, work func(context.Context, *pinot.Client) (T, error)) (T, error) {
	client, err := s.connect(ctx, actor, b.ClusterID)
	if err != nil {
		return *new(T), err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, tablePatience)
	defer cancel()
	result, err := work(ctx, client)
	return result, fromCluster(err)
}

func fromCluster(err error) error {
	faults, err := verdict(err)
	return cmp.Or(err, faults.Err())
}
