package service

import (
	"cmp"
	"context"

	"decant/problem"
	"decant/store"
)

// Actor is who acts, and in which team. The zero Actor may do nothing.
type Actor struct {
	// UserID and Email are empty for the administrator's token.
	UserID   string `json:"user_id"`
	Name     string `json:"name"`
	Email    string `json:"email"`
	TeamID   string `json:"team_id"`
	TeamName string `json:"team_name"`
	Role     Role   `json:"role"`
	// Installation marks an administrator of the first team, who administers every team.
	Installation bool `json:"installation"`
	// Token is the name of the API token that stands in for the person.
	Token string `json:"token,omitempty"`

	sessionHash string
	// writesTo is the dataset of a write token.
	writesTo string
	// guestFrom is the actor's own team while they view a dataset that TeamID shares with it.
	guestFrom string
	// request is nil outside a route.
	request *admitted
}

// right is the least that a role must grant for an operation.
type right int

const (
	none right = iota
	view
	edit
	administer
	// oversee is for what concerns all teams.
	oversee
)

func rightOf(role Role) right {
	return map[Role]right{Viewer: view, Editor: edit, Administrator: administer}[role]
}

func lesserRole(a, b Role) Role {
	if rightOf(a) < rightOf(b) {
		return a
	}
	return b
}

// may is the one place where rights are checked.
func (a Actor) may(needed right) error {
	granted := rightOf(a.Role)
	if granted == administer && a.Installation {
		granted = oversee
	}
	switch {
	case a.TeamID == "":
		return problem.New(problem.Unauthorized, "Sign in first.")
	case granted >= needed:
		return nil
	case needed == oversee:
		return problem.New(problem.Forbidden, "Only an administrator of the whole installation may do this. Ask one.")
	case a.Token != "":
		return problem.New(problem.Forbidden, "This token acts as %s, which does not allow this. Use one with a higher role.", a.Role)
	default:
		return problem.New(problem.Forbidden, "Your role does not allow this. Ask an administrator.")
	}
}

// homeTeam is the team whose rights the actor has, also as another's guest.
func (a Actor) homeTeam() string { return cmp.Or(a.guestFrom, a.TeamID) }

// transact checks the right, and returns what work returns once its transaction is committed with its audit entry.
func transact[T any](ctx context.Context, s *Service, actor Actor, needed right, work func(store.Tx) (T, error)) (T, error) {
	var result T
	err := s.change(ctx, actor, needed, func(tx store.Tx) (err error) {
		result, err = work(tx)
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

// change is transact for work without a result.
func (s *Service) change(ctx context.Context, actor Actor, needed right, work func(store.Tx) error) error {
	if err := actor.may(needed); err != nil {
		return err
	}
	return audited(ctx, s.db, &actor, "", work)
}

// announce checks the right and records what the operation is about to ask of another system, where no transaction reaches.
func (s *Service) announce(ctx context.Context, actor Actor, needed right, what string) error {
	if err := actor.may(needed); err != nil {
		return err
	}
	return audited(ctx, s.db, &actor, what, func(store.Tx) error { return nil })
}
