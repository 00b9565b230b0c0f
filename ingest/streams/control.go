package streams

import (
	"context"
	"errors"
	"slices"
	"time"

	"decant/pinot"
	"decant/problem"
)

// Action is something that a person can do to a stream table.
type Action string

// The actions.
const (
	// Pause seals the consuming segments and starts no new ones. Resume goes on where each partition left off.
	Pause  Action = "pause"
	Resume Action = "resume"
	// Commit seals the consuming segments and starts new ones, with new connections to the stream.
	Commit Action = "commit"
	// Reset reads a stream that was made anew from its start, and keeps the table's rows.
	Reset Action = "reset"
	// Skip goes on at the end of the stream in the partitions that Pinot has given up, and so loses what waits there.
	Skip Action = "skip"
	// Reconnect gives Pinot the connection's present addresses and credentials, and starts new consumers with them.
	Reconnect Action = "reconnect"
	// Restart gives the connector that captures a database's changes the connection's present settings, and starts it again.
	Restart Action = "restart"
	// Dismiss acknowledges gaps and failing messages. It changes nothing in Pinot.
	Dismiss Action = "dismiss"
)

// Actions lists them all.
func Actions() []Action {
	return []Action{Pause, Resume, Commit, Reset, Skip, Reconnect, Restart, Dismiss}
}

// sealPatience is how long the servers may take to seal their segments for a Reset.
const sealPatience = 75 * time.Second

// Do carries out an action. Pinot finishes it within seconds of the return.
func (t Table) Do(ctx context.Context, action Action) error {
	t = t.discreet()
	name := t.Spec.Name
	if action == Restart {
		return t.restartCapture(ctx)
	}
	if _, err := t.Pinot.RealtimeTable(ctx, name); err != nil {
		return err
	}
	switch action {
	case Pause:
		return t.Pinot.PauseConsumption(ctx, name)
	case Resume:
		return t.resume(ctx)
	case Commit:
		if status, err := t.Pinot.PauseStatus(ctx, name); err != nil {
			return err
		} else if len(status.Consuming) == 0 {
			return problem.New(problem.Conflict, "No segment is consuming, so there is nothing to commit. Resume the table first.")
		}
		return t.Pinot.ForceCommit(ctx, name)
	case Reset:
		return t.reset(ctx)
	case Skip:
		return t.skip(ctx)
	case Reconnect:
		return t.reconnect(ctx)
	default:
		return nil
	}
}

// resume also restarts the replicas that are in error, which Pinot would leave as they are.
func (t Table) resume(ctx context.Context) error {
	segments, err := t.Pinot.StreamSegments(ctx, t.Spec.Name)
	if err != nil {
		return err
	}
	for _, segment := range segments {
		if stateOf(segment) == Failed && !isAbandoned(segment) {
			if err := t.Pinot.RestartSegment(ctx, t.Spec.Name, segment.Name); err != nil {
				return err
			}
		}
	}
	return t.Pinot.ResumeConsumption(ctx, t.Spec.Name)
}

func (t Table) reconnect(ctx context.Context) error {
	table, _, err := t.plan(ctx)
	if err != nil {
		return err
	}
	if err := t.Pinot.UpdateStream(ctx, table.Config); err != nil {
		return err
	}
	status, err := t.Pinot.PauseStatus(ctx, t.Spec.Name)
	if err != nil || status.Paused {
		return err
	}
	if len(status.Consuming) > 0 {
		if err := t.Pinot.ForceCommit(ctx, t.Spec.Name); err != nil {
			return err
		}
	}
	return t.resume(ctx)
}

// lookNow returns where Pinot and the stream stand, unjudged.
func (t Table) lookNow(ctx context.Context) (*look, error) {
	l := &look{Table: t}
	if err := l.askPinot(ctx); err != nil {
		return nil, err
	}
	l.askStream(ctx)
	return l, l.streamErr
}

// reset is refused for a stream that is whole, since reading it again would double its rows.
func (t Table) reset(ctx context.Context) error {
	l, err := t.lookNow(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(l.status.Partitions, l.isPastEnd) {
		return problem.New(problem.Conflict, "No stored offset is past the end of the stream, so a reset would only store its messages twice.")
	}
	if err := t.Pinot.PauseConsumption(ctx, t.Spec.Name); err != nil {
		return err
	}
	err = pinot.Poll(ctx, sealPatience, func() (bool, error) {
		status, err := t.Pinot.PauseStatus(ctx, t.Spec.Name)
		return len(status.Consuming) == 0, err
	})
	if errors.Is(err, pinot.ErrGaveUp) {
		return problem.New(problem.Unavailable, "The table is paused, but Pinot has not sealed its segments yet. Reset again in a minute.")
	} else if err != nil {
		return err
	}
	return t.Pinot.ResumeConsumptionFrom(ctx, t.Spec.Name, pinot.Smallest)
}

// skip is refused while a partition is merely paused, since Pinot would skip that one too.
func (t Table) skip(ctx context.Context) error {
	l, err := t.lookNow(ctx)
	if err != nil {
		return err
	}
	if l.status.Paused || !slices.ContainsFunc(l.status.Partitions, func(p Partition) bool { return p.State == Failed }) {
		return problem.New(problem.Conflict, "Skipping is only for a partition that Pinot has given up, in a table that is not paused. Resume instead.")
	}
	return t.Pinot.ResumeConsumptionFrom(ctx, t.Spec.Name, pinot.Largest)
}
