package store

import (
	"context"
	"time"

	"decant/alerts"
)

// AlertLife is how long a resolved alert is kept.
const AlertLife = 90 * 24 * time.Hour

// Alert is one spell of one kind of trouble with one table.
type Alert struct {
	ID     string      `json:"id"`
	TeamID string      `json:"-"`
	Kind   alerts.Kind `json:"kind"`
	// Subject is a dataset's id or, for replicas, a cluster's id and a table's name.
	Subject string `json:"-"`
	Table   string `json:"table" db:"table_name"`
	Cluster string `json:"cluster" db:"cluster_name"`
	// Path is the page that tells more.
	Path       string     `json:"path"`
	Message    string     `json:"message"`
	Resolution string     `json:"resolution"`
	StartedAt  time.Time  `json:"started_at"`
	ResolvedAt *time.Time `json:"resolved_at"`
	Deliveries []Delivery `json:"deliveries" db:"-"`
	// Raised is false while the trouble has not lasted long enough, and WellSince set while its end has not.
	Raised    bool       `json:"-"`
	WellSince *time.Time `json:"-"`
}

// DeliveryState is how far a message has come.
type DeliveryState string

// The states of a message.
const (
	Waiting DeliveryState = "waiting"
	Sent    DeliveryState = "sent"
	GivenUp DeliveryState = "given_up"
)

// Delivery is one of an alert's two messages, for one destination.
type Delivery struct {
	AlertID       string        `json:"-"`
	TeamID        string        `json:"-"`
	DestinationID string        `json:"destination_id"`
	Destination   string        `json:"destination"`
	Status        alerts.Status `json:"status"`
	State         DeliveryState `json:"state"`
	Tries         int           `json:"tries"`
	// Problem is why the last try failed.
	Problem string `json:"problem"`
}

const (
	selectAlert = `SELECT id, team_id, kind, subject, table_name, cluster_name, path, message, resolution, raised, started_at, well_since, resolved_at
		FROM alerts `
	deliveryColumns = `m.alert_id, d.team_id, m.destination_id, d.name AS destination, m.status, m.state, m.tries, m.problem`
)

// Alert returns one alert, without its Deliveries.
func (q Queries) Alert(ctx context.Context, team, id string) (Alert, error) {
	return one[Alert](ctx, q, "alert", selectAlert+`WHERE team_id = $1 AND id = $2`, team, id)
}

// Alerts lists those of a team that were raised, and either are resolved or are not.
func (q Queries) Alerts(ctx context.Context, team string, resolved bool, window Window) ([]Alert, error) {
	list, err := many[Alert](ctx, q, selectAlert+`WHERE team_id = $1 AND raised AND (resolved_at IS NOT NULL) = $4 AND id < $2 ORDER BY id DESC LIMIT $3`,
		team, window.before(), window.Limit, resolved)
	if err != nil {
		return nil, err
	}
	ids, byID := make([]string, len(list)), make(map[string]*Alert, len(list))
	for i := range list {
		ids[i], byID[list[i].ID], list[i].Deliveries = list[i].ID, &list[i], []Delivery{}
	}
	deliveries, err := many[Delivery](ctx, q, `SELECT `+deliveryColumns+` FROM alert_deliveries m JOIN alert_destinations d ON d.id = m.destination_id
		WHERE alert_id = ANY($1::text[]) ORDER BY d.name, m.status`, ids)
	for _, delivery := range deliveries {
		byID[delivery.AlertID].Deliveries = append(byID[delivery.AlertID].Deliveries, delivery)
	}
	return list, err
}

// LockOpenAlerts returns every team's open alerts, unless another transaction is reviewing them.
func (tx Tx) LockOpenAlerts(ctx context.Context) (open []Alert, locked bool, err error) {
	if locked, err = value[bool](ctx, tx.Queries, `SELECT pg_try_advisory_xact_lock(hashtext('decant alerts'))`); err != nil || !locked {
		return nil, false, err
	}
	open, err = many[Alert](ctx, tx.Queries, selectAlert+`WHERE resolved_at IS NULL`)
	return open, true, err
}

