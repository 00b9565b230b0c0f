package ingest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"decant/dataset"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// Options adjust Build and Load.
type Options struct {
	// Run is recorded in each segment. Repeating a Run after a crash doubles nothing, even with Again.
	Run string
	// Again loads inputs that the table already holds.
	Again bool
	// Owner is stored with a table that the load creates. MustCreate refuses a table that has another.
	Owner      string
	MustCreate bool
	// TempDir holds the rows and segments of the run; the default is the system's.
	TempDir string
	// Progress is called often, by one goroutine at a time, and must be quick.
	Progress func(Progress)
	// Rejects receives every rejected row once, in order, when all have been read.
	Rejects func(Reject) error
	// Only limits the run to some records, each given by the File and the Key of its Reject.
	Only map[string][]int64
	// Strict refuses a draft that speaks of fields which the input lacks, as a slip on a command line would.
	Strict bool
	// Follow is set by a sync.
	Follow *Follow
	// Keeper, if set, is given what the run replaces, so that it can be undone.
	Keeper Keeper
	// NoCopies has the Keeper record the run's Swaps, and hands it no segment.
	NoCopies bool
	// Crew, if set, shares the reading and building of a large run.
	Crew *Crew
	// MinionAccess says how Pinot reaches the inputs. Without it, a Spec cannot choose the minion engine.
	MinionAccess func(context.Context) (pinot.S3Access, error)
	// ConfirmExpiry stops the run with a Question if some of its rows are older than the table's retention.
	ConfirmExpiry bool
}

// run is what Build and Load share: the way from inputs to staged rows that are fit to publish.
type run struct {
	Options
	progress *reporter
	// existing is the Spec of the table that is being added to, if any.
	existing *dataset.Spec
	sieve    sieve
}

func newRun(spec dataset.Spec, options Options) (*run, error) {
	if err := checkDraft(spec); err != nil {
		return nil, err
	}
	if err := dataset.CheckTableName(spec.Name); err != nil {
		return nil, err
	}
	if options.Run == "" {
		options.Run = strings.ToLower(rand.Text())
	}
	sweepScratch(options.TempDir)
	r := &run{Options: options, progress: newReporter(options.Progress)}
	r.progress.begin(Checking, 0, "")
	return r, nil
}

// read stages the rows of the inputs. The caller releases the findings.
func (r *run) read(ctx context.Context, inputs []Input, draft dataset.Spec) (*findings, error) {
	s := survey{
		inputs: inputs, draft: draft, existing: r.existing, only: r.Only, tempDir: r.TempDir, progress: r.progress, crew: r.Crew, sieve: r.sieve,
		equip: func(o *outlet, _ dataset.Spec) error {
			o.sieve = r.sieve
			if err := o.stageIn(r.TempDir); err != nil || r.Rejects == nil {
				return err
			}
			return o.rejects.keepAllIn(r.TempDir)
		},
	}
	return s.run(ctx)
}

// NewResult returns the Result of a run that did nothing.
func NewResult(spec dataset.Spec) *Result {
	return &Result{
		Table: spec.Name, Spec: spec, Segments: []string{}, Replaced: []string{}, AlreadyLoaded: []string{},
		Rejects: []Reject{}, RejectCauses: []RejectCause{}, Warnings: []string{},
	}
}

// judge returns the Result so far, and an error if the rows must not be published.
func (r *run) judge(f *findings) (*Result, error) {
	if len(f.Questions) > 0 {
		question := f.Questions[0]
		text := question.Text + " " + question.Remedy
		if more := len(f.Questions) - 1; more > 0 {
			text += fmt.Sprintf(" %s open; decant inspect lists them all.", wording.Count(more, "more question is", "more questions are"))
		}
		return nil, problem.New(problem.Question, "%s", text)
	}
	if r.Strict && len(f.unmatched) > 0 {
		return nil, problem.New(problem.Invalid, "%s", f.unmatched[0])
	}
	if err := f.problems().Err(); err != nil {
		return nil, f.AtDraft(err)
	}
	result := NewResult(f.Spec)
	result.Receipt, result.Warnings = f.receipt(), append(result.Warnings, f.warnings...)
	result.Rejects, result.RejectCauses = f.rejects()
	result.Advice = f.Advice
	if result.Receipt.Read == 0 && r.existing == nil {
		return nil, problem.New(problem.BadInput, "The input has no rows to judge its columns by; give a file that has some.")
	}
	return result, cmp.Or(checkBudget(result), r.judgeFit(f, result))
}

// sendRejects waits until the run's end is certain, since a run that starts over would send them twice.
func (r *run) sendRejects(f *findings) error {
	for _, outlet := range f.outlets() {
		if r.Rejects != nil {
			if err := outlet.rejects.replay(r.Rejects); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkBudget(result *Result) error {
	receipt := result.Receipt
	rows := receipt.Read + receipt.Unnested
	if rows != receipt.Loaded+receipt.Filtered+receipt.Rejected {
		return problem.New(problem.Internal, "The receipt does not add up (%+v), so nothing was published; please report this.", receipt)
	}
	budget, err := dataset.ParseBudget(result.Spec.Mapping.MaxRejected)
	if err != nil || receipt.Rejected == 0 || (receipt.Loaded > 0 && receipt.Rejected <= budget.Allowed(rows)) {
		return err
	}
	example := result.RejectCauses[0].Examples[0]
	where := fmt.Sprintf("%s, line %d", example.File, example.Line)
	if example.Column != "" {
		where += ", column " + example.Column
	}
	verdict, remedy := "more than the error budget ("+budget.String()+")", "Mend the input or the mapping, or raise the budget (--max-rejected)."
	if receipt.Loaded == 0 {
		verdict, remedy = "which leaves none to load", "Mend the input or the mapping."
	}
	return problem.New(problem.OverBudget, "Nothing was published: %s of %s rejected, %s. For example, %s: %s %s",
		wording.Number(receipt.Rejected), wording.Count(rows, "row was", "rows were"), verdict, where, example.Reason, remedy).At("mapping.max_rejected")
}
