package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"decant/problem"
	"decant/store"
)

// ExternalIdentity is a person as an identity provider vouches for them.
type ExternalIdentity struct {
	Issuer, Subject string
	Email, Name     string
	EmailVerified   bool
	// Grants replace those of the last sign-in. Of two for one team, the higher counts.
	Grants []Grant
	// Address is the client's IP address.
	Address string
	// SessionLife, if set, replaces the usual one.
	SessionLife time.Duration
}

// Grant is a role in a team. Team is an id or a name; a team of an unknown name is created.
type Grant struct {
	Team string
	Role Role
}

// SignInExternal starts a session for an identity that the caller has verified, and makes its account if need be.
// A person who is left without a team gets problem.Forbidden, and loses their sessions and tokens.
func (s *Service) SignInExternal(ctx context.Context, identity ExternalIdentity) (Session, error) {
	identity.Email = strings.TrimSpace(identity.Email)
	identity.Name = cmp.Or(strings.Join(strings.Fields(logged(identity.Name)), " "), identity.Email)
	var faults problem.List
	checkLine(&faults, "issuer", "The provider's name", identity.Issuer, maxAddressLength)
	checkLine(&faults, "subject", "The provider's id of the person", identity.Subject, maxEmailLength)
	checkEmail(&faults, identity.Email)
	for _, grant := range identity.Grants {
		checkRole(&faults, grant.Role)
	}
	if len(faults) > 0 {
		return Session{}, faults
	}
	session, err := s.startSession(ctx, identity.Address, cmp.Or(identity.SessionLife, SessionLife), func(tx store.Tx) (store.User, error) {
		if err := tx.LockUsers(ctx); err != nil {
			return store.User{}, err
		}
		user, err := accountOf(ctx, tx, identity)
		if err != nil {
			return user, err
		}
		if err := applyGrants(ctx, tx, user.ID, identity.Grants); err != nil {
			return user, err
		}
		return tx.UserByIdentity(ctx, identity.Issuer, identity.Subject)
	})
	s.noteRefusal(ctx, Actor{Name: identity.Name, Email: identity.Email}.from(identity.Address), "sign_in_external", err)
	return session, err
}

func accountOf(ctx context.Context, tx store.Tx, identity ExternalIdentity) (store.User, error) {
	user, err := tx.UserByIdentity(ctx, identity.Issuer, identity.Subject)
	if problem.CodeOf(err) != problem.NotFound {
		return user, err
	}
	user, err = tx.UserByEmail(ctx, identity.Email)
	switch isNew := problem.CodeOf(err) == problem.NotFound; {
	case isNew && len(identity.Grants) == 0:
		err = errNoTeam()
	case isNew:
		user = store.User{ID: store.NewID(), Email: identity.Email, Name: identity.Name}
		err = tx.InsertUser(ctx, user)
	case err != nil:
	case !identity.EmailVerified:
		err = problem.New(problem.Forbidden, "An account has this e-mail address already, and the provider has not verified that it is yours. Sign in with its password.")
	case !user.Installation:
		// Any team's administrator can make an account under any address, so what opened this one so far must not open
		// the teams that it now gains.
		if err = tx.SetPassword(ctx, user.ID, "", nil); err == nil {
			err = tx.DeleteAPITokensOf(ctx, user.ID)
		}
	}
	if err != nil {
		return user, err
	}
	return user, tx.InsertIdentity(ctx, identity.Issuer, identity.Subject, user.ID)
}

func applyGrants(ctx context.Context, tx store.Tx, userID string, grants []Grant) error {
	roles := map[string]Role{}
	for _, grant := range grants {
		team, err := tx.Team(ctx, "", strings.TrimSpace(grant.Team))
		if problem.CodeOf(err) == problem.NotFound {
			team, err = saveTeam(ctx, tx, store.NewID(), grant.Team)
		}
		if err != nil {
			return err
		}
		if rightOf(grant.Role) > rightOf(roles[team.ID]) {
			roles[team.ID] = grant.Role
		}
	}
	teams := slices.Sorted(maps.Keys(roles))
	for _, team := range teams {
		if err := tx.SetRole(ctx, team, userID, roles[team], true); err != nil {
			return err
		}
	}
	if err := tx.RemoveExternalMemberships(ctx, userID, teams); err != nil {
		return err
	}
	return tx.RevokeUnbacked(ctx, userID)
}
