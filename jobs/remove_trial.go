package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"decant/clusters"
	"decant/ingest/trial"
	"decant/problem"
	"decant/store"
)

type removeTrialArgs struct {
	TeamID    string   `json:"team_id"`
	ClusterID string   `json:"cluster_id"`
	TrialID   trial.ID `json:"trial_id"`
}

func (removeTrialArgs) Kind() string { return "remove_trial" }

// RemoveTrial enqueues the removal of a trial's tables, for when the trial must be over. Call it before the trial
// starts: it is what cleans up after a crash.
func (q *Queue) RemoveTrial(ctx context.Context, tx store.Tx, teamID, clusterID string, id trial.ID) error {
	options := &river.InsertOpts{Queue: choresQueue, ScheduledAt: time.Now().Add(trial.Longest + time.Minute)}
	_, err := q.client.InsertTx(ctx, tx.Pgx, removeTrialArgs{TeamID: teamID, ClusterID: clusterID, TrialID: id}, options)
	return err
}

// removeTrial is safe to run twice, since a missing table is no error. River tries again while the cluster is down.
func (w *Worker) removeTrial(ctx context.Context, job *river.Job[removeTrialArgs]) error {
	client, err := clusters.Connect(ctx, w.Store, w.Keys, job.Args.TeamID, job.Args.ClusterID)
	if problem.CodeOf(err) == problem.NotFound {
		return nil // the cluster is no longer registered
	} else if err != nil {
		return err
	}
	defer client.Close()
	return trial.Remove(ctx, client, job.Args.TrialID)
}
