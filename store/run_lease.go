package store

import (
	"context"
	"time"

	"decant/problem"
)

// A worker holds a run for as long as it keeps the heartbeat fresh. Each write names the attempt, so that a worker
// which has lost the run changes nothing.

// RunAhead returns the number of the oldest unfinished run before this one, or 0.
func (q Queries) RunAhead(ctx context.Context, run Run) (int, error) {
	return value[int](ctx, q, `SELECT coalesce(min(number), 0) FROM runs
		WHERE dataset_id = $1 AND number < $2 AND state IN ('queued', 'running')`, run.DatasetID, run.Number)
}

// NoteWaiting says what a queued run waits for.
func (q Queries) NoteWaiting(ctx context.Context, id, note string) error {
	return q.exec(ctx, `UPDATE runs SET progress = json_build_object('note', $2::text), heartbeat_at = now() WHERE id = $1 AND state = 'queued'`, id, note)
}

// StartRun moves a queued run to running and returns the attempt's number.
func (tx Tx) StartRun(ctx context.Context, id string) (int, error) {
	return value[int](ctx, tx.Queries, `UPDATE runs SET state = 'running', attempt = attempt + 1, heartbeat_at = now(), progress = '{}',
		started_at = coalesce(started_at, now()) WHERE id = $1 AND state = 'queued' RETURNING attempt`, id)
}

// Heartbeat stores the attempt's progress and reports whether a person has asked it to stop.
// It returns problem.NotFound once the attempt has lost the run.
func (q Queries) Heartbeat(ctx context.Context, run Run, progress Progress) (cancelRequested bool, err error) {
	cancelRequested, err = value[bool](ctx, q, `UPDATE runs SET heartbeat_at = now(), progress = $3
		WHERE id = $1 AND attempt = $2 AND state = 'running' RETURNING cancel_requested`, run.ID, run.Attempt, progress)
	return cancelRequested, orNotFound(err, "attempt")
}

// FinishRun records how an attempt ended, and reports whether it still held the run.
func (tx Tx) FinishRun(ctx context.Context, run Run, state RunState, result *RunResult, failure *problem.Error) (bool, error) {
	return tx.changed(ctx, `UPDATE runs SET state = $3, result = $4, error = $5, progress = $6, finished_at = now()
		WHERE id = $1 AND attempt = $2 AND state = 'running'`, run.ID, run.Attempt, state, result, failure, run.Progress)
}

// RequeueRun hands an unfinished run to a job.
func (q Queries) RequeueRun(ctx context.Context, run Run, jobID int64, note string) error {
	return q.exec(ctx, `UPDATE runs SET state = 'queued', job_id = $3, heartbeat_at = now(), progress = json_build_object('note', $4::text)
		WHERE id = $1 AND attempt = $2 AND state IN ('queued', 'running')`, run.ID, run.Attempt, jobID, note)
}

// LockSilentRuns returns the unfinished runs whose heartbeat is older than lease, passing over any that are locked.
func (tx Tx) LockSilentRuns(ctx context.Context, lease time.Duration) ([]Run, error) {
	return many[Run](ctx, tx.Queries, selectRun+`WHERE r.state IN ('queued', 'running') AND r.heartbeat_at < now() - $1::interval
		FOR UPDATE OF r SKIP LOCKED`, lease)
}

// CountCrash notes that a run's worker went silent, and returns how often that has happened.
func (tx Tx) CountCrash(ctx context.Context, id string) (int, error) {
	return value[int](ctx, tx.Queries, `UPDATE runs SET crashes = crashes + 1 WHERE id = $1 RETURNING crashes`, id)
}

// CountFault notes that a run met a fault that may pass, and returns how often that has happened.
func (tx Tx) CountFault(ctx context.Context, id string) (int, error) {
	return value[int](ctx, tx.Queries, `UPDATE runs SET faults = faults + 1 WHERE id = $1 RETURNING faults`, id)
}

// CountOutage notes that a run found its cluster, its disk or the database out of service, and returns how often it has.
func (tx Tx) CountOutage(ctx context.Context, id string) (int, error) {
	return value[int](ctx, tx.Queries, `UPDATE runs SET outages = outages + 1 WHERE id = $1 RETURNING outages`, id)
}
