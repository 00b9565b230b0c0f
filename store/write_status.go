package store

import (
	"context"
	"time"

	"decant/ingest/writes"
)

// RecentWriteRejects is how many of a dataset's rejected rows are kept.
const RecentWriteRejects = 100

// WriteStatus is what has become of the rows written to a dataset: Accepted = Published + Waiting.
type WriteStatus struct {
	DatasetID string `json:"-"`
	Accepted  int64  `json:"accepted"`
	Published int64  `json:"published"`
	Waiting   int64  `json:"waiting"`
	Filtered  int64  `json:"filtered"`
	Rejected  int64  `json:"rejected"`
	// WaitingSeconds is the age of the oldest write that is not published.
	WaitingSeconds float64    `json:"waiting_seconds"`
	LastWriteAt    *time.Time `json:"last_write_at"`
	LastRejectAt   *time.Time `json:"last_reject_at"`
	// Problem and MergeProblem say why the last try at publishing or merging failed.
	Problem      string `json:"problem,omitempty"`
	MergeProblem string `json:"merge_problem,omitempty"`
	// NewFields have been sent, and no column read them.
	NewFields []string `json:"new_fields,omitempty"`
	// Example is a row that the dataset accepts, as a JSON object, or empty.
	Example string `json:"example"`
}

// WriteReject is a rejected row with its time.
type WriteReject struct {
	Reject     writes.Reject `json:"reject"`
	RejectedAt time.Time     `json:"rejected_at"`
}

// WriteStatuses returns the status of those of the datasets that take writes.
func (q Queries) WriteStatuses(ctx context.Context, datasetIDs []string) ([]WriteStatus, error) {
	return many[WriteStatus](ctx, q, `SELECT l.dataset_id, l.published + w.rows AS accepted, l.published, w.rows AS waiting,
			l.filtered + w.filtered AS filtered, l.rejected + w.rejected AS rejected, l.new_fields, l.example,
			coalesce(extract(epoch FROM now() - w.first), 0)::float8 AS waiting_seconds, greatest(l.written_at, w.last) AS last_write_at,
			(SELECT rejected_at FROM write_rejects WHERE dataset_id = l.dataset_id ORDER BY id DESC LIMIT 1) AS last_reject_at,
			(SELECT problem FROM write_tasks WHERE dataset_id = l.dataset_id AND kind = $2) AS problem,
			(SELECT problem FROM write_tasks WHERE dataset_id = l.dataset_id AND kind = $3) AS merge_problem
		FROM write_logs l, LATERAL (SELECT coalesce(sum(rows), 0)::bigint AS rows, coalesce(sum(filtered), 0)::bigint AS filtered,
			coalesce(sum(rejected), 0)::bigint AS rejected, min(accepted_at) AS first, max(accepted_at) AS last
			FROM write_batches WHERE dataset_id = l.dataset_id) w
		WHERE l.dataset_id = ANY($1::text[])`, datasetIDs, PublishWrites, MergeWrites)
}

// WriteRejects returns a dataset's latest rejected rows, newest first.
func (q Queries) WriteRejects(ctx context.Context, datasetID string) ([]WriteReject, error) {
	return many[WriteReject](ctx, q, `SELECT reject, rejected_at FROM write_rejects WHERE dataset_id = $1 ORDER BY id DESC LIMIT $2`, datasetID, RecentWriteRejects)
}
