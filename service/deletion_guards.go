package service

import (
	"context"
	"time"

	"decant/problem"
	"decant/store"
	"decant/wording"
)

// resumePatience lets a cluster that is gone for good be deleted in the end.
const resumePatience = time.Hour

// checkNoResumeIsOwed guards a cluster's deletion, which would take the record of the debt with it.
func checkNoResumeIsOwed(ctx context.Context, tx store.Tx, clusterID string) error {
	tables, err := tx.LockPausedTables(ctx, clusterID, resumePatience)
	if err != nil || len(tables) == 0 {
		return err
	}
	return problem.New(problem.Conflict, "An exact check has paused %s, which Decant has yet to resume. "+
		"Delete the cluster when that is done, or when a worker has tried in vain for an hour.", wording.List(tables))
}

// checkNoRowWaits guards a deletion that keeps the table, since the senders of waiting rows were told that they are stored.
func checkNoRowWaits(ctx context.Context, tx store.Tx, owner Dataset) error {
	rows, err := tx.LockWaitingRows(ctx, owner.ID)
	if err != nil || rows == 0 {
		return err
	}
	step := "Stop the senders and try again when none waits, or choose to discard them."
	if owner.Spec.IsSubscribed() {
		step = "Pause the subscription and try again when none waits, or choose to discard them."
	}
	if owner.State != Active {
		step = "None is published once a deletion has begun, so choose to discard them."
	}
	return problem.New(problem.Conflict, "Table %s would be kept without %s that Decant has accepted and not yet published. %s",
		owner.Name, wording.Count(rows, "row", "rows"), step).At("discard_waiting")
}
