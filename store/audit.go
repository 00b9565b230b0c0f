package store

import (
	"context"
	"time"

	"decant/audit"
)

// WatchRows has the triggers of audited tables note what this transaction touches. Call TakeTouchedRows before it ends.
func (tx Tx) WatchRows(ctx context.Context) error {
	return tx.exec(ctx, `SELECT set_config('decant.audited', 'on', true)`)
}

// NoteSecret adds to the touched rows that one of a record's secrets was given, which its sealed form cannot tell.
func (tx Tx) NoteSecret(ctx context.Context, kind, id, key string) error {
	return tx.exec(ctx, `INSERT INTO touched_rows (kind, id, name, before, after) VALUES ($1, $2, '', '{}', $3)`, kind, id, map[string]string{key: audit.Hidden})
}

// nameOf is the SQL for the name of the record with an id, or the empty string.
func nameOf(id string) string {
	return `coalesce((SELECT name FROM datasets WHERE id = ` + id + `), (SELECT name FROM connections WHERE id = ` + id + `),
		(SELECT name FROM clusters WHERE id = ` + id + `), (SELECT email FROM users WHERE id = ` + id + `),
		(SELECT d.name || ' #' || r.number FROM runs r JOIN datasets d ON d.id = r.dataset_id WHERE r.id = ` + id + `), '')`
}

// TakeTouchedRows returns them in order, and stops watching.
func (tx Tx) TakeTouchedRows(ctx context.Context) ([]audit.Row, error) {
	rows, err := many[audit.Row](ctx, tx.Queries, `WITH taken AS (DELETE FROM touched_rows RETURNING *)
		SELECT kind, id, coalesce(nullif(name, ''), `+nameOf("t.id::id")+`) AS name, before, after FROM taken t ORDER BY position`)
	if err != nil {
		return nil, err
	}
	return rows, tx.exec(ctx, `SELECT set_config('decant.audited', '', true)`)
}

// AppendAudit adds an entry, with its id, its time, and the names of its team and its object.
func (q Queries) AppendAudit(ctx context.Context, e audit.Entry) error {
	return q.exec(ctx, `INSERT INTO audit_log (id, team_id, team_name, user_id, actor, email, token, address, request, action, outcome, note,
			object_kind, object_id, object_name, related_ids, changes)
		VALUES ($1, $2::id, coalesce((SELECT name FROM teams WHERE id = $2::id), ''), $3, $4, $5, $6, $7, $8, $9, $10, $11,
			$12, $13::id, coalesce(nullif($14, ''), `+nameOf("$13::id")+`), $15, $16)`,
		NewID(), e.TeamID, e.UserID, e.Actor, e.Email, e.Token, e.Address, e.Request, e.Action, e.Outcome, e.Note,
		e.ObjectKind, e.ObjectID, e.ObjectName, e.RelatedIDs(), append([]audit.Change{}, e.Changes...))
}

// AuditQuery selects entries. An empty or nil field selects all.
type AuditQuery struct {
	TeamID, Actor, Action, Object string
	Outcome                       audit.Outcome
	From, Before                  *time.Time
}

// AuditEntries lists entries, newest first.
func (q Queries) AuditEntries(ctx context.Context, query AuditQuery, window Window) ([]audit.Entry, error) {
	team := `$1::text = ''`
	if query.TeamID != "" {
		team = `team_id = $1`
	}
	return many[audit.Entry](ctx, q, `SELECT id, at, team_id, team_name, user_id, actor, email, token, address, request, action, outcome, note,
			object_kind, object_id, object_name, changes
		FROM audit_log WHERE `+team+` AND id < $2
			AND ($4::text = '' OR user_id = $4 OR strpos(lower(actor || ' ' || email || ' ' || token), lower($4)) > 0)
			AND strpos(lower(action), lower($5)) > 0
			AND ($6::text = '' OR $6 = ANY (related_ids) OR lower(object_kind) = lower($6) OR strpos(lower(object_name), lower($6)) > 0)
			AND $7::text IN ('', outcome) AND at >= coalesce($8::timestamptz, '-infinity') AND at < coalesce($9::timestamptz, 'infinity')
		ORDER BY id DESC LIMIT $3`,
		query.TeamID, window.before(), window.Limit, query.Actor, query.Action, query.Object, query.Outcome, query.From, query.Before)
}
