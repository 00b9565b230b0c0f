package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"decant/dataset"
	"decant/inference"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// BackfillRequest asks to replace the rows of a range.
type BackfillRequest struct {
	Range Range
	// Inputs may be none, which empties the range.
	Inputs []Input
	// Draft names the table, and may say how to read the inputs.
	Draft dataset.Spec
	// FilterOutside leaves out the input's rows that are not in the range. Otherwise they stop the run.
	FilterOutside bool
	// MoveBoundary has a hybrid table's offline half answer for all of its rows afterwards.
	MoveBoundary bool
	// Approved, if set, is the only plan that may be carried out.
	Approved *Plan
	// Review, if set, sees each plan before it is carried out, and stops the run by returning an error.
	Review func(*Plan) error
}

// FilterOutsideField is the field of the Question about input rows outside the range.
const FilterOutsideField = "filter_outside"

// PlanBackfill reads the whole input and returns what Backfill would do. It changes nothing. A Plan may come with an
// error: one about rows outside the range, or over the error budget.
func PlanBackfill(ctx context.Context, client *pinot.Client, request BackfillRequest, options Options) (plan *Plan, err error) {
	request.Approved, options.ConfirmExpiry = nil, false
	err = tryBackfill(ctx, client, request, options, func(b *backfill) error {
		p, err := b.plan(ctx)
		if err != nil {
			return err
		}
		defer p.release()
		plan = p.Plan
		return cmp.Or(b.sendRejects(b.findings), b.objection)
	})
	return plan, err
}

// Backfill replaces exactly the rows of a range in one step, and returns once queries have confirmed it. If the table
// changes meanwhile it plans again, and with an Approved plan then fails with a *PlanChangedError. It is safe to repeat.
// A Result may come with an error, as for Load.
func Backfill(ctx context.Context, client *pinot.Client, request BackfillRequest, options Options) (result *Result, err error) {
	var reviewed string
	err = tryBackfill(ctx, client, request, options, func(b *backfill) error {
		result = b.result
		if b.objection != nil {
			return cmp.Or(b.sendRejects(b.findings), b.objection)
		}
		if err := b.replace(ctx, &reviewed); err != nil {
			return err
		}
		if err := b.moveBoundary(ctx); err != nil {
			return err
		}
		b.reportHidden(ctx, result)
		return b.sendRejects(b.findings)
	})
	return result, err
}

// backfill is one try, with its input read.
type backfill struct {
	load
	BackfillRequest
	findings *findings
	// result is that of reading, and objection is why its rows must not be published.
	result    *Result
	objection error
}

func tryBackfill(ctx context.Context, client *pinot.Client, request BackfillRequest, options Options, act func(*backfill) error) error {
	options.MustCreate, options.Follow = false, nil
	r, err := newRun(request.Draft, options)
	if err = cmp.Or(err, checkRange(request.Range)); err != nil {
		return err
	}
	if _, err := client.Check(ctx); err != nil {
		return err
	}
	if request.Inputs, err = withFingerprints(ctx, request.Inputs); err != nil {
		return err
	}
	const tries = 4
	for range tries {
		b := &backfill{load: load{run: *r, client: client, draft: request.Draft}, BackfillRequest: request}
		if err = b.readInput(ctx); err == nil {
			err = act(b)
		}
		if b.findings != nil {
			b.findings.release()
		}
		if !errors.Is(err, publish.ErrMoved) && !errors.Is(err, publish.ErrAlreadyHeld) {
			return err
		}
	}
	return keepsChanging(request.Draft.Name)
}

