package jobs

import (
	"context"
	"fmt"
	"slices"

	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/store"
	"decant/wording"
)

// Obstacle is something that keeps a run from being undone.
type Obstacle struct {
	Reason string `json:"reason"`
	// RunID is the later run that stands in the way, if it is one.
	RunID string `json:"run_id,omitempty"`
}

// swappingRun is a run with what it changed in the table.
type swappingRun struct {
	store.Run
	swap ingest.Swap
}

// UndoObstacles returns what would make an undo of a successful run lose or double rows, the latest cause first.
func (r Resources) UndoObstacles(ctx context.Context, client *pinot.Client, run store.Run) ([]Obstacle, error) {
	swaps, err := r.Store.SwapsOf(ctx, run)
	if err != nil {
		return nil, err
	}
	if len(swaps) == 0 {
		return []Obstacle{{Reason: fmt.Sprintf("The copies that run %d kept have been removed. Backfill the range instead.", run.Number)}}, nil
	}
	own := swappingRun{run, combine(swaps)}
	gone, err := ingest.InTheWay(ctx, client, own.swap)
	if problem.CodeOf(err) == problem.NotFound {
		return []Obstacle{{Reason: fmt.Sprintf("Table %s has been deleted, so there is nothing to undo.", run.DatasetName)}}, nil
	} else if err != nil {
		return nil, err
	}
	later, err := r.laterRuns(ctx, run)
	if err != nil {
		return nil, err
	}
	sharing, err := r.Store.SyncsSharingState(ctx, run)
	if err != nil {
		return nil, err
	}
	takers := takersOf(gone, later)
	var obstacles []Obstacle
	for _, other := range slices.Backward(later) {
		if other.UndoneByID != "" || other.Kind == store.UndoRun {
			continue
		}
		did := buildsOn(other, own, slices.Contains(sharing, other.OriginID))
		if takers[other.ID] {
			did = "has replaced or merged some of this run's segments"
		}
		if did != "" {
			obstacles = append(obstacles, laterObstacle(other.Run, did))
		}
	}
	if len(gone) > 0 && len(obstacles) == 0 {
		obstacles = append(obstacles, Obstacle{Reason: fmt.Sprintf(
			"Retention, or a tool outside this server, has since changed this run's part of the table (%s, such as %s). Backfill the range instead.",
			wording.Count(len(gone), "segment", "segments"), gone[0])})
	}
	return obstacles, nil
}

func laterObstacle(later store.Run, did string) Obstacle {
	remedy := "Undo that run first."
	if later.UndoUntil == nil {
		remedy = "That run cannot be undone, so backfill the range instead."
	}
	return Obstacle{RunID: later.ID, Reason: fmt.Sprintf("Run %d %s. %s", later.Number, did, remedy)}
}

func (r Resources) laterRuns(ctx context.Context, run store.Run) ([]swappingRun, error) {
	swaps, err := r.Store.SwapsAfter(ctx, run)
	if err != nil {
		return nil, err
	}
	byOrigin := map[string][]store.Swap{}
	var origins []string
	for _, swap := range swaps {
		origins, byOrigin[swap.OriginID] = append(origins, swap.OriginID), append(byOrigin[swap.OriginID], swap)
	}
	runs, err := r.Store.LastTries(ctx, origins)
	if err != nil {
		return nil, err
	}
	var later []swappingRun
	for _, run := range runs {
		later = append(later, swappingRun{run, combine(byOrigin[run.OriginID])})
	}
	if run.Kind == store.BackfillRun { // a sync that left out all of its rows has made no swap
		runs, err = r.Store.SyncsAfter(ctx, run)
		for _, sync := range runs {
			if !sync.HasSwap && sparedBackfill(sync) {
				later = append(later, swappingRun{Run: sync})
			}
		}
	}
	slices.SortFunc(later, func(a, b swappingRun) int { return a.Number - b.Number })
	return later, err
}

// takersOf returns the runs that replaced the gone segments. If one was undone, they live on under its undo's names.
func takersOf(gone []string, later []swappingRun) map[string]bool {
	traced, takers, undone := map[string]bool{}, map[string]bool{}, map[string]bool{}
	trace := func(names []string) {
		for _, name := range names {
			traced[name] = true
		}
	}
	trace(gone)
	for _, run := range later {
		switch {
		case undone[run.UndoesRunID]:
			trace(run.swap.Added)
		case !slices.ContainsFunc(run.swap.Replaced, func(name string) bool { return traced[name] }):
		case run.UndoneByID != "":
			undone[run.ID] = true
		case run.Kind != store.UndoRun:
			takers[run.ID] = true
		}
	}
	return takers
}

// buildsOn says how a later run depends on an earlier one although it left that run's segments alone, or returns "".
func buildsOn(later, earlier swappingRun, sharesLedger bool) string {
	switch {
	case later.Kind == store.SyncRun && earlier.Kind == store.SyncRun && (sharesLedger || !readsFiles(earlier.Run)):
		return "has synced on from where this run ended"
	case later.MendsRunID == earlier.ID:
		return "has loaded the rows that this run rejected"
	case later.Kind == store.SyncRun && earlier.Kind == store.BackfillRun && rewritesSource(later.Run):
		return "has followed changes in the source, which the rows that this run replaced would lack"
	case earlier.Kind == store.BackfillRun && sparedBackfill(later.Run):
		return "has filtered out rows of the source, and no sync would bring back those in this run's range"
	case later.Kind == store.BackfillRun && restoresInto(earlier, later):
		return "has replaced a range into which the undo could put rows back"
	default:
		return ""
	}
}

func readsFiles(sync store.Run) bool {
	found := sync.Result.Sync
	return found != nil && found.NewFiles+found.ChangedFiles+found.DeletedFiles > 0
}

// sparedBackfill reports whether a run left out rows of a versioned table because a backfill has replaced their time.
func sparedBackfill(run store.Run) bool {
	result := run.Result
	return result != nil && result.Sync != nil && result.Sync.Version != "" && result.InBackfilledRange > 0
}

func rewritesSource(sync store.Run) bool {
	if sync.Result == nil || sync.Result.Sync == nil {
		return true
	}
	found := sync.Result.Sync
	return found.ChangedFiles+found.DeletedFiles > 0 || found.NewFiles == 0 && found.Cursor == ""
}

// restoresInto reports whether rows that the earlier run removed may lie in a later backfill's range.
func restoresInto(earlier, backfill swappingRun) bool {
	if earlier.Kind != store.BackfillRun {
		return earlier.Result.Removed > 0
	}
	return earlier.swap.Span.Overlaps(backfill.swap.Span)
}
