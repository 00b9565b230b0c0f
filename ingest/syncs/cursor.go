package syncs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"decant/batch"
	"decant/connectors"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/problem"
	"decant/wording"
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
	// Run is the Request's, and Try what was added to it for this load.
	Run string `json:"run,omitempty"`
	Try string `json:"try,omitempty"`
}

const keptIntents = 3

// syncByCursor loads the rows at or after the cursor, less those at the cursor that it has seen. Asking only for later
// rows would lose one that was written with the same value after the last sync.
func (r *Request) syncByCursor(ctx context.Context, source connectors.RowSource) (*Result, error) {
	mark, published, err := r.bookmark(ctx)
	if err != nil {
		return nil, err
	}
	if published != nil {
		if published.Run != "" && published.Run == r.Options.Run {
			return r.recoverReceipt(ctx, source, mark, *published)
		}
		mark = mark.after(published.intent)
		if err := mark.save(ctx, r.Ledger); err != nil {
			return nil, err
		}
	}
	from := mark.Position.cursor()
	if from != nil {
		if from.Column != r.Spec.Sync.Cursor {
			return nil, problem.New(problem.Conflict, "Earlier syncs went by column %s, and another cursor would lose or double rows; "+
				"choose %s again, or no cursor to replace all rows.", from.Column, from.Column).At("sync.cursor")
		}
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
	next := intent{Position: b.position(), Run: r.Options.Run, Try: rand.Text()[:6]}
	next.Input = fmt.Sprintf("%s, sync %d (%s)", e.Name, mark.Loads+1, next.Try)
	mark.Intents = append(mark.Intents[max(0, len(mark.Intents)+1-keptIntents):], next)
	if err := mark.save(ctx, r.Ledger); err != nil {
		return nil, err
	}
	result, err := r.loadExtract(ctx, e, mark, next)
	if err != nil {
		return result, err
	}
	if len(result.AlreadyLoaded) > 0 {
		return nil, problem.New(problem.Unavailable, "An earlier try of this sync finished meanwhile; the next one goes on from there.")
	}
	result.Warnings = append(result.Warnings, b.warnings()...)
	return result, r.conclude(ctx, mark.after(next).save)
}

// loadExtract gives every try at one load the same fingerprint, so that Pinot lets only one of them in; the name tells
// them apart. Tries have different rows, so one must not take another's segments for its own.
func (r *Request) loadExtract(ctx context.Context, e *extract, mark bookmark, try intent) (*Result, error) {
	r.Options.Run = try.Run + try.Try
	e.Name, e.Fingerprint = try.Input, fingerprintOf(r.Options.Owner, "sync", strconv.Itoa(mark.Loads))
	// Without a position all rows were read, so whatever the table has from before is among them or gone.
	result, err := r.load(ctx, []ingest.Input{e.Input}, ingest.Follow{RemoveOthers: mark.Position == nil})
	if err == nil && try.Position != nil {
		result.Cursor = try.Position.Value
	}
	return result, err
}

// recoverReceipt finishes a load that this run published just before its process died. It reads the same rows again,
// for the receipt and the rejected ones; rows that have arrived since are left to the next sync.
func (r *Request) recoverReceipt(ctx context.Context, source connectors.RowSource, mark bookmark, published publication) (*Result, error) {
	b, end := newBoundary(r.Spec.Sync.Cursor, mark.Position), newBoundary(r.Spec.Sync.Cursor, published.Position)
	e, err := r.read(ctx, source, mark.Position.cursor(), func(records *batch.Records) error {
		if err := b.narrow(records); err != nil {
			return err
		}
		return end.keepReached(records)
	})
	if err != nil {
		return nil, err
	}
	defer e.file.Close()
	result, err := r.loadExtract(ctx, e, mark, published.intent)
	if err != nil {
		return result, err
	}
	if found := result.Receipt.Loaded; found != published.rows {
		result.Warnings = append(result.Warnings, fmt.Sprintf("This sync loaded %s and was then interrupted. Its receipt comes from a second reading, "+
			"in which the changed source gave %s.", wording.Count(published.rows, "row", "rows"), wording.Number(found)))
	}
	return result, r.conclude(ctx, mark.after(published.intent).save)
}

// publication is an intent that reached the table.
type publication struct {
	intent
	rows int64
}

// bookmark returns the Ledger's and, if a process published a load and died before it could say so, that load.
func (r *Request) bookmark(ctx context.Context) (mark bookmark, published *publication, err error) {
	stored, err := r.Ledger.Bookmark(ctx)
	if err != nil || len(stored) == 0 {
		return mark, nil, err
	}
	if err := json.Unmarshal(stored, &mark); err != nil || len(mark.Intents) == 0 {
		return mark, nil, err
	}
	if _, err := r.Client.Table(ctx, r.Spec.Name); problem.CodeOf(err) == problem.NotFound {
		return mark, nil, nil
	}
	held, err := publish.Held(ctx, r.Client, r.Spec.Name)
	for _, tried := range mark.Intents {
		if i := slices.IndexFunc(held, func(input publish.Input) bool { return input.Name == tried.Input }); i >= 0 {
			return mark, &publication{tried, held[i].Rows}, nil
		}
	}
	return mark, nil, err
}

func (b bookmark) after(published intent) bookmark {
	return bookmark{Loads: b.Loads + 1, Position: published.Position}
}

func (b bookmark) save(ctx context.Context, ledger Ledger) error {
	stored, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return ledger.SetBookmark(ctx, stored)
}

// forgetPosition is for a full refresh, after which no earlier position says what the table holds.
func (r *Request) forgetPosition(ctx context.Context) error {
	mark, published, err := r.bookmark(ctx)
	if published != nil {
		mark = mark.after(published.intent)
	}
	if err != nil || mark.Position == nil {
		return err
	}
	return mark.after(intent{}).save(ctx, r.Ledger)
}
