package syncs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"decant/connectors"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/problem"
)

// bookmark is what a Ledger keeps for a dataset with a cursor.
type bookmark struct {
	// Loads counts the syncs that have loaded rows.
	Loads    int       `json:"loads"`
	Position *position `json:"position,omitempty"`
	// Intents are the latest tries at the next load. Pinot tells which of them, if any, was published.
	Intents []intent `json:"intents,omitempty"`
}

type intent struct {
	Input    string    `json:"input"`
	Position *position `json:"position"`
}

const keptIntents = 3

// syncByCursor loads the rows at or after the cursor, less those at the cursor that it has seen. Asking only for later
// rows would lose one that was written with the same value after the last sync.
func (r *Request) syncByCursor(ctx context.Context, source connectors.RowSource) (*Result, error) {
	mark, err := r.bookmark(ctx)
	if err != nil {
		return nil, err
	}
	var from *connectors.Cursor
	if p := mark.Position; p != nil {
		if p.Column != r.Spec.Sync.Cursor {
			return nil, problem.New(problem.Conflict, "Earlier syncs went by column %s, and another cursor would lose or double rows; "+
				"choose %s again, or no cursor to replace all rows.", p.Column, p.Column).At("sync.cursor")
		}
		from = &connectors.Cursor{Column: p.Column, Value: p.Value}
		if err := r.requireTable(ctx); err != nil {
			return nil, err
		}
	}
	b := newBoundary(r.Spec.Sync.Cursor, mark.Position)
	e, err := r.read(ctx, source, from, b.narrow)
	if err != nil {
		return nil, err
	}
	defer e.file.Close()
	if e.rows == 0 && from != nil {
		return &Result{Result: ingest.NewResult(r.Spec), UpToDate: true, Cursor: from.Value}, nil
	}
	// Every try at one load has the same fingerprint, so Pinot lets only one of them in; the name tells them apart.
	// Tries have different rows, so one must not take another's segments for its own.
	try := rand.Text()[:6]
	e.Name, r.Options.Run = fmt.Sprintf("%s, sync %d (%s)", e.Name, mark.Loads+1, try), r.Options.Run+try
	e.Fingerprint = fingerprintOf(r.Options.Owner, "sync", strconv.Itoa(mark.Loads))
	next := b.position()
	mark.Intents = append(mark.Intents[max(0, len(mark.Intents)+1-keptIntents):], intent{Input: e.Name, Position: next})
	if err := r.save(ctx, mark); err != nil {
		return nil, err
	}
	// Without a position all rows were read, so whatever the table has from before is among them or gone.
	result, err := r.load(ctx, []ingest.Input{e.Input}, ingest.Follow{RemoveOthers: from == nil})
	if err != nil {
		return result, err
	}
	if len(result.AlreadyLoaded) > 0 {
		return nil, problem.New(problem.Unavailable, "An earlier try of this sync finished meanwhile; the next one goes on from there.")
	}
	if result.Warnings = append(result.Warnings, b.warnings()...); next != nil {
		result.Cursor = next.Value
	}
	return result, r.save(context.WithoutCancel(ctx), bookmark{Loads: mark.Loads + 1, Position: next})
}

// bookmark returns the Ledger's, moved on if a load was published and its process died before it could say so.
func (r *Request) bookmark(ctx context.Context) (mark bookmark, err error) {
	stored, err := r.Ledger.Bookmark(ctx)
	if err != nil || len(stored) == 0 {
		return mark, err
	}
	if err := json.Unmarshal(stored, &mark); err != nil || len(mark.Intents) == 0 {
		return mark, err
	}
	if _, err := r.Client.Table(ctx, r.Spec.Name); problem.CodeOf(err) == problem.NotFound {
		return mark, nil
	}
	held, err := publish.Held(ctx, r.Client, r.Spec.Name)
	if err != nil {
		return mark, err
	}
	for _, tried := range mark.Intents {
		if slices.ContainsFunc(held, func(input publish.Input) bool { return input.Name == tried.Input }) {
			mark = bookmark{Loads: mark.Loads + 1, Position: tried.Position}
			return mark, r.save(ctx, mark)
		}
	}
	return mark, nil
}

func (r *Request) save(ctx context.Context, mark bookmark) error {
	stored, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return r.Ledger.SetBookmark(ctx, stored)
}

// forgetPosition is for a full refresh, after which no earlier position says what the table holds.
func (r *Request) forgetPosition(ctx context.Context) error {
	mark, err := r.bookmark(ctx)
	if err != nil || mark.Position == nil {
		return err
	}
	return r.save(ctx, bookmark{Loads: mark.Loads + 1})
}