// SaveAlert stores an alert. If it is resolved, the destinations that were told of it are told that too.
func (tx Tx) SaveAlert(ctx context.Context, a Alert) error {
	err := tx.exec(ctx, `INSERT INTO alerts (id, team_id, kind, subject, table_name, cluster_name, path, message, resolution, raised, started_at, well_since, resolved_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (id) DO UPDATE SET message = $8, resolution = $9, raised = $10, well_since = $12, resolved_at = $13`,
		a.ID, a.TeamID, a.Kind, a.Subject, a.Table, a.Cluster, a.Path, a.Message, a.Resolution, a.Raised, a.StartedAt, a.WellSince, a.ResolvedAt)
	if err != nil || a.ResolvedAt == nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO alert_deliveries (alert_id, destination_id, status)
		SELECT alert_id, destination_id, $2 FROM alert_deliveries WHERE alert_id = $1`, a.ID, alerts.Resolved)
}

// AnnounceAlerts queues each raised, open alert for the destinations that want it and have not had it.
func (tx Tx) AnnounceAlerts(ctx context.Context) error {
	return tx.exec(ctx, `INSERT INTO alert_deliveries (alert_id, destination_id, status)
		SELECT a.id, d.id, $1 FROM alerts a JOIN alert_destinations d USING (team_id)
		WHERE a.raised AND a.resolved_at IS NULL AND (d.kinds = '{}' OR a.kind = ANY(d.kinds)) ON CONFLICT DO NOTHING`, alerts.Firing)
}

// ClaimDeliveries returns up to limit messages that are due, and keeps them from other workers for the lease. A
// destination's messages about one subject go in order, so that its last word is the true one.
func (q Queries) ClaimDeliveries(ctx context.Context, lease time.Duration, limit int) ([]Delivery, error) {
	return many[Delivery](ctx, q, `WITH due AS MATERIALIZED (
			SELECT w.alert_id, w.destination_id, w.status FROM alert_deliveries w JOIN alerts a ON a.id = w.alert_id
			WHERE w.state = 'waiting' AND w.due_at <= now() AND NOT EXISTS (
				SELECT FROM alert_deliveries e JOIN alerts b ON b.id = e.alert_id
				WHERE e.state = 'waiting' AND e.destination_id = w.destination_id AND b.kind = a.kind AND b.subject = a.subject
					AND (e.alert_id, e.status) < (w.alert_id, w.status))
			ORDER BY w.tries, w.due_at LIMIT $2 FOR UPDATE OF w SKIP LOCKED)
		UPDATE alert_deliveries m SET due_at = now() + $1, tries = tries + 1, problem = '' FROM due, alert_destinations d
		WHERE (m.alert_id, m.destination_id, m.status) = (due.alert_id, due.destination_id, due.status) AND d.id = m.destination_id
		RETURNING `+deliveryColumns, lease, limit)
}

// RecordTry stores the State and Problem of a claimed message, and when it is next due if it still waits.
func (q Queries) RecordTry(ctx context.Context, m Delivery, delay time.Duration) error {
	return q.exec(ctx, `UPDATE alert_deliveries SET state = $5, problem = $6, due_at = now() + $7, tried_at = now()
		WHERE alert_id = $1 AND destination_id = $2 AND status = $3 AND tries = $4`, m.AlertID, m.DestinationID, m.Status, m.Tries, m.State, m.Problem, delay)
}

// PruneAlerts deletes the resolved alerts that are old or were never raised.
func (q Queries) PruneAlerts(ctx context.Context) error {
	return q.exec(ctx, `DELETE FROM alerts WHERE resolved_at < now() - $1::interval OR resolved_at IS NOT NULL AND NOT raised`, AlertLife)
}
