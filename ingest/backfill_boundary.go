package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"decant/batch"
	"decant/ingest/publish"
	"decant/ingest/staging"
	"decant/literal"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// foreseeBoundary follows Pinot's TimeBoundaryManager: the offline half answers up to its newest row, less a day or an hour.
func (b *backfill) foreseeBoundary(ctx context.Context, p *prepared, holdings []publish.Holding) error {
	capabilities, err := b.client.Capabilities(ctx)
	switch {
	case err != nil:
		return err
	case b.MoveBoundary && !b.table.Hybrid:
		return problem.New(problem.Invalid, "Table %s has no real-time half, and so no time boundary to move.", p.Table).At("move_boundary")
	case b.MoveBoundary && !capabilities.MovableTimeBoundary:
		return problem.New(problem.Invalid, "Pinot %s cannot move a time boundary, which takes release 1.0. Backfill without moving it.", capabilities.Version).At("move_boundary")
	case !b.table.Hybrid:
		return nil
	}
	var before, after int64
	going := p.rewrite.names()
	for _, h := range slices.DeleteFunc(slices.Clone(holdings), func(h publish.Holding) bool { return h.Rows == 0 }) {
		if before = max(before, h.EndTime); !slices.Contains(going, h.Name) {
			after = max(after, h.EndTime)
		}
	}
	offset := 24 * time.Hour
	if _, frequency := b.table.TableConfig.Pushes(); frequency == "HOURLY" && !p.census.clock.CountsDays() {
		offset = time.Hour
	}
	if err := p.eachTime(after, func(millis int64) { after = max(after, millis) }); err != nil {
		return err
	}
	boundary := max(0, after-offset.Milliseconds())
	p.Boundary = &Boundary{After: time.UnixMilli(boundary).UTC(), CanMove: capabilities.MovableTimeBoundary, Moves: before != after}
	return p.eachTime(boundary, func(millis int64) {
		if millis > boundary && p.census.span.Holds(millis) {
			p.Boundary.Hidden++
		}
	})
}

// eachTime visits the times of the coming segments that reach the day of an instant.
func (p *prepared) eachTime(from int64, visit func(millis int64)) error {
	var times batch.Vector
	for _, cut := range slices.DeleteFunc(slices.Clone(p.set.cuts), func(cut *staging.Cut) bool { return cut.LastDay < from/literal.MillisPerDay }) {
		times.Reset(batch.Timestamp, false)
		if err := cut.Read(p.carrier.instantsColumn(), &times); err != nil {
			return diskProblem(err)
		}
		for _, millis := range times.Ints {
			visit(millis)
		}
	}
	return nil
}

func (b *Boundary) warnings(table string) []string {
	if b == nil {
		return nil
	}
	var warnings []string
	after := b.After.Format(time.RFC3339)
	if b.Hidden > 0 {
		warnings = append(warnings, fmt.Sprintf("Table %s is hybrid, and its real-time half answers for everything after %s, so the time boundary will hide %s of the input. %s",
			table, after, wording.Count(b.Hidden, "row", "rows"), boundaryRemedy(b.CanMove)))
	}
	if b.Moves {
		warnings = append(warnings, fmt.Sprintf("The backfill changes the newest offline row, which takes the time boundary to %s unless someone has set it. "+
			"Check that the offline half is complete up to there, and the real-time half from there.", after))
	}
	return warnings
}

func boundaryRemedy(canMove bool) string {
	if canMove {
		return "If the newest offline day is complete, choose to move the boundary to its end, where it then stays until it is moved again."
	}
	return "They show once a later day is loaded; from Pinot 1.0 the boundary can also be moved."
}

// moveBoundary keeps asking, since Pinot refuses while any server still loads or drops a segment.
func (b *backfill) moveBoundary(ctx context.Context) (failure error) {
	if !b.MoveBoundary {
		return nil
	}
	err := pinot.Poll(ctx, routingPatience, func() (bool, error) {
		if failure = b.client.MoveTimeBoundary(ctx, b.draft.Name); failure != nil {
			return problem.CodeOf(failure) == problem.Forbidden, nil
		}
		hidden, _ := b.countHidden(ctx, b.result.Segments) // reportHidden looks again
		return hidden == 0, nil
	})
	if failure != nil {
		return problem.New(problem.Unverified, "The backfill is in table %s, but its time boundary has not moved. %s", b.draft.Name, failure).Because(failure)
	}
	if errors.Is(err, pinot.ErrGaveUp) {
		return nil
	}
	return err
}

// reportHidden warns of published rows that queries on a hybrid table do not see.
func (l *load) reportHidden(ctx context.Context, result *Result) {
	if l.table == nil || !l.table.Hybrid {
		return
	}
	capabilities, _ := l.client.Capabilities(ctx) // they are known by now
	switch hidden, err := l.countHidden(ctx, result.Segments); {
	case err != nil:
		result.Warnings = append(result.Warnings, fmt.Sprintf("Table %s is hybrid, so its time boundary may hide the newest offline rows. They could not be counted: %s", result.Table, err))
	case hidden > 0:
		result.Warnings = append(result.Warnings, fmt.Sprintf("Table %s is hybrid, and its time boundary hides %s of the new segments. %s",
			result.Table, wording.Count(hidden, "row", "rows"), boundaryRemedy(capabilities.MovableTimeBoundary)))
	}
}

func (l *load) countHidden(ctx context.Context, segments []string) (hidden int64, err error) {
	for names := range slices.Chunk(segments, segmentsPerQuery) {
		for table, sign := range map[string]int64{pinot.OfflineName(l.draft.Name): 1, l.draft.Name: -1} {
			result, err := l.client.QueryWith(ctx, "SELECT count(*) "+fromSegments(table, names), pinot.QueryOptions{Timeout: queryTimeout})
			if err != nil {
				return 0, err
			}
			if len(result.Rows) > 0 {
				rows, _ := result.Rows[0][0].Int() // a count is a whole number
				hidden += sign * rows
			}
		}
	}
	return hidden, nil
}
