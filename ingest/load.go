package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// errOvertaken means that another run created the table or loaded some of the input first, so this one must look again.
var errOvertaken = errors.New("overtaken by another run")

// Load appends the inputs to the table that the draft names, creating it if it is absent, and returns once a query has
// confirmed the receipt. Inputs that the table holds are passed over, so a Load is safe to repeat. Over the error
// budget it returns a Result as well as an error, and publishes nothing.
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
		if result, err := l.try(ctx, inputs); !errors.Is(err, errOvertaken) {
			return result, err
		}
	}
	return nil, problem.New(problem.Conflict, "Other runs keep changing table %s; try again when they have finished.", draft.Name)
}

// load is one try of Load.
type load struct {
	run
	client *pinot.Client
	draft  dataset.Spec
	// stale says that the table exists, but is an empty one that an earlier run of the same owner left.
	stale bool
	// held are the inputs that are passed over, and published says that this very run has published the others before.
	held      []Input
	published bool
	warnings  []string
}

func (l *load) try(ctx context.Context, inputs []Input) (*Result, error) {
	if err := l.findTable(ctx); err != nil {
		return nil, err
	}
	inputs, err := l.withoutHeld(ctx, identify(inputs, l.draft, l.Only))
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 && len(l.held) > 0 {
		return l.conclude(ctx, newResult(*l.existing))
	}
	f, err := l.read(ctx, inputs, l.draft)
	if err != nil {
		return nil, err
	}
	defer f.release()
	result, err := l.judge(f)
	if err == nil {
		result.Segments, err = l.publish(ctx, f)
	}
	if result == nil || errors.Is(err, errOvertaken) {
		return nil, err
	}
	if err = cmp.Or(err, l.sendRejects(f)); err != nil {
		return result, err
	}
	return l.conclude(ctx, result)
}

// findTable makes the draft follow the table, if there is one.
func (l *load) findTable(ctx context.Context) error {
	table, err := l.client.Table(ctx, l.draft.Name)
	if problem.CodeOf(err) == problem.NotFound {
		return nil
	} else if err != nil {
		return err
	}
	if l.MustCreate {
		if ownerOf(table) != l.Owner {
			return nameTaken(l.draft.Name)
		}
		segments, err := l.client.Segments(ctx, l.draft.Name)
		if l.stale = len(segments) == 0; l.stale || err != nil {
			return err
		}
	}
	existing, err := dataset.FromTable(table)
	if err != nil {
		return err
	}
	l.existing = &existing
	l.draft, err = l.draft.Onto(existing)
	return err
}

// withoutHeld returns the inputs that are to be read.
func (l *load) withoutHeld(ctx context.Context, inputs []Input) ([]Input, error) {
	if l.existing == nil {
		return inputs, nil
	}
	held, err := publish.Held(ctx, l.client, l.draft.Name)
	if err != nil {
		return nil, err
	}
	fingerprints, names := indexInputs(held)
	var own map[string]bool
	if slices.ContainsFunc(inputs, func(input Input) bool { return fingerprints[input.Fingerprint] }) {
		if held, err = publish.HeldByRun(ctx, l.client, l.draft.Name, l.Run); err != nil {
			return nil, err
		}
		own, _ = indexInputs(held)
	}
	l.published = len(own) > 0
	var fresh []Input
	var changed []string
	for _, input := range inputs {
		switch {
		case fingerprints[input.Fingerprint] && !l.Again && !own[input.Fingerprint]:
			l.held = append(l.held, input)
			continue
		case names[input.Name] && !fingerprints[input.Fingerprint] && l.Only == nil:
			changed = append(changed, input.Name)
		}
		fresh = append(fresh, input)
	}
	if len(changed) > 0 {
		l.warnings = append(l.warnings, fmt.Sprintf("The table also holds the rows of an earlier version of %s; a load adds rows and replaces none.", wording.List(changed)))
	}
	if len(l.held) > 0 && totalSize(fresh) == 0 {
		return nil, nil
	}
	return fresh, nil
}

func indexInputs(inputs []publish.Input) (fingerprints, names map[string]bool) {
	fingerprints, names = map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		fingerprints[input.Fingerprint], names[input.Name] = true, true
	}
	return fingerprints, names
}

// publish builds the segments, creates the table if need be, and returns the names of what it published.
func (l *load) publish(ctx context.Context, f *findings) ([]string, error) {
	if l.published { // the rows were read again only for their receipt
		l.progress.begin(Verifying, 0, "")
		return []string{}, publish.Confirm(ctx, l.client, l.draft.Name, publishedInputs(f.inputs))
	}
	dir, err := os.MkdirTemp(l.TempDir, "decant-segments-")
	if err != nil {
		return nil, diskProblem(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the load stands either way
	set := l.planSegments(f)
	if err := set.build(ctx, dir); err != nil {
		return nil, err
	}
	if l.existing == nil {
		if err := l.createTable(ctx, f.Spec); err != nil {
			return nil, err
		}
	}
	request := publish.Request{Attempt: set.attempt, Segments: set.segments, Again: l.Again, Nulls: map[string]int64{}, Progress: l.reportStep}
	for i, column := range f.Spec.Mapping.Stored() {
		request.Nulls[column.Name] = f.nulls(i)
	}
	if err = publish.Publish(ctx, l.client, request); errors.Is(err, publish.ErrAlreadyHeld) {
		return nil, errOvertaken
	} else if err != nil {
		return []string{}, err
	}
	return set.names(), nil
}

func (l *load) createTable(ctx context.Context, spec dataset.Spec) error {
	l.progress.begin(Uploading, 0, "")
	if l.stale {
		if err := l.client.DeleteTable(ctx, spec.Name, l.progress.note); err != nil {
			return err
		}
	}
	config := spec.TableConfig()
	if l.Owner != "" {
		config.Metadata.CustomConfigs[ownerKey] = l.Owner
	}
	err := l.client.CreateTable(ctx, spec.Schema(), config, l.progress.note)
	if problem.CodeOf(err) == problem.Conflict {
		if _, lookupErr := l.client.Table(ctx, spec.Name); lookupErr == nil {
			return errOvertaken
		}
	}
	return err
}

func (l *load) reportStep(step publish.Step, done, total int64) {
	stages := map[publish.Step]Stage{publish.Uploading: Uploading, publish.Loading: Publishing, publish.Verifying: Verifying}
	l.progress.update(func(p *Progress) { p.Stage, p.Done, p.Total, p.Note = stages[step], done, total, "" })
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
