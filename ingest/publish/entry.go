package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"decant/pinot"
	"decant/problem"
)

// Lineage calls are refused without a reason and their replies can be lost. So each is followed, on any error, by
// a look at the lineage, and is sent again only if it has had no effect.
const (
	lineageTries = 3
	claimTries   = 5
)

// own finds the attempt's entry by its segments. Without one it returns the zero entry.
func (p *publication) own(lineage []pinot.LineageEntry) pinot.LineageEntry {
	for _, entry := range lineage {
		if slices.Contains(entry.To, p.names[0]) {
			return entry
		}
	}
	return pinot.LineageEntry{}
}

func (p *publication) readOwn(ctx context.Context) (pinot.LineageEntry, error) {
	lineage, err := p.client.Lineage(ctx, p.table)
	return p.own(lineage), err
}

func (p *publication) refuseUsedNames(ctx context.Context) error {
	entry, err := p.readOwn(ctx)
	if err != nil {
		return err
	}
	segments, err := p.client.Segments(ctx, p.table)
	if entry.ID != "" || slices.ContainsFunc(segments, p.Attempt.named) {
		return fmt.Errorf("attempt %s has been published before: a retry needs a new attempt", p.Attempt.ID)
	}
	return err
}

// claim opens the entry and makes it the only one for its inputs.
func (p *publication) claim(ctx context.Context) (id string, failure error) {
	sending, cancel := outlive(ctx, p.grace)
	defer cancel()
	for range claimTries {
		if err := p.freeReplaced(ctx); err != nil {
			return "", err
		}
		_, refusal := p.client.StartReplace(sending, p.table, p.Replaces, p.names)
		// Even a good reply is checked: on 0.11 a table's first entries overwrite each other if they come together.
		entry, err := p.readOwn(ctx)
		if err != nil {
			return "", err
		}
		if failure = cmp.Or[error](refusal, p.superseded()); entry.ID == "" {
			continue
		}
		if failure = p.settleRivals(ctx); !errors.Is(failure, errEntryGone) {
			return entry.ID, failure
		}
	}
	return "", failure
}

func (p *publication) end(ctx context.Context, id string) (failure error) {
	sending, cancel := outlive(ctx, p.grace)
	defer cancel()
	for range lineageTries {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.endSent = true
		if failure = p.client.EndReplace(sending, p.table, id); failure == nil {
			return nil
		}
		switch entry, err := p.readOwn(ctx); {
		case err != nil:
			return err
		case entry.State == pinot.Completed:
			return nil
		case entry.State != pinot.InProgress:
			return p.superseded()
		}
	}
	return failure
}

// checkStillOpen fails once someone has reverted the entry. Uploads must then stop, since they would become
// visible when Pinot drops the reverted entry.
func (p *publication) checkStillOpen(ctx context.Context) error {
	entry, err := p.readOwn(ctx)
	if err == nil && entry.State != pinot.InProgress {
		return p.superseded()
	}
	return err
}

func (p *publication) superseded() *problem.Error {
	return problem.New(problem.Conflict, "Another run took over this load into table %s, so this one published nothing. When that run has ended, load again to add whatever is missing.", p.table)
}

// abandon takes the load back after failure, and returns the error to report. It returns nil if the entry turns
// out to have been completed.
func (p *publication) abandon(ctx context.Context, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.patience.cleanup+p.patience.lastTry)
	defer cancel()
	var published, settled bool
	refusals := 0
	_ = pinot.Poll(ctx, p.patience.cleanup, func() (bool, error) {
		var err error
		published, settled, err = p.takeBack(ctx)
		switch isBusy := problem.CodeOf(err) == problem.Unavailable; {
		// Unless the outcome is in doubt, a cluster that is down is not waited for: the next run reverts the entry.
		case errors.Is(err, errCompletedMeanwhile), isBusy && (p.endSent || errors.Is(err, errNotReverted)):
			return false, nil
		case errors.Is(err, errNotReverted) && refusals < lineageTries:
			refusals++
			return false, nil
		}
		return settled, err
	})
	switch {
	case published:
		return nil
	case !settled && p.endSent:
		return problem.New(problem.Unverified, "Pinot stopped answering while the load into table %s was being completed, so it holds either all of the rows or none. Run the same load again: it adds them only if they are missing.", p.table).Because(failure)
	default:
		return failure
	}
}

// takeBack moves one step towards an entry that is reverted and has no segments.
func (p *publication) takeBack(ctx context.Context) (published, settled bool, err error) {
	entry, err := p.readOwn(ctx)
	if err != nil {
		return false, false, err
	}
	switch entry.State {
	case pinot.Completed:
		return true, true, nil
	case pinot.InProgress:
		if err := p.revert(ctx, entry.ID); err != nil {
			return false, false, errors.Join(errNotReverted, err)
		}
	}
	segments, err := p.client.Segments(ctx, p.table)
	if err != nil {
		return false, entry.ID != "", err
	}
	uploaded := slices.DeleteFunc(segments, func(name string) bool { return !p.Attempt.named(name) })
	if entry.ID == "" && p.endSent && len(uploaded) == len(p.names) {
		return true, true, nil // Pinot has already dropped the completed entry.
	}
	return false, true, p.client.DeleteSegments(ctx, p.table, uploaded)
}

var (
	errCompletedMeanwhile = errors.New("the entry was completed before it could be reverted")
	errNotReverted        = errors.New("the controller answers, but has not reverted the entry")
	errEntryGone          = errors.New("the entry is not in the lineage")
)

// revert returns nil once the entry is reverted or gone, whoever did it.
func (p *publication) revert(ctx context.Context, id string) (failure error) {
	for range lineageTries {
		if failure = p.client.RevertReplace(ctx, p.table, id); failure == nil {
			return nil
		}
		lineage, err := p.client.Lineage(ctx, p.table)
		if err != nil {
			return err
		}
		switch at := slices.IndexFunc(lineage, func(e pinot.LineageEntry) bool { return e.ID == id }); {
		case at < 0 || lineage[at].State == pinot.Reverted:
			return nil
		case lineage[at].State == pinot.Completed:
			return errCompletedMeanwhile
		}
	}
	return failure
}
