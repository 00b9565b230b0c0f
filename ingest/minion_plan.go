package ingest

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest/minion"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
	"decant/wording"
)

// MaxMinionFiles bounds one run of the minion engine: each file is a task, which Pinot keeps in ZooKeeper for a day.
const MaxMinionFiles = 1000

// parallelFiles is how many files of a bucket are opened at once for a little of each.
const parallelFiles = 8

// mostFileFaults keeps a fault that all files share from filling the page.
const mostFileFaults = 5

// minionPlan is what Pinot's minions are to do. Its findings are from a sample.
type minionPlan struct {
	*findings
	chosen []*minionFile
	notes  []string
}

// MinionVerdict is what the minion engine makes of a draft.
type MinionVerdict struct {
	// Spec is the resolved one, in which columns may have had to take other names.
	Spec dataset.Spec
	// Notes explain those, and what the receipt cannot count.
	Notes []string
}

// CheckMinion judges whether the cluster's minions would store of these inputs what Decant would. If not, its error is
// a problem.List. existing is the Spec of the table that the rows would be added to, or nil.
func CheckMinion(ctx context.Context, client *pinot.Client, inputs []Input, draft dataset.Spec, existing *dataset.Spec, tempDir string) (MinionVerdict, error) {
	r := run{Options: Options{TempDir: tempDir}, existing: existing}
	plan, err := r.planMinions(ctx, client, inputs, draft)
	if err != nil {
		return MinionVerdict{}, err
	}
	return MinionVerdict{Spec: plan.Spec, Notes: plan.notes}, nil
}

// MinionAccess returns how Pinot reaches a path of a source, which must have been listed.
func MinionAccess(source connectors.DataSourceExplorer, path string) (pinot.S3Access, error) {
	sharer, ok := source.(connectors.Sharer)
	if !ok {
		return pinot.S3Access{}, notForMinions()
	}
	access, err := sharer.Access(path)
	if err != nil {
		return pinot.S3Access{}, problem.New(problem.Invalid, "%s", err).At(dataset.EngineField)
	}
	return pinot.S3Access(access), nil
}

func notForMinions() error {
	return problem.New(problem.Invalid, "Pinot's minions can fetch only files in S3, through a connection. Use the direct engine.").At(dataset.EngineField)
}

func (r *run) planMinions(ctx context.Context, client *pinot.Client, inputs []Input, draft dataset.Spec) (*minionPlan, error) {
	release, err := client.Capabilities(ctx)
	if err == nil {
		err = checkMinionsCanStart(ctx, client, len(inputs))
	}
	if err != nil {
		return nil, err
	}
	s := survey{
		inputs: inputs, draft: draft, existing: r.existing, tempDir: r.TempDir, sampleOnly: true,
		equip: func(*outlet, dataset.Spec) error { return nil },
	}
	f, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	f.release()
	// A row that is over the budget is named better below.
	if _, err := r.judge(f); err != nil && problem.CodeOf(err) != problem.OverBudget {
		return nil, err
	}
	plan := &minionPlan{findings: f}
	if err := plan.fit(ctx, r, draft, release); err != nil {
		return nil, err
	}
	return plan, plan.examineAll(ctx, r, draft.Reader, release)
}

func checkMinionsCanStart(ctx context.Context, client *pinot.Client, files int) error {
	if files > MaxMinionFiles {
		return problem.New(problem.Limit, "The minion engine takes %s files in one run, and there are %s. Narrow the path and widen it in steps, or use the direct engine.",
			wording.Number(MaxMinionFiles), wording.Number(files)).At(dataset.EngineField)
	}
	minions, err := client.Minions(ctx)
	if err == nil && minions == 0 {
		return problem.New(problem.Invalid, "The cluster has no minion. Start one, or use the direct engine.").At(dataset.EngineField)
	}
	return err
}

// fit makes the findings' Spec one that Pinot can follow, going by the input with the most rows in the sample.
func (p *minionPlan) fit(ctx context.Context, r *run, draft dataset.Spec, release pinot.Capabilities) error {
	fullest := slices.MaxFunc(p.files(), func(a, b fileOutcome) int { return cmp.Compare(a.read, b.read) })
	start, err := readStart(ctx, p.inputs[slices.IndexFunc(p.inputs, func(in Input) bool { return in.Name == fullest.name })], draft.Reader, r.TempDir)
	if err != nil {
		return err
	}
	if _, err := mapping.NewReshaper(&p.Spec.Mapping).Apply(&start.records); err != nil {
		return err
	}
	p.Spec, p.notes = minion.Fit(p.Spec, draft, r.existing, &start.records, release)
	_, uncounted := minion.Uncounted(p.Spec.Mapping)
	p.notes = append(p.notes, uncounted...)
	return cmp.Or(minion.CheckTable(p.Spec.Table), p.problems().Err())
}

// examineAll puts the smallest files first, since one is read back to check what Pinot makes of it.
func (p *minionPlan) examineAll(ctx context.Context, r *run, reader dataset.Reader, release pinot.Capabilities) error {
	inputs := slices.Clone(p.inputs)
	slices.SortStableFunc(inputs, func(a, b Input) int { return cmp.Compare(a.Size, b.Size) })
	files, verdicts := make([]*minionFile, len(inputs)), make([]problem.List, len(inputs))
	r.progress.begin(Checking, int64(len(inputs)), "Checking that Pinot would read each file as Decant does.")
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for i, input := range inputs {
		group.Go(func() error {
			start, err := readStart(ctx, input, reader, r.TempDir)
			if err == nil {
				files[i], verdicts[i] = start.examine(p.Spec, release)
				r.progress.advance(1, 0)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if faults := distinctFaults(slices.Concat(verdicts...)); len(faults) > 0 {
		return faults
	}
	p.notes = append(p.notes, files[0].translation.Warnings...)
	p.chosen = files
	return nil
}

func distinctFaults(faults problem.List) (kept problem.List) {
	seen := map[string]bool{}
	for _, fault := range faults {
		if !seen[fault.Message] && len(seen) < mostFileFaults {
			kept = append(kept, fault)
		}
		seen[fault.Message] = true
	}
	if more := len(seen) - len(kept); more > 0 {
		kept.Add(dataset.EngineField, "The other files have %s.", wording.Count(more, "more fault", "more faults"))
	}
	return kept
}
