package service

import (
	"context"
	"time"

	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// ResetLinkLife is how long the link of a password reset works.
const ResetLinkLife = 24 * time.Hour

// NewPassword completes a reset.
type NewPassword struct {
	Token    string `json:"token"`
	Password string `json:"password"`
	// Address is the client's IP address.
	Address string `json:"-"`
}

// ResetPassword returns the link by which the member with this id or e-mail address sets a new password. Whoever has the
// link has the account, so a team's administrator gets one only for a person who is in no other team. The installation's
// administrators may name anyone by e-mail address.
func (s *Service) ResetPassword(ctx context.Context, actor Actor, user string) (Link, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Link, error) {
		if err := tx.LockUsers(ctx); err != nil {
			return Link{}, err
		}
		oversees := actor.may(oversee) == nil
		member, err := tx.Member(ctx, actor.TeamID, user)
		if problem.CodeOf(err) == problem.NotFound && oversees && store.Storable(user) {
			var found store.User
			found, err = tx.UserByEmail(ctx, user)
			member = Member{UserID: found.ID, Email: found.Email}
		}
		if err != nil {
			return Link{}, err
		}
		if actor.Token != "" && member.UserID == actor.UserID {
			return Link{}, problem.New(problem.Forbidden, "A token cannot reset the password of its own person. Sign in, and change it with that session.")
		}
		if beyond, err := tx.ReachesBeyond(ctx, member.UserID, actor.TeamID); err != nil {
			return Link{}, err
		} else if beyond && !oversees {
			return Link{}, problem.New(problem.Forbidden,
				"%s is in another team too, or uses single sign-on. Ask an administrator of the whole installation to reset the password.", member.Name)
		}
		link := s.newLink("/reset-password", member.Email, ResetLinkLife)
		return link, tx.SavePasswordReset(ctx, member.UserID, actor.UserID, secrets.HashToken(link.Token), link.ExpiresAt)
	})
}

// ResetAddress returns the e-mail address of a reset link's account, or problem.Unauthorized. It needs no actor.
func (s *Service) ResetAddress(ctx context.Context, token string) (string, error) {
	user, err := s.db.UserByPasswordReset(ctx, secrets.HashToken(token), s.now())
	return user.Email, deadLink(err)
}

// CompletePasswordReset sets the password, ends the person's sessions and API tokens, and signs them in.
func (s *Service) CompletePasswordReset(ctx context.Context, input NewPassword) (Session, error) {
	if _, err := s.ResetAddress(ctx, input.Token); err != nil {
		s.noteRefusal(ctx, Actor{}.from(input.Address), "complete_password_reset", err)
		return Session{}, err
	}
	var faults problem.List
	if checkPassword(&faults, "password", input.Password); len(faults) > 0 {
		return Session{}, faults
	}
	hash, err := s.hashPassword(ctx, input.Password)
	if err != nil {
		return Session{}, err
	}
	return s.startSession(ctx, input.Address, SessionLife, func(tx store.Tx) (store.User, error) {
		if err := tx.LockUsers(ctx); err != nil {
			return store.User{}, err
		}
		user, err := tx.UserByPasswordReset(ctx, secrets.HashToken(input.Token), s.now())
		if err != nil {
			return user, deadLink(err)
		}
		if err := tx.SetPassword(ctx, user.ID, hash, nil); err != nil {
			return user, err
		}
		return user, tx.DeleteAPITokensOf(ctx, user.ID)
	})
}
