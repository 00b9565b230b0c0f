package store

import (
	"context"
	"time"

	"decant/problem"
)

// selectUser has a row for each team that a user can act in, or one without a team. firstSeat picks among them.
const (
	selectUser = `SELECT u.id, u.email, u.name, u.password_hash, coalesce(m.team_id, '') AS team_id, coalesce(t.name, '') AS team_name,
		coalesce(m.role, '') AS role, coalesce(m.installation, false) AS installation
		FROM users u LEFT JOIN seats m ON m.user_id = u.id LEFT JOIN teams t ON t.id = m.team_id `
	firstSeat = `t.created_at, t.id LIMIT 1`
)

// HasUsers reports whether anyone has been set up.
func (q Queries) HasUsers(ctx context.Context) (bool, error) {
	return value[bool](ctx, q, `SELECT EXISTS (SELECT FROM users)`)
}

// LockUsers keeps other transactions from changing users and their roles.
func (tx Tx) LockUsers(ctx context.Context) error {
	return tx.exec(ctx, `LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE`)
}

// InsertUser adds a user and, if they have a team, makes them a member.
func (tx Tx) InsertUser(ctx context.Context, user User) error {
	err := tx.exec(ctx, `INSERT INTO users (id, email, name, password_hash) VALUES ($1, $2, $3, $4)`,
		user.ID, user.Email, user.Name, user.PasswordHash)
	if violates(err, "users_email") {
		return problem.New(problem.Conflict, "An account with this e-mail address has just been made. Open the link again.")
	}
	if err != nil || user.TeamID == "" {
		return err
	}
	return tx.SetRole(ctx, user.TeamID, user.ID, user.Role, false)
}

// UserByEmail ignores letter case.
func (q Queries) UserByEmail(ctx context.Context, email string) (User, error) {
	return one[User](ctx, q, "user", selectUser+`WHERE lower(u.email) = lower($1) ORDER BY `+firstSeat, email)
}

// UserInTeam returns a user who can act in the team.
func (q Queries) UserInTeam(ctx context.Context, id, team string) (User, error) {
	return one[User](ctx, q, "user", selectUser+`WHERE u.id = $1 AND m.team_id = $2`, id, team)
}

// UserBySession returns the user of a session that has not expired, in the team that it chose if they can still act there.
func (q Queries) UserBySession(ctx context.Context, tokenHash []byte, now time.Time) (User, error) {
	return one[User](ctx, q, "session", selectUser+`JOIN sessions s ON s.user_id = u.id
		WHERE s.token_hash = $1 AND s.expires_at > $2 AND m.team_id IS NOT NULL ORDER BY m.team_id = s.team_id DESC, `+firstSeat, tokenHash, now)
}

// UserByIdentity returns the user whom an identity provider knows by this subject.
func (q Queries) UserByIdentity(ctx context.Context, issuer, subject string) (User, error) {
	return one[User](ctx, q, "user", selectUser+`JOIN identities i ON i.user_id = u.id WHERE i.issuer = $1 AND i.subject = $2 ORDER BY `+firstSeat, issuer, subject)
}

// InsertIdentity ties a provider's subject to a user, who can have one of each provider.
func (tx Tx) InsertIdentity(ctx context.Context, issuer, subject, userID string) error {
	err := tx.exec(ctx, `INSERT INTO identities (issuer, subject, user_id) VALUES ($1, $2, $3)`, issuer, subject, userID)
	if violates(err, "identities_user_id_issuer_key") {
		return problem.New(problem.Forbidden, "The account with this e-mail address belongs to another person at the provider. Ask an administrator.")
	}
	return err
}

// SetPassword stores a new hash, which is empty for no password. It voids a reset link, and ends each session but one.
func (tx Tx) SetPassword(ctx context.Context, userID, passwordHash string, keepSession []byte) error {
	err := tx.exec(ctx, `WITH r AS (DELETE FROM password_resets WHERE user_id = $1),
		s AS (DELETE FROM sessions WHERE user_id = $1 AND token_hash IS DISTINCT FROM $3)
		UPDATE users SET password_hash = $2 WHERE id = $1`, userID, passwordHash, keepSession)
	if err != nil {
		return err
	}
	return tx.NoteSecret(ctx, "user", userID, "password")
}

// SetSessionTeam notes the team that a session acts in.
func (q Queries) SetSessionTeam(ctx context.Context, tokenHash []byte, team string) error {
	return q.exec(ctx, `UPDATE sessions SET team_id = $2 WHERE token_hash = $1`, tokenHash, team)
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

// DeleteExpired removes the sessions, links and attempt counts that no longer matter.
func (q Queries) DeleteExpired(ctx context.Context) error {
	return q.exec(ctx, `WITH s AS (DELETE FROM sessions WHERE expires_at < now()),
		t AS (DELETE FROM setup_tokens WHERE expires_at < now()),
		i AS (DELETE FROM invitations WHERE expires_at < now()),
		r AS (DELETE FROM password_resets WHERE expires_at < now())
		DELETE FROM sign_in_attempts WHERE expires_at < now()`)
}
