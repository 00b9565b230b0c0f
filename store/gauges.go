package store

import "context"

// Gauge is one figure about every team's records. Label is empty where the figure has no parts.
type Gauge struct {
	Name, Label string
	Value       float64
}

// Gauges returns the figures for metrics.
func (q Queries) Gauges(ctx context.Context) ([]Gauge, error) {
	return many[Gauge](ctx, q, `SELECT 'datasets' AS name, connector AS label, count(*)::float8 AS value FROM datasets GROUP BY connector
		UNION ALL SELECT 'streams', level, count(*) FROM stream_watches WHERE level <> '' GROUP BY level
		UNION ALL SELECT 'alerts_open', kind, count(*) FROM alerts WHERE raised AND resolved_at IS NULL GROUP BY kind
		UNION ALL SELECT 'alert_messages', state, count(*) FROM alert_deliveries GROUP BY state
		UNION ALL SELECT 'upload_bytes', '', coalesce(sum(size), 0) FROM uploads
		UNION ALL SELECT 'written_rows_waiting', '', coalesce(sum(rows), 0) FROM write_batches
		UNION ALL SELECT 'oldest_queued_run_seconds', '', coalesce(extract(epoch FROM now() - min(created_at)), 0) FROM runs WHERE state = 'queued'
		UNION ALL SELECT 'schedule_overdue_seconds', '', greatest(extract(epoch FROM now() - min(next_sync_at)), 0) FROM datasets`)
}