func (b *backfill) readInput(ctx context.Context) (err error) {
	table, err := b.client.Table(ctx, b.draft.Name)
	if err != nil {
		return err
	}
	if _, err := dataset.ClockOf(table); err != nil {
		return err
	}
	if err := b.follow(table); err != nil {
		return err
	}
	b.sieve.span = b.Range.Span()
	if len(b.Inputs) == 0 {
		b.findings, b.result = b.nothingRead(nil), NewResult(*b.existing)
		return nil
	}
	if b.findings, err = b.read(ctx, identify(b.Inputs, b.draft, b.Only), b.draft); err != nil {
		return err
	}
	if b.result, b.objection = b.judge(b.findings); b.result == nil {
		return b.objection
	}
	b.result.Warnings = append(b.result.Warnings, b.warnings...)
	b.objection = cmp.Or(b.checkOutside(), b.objection)
	return nil
}

// nothingRead returns the findings of a run that only removes or moves rows.
func (l *load) nothingRead(inputs []Input) *findings {
	return &findings{outcome: &outcome{}, Proposal: &inference.Proposal{Spec: *l.existing}, inputs: inputs}
}

func (b *backfill) checkOutside() error {
	outlets := b.findings.outlets()
	i := slices.IndexFunc(outlets, func(o *outlet) bool { return o.outside > 0 })
	if i < 0 || b.FilterOutside {
		return nil
	}
	return problem.New(problem.Question, "Nothing was replaced: the input has %s outside the range %s, such as one of %s in %s. Widen the range, or choose to filter them out.",
		wording.Count(b.findings.total(func(t *tally) int64 { return t.outside }), "row", "rows"), b.Range,
		time.UnixMilli(outlets[i].strayTime).UTC().Format(time.RFC3339), outlets[i].strayFile).At(FilterOutsideField)
}

// replace plans and publishes. Reviewed is the fingerprint of the last plan that passed Review.
func (b *backfill) replace(ctx context.Context, reviewed *string) error {
	if done, err := b.resume(ctx); done || err != nil {
		return err
	}
	p, err := b.plan(ctx)
	if err != nil {
		return err
	}
	defer p.release()
	if b.Approved != nil && b.Approved.Fingerprint != p.Fingerprint {
		if len(p.Going)+len(p.Coming)+len(b.Approved.Coming) == 0 { // an earlier attempt emptied the range, and left no segment to say so
			return b.confirmApproved(ctx)
		}
		return b.planAfresh(ctx)
	}
	if b.Review != nil && *reviewed != p.Fingerprint {
		if err := b.Review(p.Plan); err != nil {
			return err
		}
		*reviewed = p.Fingerprint
		if err := p.guard(ctx); err != nil {
			return err
		}
	}
	b.result.Warnings = append(b.result.Warnings, p.notes...)
	return p.publish(ctx, b.result, func(request *publish.Request) {
		// The same file may have been loaded before, or have backfilled another range.
		request.Again, request.Guard = true, p.guard
	})
}

// resume reports whether this very run has published before, and if so confirms that.
func (b *backfill) resume(ctx context.Context) (bool, error) {
	holdings, err := publish.Holdings(ctx, b.client, b.draft.Name)
	for _, h := range holdings {
		if h.Provenance != nil && h.Provenance.Run == b.Run && h.Provenance.Span == b.sieve.span {
			b.result.Segments = append(b.result.Segments, h.Name)
		}
	}
	if len(b.result.Segments) == 0 {
		return false, err
	}
	return true, b.confirmApproved(ctx)
}

// confirmApproved completes the Result of a swap that an earlier attempt made.
func (b *backfill) confirmApproved(ctx context.Context) error {
	if plan := b.Approved; plan != nil {
		b.result.Removed, b.result.Carried = plan.Removed, plan.Carried
		for _, going := range plan.Going {
			b.result.Replaced = append(b.result.Replaced, going.Name)
		}
	}
	b.progress.begin(Verifying, 0, "")
	return confirmSegments(ctx, b.client, b.result)
}

// planAfresh returns a PlanChangedError whose plan takes in the rows that were written since the approved one.
func (b *backfill) planAfresh(ctx context.Context) error {
	b.Approved = nil
	p, err := b.plan(ctx)
	if err != nil {
		return err
	}
	p.release()
	return &PlanChangedError{Plan: p.Plan}
}
