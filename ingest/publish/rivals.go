package publish

// Pinot sees no conflict between two appends of the same rows, so Decant's runs settle it among themselves. Each
// opens its entry first and looks second, so of two rivals at least one sees the other. The newer entry wins, since
// the older may belong to a run that died.

import (
	"context"
	"errors"
	"slices"

	"decant/pinot"
	"decant/problem"
)

// settleRivals returns nil when the attempt's entry is the only claim to its inputs.
func (p *publication) settleRivals(ctx context.Context) error {
	for {
		view, err := p.surveyor.survey(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(view.visible, p.wouldDouble) {
			return problem.New(problem.Conflict, "Another run has loaded the same input into table %s, so this one published nothing. Load again to add whatever is missing.", p.table).Because(ErrAlreadyHeld)
		}
		own := p.own(view.lineage)
		if own.ID == "" {
			return p.superseded().Because(errEntryGone)
		}
		if own.State != pinot.InProgress {
			return p.superseded()
		}
		if err := p.checkReplaceable(view); err != nil {
			return err
		}
		claims := slices.DeleteFunc(view.lineage, func(e pinot.LineageEntry) bool { return e.ID != own.ID && !p.isRival(e) })
		switch {
		case claims[len(claims)-1].ID != own.ID:
			return p.superseded()
		case len(claims) == 1:
			return nil
		}
		if err := p.revertRival(ctx, claims[0].ID); err != nil {
			return err
		}
	}
}

// revertRival reads the lineage once more, because a survey can be slow and Pinot would also revert an entry that
// has been completed since.
func (p *publication) revertRival(ctx context.Context, id string) error {
	lineage, err := p.client.Lineage(ctx, p.table)
	if err != nil || !slices.ContainsFunc(lineage, func(e pinot.LineageEntry) bool { return e.ID == id && e.State == pinot.InProgress }) {
		return err
	}
	if err := p.revert(ctx, id); !errors.Is(err, errCompletedMeanwhile) {
		return err
	}
	return nil
}

func (p *publication) wouldDouble(segment record) bool {
	sameRun := p.Attempt.Run != "" && segment.Run == p.Attempt.Run
	return (!p.Again || sameRun) && !p.replaced[segment.name] && segment.holdsAny(p.Attempt.Fingerprints)
}

// isRival reports whether entry is an unfinished one of Decant's, with the same set of inputs or an uploaded segment
// that holds one of them or backfills some of the same range.
func (p *publication) isRival(entry pinot.LineageEntry) bool {
	foreign := func(name string) bool { return isForeign(name) || p.Attempt.named(name) }
	if entry.State != pinot.InProgress || slices.ContainsFunc(entry.To, foreign) {
		return false
	}
	return slices.ContainsFunc(entry.To, func(name string) bool {
		uploaded := p.surveyor.records[name]
		return digestIn(name) == p.Attempt.Digest || uploaded.holdsAny(p.Attempt.Fingerprints) || uploaded.Span.Overlaps(p.Attempt.Span)
	})
}

// outlastRivals keeps a completed load from being reported while a rival, which may have seen its entry unfinished,
// is about to revert it. A live rival either does so or withdraws; a dead one is waited for only so long.
func (p *publication) outlastRivals(ctx context.Context) error {
	err := pinot.Poll(ctx, p.patience.rival, func() (bool, error) {
		view, err := p.surveyor.survey(ctx)
		if err != nil {
			return false, nil //nolint:nilerr // The load is complete; queries decide whether it can be confirmed.
		}
		if p.own(view.lineage).State == pinot.Reverted {
			return false, p.superseded()
		}
		return !slices.ContainsFunc(view.lineage, p.isRival), nil
	})
	if errors.Is(err, pinot.ErrGaveUp) {
		return nil
	}
	return err
}
