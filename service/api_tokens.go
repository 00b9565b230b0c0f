package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// How long an API token works.
const (
	DefaultTokenDays = 90
	MaxTokenDays     = 366
)

const (
	apiTokenPrefix = "decant_api_"
	maxAPITokens   = 100
)

// APIToken lets a program act for a person in one team.
type APIToken = store.APIToken

// APITokenInput describes a token.
type APITokenInput struct {
	Name string `json:"name"`
	// Role is the most that the token may do. It is viewer unless given, and at most the person's own.
	Role Role `json:"role,omitempty"`
	Days int  `json:"days,omitempty"`
}

// NewAPIToken is a token with its secret, which is never shown again.
type NewAPIToken struct {
	APIToken
	Token string `json:"token"`
}

// CreateAPIToken makes a token for the actor's team. It takes a session, so that no token can outlive itself.
func (s *Service) CreateAPIToken(ctx context.Context, actor Actor, input APITokenInput) (NewAPIToken, error) {
	return transact(ctx, s, actor, view, func(tx store.Tx) (NewAPIToken, error) {
		if actor.sessionHash == "" {
			return NewAPIToken{}, problem.New(problem.Forbidden, "A token cannot make another. Sign in, and create it with that session.")
		}
		days := cmp.Or(input.Days, DefaultTokenDays)
		token := APIToken{TeamID: actor.TeamID, UserID: actor.UserID, Name: strings.TrimSpace(input.Name), Role: cmp.Or(input.Role, Viewer)}
		var faults problem.List
		checkLine(&faults, "name", "The name", token.Name, maxNameLength)
		if checkRole(&faults, token.Role); rightOf(token.Role) > rightOf(actor.Role) {
			faults.Add("role", "A token cannot have a higher role than yours, which is %s.", actor.Role)
		}
		if days < 1 || days > MaxTokenDays {
			faults.Add("days", "A token works for 1 to %d days.", MaxTokenDays)
		}
		others, err := tx.APITokens(ctx, actor.TeamID, actor.UserID)
		if len(others) >= maxAPITokens {
			faults.Add("name", "You can have %d tokens in a team. Revoke one first.", maxAPITokens)
		}
		if err := cmp.Or(err, faults.Err()); err != nil {
			return NewAPIToken{}, err
		}
		token.ExpiresAt = s.now().AddDate(0, 0, days).Truncate(time.Second)
		created := NewAPIToken{Token: apiTokenPrefix + secrets.NewToken()}
		created.APIToken, err = tx.InsertAPIToken(ctx, token, secrets.HashToken(created.Token))
		return created, err
	})
}

// APITokens lists the actor's tokens in the team or, for an administrator, everyone's.
func (s *Service) APITokens(ctx context.Context, actor Actor) ([]APIToken, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return s.db.APITokens(ctx, actor.TeamID, actor.tokenOwner())
}

// RevokeAPIToken ends one of those at once, in every process.
func (s *Service) RevokeAPIToken(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, view, func(tx store.Tx) error { return tx.DeleteAPIToken(ctx, actor.TeamID, actor.tokenOwner(), id) })
}

// tokenOwner is the person whose tokens the actor manages, or empty for everyone's.
func (a Actor) tokenOwner() string {
	if a.may(administer) == nil {
		return ""
	}
	return cmp.Or(a.UserID, "nobody")
}

func (s *Service) authenticateAPIToken(ctx context.Context, hash []byte) (Actor, error) {
	token, err := s.db.UseAPIToken(ctx, hash, s.now())
	var user store.User
	if err == nil {
		user, err = s.db.UserInTeam(ctx, token.UserID, token.TeamID)
	}
	if problem.CodeOf(err) == problem.NotFound {
		err = problem.New(problem.Unauthorized, "The API token is wrong, has expired or has been revoked. Create another.")
	}
	if err != nil {
		return Actor{}, err
	}
	actor := actorOf(user)
	actor.Token, actor.Role = token.Name, lesserRole(token.Role, user.Role)
	actor.Installation = actor.TeamID == store.DefaultTeam && actor.Role == Administrator
	return actor, nil
}
