package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"decant/connectors"
	"decant/problem"
)

// sourcePatience bounds the calls to a source that a person waits for. A suspended warehouse needs some of it to wake.
const sourcePatience = 90 * time.Second

// ConnectionStatus is the verdict of a test, stage by stage.
type ConnectionStatus struct {
	OK     bool               `json:"ok"`
	Checks []connectors.Check `json:"checks"`
}

func statusOf(checks []connectors.Check) ConnectionStatus {
	_, failed := connectors.FirstFailure(checks)
	return ConnectionStatus{OK: !failed, Checks: checks}
}

// TestConnection tests a saved connection, against a selection if that is not empty. A stage that fails is a verdict, not an error.
func (s *Service) TestConnection(ctx context.Context, actor Actor, id string, selection connectors.Selection) (ConnectionStatus, error) {
	return using(ctx, s, actor, id, func(ctx context.Context, source connectors.DataSourceExplorer) (ConnectionStatus, error) {
		return s.test(ctx, actor.TeamID, source, selection), nil
	})
}

// TestConnectionInput is TestConnection for settings that are not saved. id is the connection being edited, or empty.
func (s *Service) TestConnectionInput(ctx context.Context, actor Actor, id string, input ConnectionInput, selection connectors.Selection) (ConnectionStatus, error) {
	env, err := s.environment(ctx, actor, administer)
	var stored Connection
	if err == nil && id != "" {
		stored, err = s.db.Connection(ctx, actor.TeamID, id)
		err = cmp.Or(err, actor.mayEditSettingsOf(stored.TeamID))
	}
	if err != nil {
		return ConnectionStatus{}, err
	}
	connector, values, err := s.settingsOver(stored, input)
	if err != nil {
		return ConnectionStatus{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	source, err := connector.Connect(ctx, values, env)
	if err != nil {
		return ConnectionStatus{}, fromSource(err)
	}
	defer source.Close()
	return s.test(ctx, actor.TeamID, source, selection), nil
}

// Explore lists one page of what a connection has under a path. The root's path is empty, as is the first page's token.
func (s *Service) Explore(ctx context.Context, actor Actor, id, path, pageToken string) (connectors.Page, error) {
	return using(ctx, s, actor, id, func(ctx context.Context, source connectors.DataSourceExplorer) (connectors.Page, error) {
		page, err := source.Explore(ctx, path, pageToken)
		page.Nodes = append([]connectors.Node{}, page.Nodes...)
		return page, err
	})
}

// CountFiles tallies the files that a path or glob selects, for a few seconds at most.
func (s *Service) CountFiles(ctx context.Context, actor Actor, id string, selection connectors.Selection) (connectors.Tally, error) {
	return using(ctx, s, actor, id, func(ctx context.Context, source connectors.DataSourceExplorer) (connectors.Tally, error) {
		files, ok := source.(connectors.FileSource)
		if !ok {
			return connectors.Tally{}, problem.New(problem.Invalid, "This connection has tables, not files. Describe the selection instead.")
		}
		tally, err := connectors.Count(ctx, files, selection, connectors.CountLimits{})
		tally.First = append([]string{}, tally.First...)
		return tally, err
	})
}

// DescribeRows returns the columns and the estimated size of a table or a query, without reading it.
func (s *Service) DescribeRows(ctx context.Context, actor Actor, id string, selection connectors.Selection) (connectors.Description, error) {
	return using(ctx, s, actor, id, func(ctx context.Context, source connectors.DataSourceExplorer) (connectors.Description, error) {
		rows, ok := source.(connectors.RowSource)
		if !ok {
			return connectors.Description{}, problem.New(problem.Invalid, "This connection has files, not tables. Count the selection instead.")
		}
		return rows.Describe(ctx, selection)
	})
}

// using checks the right to use a connection, and keeps it open for work.
func using[T any](ctx context.Context, s *Service, actor Actor, id string, work func(context.Context, connectors.DataSourceExplorer) (T, error)) (T, error) {
	if err := actor.may(edit); err != nil {
		return *new(T), err
	}
	return withSource(ctx, s, actor.TeamID, id, work)
}

func withSource[T any](ctx context.Context, s *Service, team, id string, work func(context.Context, connectors.DataSourceExplorer) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, sourcePatience)
	defer cancel()
	source, err := s.resources.Connections().Open(ctx, team, id)
	if err != nil {
		return *new(T), fromSource(err)
	}
	defer source.Close()
	result, err := work(ctx, source)
	return result, fromSource(err)
}

// fromSource keeps a source's refusal from looking like a fault of the person's own sign-in or rights.
func fromSource(err error) error {
	var faults problem.List
	for _, fault := range problem.All(err) {
		own := *fault
		if own.Code == problem.Unauthorized || own.Code == problem.Forbidden {
			own.Code = problem.Invalid
		}
		faults = append(faults, &own)
	}
	if len(faults) == 0 && errors.Is(err, context.DeadlineExceeded) {
		return problem.New(problem.Unavailable, "The source did not answer within %.0f seconds. Try again, or test the connection.", sourcePatience.Seconds())
	}
	return cmp.Or(faults.Err(), err)
}
