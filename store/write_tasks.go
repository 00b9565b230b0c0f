package store

import (
	"context"
	"time"

	"decant/ingest"
)

// WriteTaskKind is work on a dataset's writes that one worker at a time does.
type WriteTaskKind string

// The kinds. Each has its own lease, so that a merge never holds up publishing.
const (
	PublishWrites WriteTaskKind = "publish"
	MergeWrites   WriteTaskKind = "merge"
)

// WriteTask is a worker's lease on one kind of work for one dataset.
type WriteTask struct {
	DatasetID, TeamID string
	Kind              WriteTaskKind
	Holder            string
	// Segments counts those that had been published when the lease began.
	Segments int64
}

// ClaimPublishing leases up to limit datasets whose oldest batch has waited for gather.
func (q Queries) ClaimPublishing(ctx context.Context, gather, lease time.Duration, limit int) ([]WriteTask, error) {
	return q.claimWriteTasks(ctx, PublishWrites, lease, limit,
		`(SELECT accepted_at FROM write_batches b WHERE b.dataset_id = l.dataset_id ORDER BY id LIMIT 1) <= now() - $5::interval`, gather)
}

// ClaimMerging leases up to limit datasets that have published this many segments since they were last looked at.
func (q Queries) ClaimMerging(ctx context.Context, segments int, lease time.Duration, limit int) ([]WriteTask, error) {
	return q.claimWriteTasks(ctx, MergeWrites, lease, limit, `l.segments >= t.segments + $5`, segments)
}

func (q Queries) claimWriteTasks(ctx context.Context, kind WriteTaskKind, lease time.Duration, limit int, isDue string, threshold any) ([]WriteTask, error) {
	return many[WriteTask](ctx, q, `WITH due AS (
			SELECT t.dataset_id, d.team_id, l.segments FROM write_tasks t JOIN write_logs l USING (dataset_id) JOIN datasets d ON d.id = t.dataset_id
			WHERE t.kind = $1 AND t.busy_until <= now() AND d.state = 'active' AND `+isDue+`
			ORDER BY t.busy_until LIMIT $4 FOR UPDATE OF t SKIP LOCKED)
		UPDATE write_tasks t SET holder = $2, busy_until = now() + $3::interval FROM due WHERE t.dataset_id = due.dataset_id AND t.kind = $1
		RETURNING t.dataset_id, due.team_id, t.kind, t.holder, due.segments`, kind, NewID(), lease, limit, threshold)
}

// RenewWriteTask extends a lease, and reports whether it was still held.
func (q Queries) RenewWriteTask(ctx context.Context, task WriteTask, lease time.Duration) (bool, error) {
	return q.changed(ctx, `UPDATE write_tasks SET busy_until = now() + $4::interval WHERE dataset_id = $1 AND kind = $2 AND holder = $3`,
		task.DatasetID, task.Kind, task.Holder, lease)
}

// CompleteWriteTask ends a lease whose work is done.
func (q Queries) CompleteWriteTask(ctx context.Context, task WriteTask) error {
	return q.exec(ctx, `UPDATE write_tasks SET holder = '', busy_until = now(), problem = '', segments = $4 WHERE dataset_id = $1 AND kind = $2 AND holder = $3`,
		task.DatasetID, task.Kind, task.Holder, task.Segments)
}

// PostponeWriteTask ends a lease whose work is to be tried again after a pause. reason is for people, and may be empty.
func (q Queries) PostponeWriteTask(ctx context.Context, task WriteTask, pause time.Duration, reason string) error {
	return q.exec(ctx, `UPDATE write_tasks SET holder = '', busy_until = now() + $4::interval, problem = $5 WHERE dataset_id = $1 AND kind = $2 AND holder = $3`,
		task.DatasetID, task.Kind, task.Holder, pause, reason)
}

// HasRunningRun reports whether a worker is carrying out one of the dataset's runs.
func (q Queries) HasRunningRun(ctx context.Context, datasetID string) (bool, error) {
	return value[bool](ctx, q, `SELECT EXISTS (SELECT FROM runs WHERE dataset_id = $1 AND state = 'running')`, datasetID)
}

// LastMerge returns the merge of written segments that has not been settled, or nil.
func (q Queries) LastMerge(ctx context.Context, datasetID string) (*ingest.Swap, error) {
	return value[*ingest.Swap](ctx, q, `SELECT merge FROM write_logs WHERE dataset_id = $1`, datasetID)
}

// SetLastMerge records a merge before it starts, or with nil that it has been settled.
func (q Queries) SetLastMerge(ctx context.Context, datasetID string, swap *ingest.Swap) error {
	return q.exec(ctx, `UPDATE write_logs SET merge = $2 WHERE dataset_id = $1`, datasetID, swap)
}
