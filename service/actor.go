package service

import (
	"context"

	"decant/problem"
	"decant/store"
)

// Actor is who acts, and in which team. The zero Actor may do nothing.
type Actor struct {
	// UserID and Email are empty for the administrator's token.
	UserID string `json:"user_id"`
	Name   string `json:"name"`
	Email  string `json:"email"`
	TeamID string `json:"team_id"`
	Role   Role   `json:"role"`

	sessionHash string
	// writesTo is the dataset of a write token.
	writesTo string
}

// right is the least that a role must grant for an operation.
type right int

const (
	none right = iota
	view
	edit
	administer
)

// may is the one place where rights are checked.
func (a Actor) may(needed right) error {
	granted := none
	switch a.Role {
	case Viewer:
		granted = view
	case Editor:
		granted = edit
	case Administrator:
		granted = administer
	}
	switch {
	case a.TeamID == "":
		return problem.New(problem.Unauthorized, "Sign in first.")
	case granted < needed:
		return problem.New(problem.Forbidden, "Your role does not allow this. Ask an administrator.")
	default:
		return nil
	}
}

// transact checks the right, and returns what work returns once its transaction is committed.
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
	return s.db.InTx(ctx, work)
}
