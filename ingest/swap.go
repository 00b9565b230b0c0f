package ingest

import (
	"cmp"
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"decant/ingest/minion"
	"decant/ingest/publish"
	"decant/pinot"
)

// Swap is what one attempt of a run exchanges in a table.
type Swap struct {
	Table string `json:"table"`
	// Attempt tells the attempt's lineage entry from all others.
	Attempt  string   `json:"attempt"`
	Added    []string `json:"added"`
	Replaced []string `json:"replaced"`
	// Span is a backfill's range, and Spared the segments that reached into it and had no row there to replace.
	Span   publish.Span `json:"span,omitzero"`
	Spared []string     `json:"spared,omitempty"`
}

// Keeper stores what an undo needs. An error from either method stops the run before it publishes anything.
type Keeper interface {
	// Keep stores a segment that is about to be replaced. A later attempt may hand it over again.
	Keep(ctx context.Context, segment string, archive io.Reader) error
	// Intend records a Swap once its segments are kept. A run intends another only if the last did not happen.
	Intend(ctx context.Context, swap Swap) error
}

// swap publishes a request, after the run's Keeper has had what it replaces.
func (r *run) swap(ctx context.Context, client *pinot.Client, request publish.Request) error {
	return r.swapSparing(ctx, client, request, nil)
}

func (r *run) swapSparing(ctx context.Context, client *pinot.Client, request publish.Request, spared []string) error {
	request.Progress = r.reportStep
	if r.Keeper == nil || len(request.Segments)+len(request.Replaces) == 0 {
		return publish.Publish(ctx, client, request)
	}
	attempt := request.Attempt
	swap := Swap{
		Table: attempt.Table, Attempt: attempt.Mark(), Added: namesOf(request.Segments), Replaced: append([]string{}, request.Replaces...),
		Span: attempt.Span, Spared: spared,
	}
	for _, name := range swap.Replaced {
		if r.NoCopies {
			break
		}
		r.progress.note("Keeping a copy of what is replaced.")
		if err := download(ctx, client, swap.Table, name, func(archive io.Reader) error { return r.Keeper.Keep(ctx, name, archive) }); err != nil {
			return blameMove(ctx, client, swap.Table, err, name)
		}
	}
	if err := r.Keeper.Intend(ctx, swap); err != nil {
		return err
	}
	return publish.Publish(ctx, client, request)
}

func namesOf(segments []publish.Segment) []string {
	names := make([]string, len(segments))
	for i, built := range segments {
		names[i] = built.Name
	}
	return names
}

func (r *run) reportStep(step publish.Step, done, total int64) {
	stages := map[publish.Step]Stage{publish.Uploading: Uploading, publish.Loading: Publishing, publish.Verifying: Verifying}
	r.progress.update(func(p *Progress) { p.Stage, p.Done, p.Total, p.Note = stages[step], done, total, "" })
}

// download streams a segment's archive to read. A failure of the download comes before what read makes of it.
func download(ctx context.Context, client *pinot.Client, table, name string, read func(io.Reader) error) error {
	from, to := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		err := client.DownloadSegment(ctx, table, name, to)
		to.CloseWithError(err)
		return err
	})
	err := read(from)
	_, _ = io.Copy(io.Discard, from) // a failure here is the download's
	return cmp.Or(group.Wait(), err)
}

// blameMove replaces an error that only follows from one of some segments having left the table.
func blameMove(ctx context.Context, client *pinot.Client, table string, err error, names ...string) error {
	holdings, unread := publish.Holdings(ctx, client, table)
	for _, name := range names {
		if unread == nil && !slices.ContainsFunc(holdings, func(h publish.Holding) bool { return h.Name == name }) {
			return publish.Moved(table, name)
		}
	}
	return err
}

// Settle reports whether a Swap happened. If its attempt was cut short, it reverts the entry and removes the uploads.
// The attempt's process must have stopped.
func Settle(ctx context.Context, client *pinot.Client, swap Swap) (happened bool, err error) {
	// Its tasks outlive it, and a segment that arrived after Pinot had dropped the reverted entry would be visible.
	if slices.ContainsFunc(swap.Added, publish.IsMinions) {
		if err := minion.Await(ctx, client, swap.Table, swap.Attempt); err != nil {
			return false, err
		}
	}
	state, err := publish.Withdraw(ctx, client, swap.Table, swap.Attempt)
	if err != nil || state != "" {
		return state == pinot.Completed, err
	}
	// Either no entry was opened, or Pinot has dropped it since.
	holdings, err := publish.Holdings(ctx, client, swap.Table)
	if err != nil {
		return false, err
	}
	if len(swap.Added) == 0 {
		present, _ := find(holdings, swap.Replaced)
		return len(present) == 0, nil
	}
	present, _ := find(holdings, swap.Added)
	return len(present) > 0, nil
}

// find looks segments up by a name that they have or had, and returns their present names.
func find(holdings []publish.Holding, names []string) (present, missing []string) {
	for _, name := range names {
		if i := slices.IndexFunc(holdings, func(h publish.Holding) bool { return h.Is(name) }); i >= 0 {
			present = append(present, holdings[i].Name)
		} else {
			missing = append(missing, name)
		}
	}
	return present, missing
}
