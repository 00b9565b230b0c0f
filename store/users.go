package store

import (
	"context"
	"time"
)

const selectUser = `SELECT u.id, u.email, u.name, u.password_hash, m.team_id, m.role
	FROM users u JOIN memberships m ON m.user_id = u.id `

// HasUsers reports whether anyone has been set up.
func (q Queries) HasUsers(ctx context.Context) (bool, error) {
	return value[bool](ctx, q, `SELECT EXISTS (SELECT FROM users)`)
}

// LockUsers keeps other transactions from adding users.
func (tx Tx) LockUsers(ctx context.Context) error {
	return tx.exec(ctx, `LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE`)
}

// InsertUser adds a user and makes them a member of their team.
func (tx Tx) InsertUser(ctx context.Context, user User) error {
	err := tx.exec(ctx, `INSERT INTO users (id, email, name, password_hash) VALUES ($1, $2, $3, $4)`,
		user.ID, user.Email, user.Name, user.PasswordHash)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO memberships (user_id, team_id, role) VALUES ($1, $2, $3)`, user.ID, user.TeamID, user.Role)
}

// UserByEmail ignores letter case.
func (q Queries) UserByEmail(ctx context.Context, email string) (User, error) {
	return one[User](ctx, q, "user", selectUser+`WHERE lower(u.email) = lower($1) ORDER BY m.team_id LIMIT 1`, email)
}

// UserBySession returns the user of a session that has not expired.
func (q Queries) UserBySession(ctx context.Context, tokenHash []byte, now time.Time) (User, error) {
	return one[User](ctx, q, "session", selectUser+`JOIN sessions s ON s.user_id = u.id AND s.team_id = m.team_id
		WHERE s.token_hash = $1 AND s.expires_at > $2`, tokenHash, now)
}

// SetPassword stores a new hash and ends each of the user's sessions but one.
func (tx Tx) SetPassword(ctx context.Context, userID, passwordHash string, keepSession []byte) error {
	if err := tx.exec(ctx, `UPDATE users SET password_hash = $2 WHERE id = $1`, userID, passwordHash); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM sessions WHERE user_id = $1 AND token_hash IS DISTINCT FROM $2`, userID, keepSession)
}

// InsertSession starts a session.
func (q Queries) InsertSession(ctx context.Context, tokenHash []byte, user User, expires time.Time) error {
	return q.exec(ctx, `INSERT INTO sessions (token_hash, user_id, team_id, expires_at) VALUES ($1, $2, $3, $4)`,
		tokenHash, user.ID, user.TeamID, expires)
}

// DeleteSession ends a session.
func (q Queries) DeleteSession(ctx context.Context, tokenHash []byte) error {
	return q.exec(ctx, `DELETE FROM sessions WHERE token_hash = $1`, tokenHash)
}

// InsertSetupToken adds a token that can set up the first administrator.
func (q Queries) InsertSetupToken(ctx context.Context, tokenHash []byte, expires time.Time) error {
	return q.exec(ctx, `INSERT INTO setup_tokens (token_hash, expires_at) VALUES ($1, $2)`, tokenHash, expires)
}

// SetupTokenValid reports whether the token exists, has not expired and still has a use.
func (q Queries) SetupTokenValid(ctx context.Context, tokenHash []byte, now time.Time) (bool, error) {
	return value[bool](ctx, q, `SELECT EXISTS (SELECT FROM setup_tokens WHERE token_hash = $1 AND expires_at > $2)
		AND NOT EXISTS (SELECT FROM users)`, tokenHash, now)
}

// DeleteSetupTokens voids every set-up link.
func (q Queries) DeleteSetupTokens(ctx context.Context) error {
	return q.exec(ctx, `DELETE FROM setup_tokens`)
}

// CountSignInAttempt adds an attempt to the subject's current window, and returns how many that now holds.
func (q Queries) CountSignInAttempt(ctx context.Context, subjectHash []byte, now time.Time, window time.Duration) (int, error) {
	return value[int](ctx, q, `INSERT INTO sign_in_attempts AS a (subject_hash, attempts, expires_at) VALUES ($1, 1, $3)
		ON CONFLICT (subject_hash) DO UPDATE SET
			attempts   = CASE WHEN a.expires_at > $2 THEN a.attempts + 1 ELSE 1 END,
			expires_at = CASE WHEN a.expires_at > $2 THEN a.expires_at ELSE $3 END
		RETURNING attempts`, subjectHash, now, now.Add(window))
}

// ForgiveSignInAttempts takes up to n attempts off the subject's count.
func (q Queries) ForgiveSignInAttempts(ctx context.Context, subjectHash []byte, n int) error {
	return q.exec(ctx, `UPDATE sign_in_attempts SET attempts = greatest(attempts - $2, 0) WHERE subject_hash = $1`, subjectHash, n)
}

// DeleteExpired removes the sessions, set-up tokens and attempt counts that no longer matter.
func (q Queries) DeleteExpired(ctx context.Context) error {
	return q.exec(ctx, `WITH s AS (DELETE FROM sessions WHERE expires_at < now()),
		t AS (DELETE FROM setup_tokens WHERE expires_at < now())
		DELETE FROM sign_in_attempts WHERE expires_at < now()`)
}
