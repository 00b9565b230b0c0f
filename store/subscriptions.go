package store

import (
	"context"
	"time"

	"decant/problem"
)

// SubscriptionLease is one worker's sole right to store a dataset's messages.
type SubscriptionLease struct {
	DatasetID, TeamID, Holder string
	Name                      string
	Made                      bool
	Mark                      []byte
}

// SubscriptionOrders is what the holder of a lease must know of its dataset.
type SubscriptionOrders struct {
	// Resting says that a person has paused it, or that its error budget has stopped it.
	Resting                         bool
	SpecVersion, ConnectionRevision int
}

// SubscriptionReport is how a consumer is doing.
type SubscriptionReport struct {
	Backlog *int64
	Mark    []byte
	// Delay is the age of the oldest message in the last batch. Behind says that this is too much.
	Delay            time.Duration
	Behind, HeldBack bool
	// Sound says that the consumer has got far enough to show that an earlier problem is over.
	Sound bool
}

// OpenSubscription records the subscription of a dataset whose write log is open, unless it has one.
func (q Queries) OpenSubscription(ctx context.Context, datasetID, name string, made bool) error {
	err := q.exec(ctx, `INSERT INTO subscriptions (dataset_id, name, made) VALUES ($1, $2, $3) ON CONFLICT (dataset_id) DO NOTHING`, datasetID, name, made)
	if violates(err, "subscriptions_name") {
		return problem.New(problem.Conflict, "Another dataset consumes the subscription %s, and each would get only a part of its messages. "+
			"Choose its topic instead, or delete that dataset first.", name).At("source.path")
	}
	return err
}

// ClaimSubscriptions leases up to limit subscriptions that no worker holds.
func (q Queries) ClaimSubscriptions(ctx context.Context, lease time.Duration, limit int) ([]SubscriptionLease, error) {
	return many[SubscriptionLease](ctx, q, `WITH free AS (
			SELECT s.dataset_id, d.team_id FROM subscriptions s JOIN datasets d ON d.id = s.dataset_id
			WHERE s.busy_until <= now() AND d.state = $1 AND d.loaded ORDER BY s.busy_until LIMIT $4 FOR NO KEY UPDATE OF s SKIP LOCKED)
		UPDATE subscriptions s SET holder = $2, busy_until = now() + $3::interval FROM free WHERE s.dataset_id = free.dataset_id
		RETURNING s.dataset_id, free.team_id, s.holder, s.name, s.made, s.mark`, Active, NewID(), lease, limit)
}

// RenewSubscription extends a lease. It is problem.NotFound once the lease is lost or the dataset is being deleted.
func (q Queries) RenewSubscription(ctx context.Context, l SubscriptionLease, lease time.Duration) (SubscriptionOrders, error) {
	return one[SubscriptionOrders](ctx, q, "subscription", `UPDATE subscriptions s SET busy_until = now() + $3::interval
		FROM datasets d JOIN connections c ON c.id = d.connection_id WHERE s.dataset_id = $1 AND s.holder = $2 AND d.id = $1 AND d.state = $4
		RETURNING d.paused OR s.stopped AS resting, d.spec_version, c.revision AS connection_revision`, l.DatasetID, l.Holder, lease, Active)
}

// ReportSubscription records how a consumer is doing. One that is sound ends any problem but a stop.
func (q Queries) ReportSubscription(ctx context.Context, l SubscriptionLease, r SubscriptionReport) error {
	return q.exec(ctx, `UPDATE subscriptions SET checked_at = now(), backlog = $3, delay_seconds = $4, held_back = $6, mark = $8,
			behind_since = CASE WHEN $5 THEN coalesce(behind_since, now()) END,
			problem = CASE WHEN stopped OR NOT $7 THEN problem ELSE '' END, failing_since = CASE WHEN stopped OR NOT $7 THEN failing_since END
		WHERE dataset_id = $1 AND holder = $2`, l.DatasetID, l.Holder, r.Backlog, r.Delay.Seconds(), r.Behind, r.HeldBack, r.Sound, r.Mark)
}

