package store

import (
	"context"
	"time"
)

// Invitation offers a role in a team to whoever has its link. Only the hash of the link's token is stored.
type Invitation struct {
	ID        string    `json:"id"`
	TeamID    string    `json:"team_id"`
	TeamName  string    `json:"team_name"`
	Email     string    `json:"email"`
	Role      Role      `json:"role"`
	InviterID string    `json:"-"`
	CreatedBy string    `json:"created_by"`
	ExpiresAt time.Time `json:"expires_at"`
}

const selectInvitation = `SELECT i.id, i.team_id, t.name AS team_name, i.email, i.role, i.inviter_id, i.created_by, i.expires_at
	FROM invitations i JOIN teams t ON t.id = i.team_id `

// InsertInvitation adds one, in place of any for the same address and team.
func (tx Tx) InsertInvitation(ctx context.Context, i Invitation, tokenHash []byte) error {
	if err := tx.exec(ctx, `DELETE FROM invitations WHERE team_id = $1 AND lower(email) = lower($2)`, i.TeamID, i.Email); err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO invitations (id, team_id, email, role, token_hash, inviter_id, created_by, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, i.ID, i.TeamID, i.Email, i.Role, tokenHash, i.InviterID, i.CreatedBy, i.ExpiresAt)
}

// Invitations lists a team's open ones.
func (q Queries) Invitations(ctx context.Context, team string, now time.Time) ([]Invitation, error) {
	return many[Invitation](ctx, q, selectInvitation+`WHERE i.team_id = $1 AND i.expires_at > $2 ORDER BY i.id DESC`, team, now)
}

// InvitationByToken returns one that has not expired.
func (q Queries) InvitationByToken(ctx context.Context, tokenHash []byte, now time.Time) (Invitation, error) {
	return one[Invitation](ctx, q, "invitation", selectInvitation+`WHERE i.token_hash = $1 AND i.expires_at > $2`, tokenHash, now)
}

// DeleteInvitation voids one.
func (tx Tx) DeleteInvitation(ctx context.Context, team, id string) error {
	_, err := value[string](ctx, tx.Queries, `DELETE FROM invitations WHERE team_id = $1 AND id = $2 RETURNING id`, team, id)
	return orNotFound(err, "invitation")
}

// SavePasswordReset replaces the user's reset link.
func (tx Tx) SavePasswordReset(ctx context.Context, userID, issuerID string, tokenHash []byte, expires time.Time) error {
	return tx.exec(ctx, `INSERT INTO password_resets (user_id, issuer_id, token_hash, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (user_id) DO UPDATE SET issuer_id = $2, token_hash = $3, expires_at = $4`, userID, issuerID, tokenHash, expires)
}

// UserByPasswordReset returns the user of a reset link that has not expired.
func (q Queries) UserByPasswordReset(ctx context.Context, tokenHash []byte, now time.Time) (User, error) {
	return one[User](ctx, q, "link", selectUser+`JOIN password_resets r ON r.user_id = u.id WHERE r.token_hash = $1 AND r.expires_at > $2
		ORDER BY `+firstSeat, tokenHash, now)
}
