package service

import (
	"context"
	"net/mail"
	"strings"
	"time"

	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// SetupLinkLife is how long a set-up link works.
const SetupLinkLife = 24 * time.Hour

const maxEmailLength = 254

// SetupInput describes the first administrator.
type SetupInput struct {
	// Token comes from the set-up link.
	Token    string `json:"token"`
	Name     string `json:"name"`
	Email    string `json:"email"`
	Password string `json:"password"`
}

// SetupNeeded reports whether there is no user yet.
func (s *Service) SetupNeeded(ctx context.Context) (bool, error) {
	exist, err := s.db.HasUsers(ctx)
	return !exist && err == nil, err
}

// NewSetupToken returns a token for the link that sets up the first administrator, or "" if there is a user.
// It is for the process's operator: no route offers it.
func (s *Service) NewSetupToken(ctx context.Context) (string, error) {
	if needed, err := s.SetupNeeded(ctx); !needed {
		return "", err
	}
	token := secrets.NewToken()
	return token, s.db.InsertSetupToken(ctx, secrets.HashToken(token), s.now().Add(SetupLinkLife))
}

// CheckSetupToken returns problem.Unauthorized unless CompleteSetup would accept the token.
func (s *Service) CheckSetupToken(ctx context.Context, token string) error {
	return s.checkSetupToken(ctx, s.db.Queries, token)
}

func (s *Service) checkSetupToken(ctx context.Context, q store.Queries, token string) error {
	valid, err := q.SetupTokenValid(ctx, secrets.HashToken(token), s.now())
	if err == nil && !valid {
		return problem.New(problem.Unauthorized,
			"This set-up link is wrong, used or expired. Sign in if Decant is set up; otherwise restart it to get a new link.")
	}
	return err
}

// CompleteSetup makes the first administrator, signs them in, and voids every set-up link.
func (s *Service) CompleteSetup(ctx context.Context, input SetupInput) (Session, error) {
	if err := s.CheckSetupToken(ctx, input.Token); err != nil {
		return Session{}, err
	}
	user, err := s.newUser(ctx, input.Name, input.Email, input.Password)
	if err != nil {
		return Session{}, err
	}
	user.TeamID, user.Role = store.DefaultTeam, Administrator
	return s.startSession(ctx, "", SessionLife, func(tx store.Tx) (store.User, error) {
		if err := tx.LockUsers(ctx); err != nil {
			return user, err
		}
		if err := s.checkSetupToken(ctx, tx.Queries, input.Token); err != nil {
			return user, err
		}
		if err := tx.InsertUser(ctx, user); err != nil {
			return user, err
		}
		return user, tx.DeleteSetupTokens(ctx)
	})
}

// newUser checks what a person entered, and returns their account without storing it.
func (s *Service) newUser(ctx context.Context, name, email, password string) (user store.User, err error) {
	user = store.User{ID: store.NewID(), Name: strings.TrimSpace(name), Email: strings.TrimSpace(email)}
	var faults problem.List
	checkLine(&faults, "name", "The name", user.Name, maxNameLength)
	checkEmail(&faults, user.Email)
	if checkPassword(&faults, "password", password); len(faults) > 0 {
		return user, faults
	}
	user.PasswordHash, err = s.hashPassword(ctx, password)
	return user, err
}

func checkEmail(faults *problem.List, email string) {
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email || len(email) > maxEmailLength {
		faults.Add("email", "That is not an e-mail address. Write it like name@example.com.")
	}
}
