package ingest

import (
	"context"
	"slices"
	"strings"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
)

// rebuiltKey is where a table's custom config holds the Options.Run of the rebuild that created it.
const rebuiltKey = "decant.rebuilt"

// StandIn names the table in which a rebuild is verified before it takes the name of the old one.
func StandIn(table string) string {
	const mostKept = 100
	return strings.TrimRight(table[:min(len(table), mostKept)], "_") + "_rebuild"
}

// RebuildRequest is a change for which every row of an offline table is written again.
type RebuildRequest struct {
	// From and To are resolved. If their names differ, the old table stays, without an owner.
	From, To dataset.Spec
	// Settings are the new table's.
	Settings pinot.Settings
	// Switch records that the new table is verified, and comes before the old one is touched. From then on the rebuild
	// must be repeated, with Switching and without Settings, until it succeeds.
	Switch    func(context.Context) error
	Switching bool
}

type rebuild struct {
	*run
	RebuildRequest
	client *pinot.Client
}

// Rebuild copies a table's rows into a new table, and verifies that while the old one still answers.
func Rebuild(ctx context.Context, client *pinot.Client, request RebuildRequest, options Options) (*Result, error) {
	r, err := newRun(request.To, options)
	if err != nil {
		return nil, err
	}
	b := rebuild{run: r, RebuildRequest: request, client: client}
	dir, err := newScratch(r.TempDir)
	if err != nil {
		return nil, err
	}
	defer dir.remove()
	var copied *tableCopy
	if b.Switching {
		copied, err = b.resume(ctx, dir.path)
	} else {
		copied, err = b.prove(ctx, dir.path)
	}
	if err == nil && copied != nil && b.keepsName() {
		err = b.fill(ctx, b.To.Name, copied)
	}
	if err != nil {
		return nil, err
	}
	return b.conclude(ctx)
}

func (b rebuild) keepsName() bool { return b.From.Name == b.To.Name }

// prove fills and verifies the new table, or the stand-in. A failure leaves only the old table.
func (b rebuild) prove(ctx context.Context, dir string) (*tableCopy, error) {
	copied, err := b.copyTable(ctx, b.From, dir)
	if err != nil {
		return nil, err
	}
	copied.settings = b.Settings
	target := b.To.Name
	if b.keepsName() {
		target = StandIn(target)
	}
	if err = b.fill(ctx, target, copied); err == nil {
		err = b.checkUnchanged(ctx, copied.holdings)
	}
	if err != nil {
		_, _ = Drop(context.WithoutCancel(ctx), b.client, target, b.Owner, nil) // the next try, or deleting the dataset, removes what stays
		return nil, err
	}
	err = b.Switch(ctx)
	// After any other error the switch may have been recorded, and the copy is then needed.
	if code := problem.CodeOf(err); len(problem.All(err)) > 0 && (code == problem.Canceled || code == problem.Conflict) {
		_, _ = Drop(context.WithoutCancel(ctx), b.client, target, b.Owner, nil)
	}
	return copied, err
}

func (b rebuild) checkUnchanged(ctx context.Context, copied []publish.Holding) error {
	now, err := publish.Holdings(ctx, b.client, b.From.Name)
	for _, pair := range [][2][]publish.Holding{{now, copied}, {copied, now}} {
		checksums := map[string]string{}
		for _, h := range pair[0] {
			checksums[h.Name] = h.CRC
		}
		for _, h := range pair[1] {
			if crc, found := checksums[h.Name]; err == nil && (!found || crc != h.CRC) {
				return publish.Moved(b.From.Name, h.Name)
			}
		}
	}
	return err
}

// resume returns the stand-in's rows, or nil if the table has them already.
func (b rebuild) resume(ctx context.Context, dir string) (*tableCopy, error) {
	if !b.keepsName() {
		return nil, nil
	}
	standIn := b.To
	standIn.Name = StandIn(b.To.Name)
	settings, missing := b.client.Settings(ctx, standIn.Name, pinot.Offline)
	present, err := b.client.Settings(ctx, b.To.Name, pinot.Offline)
	if err != nil && problem.CodeOf(err) != problem.NotFound {
		return nil, err
	}
	if present.Custom(rebuiltKey) == b.Run {
		holdings, err := publish.Holdings(ctx, b.client, b.To.Name)
		if err != nil || len(holdings) > 0 || problem.CodeOf(missing) == problem.NotFound {
			return nil, err
		}
	}
	if missing != nil {
		return nil, missing
	}
	copied, err := b.copyTable(ctx, standIn, dir)
	if err == nil {
		copied.settings = settings
	}
	return copied, err
}

// fill makes a table of the copy, in place of any that the owner has under that name. Queries see all its rows or none.
func (b rebuild) fill(ctx context.Context, table string, copied *tableCopy) error {
	b.progress.begin(Uploading, 0, "Creating table "+table+".")
	if _, err := Drop(ctx, b.client, table, b.Owner, b.progress.note); err != nil {
		return err
	}
	settings := copied.settings.WithCustom(ownerKey, b.Owner).WithCustom(rebuiltKey, b.Run)
	if err := b.client.CreateTableLike(ctx, table, settings, b.progress.note); err != nil {
		return err
	}
	attempt := copied.set.attempt
	attempt.Table = table
	return publish.Publish(ctx, b.client, publish.Request{
		Attempt: attempt, Segments: slices.Clone(copied.set.segments), Nulls: copied.nulls,
		Progress: func(step publish.Step, done, total int64) {
			b.reportStep(step, done, total)
			b.progress.note("Filling table " + table + ".")
		},
	})
}

func (b rebuild) conclude(ctx context.Context) (*Result, error) {
	holdings, err := publish.Holdings(ctx, b.client, b.To.Name)
	if err != nil {
		return nil, err
	}
	result := NewResult(b.To)
	for _, h := range holdings {
		result.Segments, result.Carried = append(result.Segments, h.Name), result.Carried+h.Rows
	}
	if err := confirmSegments(ctx, b.client, result); err != nil {
		return nil, err
	}
	if b.keepsName() {
		_, err = Drop(ctx, b.client, StandIn(b.To.Name), b.Owner, b.progress.note)
	} else if err = Claim(ctx, b.client, b.From.Name, ""); problem.CodeOf(err) == problem.NotFound {
		err = nil
	}
	return result, err
}

// Claim gives an offline table to an owner, as in Options, or with "" to none.
func Claim(ctx context.Context, client *pinot.Client, table, owner string) error {
	return client.SetCustom(ctx, table, ownerKey, owner)
}

// OwnerIn is OwnerOf for a table's settings.
func OwnerIn(settings pinot.Settings) string { return settings.Custom(ownerKey) }
