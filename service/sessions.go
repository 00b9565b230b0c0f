package service

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// MinPasswordLength is the fewest characters that a password may have.
const MinPasswordLength = 10

// SessionLife is how long a sign-in lasts.
const SessionLife = 14 * 24 * time.Hour

const (
	maxPasswordLength = 1000

	// Failed sign-ins are limited for an account from one address, and for an address over all accounts.
	// Nobody can thus lock a person out from elsewhere.
	failureWindow      = 15 * time.Minute
	failuresPerAccount = 10
	failuresPerAddress = 100
)

// ErrTooOften is the cause of a problem.Limit that passes with time, as opposed to one of size.
var ErrTooOften = errors.New("too often")

// Session is a sign-in. Only the hash of its token is stored.
type Session struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// SignInInput is a person's claim to an account.
type SignInInput struct {
	Email    string `json:"email"`
	Password string `json:"password"`
	// Address is the client's IP address.
	Address string `json:"-"`
}

// PasswordChange replaces the actor's password.
type PasswordChange struct {
	CurrentPassword string `json:"current_password"`
	NewPassword     string `json:"new_password"`
}

// SignIn starts a session. It fails with problem.Unauthorized, or with problem.Limit after too many failures.
func (s *Service) SignIn(ctx context.Context, input SignInInput) (Session, error) {
	user, err := s.verify(ctx, Actor{}, input)
	if err != nil {
		return Session{}, err
	}
	return s.startSession(ctx, input.Address, SessionLife, func(store.Tx) (store.User, error) { return user, nil })
}

// verify checks a password within the limits on attempts, and records a failure. asker is zero unless someone is signed in.
func (s *Service) verify(ctx context.Context, asker Actor, input SignInInput) (user store.User, err error) {
	email := strings.ToLower(strings.TrimSpace(input.Email))
	if user, err = s.db.UserByEmail(ctx, email); err != nil && problem.CodeOf(err) != problem.NotFound {
		return store.User{}, err
	}
	// An address without an account is not recorded, since it may be a password in the wrong box.
	claimed := cmp.Or(asker, actorOf(user)).from(input.Address)
	defer func() { s.noteRefusal(ctx, claimed, "sign_in", err) }()

	address, account := secrets.HashToken(input.Address), secrets.HashToken(input.Address+" "+email)
	// An attempt counts before it is judged, so that attempts made at once cannot outrun the limit.
	if err := s.countAttempt(ctx, account, failuresPerAccount); err != nil {
		return store.User{}, err
	}
	if err := s.countAttempt(ctx, address, failuresPerAddress); err != nil {
		return store.User{}, err
	}
	if err := s.hashing.Acquire(ctx, 1); err != nil {
		return store.User{}, err
	}
	matches := secrets.PasswordMatches(user.PasswordHash, input.Password)
	s.hashing.Release(1)
	if !matches {
		return store.User{}, problem.New(problem.Unauthorized, "The e-mail address or the password is wrong.")
	}
	if err := s.db.ForgiveSignInAttempts(ctx, account, failuresPerAccount); err != nil {
		return store.User{}, err
	}
	return user, s.db.ForgiveSignInAttempts(ctx, address, 1)
}

func (s *Service) countAttempt(ctx context.Context, subject []byte, most int) error {
	attempts, err := s.db.CountSignInAttempt(ctx, subject, s.now(), failureWindow)
	if err == nil && attempts > most {
		return problem.New(problem.Limit, "Too many sign-ins have failed. Try again in %.0f minutes.", failureWindow.Minutes()).Because(ErrTooOften)
	}
	return err
}

// startSession signs in the user whom prepare returns, in one transaction with what that changes. The change stays even
// if it leaves the user without a team, and so without a session.
func (s *Service) startSession(ctx context.Context, address string, life time.Duration, prepare func(store.Tx) (store.User, error)) (Session, error) {
	session := Session{Token: secrets.NewToken(), ExpiresAt: s.now().Add(life).UTC().Truncate(time.Second)}
	var actor Actor
	err := audited(ctx, s.db, &actor, "", func(tx store.Tx) error {
		user, err := prepare(tx)
		if actor = actorOf(user).from(address); err != nil || user.TeamID == "" {
			return err
		}
		return tx.InsertSession(ctx, secrets.HashToken(session.Token), user, session.ExpiresAt)
	})
	if err != nil {
		return Session{}, err
	}
	if actor.TeamID == "" {
		return Session{}, errNoTeam()
	}
	return session, nil
}

func errNoTeam() error {
	return problem.New(problem.Forbidden, "Your account is in no team. Ask an administrator for access.")
}

func actorOf(user store.User) Actor {
	return Actor{UserID: user.ID, Name: user.Name, Email: user.Email, TeamID: user.TeamID, TeamName: user.TeamName, Role: user.Role, Installation: user.Installation}
}

// Authenticate returns the actor behind a session's token, an API token or the administrator's token, or problem.Unauthorized.
func (s *Service) Authenticate(ctx context.Context, token string) (Actor, error) {
	hash := secrets.HashToken(token)
	if subtle.ConstantTimeCompare(hash, s.adminTokenHash) == 1 {
		return installationActor("Admin token"), nil
	}
	if strings.HasPrefix(token, apiTokenPrefix) {
		return s.authenticateAPIToken(ctx, hash)
	}
	user, err := s.db.UserBySession(ctx, hash, s.now())
	if problem.CodeOf(err) == problem.NotFound {
		return Actor{}, problem.New(problem.Unauthorized, "The token is wrong or has expired. Sign in again.")
	}
	if err != nil {
		return Actor{}, err
	}
	actor := actorOf(user)
	actor.sessionHash = string(hash)
	return actor, nil
}

// SignOut ends the session that the actor was authenticated by.
func (s *Service) SignOut(ctx context.Context, actor Actor) error {
	return s.change(ctx, actor, view, func(tx store.Tx) error { return tx.DeleteSession(ctx, []byte(actor.sessionHash)) })
}

// ChangePassword sets the actor's password and ends their other sessions.
func (s *Service) ChangePassword(ctx context.Context, actor Actor, change PasswordChange) error {
	if err := actor.may(view); err != nil {
		return err
	}
	if actor.UserID == "" {
		return problem.New(problem.Conflict, "The administrator's token has no password. Change DECANT_ADMIN_TOKEN instead.")
	}
	if actor.Token != "" {
		return problem.New(problem.Forbidden, "A token cannot change a password. Sign in, and change it with that session.")
	}
	var faults problem.List
	_, err := s.verify(ctx, actor, SignInInput{Email: actor.Email, Password: change.CurrentPassword, Address: "user " + actor.UserID})
	if problem.CodeOf(err) == problem.Unauthorized {
		faults.Add("current_password", "That is not your current password.")
	} else if err != nil {
		return err
	}
	checkPassword(&faults, "new_password", change.NewPassword)
	if err := faults.Err(); err != nil {
		return err
	}
	hash, err := s.hashPassword(ctx, change.NewPassword)
	if err != nil {
		return err
	}
	return s.change(ctx, actor, view, func(tx store.Tx) error { return tx.SetPassword(ctx, actor.UserID, hash, []byte(actor.sessionHash)) })
}

func (s *Service) hashPassword(ctx context.Context, password string) (string, error) {
	if err := s.hashing.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.hashing.Release(1)
	return secrets.HashPassword(password), nil
}

func checkPassword(faults *problem.List, field, password string) {
	if length := utf8.RuneCountInString(password); length < MinPasswordLength || length > maxPasswordLength {
		faults.Add(field, "A password needs at least %d characters, and at most %d.", MinPasswordLength, maxPasswordLength)
	}
}
