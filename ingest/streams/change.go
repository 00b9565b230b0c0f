package streams

import (
	"context"
	"errors"
	"slices"
	"time"

	"decant/pinot"
	"decant/problem"
)

const reloadPatience = 10 * time.Minute

// Config returns the real-time half's, and a client whose errors hide the secrets in it.
func (t Table) Config(ctx context.Context) (pinot.TableConfig, *pinot.Client, error) {
	table, client, err := t.plan(ctx)
	return table.Config, client, err
}

// Renew seals the consuming segments, so that new ones follow the table's present schema and config. With reload, the
// sealed segments follow them too, and are counted to progress.
func (t Table) Renew(ctx context.Context, reload bool, progress func(done, total int64)) error {
	client, name := t.discreet().Pinot, t.Spec.Name
	before, err := client.PauseStatus(ctx, name)
	if err == nil && !before.Paused && len(before.Consuming) > 0 {
		err = client.ForceCommit(ctx, name)
	}
	if err != nil || !reload {
		return err
	}
	var now pinot.PauseStatus
	err = pinot.Poll(ctx, startPatience, func() (_ bool, err error) {
		now, err = client.PauseStatus(ctx, name)
		return !slices.ContainsFunc(now.Consuming, func(segment string) bool { return slices.Contains(before.Consuming, segment) }), err
	})
	if errors.Is(err, pinot.ErrGaveUp) {
		return problem.New(problem.Unavailable, "Pinot has the new settings, but has not sealed the consuming segments. Check the stream's health, then try again.")
	} else if err != nil {
		return err
	}
	segments, err := client.StreamSegments(ctx, name)
	segments = slices.DeleteFunc(segments, func(s pinot.StreamSegment) bool { return slices.Contains(now.Consuming, s.Name) || isAbandoned(s) })
	for i := 0; err == nil && i < len(segments); i++ {
		progress(int64(i), int64(len(segments)))
		err = client.ReloadStreamSegment(ctx, name, segments[i].Name, reloadPatience)
	}
	return err
}
