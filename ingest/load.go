package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"decant/dataset"
	"decant/ingest/minion"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// errOvertaken means that another run created or changed the table first, so this one must look again.
var errOvertaken = errors.New("overtaken by another run")

// Load appends the inputs to the table that the draft names, creating it if it is absent, and returns once a query has
// confirmed the receipt. Inputs that the table holds are passed over, so a Load is safe to repeat. A Result may come
// with an error, such as one over the error budget; nothing is then published, unless the code is Unverified.
func Load(ctx context.Context, client *pinot.Client, inputs []Input, draft dataset.Spec, options Options) (*Result, error) {
	r, err := newRun(draft, options)
	if err != nil {
		return nil, err
	}
	if _, err := client.Check(ctx); err != nil {
		return nil, err
	}
	if inputs, err = withFingerprints(ctx, inputs); err != nil {
		return nil, err
	}
	const tries = 3
	for range tries {
		l := load{run: *r, client: client, draft: draft}
		if result, err := l.try(ctx, inputs); !isOvertaken(err) {
			return result, err
		}
	}
	return nil, keepsChanging(draft.Name)
}

func isOvertaken(err error) bool {
	return errors.Is(err, errOvertaken) || errors.Is(err, publish.ErrMoved)
}

func keepsChanging(table string) *problem.Error {
	return problem.New(problem.Conflict, "Other runs keep changing table %s; try again when they have finished.", table)
}

// load is one try of Load.
type load struct {
	run
	client *pinot.Client
	draft  dataset.Spec
	// table is nil if there is none yet.
	table *pinot.Table
	// stale says that the table exists, but is an empty one that a failed first run of the same owner left.
	stale bool
	// held are the inputs that are passed over, and published says that this very run has published the others before.
	held      []Input
	published bool
	// widensBackfill says that a sync loads the rest of an input from which a range was backfilled.
	widensBackfill bool
	rewrite        rewrite
	warnings       []string
}

func (l *load) try(ctx context.Context, inputs []Input) (*Result, error) {
	if err := l.findTable(ctx); err != nil {
		return nil, err
	}
	inputs, err := l.compare(ctx, identify(inputs, l.draft, l.Only))
	if err != nil {
		return nil, err
	}
	if l.draft.Sync.Engine == dataset.Minion && totalSize(inputs) > 0 {
		return l.delegate(ctx, inputs)
	}
	var f *findings
	switch isEmpty := totalSize(inputs) == 0; {
	case isEmpty && l.rewrite.removes:
		f = l.nothingRead(inputs)
	case isEmpty && l.existing != nil && (len(l.held) > 0 || l.Follow != nil):
		return l.conclude(ctx, NewResult(*l.existing))
	default:
		if f, err = l.read(ctx, inputs, l.draft); err != nil {
			return nil, err
		}
	}
	defer f.release()
	newFields, err := l.checkDrift(f)
	if err != nil {
		result := NewResult(*l.existing)
		result.NewFields = newFields
		return result, err
	}
	result, err := l.judge(f)
	if err == nil {
		err = cmp.Or(l.checkReplacements(f), l.checkHeldKeys(ctx, f))
	}
	if err == nil {
		result.NewFields, err = newFields, l.publish(ctx, f, result)
	}
	if result == nil || isOvertaken(err) {
		return nil, err
	}
	if err = cmp.Or(err, l.sendRejects(f)); err != nil {
		return result, err
	}
	return l.conclude(ctx, result)
}

// findTable makes the draft follow the table, if there is one.
func (l *load) findTable(ctx context.Context) error {
	l.sieve.expiry = expiryOf(l.draft.TableConfig().Retention())
	table, err := l.client.Table(ctx, l.draft.Name)
	if problem.CodeOf(err) == problem.NotFound {
		return nil
	} else if err != nil {
		return err
	}
	if l.MustCreate && ownerOf(table) != l.Owner {
		return nameTaken(l.draft.Name)
	}
	if l.MustCreate && l.draft.Mapping.IsOpen() {
		segments, err := l.client.Segments(ctx, l.draft.Name)
		if l.stale = len(segments) == 0; l.stale || err != nil {
			return err
		}
	}
	return l.follow(table)
}

