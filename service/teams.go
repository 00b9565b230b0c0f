package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"decant/problem"
	"decant/store"
	"decant/wording"
)

// Teams and their people. Package store describes them.
//
//nolint:revive // one comment serves all the aliases
type (
	Team   = store.Team
	Member = store.Member
)

// TeamInput names a team.
type TeamInput struct {
	Name string `json:"name"`
}

// RoleInput is a member's new role.
type RoleInput struct {
	Role Role `json:"role"`
}

// Operator returns the actor of a command that has the database itself. It is for the process's operator: no route offers it.
func (s *Service) Operator(ctx context.Context, team string) (Actor, error) {
	return s.InTeam(ctx, installationActor("Command line"), cmp.Or(team, store.DefaultTeam))
}

func installationActor(name string) Actor {
	return Actor{Name: name, TeamID: store.DefaultTeam, Role: Administrator, Installation: true}
}

// InTeam returns the actor as they are in the team with this id or name. A token stays in its own.
func (s *Service) InTeam(ctx context.Context, actor Actor, idOrName string) (Actor, error) {
	team, err := s.db.Team(ctx, actor.UserID, idOrName)
	switch {
	case err != nil && problem.CodeOf(err) != problem.NotFound:
		return actor, err
	case err == nil && team.ID == actor.TeamID:
		team.Role = actor.Role
	case err != nil || actor.Token != "" || team.Role == "" && !actor.Installation:
		return actor, problem.New(problem.Forbidden, "You cannot act in a team named %s. List the teams to see yours.", wording.Value(idOrName))
	}
	actor.TeamID, actor.TeamName, actor.Role = team.ID, team.Name, cmp.Or(team.Role, actor.Role)
	return actor, nil
}

// SwitchTeam makes a team the one that the actor's session acts in.
func (s *Service) SwitchTeam(ctx context.Context, actor Actor, idOrName string) error {
	entered, err := s.InTeam(ctx, actor, idOrName)
	if err != nil {
		return err
	}
	return s.change(ctx, entered, view, func(tx store.Tx) error { return tx.SetSessionTeam(ctx, []byte(actor.sessionHash), entered.TeamID) })
}

// Teams lists all teams, since any can be shared with.
func (s *Service) Teams(ctx context.Context, actor Actor) ([]Team, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return s.db.Teams(ctx, actor.UserID)
}

// CreateTeam adds a team without members.
func (s *Service) CreateTeam(ctx context.Context, actor Actor, input TeamInput) (Team, error) {
	return transact(ctx, s, actor, oversee, func(tx store.Tx) (Team, error) { return saveTeam(ctx, tx, store.NewID(), input.Name) })
}

// RenameTeam is for the installation's administrators, since single sign-on finds teams by name.
func (s *Service) RenameTeam(ctx context.Context, actor Actor, id string, input TeamInput) (Team, error) {
	return transact(ctx, s, actor, oversee, func(tx store.Tx) (Team, error) {
		team, err := tx.Team(ctx, "", id)
		if err != nil {
			return Team{}, err
		}
		return saveTeam(ctx, tx, team.ID, input.Name)
	})
}

func saveTeam(ctx context.Context, tx store.Tx, id, name string) (Team, error) {
	team := Team{ID: id, Name: strings.TrimSpace(name)}
	var faults problem.List
	checkLine(&faults, "name", "The name", team.Name, maxNameLength)
	// Such a name would be taken for the first team's id, and its roles for roles in all teams.
	if id != store.DefaultTeam && strings.EqualFold(team.Name, store.DefaultTeam) {
		faults.Add("name", "That name is kept for the first team. Choose another.")
	}
	if len(faults) > 0 {
		return Team{}, faults
	}
	return team, tx.SaveTeam(ctx, team)
}

// DeleteTeam removes a team that owns nothing, with its memberships and tokens. Its audit entries stay.
func (s *Service) DeleteTeam(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, oversee, func(tx store.Tx) error {
		team, err := tx.Team(ctx, "", id)
		if err != nil {
			return err
		}
		if team.ID == store.DefaultTeam {
			return problem.New(problem.Conflict, "The first team cannot be deleted, since its administrators administer the installation.")
		}
		return tx.DeleteTeam(ctx, team.ID)
	})
}

// Members lists the team's people.
func (s *Service) Members(ctx context.Context, actor Actor) ([]Member, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return s.db.Members(ctx, actor.TeamID)
}

// SetRole changes the role of the member with this id or e-mail address, at once for their sessions and tokens.
func (s *Service) SetRole(ctx context.Context, actor Actor, user string, input RoleInput) (Member, error) {
	return s.changeMember(ctx, actor, user, func(tx store.Tx, member *Member) error {
		var faults problem.List
		if checkRole(&faults, input.Role); len(faults) > 0 {
			return faults
		}
		member.Role, member.External = input.Role, false
		return tx.SetRole(ctx, actor.TeamID, member.UserID, input.Role, false)
	})
}

// RemoveMember takes a person out of the team, with their tokens and the invitations that they made.
func (s *Service) RemoveMember(ctx context.Context, actor Actor, user string) error {
	_, err := s.changeMember(ctx, actor, user, func(tx store.Tx, member *Member) error { return tx.RemoveMember(ctx, actor.TeamID, member.UserID) })
	return err
}

func (s *Service) changeMember(ctx context.Context, actor Actor, user string, change func(store.Tx, *Member) error) (Member, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Member, error) {
		if err := tx.LockUsers(ctx); err != nil {
			return Member{}, err
		}
		member, err := tx.Member(ctx, actor.TeamID, user)
		if err != nil {
			return Member{}, err
		}
		wasOverseer := actor.TeamID == store.DefaultTeam && member.Role == Administrator
		if err := change(tx, &member); err != nil {
			return Member{}, err
		}
		left, err := tx.Members(ctx, actor.TeamID)
		if err != nil {
			return Member{}, err
		}
		if wasOverseer && !slices.ContainsFunc(left, func(m Member) bool { return m.Role == Administrator }) {
			return Member{}, problem.New(problem.Conflict, "%s is the installation's last administrator. Make someone else one first.", member.Name)
		}
		return member, tx.RevokeUnbacked(ctx, member.UserID)
	})
}

func checkRole(faults *problem.List, role Role) {
	if rightOf(role) == none {
		faults.Add("role", "The role must be %s, %s or %s.", Viewer, Editor, Administrator)
	}
}