// ReleaseSubscription ends a lease, which can be claimed again after a pause. reason is for people, and may be empty.
// With stop, no message is taken until RestartSubscription.
func (q Queries) ReleaseSubscription(ctx context.Context, l SubscriptionLease, pause time.Duration, reason string, stop bool) error {
	return q.exec(ctx, `UPDATE subscriptions SET holder = '', busy_until = now() + $3::interval, checked_at = now(), stopped = stopped OR $5,
			problem = CASE WHEN $4 = '' OR stopped THEN problem ELSE $4 END,
			failing_since = CASE WHEN $4 = '' THEN failing_since ELSE coalesce(failing_since, now()) END
		WHERE dataset_id = $1 AND holder = $2`, l.DatasetID, l.Holder, pause, reason, stop)
}

// RestartSubscription ends a stop, and any pause after a failure.
func (q Queries) RestartSubscription(ctx context.Context, datasetID string) error {
	return q.exec(ctx, `UPDATE subscriptions SET stopped = false, problem = '', failing_since = NULL,
		busy_until = CASE WHEN holder = '' THEN now() ELSE busy_until END WHERE dataset_id = $1`, datasetID)
}

// RecordMessages counts a batch and remembers the digests of its new messages, under the id that it returns. It is
// problem.NotFound once the lease is lost. No other worker claims the lease before this transaction ends, so the next
// holder's SeenMessages has every batch.
func (tx Tx) RecordMessages(ctx context.Context, l SubscriptionLease, digests []byte, fresh, redelivered int) (int64, error) {
	held, err := tx.changed(ctx, `UPDATE subscriptions SET received = received + $3, redelivered = redelivered + $4 WHERE dataset_id = $1 AND holder = $2`,
		l.DatasetID, l.Holder, fresh, redelivered)
	switch {
	case err != nil:
		return 0, err
	case !held:
		return 0, problem.New(problem.NotFound, "Another worker has taken over the subscription.")
	case fresh == 0:
		return 0, nil
	}
	return value[int64](ctx, tx.Queries, `INSERT INTO seen_messages (dataset_id, digests) VALUES ($1, $2) RETURNING id`, l.DatasetID, digests)
}

// MarkAcknowledged notes that the source has confirmed the acknowledgement of a batch.
func (q Queries) MarkAcknowledged(ctx context.Context, datasetID string, batchID int64) error {
	return q.exec(ctx, `UPDATE seen_messages SET acknowledged = true WHERE dataset_id = $1 AND id = $2`, datasetID, batchID)
}

// SeenMessages returns the digests of each batch that is remembered.
func (q Queries) SeenMessages(ctx context.Context, datasetID string) ([][]byte, error) {
	return values[[]byte](ctx, q, `SELECT digests FROM seen_messages WHERE dataset_id = $1`, datasetID)
}

// ForgetMessages removes and returns the batches that leastBytes of newer digests have followed, unless they are younger
// than life and fewer than mostBytes have. Those that were never acknowledged are counted apart, since they come again
// however many others pass meanwhile.
func (q Queries) ForgetMessages(ctx context.Context, datasetID string, leastBytes, mostBytes int, life time.Duration) ([][]byte, error) {
	return values[[]byte](ctx, q, `DELETE FROM seen_messages WHERE dataset_id = $1 AND id IN (SELECT id FROM (
			SELECT id, stored_at, sum(octet_length(digests)) OVER (PARTITION BY acknowledged ORDER BY id DESC) - octet_length(digests) AS newer
			FROM seen_messages WHERE dataset_id = $1) batches WHERE newer >= $3 OR newer >= $2 AND stored_at < now() - $4::interval)
		RETURNING digests`, datasetID, leastBytes, mostBytes, life)
}
