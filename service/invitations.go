package service

import (
	"context"
	"strings"
	"time"

	"decant/problem"
	"decant/secrets"
	"decant/store"
)

// InvitationLife is how long an invitation's link works.
const InvitationLife = 7 * 24 * time.Hour

// Invitation offers a role in a team to whoever has its link.
type Invitation = store.Invitation

// InvitationInput says whom to invite, and as what.
type InvitationInput struct {
	Email string `json:"email"`
	Role  Role   `json:"role"`
}

// Link works once, and is shown once. Decant sends no e-mail with it.
type Link struct {
	Email string `json:"email"`
	// Path is the page that takes the Token, below Decant's address.
	Path      string    `json:"path"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (s *Service) newLink(page, email string, life time.Duration) Link {
	token := secrets.NewToken()
	return Link{Email: email, Path: page + "?token=" + token, Token: token, ExpiresAt: s.now().Add(life).UTC().Truncate(time.Second)}
}

// Offer is an invitation as its link shows it.
type Offer struct {
	Invitation
	// HasAccount says that accepting takes the account's password, or a session of it.
	HasAccount bool
}

// Acceptance takes up an invitation. Name and Password make the account; for one that exists, Password is its own.
type Acceptance struct {
	Token    string `json:"token"`
	Name     string `json:"name,omitempty"`
	Password string `json:"password"`
	// Address is the client's IP address.
	Address string `json:"-"`
}

// Invite returns the link by which a person joins the team. It voids an earlier one for the same address.
func (s *Service) Invite(ctx context.Context, actor Actor, input InvitationInput) (Link, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Link, error) {
		link := s.newLink("/join", strings.TrimSpace(input.Email), InvitationLife)
		var faults problem.List
		checkEmail(&faults, link.Email)
		if checkRole(&faults, input.Role); len(faults) > 0 {
			return Link{}, faults
		}
		if _, err := tx.Member(ctx, actor.TeamID, link.Email); err == nil {
			return Link{}, problem.New(problem.Conflict, "%s is in this team already. Change their role instead.", link.Email).At("email")
		} else if problem.CodeOf(err) != problem.NotFound {
			return Link{}, err
		}
		return link, tx.InsertInvitation(ctx, Invitation{
			ID: store.NewID(), TeamID: actor.TeamID, Email: link.Email, Role: input.Role, InviterID: actor.UserID, CreatedBy: actor.Name, ExpiresAt: link.ExpiresAt,
		}, secrets.HashToken(link.Token))
	})
}

// Invitations lists the team's open ones, without their links.
func (s *Service) Invitations(ctx context.Context, actor Actor) ([]Invitation, error) {
	if err := actor.may(administer); err != nil {
		return nil, err
	}
	return s.db.Invitations(ctx, actor.TeamID, s.now())
}

// RevokeInvitation voids one.
func (s *Service) RevokeInvitation(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, administer, func(tx store.Tx) error { return tx.DeleteInvitation(ctx, actor.TeamID, id) })
}

// Offer returns what a link's token offers, or problem.Unauthorized. It needs no actor.
func (s *Service) Offer(ctx context.Context, token string) (Offer, error) {
	invitation, err := s.db.InvitationByToken(ctx, secrets.HashToken(token), s.now())
	if err != nil {
		return Offer{}, deadLink(err)
	}
	if _, err = s.db.UserByEmail(ctx, invitation.Email); problem.CodeOf(err) == problem.NotFound {
		return Offer{Invitation: invitation}, nil
	}
	return Offer{Invitation: invitation, HasAccount: true}, err
}

func deadLink(err error) error {
	if problem.CodeOf(err) == problem.NotFound {
		return problem.New(problem.Unauthorized, "This link is wrong, used or expired. Ask an administrator for a new one.")
	}
	return err
}

// AcceptInvitation puts the invited person in the team and signs them in there. visitor is whoever is signed in, or zero.
func (s *Service) AcceptInvitation(ctx context.Context, visitor Actor, input Acceptance) (Session, error) {
	offer, err := s.Offer(ctx, input.Token)
	if err != nil {
		s.noteRefusal(ctx, Actor{}.from(input.Address), "accept_invitation", err)
		return Session{}, err
	}
	var user store.User
	switch {
	case !offer.HasAccount:
		user, err = s.newUser(ctx, input.Name, offer.Email, input.Password)
	case visitor.sessionHash != "" && strings.EqualFold(visitor.Email, offer.Email):
		user, err = s.db.UserByEmail(ctx, offer.Email)
	default:
		// The inviter has the link too, so it must not open an account that exists.
		user, err = s.verify(ctx, Actor{}, SignInInput{Email: offer.Email, Password: input.Password, Address: input.Address})
	}
	if err != nil {
		return Session{}, err
	}
	user.TeamID, user.Role = offer.TeamID, offer.Role
	return s.startSession(ctx, input.Address, SessionLife, func(tx store.Tx) (store.User, error) {
		if err := tx.LockUsers(ctx); err != nil {
			return user, err
		}
		if err := tx.DeleteInvitation(ctx, offer.TeamID, offer.ID); err != nil {
			return user, deadLink(err)
		}
		if offer.HasAccount {
			return user, tx.SetRole(ctx, user.TeamID, user.ID, user.Role, false)
		}
		return user, tx.InsertUser(ctx, user)
	})
}
