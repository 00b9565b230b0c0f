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
	user := store.User{
		ID: store.NewID(), Name: strings.TrimSpace(input.Name), Email: strings.TrimSpace(input.Email),
		TeamID: store.DefaultTeam, Role: Administrator,
	}
	var faults problem.List
	checkLine(&faults, "name", "The name", user.Name, maxNameLength)
	if address, err := mail.ParseAddress(user.Email); err != nil || address.Address != user.Email || len(user.Email) > maxEmailLength {
		faults.Add("email", "That is not an e-mail address. Write it like name@example.com.")
	}
	checkPassword(&faults, "password", input.Password)
	if err := faults.Err(); err != nil {
		return Session{}, err
	}
	var err error
	if user.PasswordHash, err = s.hashPassword(ctx, input.Password); err != nil {
		return Session{}, err
	}
	err = s.db.InTx(ctx, func(tx store.Tx) error {
		if err := tx.LockUsers(ctx); err != nil {
			return err
		}
		if err := s.checkSetupToken(ctx, tx.Queries, input.Token); err != nil {
			return err
		}
		if err := tx.InsertUser(ctx, user); err != nil {
			return err
		}
		return tx.DeleteSetupTokens(ctx)
	})
	if err != nil {
		return Session{}, err
	}
	return s.startSession(ctx, user)
}
