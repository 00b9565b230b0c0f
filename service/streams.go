package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"decant/ingest/streams"
	"decant/problem"
	"decant/store"
)

const (
	// DefaultStreamMinutes is how far back a stream's history goes, unless a person asks for more.
	DefaultStreamMinutes = 60
	historyPoints        = 240
	// watchOverdue is many times the interval between looks.
	watchOverdue = 5 * time.Minute
)

// StreamProgress is how a stream table is doing, as workers last saw it.
type StreamProgress struct {
	// Status is null until a worker has looked.
	Status *streams.Status `json:"status"`
	// Stale says that no worker has looked for minutes, so that Status may no longer hold.
	Stale bool `json:"stale"`
	// History has at most about 240 points, evenly spread and oldest first.
	History []streams.Point `json:"history"`
}

// StreamProgress returns a stream dataset's status, and its history of the last so many minutes.
func (s *Service) StreamProgress(ctx context.Context, actor Actor, datasetID string, minutes int) (StreamProgress, error) {
	if _, err := consuming(s.Dataset(ctx, actor, datasetID)); err != nil {
		return StreamProgress{}, err
	}
	if most := int(store.StreamHistoryLife.Minutes()); minutes < 0 || minutes > most {
		return StreamProgress{}, problem.New(problem.Invalid, "History goes back from 1 to %d minutes, which is 30 days.", most).At("minutes")
	}
	watch, err := s.db.StreamWatch(ctx, actor.TeamID, datasetID)
	if err != nil {
		return StreamProgress{}, err
	}
	span := time.Duration(cmp.Or(minutes, DefaultStreamMinutes)) * time.Minute
	history, err := s.db.StreamHistory(ctx, datasetID, s.now().Add(-span), span/historyPoints)
	streams.AverageRates(history)
	stale := watch.Status != nil && s.now().Sub(watch.Status.At) > watchOverdue
	return StreamProgress{Status: watch.Status, Stale: stale, History: append([]streams.Point{}, history...)}, err
}

// StreamCommand names what to do to a stream table.
type StreamCommand struct {
	// Action is pause, resume, commit, reset, skip, reconnect, restart or dismiss.
	Action streams.Action `json:"action"`
}

// ControlStream carries out an action on a stream dataset. Its effect shows in StreamProgress within seconds.
func (s *Service) ControlStream(ctx context.Context, actor Actor, datasetID string, command StreamCommand) error {
	if err := actor.may(edit); err != nil {
		return err
	}
	owner, err := consuming(s.db.Dataset(ctx, actor.TeamID, datasetID))
	if err != nil {
		return err
	}
	if !slices.Contains(streams.Actions(), command.Action) {
		return problem.New(problem.Invalid, "The action %q is unknown; choose one of %v.", command.Action, streams.Actions()).At("action")
	}
	if err := s.announce(ctx, actor, edit, string(command.Action)); err != nil {
		return err
	}
	if command.Action != streams.Dismiss {
		// A reset that stopped half-way would leave the table paused.
		work, cancel := context.WithTimeout(context.WithoutCancel(ctx), sourcePatience)
		defer cancel()
		if err := s.resources.WithStream(work, owner, func(table streams.Table) error { return table.Do(work, command.Action) }); err != nil {
			return fromSource(err)
		}
	}
	return s.db.HurryStream(ctx, datasetID, command.Action == streams.Dismiss)
}

// consuming passes on a dataset whose stream table exists.
func consuming(owner Dataset, err error) (Dataset, error) {
	switch {
	case err != nil:
		return Dataset{}, err
	case !owner.Spec.IsStream():
		return Dataset{}, problem.New(problem.Conflict, "Dataset %s is not filled from a stream.", owner.Name)
	case owner.State != Active:
		return Dataset{}, beingDeleted(owner)
	case !owner.Loaded:
		return Dataset{}, problem.New(problem.Conflict, "The table of %s has not started consuming. Open its last run to see where that stands.", owner.Name)
	default:
		return owner, nil
	}
}

// addStreamHealths replaces the verdicts on those of the datasets that are stream tables.
func (s *Service) addStreamHealths(ctx context.Context, datasetIDs []string, verdicts map[string]Health) error {
	found, err := s.db.StreamHealths(ctx, datasetIDs)
	for _, health := range found {
		verdicts[health.DatasetID] = graver(streamHealth(health, s.now()), verdicts[health.DatasetID])
	}
	return err
}

func streamHealth(h store.StreamHealth, now time.Time) Health {
	switch {
	case h.CheckedAt == nil:
		return Health{Working, "Starting", "No worker has looked at the table yet."}
	case now.Sub(*h.CheckedAt) > watchOverdue:
		return Health{Ailing, "Not watched", "No worker has looked at the table for minutes. Check that one is running."}
	}
	verdict := map[streams.Level]Health{
		streams.Healthy: {Level: Healthy, Label: "Consuming"}, streams.Paused: {Level: Resting, Label: "Paused"},
		streams.Warning: {Level: Ailing, Label: "Needs a look"}, streams.Unknown: {Level: Ailing, Label: "Unknown"}, streams.Failing: {Level: Failing, Label: "Failing"},
	}[h.Level]
	verdict.Reason = h.Summary
	return verdict
}