// follow makes the draft fit the table.
func (l *load) follow(table *pinot.Table) error {
	existing, err := dataset.FromTable(table)
	if err != nil {
		return err
	}
	if wanted, actual := l.draft.Table.Replication, table.TableConfig.Segments.Replication; wanted > 0 && strconv.Itoa(wanted) != actual {
		l.warnings = append(l.warnings, fmt.Sprintf("Table %s keeps its replication of %s, since a load does not change it.", l.draft.Name, actual))
	}
	if table.Hybrid { // the time boundary is worked out from the staged rows, so they must be here
		l.Crew = nil
	}
	l.table, l.existing, l.sieve.expiry = table, &existing, expiryOf(table.TableConfig.Retention())
	if l.draft.Sync.Engine == dataset.Minion {
		l.draft = minion.Refit(l.draft, existing)
	}
	if l.draft, err = l.draft.Onto(existing); err != nil {
		return err
	}
	l.draft, err = l.draft.WithTransformsOf(table)
	if l.Follow != nil {
		l.draft.Mapping.AddFields = l.draft.Sync.OnDrift == dataset.AddColumns
		l.draft.Mapping.Reconsider(existing.Mapping.Columns)
	}
	return err
}

// compare holds the inputs against what the table has, and returns those that are to be read.
func (l *load) compare(ctx context.Context, inputs []Input) ([]Input, error) {
	if l.existing == nil {
		return inputs, nil
	}
	holdings, err := publish.Holdings(ctx, l.client, l.draft.Name)
	if err != nil {
		return nil, err
	}
	if l.Follow != nil {
		l.rewrite, l.sieve.masks = l.Follow.plan(holdings, inputs, l.draft.Table), l.Follow.masks(holdings, inputs)
	}
	fingerprints, own, likeness := map[string]bool{}, map[string]bool{}, lookalikes{}
	for _, h := range slices.DeleteFunc(holdings, func(h publish.Holding) bool { return h.Provenance == nil }) {
		for _, held := range h.Provenance.Inputs {
			if l.Follow != nil && isBackfill(held) {
				l.widensBackfill = l.widensBackfill || slices.ContainsFunc(inputs, func(input Input) bool { return input.Fingerprint == held.Fingerprint })
				continue
			}
			fingerprints[held.Fingerprint] = true
			own[held.Fingerprint] = own[held.Fingerprint] || h.Provenance.Run == l.Run
			likeness.add(held)
		}
	}
	// A sync that is repeated may find more to do than it did, and must then pass over its own inputs like any others.
	hasMore := l.rewrite.removes || slices.ContainsFunc(inputs, func(input Input) bool { return input.Size > 0 && !fingerprints[input.Fingerprint] })
	if l.Follow != nil && hasMore {
		clear(own)
	}
	var fresh []Input
	var alike []string
	for _, input := range inputs {
		switch isHeld := fingerprints[input.Fingerprint]; {
		case own[input.Fingerprint]:
			l.published = true
		case isHeld && !l.Again:
			l.held = append(l.held, input)
			continue
		case !isHeld && l.Only == nil && l.Follow == nil && likeness.has(input):
			alike = append(alike, input.Name)
		}
		fresh = append(fresh, input)
	}
	if len(alike) > 0 {
		l.warnings = append(l.warnings, fmt.Sprintf("The table also holds what looks like an earlier version of %s; a load adds rows and replaces none.", wording.List(alike)))
	}
	return fresh, nil
}

// conclude confirms that the inputs which were passed over are indeed there.
func (l *load) conclude(ctx context.Context, result *Result) (*Result, error) {
	result.Warnings = append(result.Warnings, l.warnings...)
	if len(l.held) > 0 {
		l.progress.begin(Verifying, 0, "")
		if err := publish.Confirm(ctx, l.client, result.Table, publishedInputs(l.held)); err != nil {
			return result, err
		}
		for _, input := range l.held {
			result.AlreadyLoaded = append(result.AlreadyLoaded, input.Name)
		}
	}
	result.Verified = true
	return result, nil
}
