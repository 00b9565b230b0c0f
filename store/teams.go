package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"decant/problem"
)

// Team owns clusters, connections and datasets.
type Team struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Role is the asker's there. It is empty in a team that they cannot enter.
	Role Role `json:"role,omitempty"`
}

// Member is a person in a team.
type Member struct {
	UserID string `json:"user_id"`
	Name   string `json:"name"`
	Email  string `json:"email"`
	Role   Role   `json:"role"`
	// External says that single sign-on gave the role, and sets it again at each sign-in.
	External bool `json:"external"`
}

const selectTeam = `SELECT id, name, coalesce((SELECT role FROM seats WHERE user_id = $1 AND team_id = t.id), '') AS role FROM teams t `

// Teams lists all teams by name, with the user's roles.
func (q Queries) Teams(ctx context.Context, userID string) ([]Team, error) {
	return many[Team](ctx, q, selectTeam+`ORDER BY lower(name)`, userID)
}

// Team finds a team by its id or its name, with the user's role.
func (q Queries) Team(ctx context.Context, userID, idOrName string) (Team, error) {
	return one[Team](ctx, q, "team", selectTeam+`WHERE id = $2::text OR lower(name) = lower($2::text) ORDER BY id = $2::text DESC LIMIT 1`, userID, idOrName)
}

// SaveTeam inserts a team, or renames the one with its id.
func (tx Tx) SaveTeam(ctx context.Context, team Team) error {
	err := tx.exec(ctx, `INSERT INTO teams (id, name) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET name = $2`, team.ID, team.Name)
	if violates(err, "teams_name") {
		return problem.New(problem.Conflict, "A team is already named %q. Choose another name.", team.Name).At("name")
	}
	return err
}

// DeleteTeam refuses while the team owns anything.
func (tx Tx) DeleteTeam(ctx context.Context, id string) error {
	const stillReferenced = "23503"
	if err := tx.exec(ctx, `DELETE FROM memberships WHERE team_id = $1`, id); err != nil {
		return err
	}
	err := tx.exec(ctx, `DELETE FROM teams WHERE id = $1`, id)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == stillReferenced {
		return problem.New(problem.Conflict, "The team still owns datasets, drafts, connections or other things. Switch to it, and delete them first.")
	}
	return err
}

const selectMember = `SELECT m.user_id, u.name, u.email, m.role, m.external FROM memberships m JOIN users u ON u.id = m.user_id WHERE m.team_id = $1 `

// Members lists a team's people by name.
func (q Queries) Members(ctx context.Context, team string) ([]Member, error) {
	return many[Member](ctx, q, selectMember+`ORDER BY lower(u.name), u.id`, team)
}

// Member finds one by their id or e-mail address.
func (q Queries) Member(ctx context.Context, team, idOrEmail string) (Member, error) {
	return one[Member](ctx, q, "member of this team", selectMember+`AND (u.id = $2::text OR lower(u.email) = lower($2::text))`, team, idOrEmail)
}

// SetRole makes the user a member with this role. A role that was given by hand is never replaced by an external one.
func (tx Tx) SetRole(ctx context.Context, team, userID string, role Role, external bool) error {
	// Whoever could reset the password before must not gain this team by it.
	return tx.exec(ctx, `WITH voided AS (DELETE FROM password_resets WHERE user_id = $2)
		INSERT INTO memberships AS m (team_id, user_id, role, external) VALUES ($1, $2, $3, $4)
		ON CONFLICT (user_id, team_id) DO UPDATE SET role = $3, external = $4 WHERE m.external OR NOT $4`, team, userID, role, external)
}

// RemoveMember takes the user out of a team.
func (tx Tx) RemoveMember(ctx context.Context, team, userID string) error {
	return tx.exec(ctx, `DELETE FROM memberships WHERE team_id = $1 AND user_id = $2`, team, userID)
}

// RemoveExternalMemberships ends those that single sign-on gave the user, except in these teams.
func (tx Tx) RemoveExternalMemberships(ctx context.Context, userID string, except []string) error {
	return tx.exec(ctx, `DELETE FROM memberships WHERE user_id = $1 AND external AND team_id <> ALL (coalesce($2::text[], '{}'))`, userID, except)
}

// RevokeUnbacked deletes the tokens, links and sessions that rest on a role which the user no longer has.
func (tx Tx) RevokeUnbacked(ctx context.Context, userID string) error {
	return tx.exec(ctx, `WITH held AS (SELECT team_id, role, installation FROM seats WHERE user_id = $1),
		t AS (DELETE FROM api_tokens WHERE user_id = $1 AND team_id NOT IN (SELECT team_id FROM held)),
		i AS (DELETE FROM invitations WHERE inviter_id = $1 AND team_id NOT IN (SELECT team_id FROM held WHERE role = 'administrator')),
		r AS (DELETE FROM password_resets p WHERE issuer_id = $1 AND NOT EXISTS (SELECT FROM held WHERE installation) AND EXISTS (
			SELECT FROM memberships WHERE user_id = p.user_id AND team_id NOT IN (SELECT team_id FROM held WHERE role = 'administrator')))
		DELETE FROM sessions WHERE user_id = $1 AND NOT EXISTS (SELECT FROM held)`, userID)
}

// ReachesBeyond reports whether the user is in another team too, or signs in through a provider that may put them in one.
func (q Queries) ReachesBeyond(ctx context.Context, userID, team string) (bool, error) {
	return value[bool](ctx, q, `SELECT EXISTS (SELECT FROM memberships WHERE user_id = $1 AND team_id <> $2)
		OR EXISTS (SELECT FROM identities WHERE user_id = $1)`, userID, team)
}
