package ingest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// InTheWay returns the segments that keep a Swap from being undone: those that it added and the table no longer has,
// and those that a later backfill put into its range.
func InTheWay(ctx context.Context, client *pinot.Client, swap Swap) ([]string, error) {
	holdings, err := publish.Holdings(ctx, client, swap.Table)
	if err != nil {
		return nil, err
	}
	return swap.obstacles(holdings), nil
}

func (s Swap) obstacles(holdings []publish.Holding) []string {
	_, obstacles := find(holdings, s.Added)
	backfilled := func(input publish.Input) bool { return input.Rows > 0 && input.Covers.Overlaps(s.Span) }
	for _, h := range holdings {
		if h.Provenance != nil && h.Span().Overlaps(s.Span) && slices.ContainsFunc(h.Provenance.Inputs, backfilled) &&
			!slices.ContainsFunc(s.Added, h.Is) && !slices.ContainsFunc(s.Spared, h.Is) {
			obstacles = append(obstacles, h.Name)
		}
	}
	return obstacles
}

// OpenKept opens what a Keeper stored for a segment.
type OpenKept func(ctx context.Context, segment string) (io.ReadCloser, error)

// Restore undoes a Swap in one step: what it added leaves the table, and the kept copies of what it replaced enter under
// fresh names. It is safe to repeat. The Result's receipt counts the rows that came back.
func Restore(ctx context.Context, client *pinot.Client, swap Swap, open OpenKept, options Options) (*Result, error) {
	spec := dataset.Spec{Name: swap.Table}
	r, err := newRun(spec, options)
	if err != nil {
		return nil, err
	}
	holdings, err := publish.Holdings(ctx, client, swap.Table)
	if err != nil {
		return nil, err
	}
	// Every try at one undo has the same digest, so that a retry finds the entry of a try that died.
	attempt := publish.NewAttempt(swap.Table, r.Run, []publish.Input{{Fingerprint: "undo" + swap.Attempt}})
	leaving, _ := find(holdings, swap.Added)
	back, absent := find(holdings, swap.Replaced)
	isDone := len(back) > 0 && len(absent) == 0
	if len(leaving) == 0 && !isDone {
		if isDone, err = attempt.Completed(ctx, client); err != nil {
			return nil, err
		}
	}
	result := NewResult(spec)
	if len(leaving) == 0 && isDone {
		result.Segments, result.Replaced = append(result.Segments, back...), swap.Added
		return result.restoring(holdings), confirmSegments(ctx, client, result)
	}
	request := publish.Request{Attempt: attempt, Replaces: leaving, Guard: func(ctx context.Context) error {
		now, err := publish.Holdings(ctx, client, swap.Table)
		if err != nil {
			return err
		}
		return swap.checkUndoable(now)
	}}
	if err := swap.checkUndoable(holdings); err != nil {
		return nil, err
	}
	dir, err := newScratch(r.TempDir)
	if err != nil {
		return nil, err
	}
	defer dir.remove()
	r.progress.begin(Building, 0, "Fetching the kept copies.")
	for n, former := range swap.Replaced {
		copied, err := renameKept(ctx, open, former, attempt.SegmentName(n, "", ""), dir.path)
		if err != nil {
			return nil, err
		}
		request.Segments = append(request.Segments, copied)
		result.Receipt.add(Receipt{Read: copied.Rows, Loaded: copied.Rows})
	}
	if err := r.swap(ctx, client, request); err != nil {
		return nil, err
	}
	result.Segments, result.Replaced, result.Verified = namesOf(request.Segments), append(result.Replaced, leaving...), true
	result.Removed = rowsIn(holdings, leaving)
	return result, nil
}

func (s Swap) checkUndoable(holdings []publish.Holding) error {
	back, _ := find(holdings, s.Replaced)
	if obstacles := append(s.obstacles(holdings), back...); len(obstacles) > 0 {
		return problem.New(problem.Conflict, "This run cannot be undone, because a later run, a merge or retention has changed its part of table %s (%s). "+
			"Undo the later run first, or backfill the range.", s.Table, wording.List(obstacles))
	}
	return nil
}

// restoring fills in the receipt of an undo whose Segments are in the table already.
func (r *Result) restoring(holdings []publish.Holding) *Result {
	rows := rowsIn(holdings, r.Segments)
	r.Receipt = Receipt{Read: rows, Loaded: rows}
	return r
}

func rowsIn(holdings []publish.Holding, names []string) (rows int64) {
	for _, h := range holdings {
		if slices.Contains(names, h.Name) {
			rows += h.Rows
		}
	}
	return rows
}

// confirmSegments verifies a Result that an earlier attempt published.
func confirmSegments(ctx context.Context, client *pinot.Client, result *Result) error {
	err := publish.ConfirmSwap(ctx, client, result.Table, result.Segments, result.Replaced)
	result.Verified = err == nil
	return err
}

func renameKept(ctx context.Context, open OpenKept, former, name, dir string) (publish.Segment, error) {
	kept, err := open(ctx, former)
	if err != nil {
		return publish.Segment{}, err
	}
	defer func() { _ = kept.Close() }() // it has only been read
	file, err := os.Create(filepath.Join(dir, name+segmentSuffix))
	if err != nil {
		return publish.Segment{}, diskProblem(err)
	}
	summary, err := publish.Rename(file, kept, former, name)
	if problem.CodeOf(err) == problem.BadInput {
		err = problem.New(problem.Conflict, "The kept copy of segment %s cannot be read, so nothing was changed. Try again, or backfill its range.", former).Because(err)
	}
	return publish.Segment{Name: name, Path: file.Name(), Bytes: summary.Bytes, Rows: summary.Rows}, diskProblem(errors.Join(err, file.Close()))
}
