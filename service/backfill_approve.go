package service

import (
	"cmp"
	"context"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// Approval is a person's consent to a backfill's plan.
type Approval struct {
	// Revision is the backfill's when its plan was read. With 0, whatever plan it now has is approved.
	Revision int `json:"revision,omitempty"`
	// AcceptExpiry is needed if the table's retention will delete some of the new rows.
	AcceptExpiry bool `json:"accept_expiry,omitempty"`
	// MoveBoundary moves a hybrid table's time boundary to the end of its offline rows.
	MoveBoundary bool `json:"move_boundary,omitempty"`
}

// ApproveBackfill queues the run of a planned backfill. A table without a dataset gets one, to hold its runs. If the
// table or the input has changed by the time the run starts, it fails and its NextBackfillID has the new plan.
// Approving twice returns the same run.
func (s *Service) ApproveBackfill(ctx context.Context, actor Actor, id string, approval Approval) (Run, error) {
	if err := actor.may(edit); err != nil {
		return Run{}, err
	}
	seen, err := s.db.Backfill(ctx, actor.TeamID, id)
	if err != nil {
		return Run{}, err
	}
	if seen.RunID != "" {
		return s.db.Run(ctx, actor.TeamID, seen.RunID)
	}
	if err := cmp.Or(mayReach(ctx, s.db.Queries, actor, edit, seen.ClusterID, seen.Table), approval.check(seen)); err != nil {
		return Run{}, err
	}
	var existing Dataset
	if seen.DatasetID == "" {
		if existing, err = s.describeExisting(ctx, actor, seen); err != nil {
			return Run{}, err
		}
	}
	return transact(ctx, s, actor, edit, func(tx store.Tx) (Run, error) {
		owner, err := lockOwner(ctx, tx, seen, existing)
		if err != nil {
			return Run{}, err
		}
		b, err := tx.LockBackfill(ctx, actor.TeamID, id)
		switch {
		case err != nil:
			return Run{}, err
		case b.RunID != "":
			return tx.Run(ctx, actor.TeamID, b.RunID)
		case b.Revision != seen.Revision:
			return Run{}, stalePlan()
		}
		run, err := s.enqueue(ctx, tx, actor, owner, Run{Kind: BackfillRun, SpecVersion: owner.SpecVersion, Uploads: b.Inputs()}, nil)
		if err != nil {
			return Run{}, err
		}
		b.State, b.RunID, b.MoveBoundary = Approved, run.ID, approval.MoveBoundary
		if _, err := tx.SaveBackfill(ctx, b); err != nil {
			return Run{}, err
		}
		return run, s.queue.ReleaseFiles(ctx, tx, b, b.Uploads, b.Fetched)
	})
}

func (a Approval) check(b Backfill) error {
	switch plan := b.Plan; {
	case b.Revision != cmp.Or(a.Revision, b.Revision):
		return stalePlan()
	case b.State != Planned:
		return problem.New(problem.Conflict, "This backfill has no plan to approve. Make one, and wait for it.")
	case b.Error != nil:
		return problem.New(problem.Conflict, "This plan cannot be approved. %s", b.Error.Message)
	case plan.Expiring > 0 && !a.AcceptExpiry:
		return problem.New(problem.Invalid, "The table's retention will delete %s of the new rows. Confirm that, or lengthen the retention first.",
			wording.Number(plan.Expiring)).At(ingest.AcceptExpiryField)
	case a.MoveBoundary && (plan.Boundary == nil || !plan.Boundary.CanMove):
		return problem.New(problem.Invalid, "This table has no time boundary that its release of Pinot can move. Approve without that.").At("move_boundary")
	default:
		return nil
	}
}

func stalePlan() error {
	return problem.New(problem.Conflict, "The backfill has changed since you saw its plan. Look at it again, then approve.").At("revision")
}

// describeExisting returns the dataset that a table gets with its first backfill.
func (s *Service) describeExisting(ctx context.Context, actor Actor, b Backfill) (Dataset, error) {
	return askTable(ctx, s, actor, b, func(ctx context.Context, client *pinot.Client) (Dataset, error) {
		existing := Dataset{TeamID: b.TeamID, Name: b.Table, ClusterID: b.ClusterID, Connector: ExistingTable, CreatedBy: actor.Name}
		table, err := client.Table(ctx, b.Table)
		if err != nil {
			return existing, err
		}
		if existing.Spec, err = dataset.FromTable(table); err != nil {
			return existing, err
		}
		days, err := ingest.RowsPerDay(ctx, client, b.Table)
		for _, day := range days {
			existing.Rows += day.Rows
		}
		return existing, err
	})
}

func lockOwner(ctx context.Context, tx store.Tx, b Backfill, existing Dataset) (owner Dataset, err error) {
	if b.DatasetID == "" {
		if b.DatasetID, err = tx.InsertDataset(ctx, existing); problem.CodeOf(err) == problem.Conflict {
			return owner, problem.New(problem.Conflict, "Another dataset has just taken the name %s on this cluster. Reload, and approve again.", b.Table)
		} else if err != nil {
			return owner, err
		}
		if err := tx.RecordLoad(ctx, b.DatasetID, 1, existing.Rows); err != nil {
			return owner, err
		}
	}
	owner, err = tx.LockDataset(ctx, b.TeamID, b.DatasetID)
	return owner, cmp.Or(err, checkTakesBackfill(owner))
}
