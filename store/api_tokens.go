package store

import (
	"context"
	"time"
)

// APIToken lets a program act for a person in one team, with at most its Role. Only the token's hash is stored.
type APIToken struct {
	ID        string    `json:"id"`
	TeamID    string    `json:"team_id"`
	UserID    string    `json:"user_id"`
	Email     string    `json:"email"`
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	// UsedAt is right to within a minute.
	UsedAt *time.Time `json:"used_at"`
}

const selectAPIToken = `SELECT t.id, t.team_id, t.user_id, u.email, t.name, t.role, t.created_at, t.expires_at, t.used_at
	FROM api_tokens t JOIN users u ON u.id = t.user_id `

// InsertAPIToken adds a token.
func (tx Tx) InsertAPIToken(ctx context.Context, t APIToken, hash []byte) (APIToken, error) {
	id := NewID()
	err := tx.exec(ctx, `INSERT INTO api_tokens (id, team_id, user_id, name, role, token_hash, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		id, t.TeamID, t.UserID, t.Name, t.Role, hash, t.ExpiresAt)
	if err != nil {
		return APIToken{}, err
	}
	return one[APIToken](ctx, tx.Queries, "token", selectAPIToken+`WHERE t.id = $1`, id)
}

// APITokens lists a user's tokens in a team, or everyone's if userID is empty.
func (q Queries) APITokens(ctx context.Context, team, userID string) ([]APIToken, error) {
	return many[APIToken](ctx, q, selectAPIToken+`WHERE t.team_id = $1 AND $2::text IN ('', t.user_id::text) ORDER BY t.id DESC`, team, userID)
}

// UseAPIToken returns the token with this hash unless it has expired, and notes its use.
func (q Queries) UseAPIToken(ctx context.Context, hash []byte, now time.Time) (APIToken, error) {
	return one[APIToken](ctx, q, "token", `WITH noted AS (UPDATE api_tokens SET used_at = now()
		WHERE token_hash = $1 AND expires_at > $2 AND (used_at IS NULL OR used_at < now() - interval '1 minute')) `+
		selectAPIToken+`WHERE t.token_hash = $1 AND t.expires_at > $2`, hash, now)
}

// DeleteAPIToken removes one of a user's tokens in a team, or anyone's if userID is empty.
func (tx Tx) DeleteAPIToken(ctx context.Context, team, userID, id string) error {
	_, err := value[string](ctx, tx.Queries, `DELETE FROM api_tokens WHERE team_id = $1 AND $2::text IN ('', user_id::text) AND id = $3 RETURNING id`, team, userID, id)
	return orNotFound(err, "token")
}

// DeleteAPITokensOf removes a user's tokens in all teams.
func (tx Tx) DeleteAPITokensOf(ctx context.Context, userID string) error {
	return tx.exec(ctx, `DELETE FROM api_tokens WHERE user_id = $1`, userID)
}
