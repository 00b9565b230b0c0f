package ingest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"decant/dataset"
	"decant/ingest/minion"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// delegation is a load whose files Pinot's minions read.
type delegation struct {
	*load
	plan   *minionPlan
	result *Result
	// built are the minions' segments, in the order of the plan's files.
	built []publish.Segment
	done  int
	// expired names the files whose rows are all older than the table's retention.
	expired []string
}

// delegate is the minion engine. Like the direct one it publishes through one lineage entry, and verifies by query.
func (l *load) delegate(ctx context.Context, inputs []Input) (*Result, error) {
	if l.MinionAccess == nil {
		return nil, notForMinions()
	}
	if names := slices.Sorted(maps.Keys(l.sieve.masks)); len(names) > 0 {
		return nil, problem.New(problem.Conflict, "A backfill has replaced some rows of %s, and Pinot's minions would bring them back. Sync once with the direct engine.",
			wording.List(names)).At(dataset.EngineField)
	}
	access, err := l.MinionAccess(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := l.planMinions(ctx, l.client, inputs, l.draft)
	if err != nil {
		return nil, err
	}
	d := &delegation{load: l, plan: plan, result: NewResult(plan.Spec)}
	if d.result.NewFields, err = l.checkDrift(plan.findings); err != nil {
		d.result.Spec = *l.existing
		return d.result, err
	}
	warnings := describeFields(plan.files(), plan.Spec.Mapping)
	if l.published {
		err = d.recount(ctx)
	} else {
		err = d.publish(ctx, access)
	}
	if errors.Is(err, publish.ErrAlreadyHeld) {
		return nil, errOvertaken
	} else if err != nil {
		return nil, err
	}
	if len(d.expired) > 0 {
		warnings = append(warnings, "All rows of "+wording.List(d.expired)+" are older than the table's retention, so Pinot deletes them within hours.")
	}
	receipt := &d.result.Receipt
	receipt.Read = receipt.Loaded
	d.result.Uncounted, _ = minion.Uncounted(plan.Spec.Mapping)
	d.result.Warnings = slices.Concat(plan.notes, d.result.Warnings, warnings)
	return l.conclude(ctx, d.result)
}

// recount makes the receipt of a run that has published before, and then stopped.
func (d *delegation) recount(ctx context.Context) error {
	d.progress.begin(Verifying, 0, "")
	held, err := publish.Held(ctx, d.client, d.draft.Name)
	if err != nil {
		return err
	}
	var inputs []Input
	for _, file := range d.plan.chosen {
		if i := slices.IndexFunc(held, func(input publish.Input) bool { return input.Fingerprint == file.Fingerprint }); i >= 0 {
			d.result.Receipt.Loaded += held[i].Rows
		}
		inputs = append(inputs, file.Input)
	}
	return publish.Confirm(ctx, d.client, d.draft.Name, publishedInputs(inputs))
}

func (d *delegation) publish(ctx context.Context, access pinot.S3Access) error {
	d.progress.note("Waiting for the tasks of an earlier attempt to end.")
	if err := minion.Settle(ctx, d.client, d.draft.Name); err != nil && (d.existing != nil || problem.CodeOf(err) != problem.NotFound) {
		return err
	}
	// Merging small segments would take their rows through this machine.
	d.rewrite.segments = slices.DeleteFunc(d.rewrite.segments, func(h publish.Holding) bool {
		return h.Provenance != nil && !slices.ContainsFunc(h.Provenance.Inputs, d.rewrite.leaves)
	})
	// A replaced segment of the direct engine may also hold other files' rows, which are built here.
	d.Crew, d.plan.outcome = nil, &outcome{}
	a, err := d.assemble(ctx, d.plan.findings, d.rewrite)
	if err != nil {
		return err
	}
	defer a.release()
	a.fit = func() error { return d.fitTable(ctx, d.plan.Spec) }
	err = a.publish(ctx, d.result, func(request *publish.Request) {
		carried := request.Segments
		batch := d.batch(request.Attempt, len(carried), access)
		request.Segments, request.Again, request.Nulls = slices.Concat(carried, d.built), d.Again, nil
		request.Deliver = func(ctx context.Context, stillOpen func(context.Context) error) ([]publish.Segment, error) {
			err := d.deliver(ctx, batch, carried, stillOpen)
			return slices.Concat(carried, d.built), err
		}
	})
	d.result.Segments = append(d.result.Segments, namesOf(d.built)...)
	return err
}

// batch names the minions' segments, numbering them from first, and returns their tasks.
func (d *delegation) batch(attempt publish.Attempt, first int, access pinot.S3Access) *minion.Batch {
	batch := &minion.Batch{Client: d.client, Attempt: attempt, Built: d.accept, Waiting: d.report}
	for n, file := range d.plan.chosen {
		name := attempt.MinionSegmentName(first+n, file.Fingerprint)
		d.built = append(d.built, publish.Segment{Name: name})
		batch.Tasks = append(batch.Tasks, pinot.FileTask{
			Segment: name, URL: file.Name, Format: file.Format, ReaderOptions: file.Options, Config: file.config, S3: access,
		})
	}
	return batch
}

func (d *delegation) deliver(ctx context.Context, batch *minion.Batch, carried []publish.Segment, stillOpen func(context.Context) error) error {
	var bytes int64
	for _, file := range d.plan.chosen {
		bytes += file.Size
	}
	d.progress.begin(Reading, bytes, "")
	failures, err := batch.Run(ctx, stillOpen)
	if err != nil {
		return err
	}
	if len(failures) > 0 {
		return d.blame(ctx, failures)
	}
	for _, built := range carried {
		if err := stillOpen(ctx); err != nil {
			return err
		}
		if err := d.client.UploadSegment(context.WithoutCancel(ctx), d.draft.Name, built.Path, func(int64) {}); err != nil {
			return err
		}
	}
	return nil
}

func (d *delegation) report(idle bool) {
	note := fmt.Sprintf("Pinot's minions have built %s of %s.", wording.Number(d.done), wording.Count(len(d.built), "file", "files"))
	if idle {
		note += " Waiting for a minion to be free."
	}
	d.progress.note(note)
}

// accept counts the segment that a minion has pushed. If it is not what it should be, the error is BadInput.
func (d *delegation) accept(ctx context.Context, n int) error {
	file, built := d.plan.chosen[n], &d.built[n]
	records, err := d.client.SegmentMetadata(ctx, d.draft.Name, []string{built.Name})
	if err != nil {
		return err
	}
	record, found := records[built.Name]
	switch {
	case !found:
		return problem.New(problem.BadInput, "its task succeeded, but Pinot has no segment %s", built.Name)
	case file.rows >= 0 && record.Rows != file.rows:
		return problem.New(problem.BadInput, "Pinot made %s of it, where Decant makes %s; use the direct engine",
			wording.Count(record.Rows, "row", "rows"), wording.Number(file.rows))
	case record.Rows > 0 && n == slices.IndexFunc(d.plan.chosen, func(other *minionFile) bool { return other.Format == file.Format && other.rows != 0 }):
		warning, err := d.compareBuilt(ctx, file, built.Name, record.Bytes)
		if err != nil {
			return err
		}
		if warning != "" {
			d.result.Warnings = append(d.result.Warnings, warning)
		}
	}
	if record.Rows > 0 && record.EndTime > 0 && record.EndTime < d.sieve.expiry {
		d.expired = append(d.expired, file.Name)
	}
	built.Rows, d.done = record.Rows, d.done+1
	d.result.Receipt.Loaded += record.Rows
	d.progress.advance(file.Size, record.Rows)
	return nil
}
