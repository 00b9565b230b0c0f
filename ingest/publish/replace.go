package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
)

// ErrMoved is the cause of Publish's error when queries no longer see a segment that it was to replace. Nothing was
// published; Holdings tells what the table has now.
var ErrMoved = errors.New("a segment to replace is gone")

// Moved returns the error of a run that finds a segment other than it had planned with.
func Moved(table, segment string) error {
	return problem.New(problem.Conflict, "Segment %s of table %s has been added, replaced or deleted meanwhile, so this run published nothing. Run it again.",
		segment, table).Because(ErrMoved)
}

func (p *publication) checkReplaceable(view survey) error {
	for _, name := range p.Replaces {
		if !view.shown[name] {
			return Moved(p.table, name)
		}
	}
	return nil
}

// freeReplaced reverts Decant's unfinished entries on the segments to replace, which Pinot gives to one entry only.
func (p *publication) freeReplaced(ctx context.Context) error {
	if len(p.Replaces) == 0 {
		return nil
	}
	view, err := p.surveyor.survey(ctx)
	if err != nil {
		return err
	}
	if err := p.checkReplaceable(view); err != nil {
		return err
	}
	blocking := slices.DeleteFunc(view.lineage, func(entry pinot.LineageEntry) bool {
		return entry.State != pinot.InProgress || slices.ContainsFunc(entry.To, p.Attempt.named) ||
			!slices.ContainsFunc(entry.From, func(name string) bool { return p.replaced[name] })
	})
	for _, entry := range blocking {
		if len(entry.To) == 0 || slices.ContainsFunc(entry.To, isForeign) {
			return problem.New(problem.Conflict, "Another tool is replacing the same segments of table %s (lineage entry %s). Wait for it to finish, or revert that entry.", p.table, entry.ID)
		}
		if p.Yield {
			return problem.New(problem.Conflict, "Another run is replacing the same segments of table %s. Try again when it has ended.", p.table)
		}
	}
	for _, entry := range blocking {
		if err := p.takeOver(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}

// takeOver reverts an entry before this run can have one of its own. Meanwhile it keeps open an empty entry with
// the other's digest, so that the other run, if it is just finishing, sees a rival and does not report success.
// That entry also has this run's digest, so that a retry clears it away should the process die here.
func (p *publication) takeOver(ctx context.Context, entry pinot.LineageEntry) error {
	notice := NewAttempt(p.table, "", nil)
	own := notice
	own.Digest, notice.Digest = p.Attempt.Digest, digestIn(entry.To[0])
	sending, cancel := outlive(ctx, p.grace)
	defer cancel()
	id, err := p.openNotice(sending, []string{notice.SegmentName(0, "", ""), own.SegmentName(1, "", "")})
	if id == "" {
		return err
	}
	err = p.revertRival(sending, entry.ID)
	if unclosed := p.revert(sending, id); err == nil {
		return unclosed
	}
	return err
}

// openNotice returns the id of the entry for these names, or "" if Pinot has none after some tries.
func (p *publication) openNotice(ctx context.Context, names []string) (id string, refusal error) {
	for range lineageTries {
		_, refusal = p.client.StartReplace(ctx, p.table, nil, names)
		lineage, err := p.client.Lineage(ctx, p.table)
		if err != nil {
			return "", err
		}
		if at := slices.IndexFunc(lineage, func(e pinot.LineageEntry) bool { return slices.Contains(e.To, names[0]) }); at >= 0 {
			return lineage[at].ID, nil
		}
	}
	return "", refusal
}

// addPlaceholder gives a removal a segment without rows to put in place, since 0.11 takes no entry without one and
// Decant's entries are known by their segments' names. The caller removes the file.
func (p *publication) addPlaceholder() (path string, err error) {
	file, err := os.CreateTemp("", "decant-empty-segment-")
	if err != nil {
		return "", fmt.Errorf("write an empty segment: %w", err)
	}
	name := p.Attempt.SegmentName(0, "", "")
	summary, err := segment.WriteEmpty(file, segment.Meta{Name: name, Table: p.table})
	p.Segments, p.names, p.Nulls = []Segment{{Name: name, Path: file.Name(), Bytes: summary.Bytes}}, []string{name}, nil
	p.Deliver = nil
	return file.Name(), errors.Join(err, file.Close())
}

func (p *publication) removeOnly(ctx context.Context) error {
	path, err := p.addPlaceholder()
	if path != "" {
		defer os.Remove(path)
	}
	if err != nil {
		return err
	}
	if err := p.publish(ctx); err != nil {
		return err
	}
	// The completed entry goes on hiding what it replaced. A placeholder that stays is harmless.
	_ = p.client.DeleteSegments(context.WithoutCancel(ctx), p.table, p.names)
	return nil
}
