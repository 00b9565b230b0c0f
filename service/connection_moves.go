package service

import (
	"context"
	"slices"

	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

// checkLeavesNothing refuses settings that would lose sight of what a connection's datasets have made at their source.
// Nobody would then remove it, and a replication slot keeps the database's log for ever. Another address of the same
// servers passes, as does leaving a server that no longer answers.
func (s *Service) checkLeavesNothing(ctx context.Context, stored Connection, input ConnectionInput) error {
	if connector, err := s.Registry().Lookup(stored.Kind); err != nil || !connector.Changes || stored.Datasets == 0 {
		return err
	}
	connector, values, err := s.settingsOver(stored, input)
	if err != nil {
		return err
	}
	saved, _ := s.resources.Connections().Values(stored) // what cannot be decrypted is like a server that does not answer
	moved, hasMoved := connector.MovedAddress(saved, values)
	if !hasMoved {
		return nil
	}
	owners, err := s.db.DatasetIDsUsing(ctx, stored.ID)
	if err != nil {
		return err
	}
	env, err := s.resources.Connections().Environment(ctx, stored.TeamID)
	if err == nil {
		_, err = connector.Validate(values, env)
	}
	if err != nil {
		return err
	}
	made, _ := madeAt(ctx, connector, saved, env, owners)
	if len(made) == 0 {
		return ctx.Err()
	}
	found, err := madeAt(ctx, connector, values, env, owners)
	left := slices.DeleteFunc(made, func(name string) bool { return slices.Contains(found, name) })
	switch {
	case len(left) == 0:
		return nil
	case err != nil:
		return problem.New(problem.Conflict, "This connection's datasets have %s, which Decant could not look for with the new settings. %s",
			wording.List(left), fromSource(err)).At(connectors.Field(moved.Key))
	default:
		return problem.New(problem.Conflict, "The new settings would leave %s behind, where Decant can no longer watch or remove anything. "+
			"Delete this connection's datasets first, or add another connection.", wording.List(left)).At(connectors.Field(moved.Key))
	}
}

func madeAt(ctx context.Context, connector connectors.Connector, values connectors.Values, env connectors.Environment, owners []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	source, err := connector.Connect(ctx, values, env)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return source.(connectors.ChangeSource).Made(ctx, owners)
}
