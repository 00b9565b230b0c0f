package store

import (
	"context"

	"decant/ingest/streams"
)

// Gauge is one figure about every team's records. Label is empty where the figure has no parts.
type Gauge struct {
	Name, Label string
	Value       float64
}

// Gauges returns the figures for metrics. The levels of subscriptions, one for each, count among the streams.
func (q Queries) Gauges(ctx context.Context, subscriptions []streams.Level) ([]Gauge, error) {
	return many[Gauge](ctx, q, `SELECT 'datasets' AS name, connector AS label, count(*)::float8 AS value FROM datasets GROUP BY connector
		UNION ALL SELECT 'streams', level, count(*) FROM (SELECT level FROM stream_watches UNION ALL SELECT unnest($1::text[])) levels
			WHERE level <> '' GROUP BY level
		UNION ALL SELECT 'alerts_open', kind, count(*) FROM alerts WHERE raised AND resolved_at IS NULL GROUP BY kind
		UNION ALL SELECT 'alert_messages', state, count(*) FROM alert_deliveries GROUP BY state
		UNION ALL SELECT 'upload_bytes', '', coalesce(sum(size), 0) FROM uploads
		UNION ALL SELECT 'written_rows_waiting', '', coalesce(sum(rows), 0) FROM write_batches
		UNION ALL SELECT 'oldest_queued_run_seconds', '', coalesce(extract(epoch FROM now() - min(created_at)), 0) FROM runs WHERE state = 'queued'
		UNION ALL SELECT 'schedule_overdue_seconds', '', greatest(extract(epoch FROM now() - min(next_sync_at)), 0) FROM datasets`, subscriptions)
}

// SubscribedDatasets returns the ids of every team's datasets whose subscriptions workers should be consuming or holding.
func (q Queries) SubscribedDatasets(ctx context.Context) ([]string, error) {
	return values[string](ctx, q, `SELECT d.id FROM subscriptions s JOIN datasets d ON d.id = s.dataset_id WHERE d.state = $1 AND d.loaded`, Active)
}
