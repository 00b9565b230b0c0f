package store

import (
	"context"
	"time"

	"decant/problem"
)

// PartState is where a part of a shared run is in its life.
type PartState string

// The states of a part. One that is due has no job yet, or none any more.
const (
	PartDue     PartState = "due"
	PartQueued  PartState = "queued"
	PartRunning PartState = "running"
	PartDone    PartState = "done"
	PartFailed  PartState = "failed"
)

// Part is a piece of a run that any worker can carry out. Each write by that worker names its try, so that one which
// has lost the part changes nothing.
type Part struct {
	RunID, ID string
	State     PartState
	JobID     int64
	// Try counts the times that a worker has taken the part up, and Setbacks those that ended in silence or a fault.
	Try, Setbacks int
	Worker        string
	// Silence is the time since the part was last heard of.
	Silence    time.Duration
	Done, Rows int64
	Faults     problem.List
}

const partColumns = `run_id, id, state, job_id, try, setbacks, worker, now() - heartbeat_at AS silence, done, rows, faults`

// NoteWorker records that a worker is alive and how many parts it takes at once.
func (q Queries) NoteWorker(ctx context.Context, name string, slots int) error {
	return q.exec(ctx, `INSERT INTO part_workers (name, slots) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET seen_at = now()`, name, slots)
}

// ForgetWorkers removes the named worker, and any that have been silent for longer than lease.
func (q Queries) ForgetWorkers(ctx context.Context, name string, lease time.Duration) error {
	return q.exec(ctx, `DELETE FROM part_workers WHERE name = $1 OR seen_at < now() - $2::interval`, name, lease)
}

// PartSlots returns how many parts all workers together take at once.
func (q Queries) PartSlots(ctx context.Context) (int, error) {
	return value[int](ctx, q, `SELECT coalesce(sum(slots), 0) FROM part_workers`)
}

// ShareRun records that a run will have parts, if there are several workers, and reports whether it has been recorded.
func (q Queries) ShareRun(ctx context.Context, runID string) (bool, error) {
	err := q.exec(ctx, `INSERT INTO shared_runs SELECT $1::text WHERE (SELECT count(*) FROM part_workers) > 1 ON CONFLICT DO NOTHING`, runID)
	if err != nil {
		return false, err
	}
	return value[bool](ctx, q, `SELECT EXISTS (SELECT FROM shared_runs WHERE run_id = $1)`, runID)
}

// ForgetSetbacks lets a new attempt at a run try its parts afresh.
func (q Queries) ForgetSetbacks(ctx context.Context, runID string) error {
	return q.exec(ctx, `UPDATE run_parts SET setbacks = 0, state = CASE state WHEN 'failed' THEN 'due' ELSE state END
		WHERE run_id = $1 AND state <> 'done'`, runID)
}

// LockParts returns the named parts of a shared run, having added those that it lacks.
func (tx Tx) LockParts(ctx context.Context, runID string, ids []string) ([]Part, error) {
	if err := tx.exec(ctx, `INSERT INTO run_parts (run_id, id) SELECT $1::text, unnest($2::text[]) ON CONFLICT DO NOTHING`, runID, ids); err != nil {
		return nil, err
	}
	return many[Part](ctx, tx.Queries, `SELECT `+partColumns+` FROM run_parts WHERE run_id = $1 AND id = ANY($2)
		ORDER BY array_position($2, id) FOR UPDATE`, runID, ids)
}

// QueuePart hands a locked part to its JobID, and stores its Setbacks.
func (tx Tx) QueuePart(ctx context.Context, part Part) error {
	return tx.exec(ctx, `UPDATE run_parts SET state = 'queued', job_id = $3, setbacks = $4, heartbeat_at = now(), faults = NULL
		WHERE run_id = $1 AND id = $2`, part.RunID, part.ID, part.JobID, part.Setbacks)
}

const ofUnfinishedRun = ` AND EXISTS (SELECT FROM runs WHERE runs.id = run_id AND runs.state IN ('queued', 'running'))`

// ClaimPart starts a try, or returns problem.NotFound if the job is out of date.
func (q Queries) ClaimPart(ctx context.Context, runID, id string, jobID int64, worker string) (Part, error) {
	return one[Part](ctx, q, "part", `UPDATE run_parts SET state = 'running', try = try + 1, worker = $4, heartbeat_at = now(), done = 0, rows = 0
		WHERE run_id = $1 AND id = $2 AND job_id = $3 AND state = 'queued'`+ofUnfinishedRun+` RETURNING `+partColumns, runID, id, jobID, worker)
}

// SavePart stores a try's state and progress, and reports whether the try is still wanted.
func (q Queries) SavePart(ctx context.Context, part Part) (bool, error) {
	return q.changed(ctx, `UPDATE run_parts SET state = $4, done = $5, rows = $6, faults = $7, heartbeat_at = now()
		WHERE run_id = $1 AND id = $2 AND try = $3 AND state IN ('running', $4)`+ofUnfinishedRun,
		part.RunID, part.ID, part.Try, part.State, part.Done, part.Rows, part.Faults)
}

// SpentSharedRuns returns those that have ended or been deleted, and whose parts have had lease to stop.
func (q Queries) SpentSharedRuns(ctx context.Context, lease time.Duration) ([]string, error) {
	return values[string](ctx, q, `SELECT run_id FROM shared_runs s
		WHERE NOT EXISTS (SELECT FROM runs r WHERE r.id = s.run_id AND r.state IN ('queued', 'running'))
		AND NOT EXISTS (SELECT FROM run_parts p WHERE p.run_id = s.run_id AND p.state = 'running' AND p.heartbeat_at > now() - $1::interval)`, lease)
}

// ForgetSharedRun removes a run's parts.
func (q Queries) ForgetSharedRun(ctx context.Context, runID string) error {
	return q.exec(ctx, `DELETE FROM shared_runs WHERE run_id = $1`, runID)
}
