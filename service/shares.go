package service

import (
	"context"

	"decant/problem"
	"decant/store"
)

// What teams share. Package store describes them.
//
//nolint:revive // one comment serves all the aliases
type (
	Share     = store.Share
	Shareable = store.Shareable
)

// ShareInput names a dataset, a connection or a cluster, and who is to have it.
type ShareInput struct {
	ObjectID string `json:"object_id"`
	// Team is an id or a name.
	Team string `json:"team"`
}

// Shares lists what the team shares with others, and they with it.
func (s *Service) Shares(ctx context.Context, actor Actor) ([]Share, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return s.db.Shares(ctx, actor.TeamID)
}

// Shareables lists what the team owns and can share.
func (s *Service) Shareables(ctx context.Context, actor Actor) ([]Shareable, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return s.db.Shareables(ctx, actor.TeamID)
}

// CreateShare lets another team view a dataset, or use a connection or a cluster. It can never change or pass on any.
func (s *Service) CreateShare(ctx context.Context, actor Actor, input ShareInput) (Share, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Share, error) {
		team, err := tx.Team(ctx, "", input.Team)
		if problem.CodeOf(err) == problem.NotFound || team.ID == actor.TeamID {
			return Share{}, problem.New(problem.Invalid, "Choose another team to share with.").At("team")
		} else if err != nil {
			return Share{}, err
		}
		share, err := tx.InsertShare(ctx, actor.TeamID, input.ObjectID, team.ID, actor.Name)
		if problem.CodeOf(err) == problem.NotFound {
			err = problem.New(problem.Invalid, "Choose a dataset, a connection or a cluster that this team owns.").At("object_id")
		}
		return share, err
	})
}

// DeleteShare ends a share at once. The other team's datasets that rest on it can no longer run.
func (s *Service) DeleteShare(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, administer, func(tx store.Tx) error { return tx.DeleteShare(ctx, actor.TeamID, id) })
}

// mayEditSettingsOf keeps a team from trying settings of its own with the secrets of what is only shared with it.
func (a Actor) mayEditSettingsOf(owner string) error {
	if owner != a.TeamID {
		return problem.New(problem.Forbidden, "This is only shared with your team. Ask the team that owns it.")
	}
	return nil
}
