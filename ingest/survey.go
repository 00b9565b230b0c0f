package ingest

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"decant/dataset"
	"decant/formats"
	"decant/inference"
	"decant/problem"
	"decant/wording"
)

// A sample is the start of a few inputs, spread over all of them.
const (
	sampleInputs = 8
	sampleBytes  = 2 << 20
)

// survey settles a draft against the input and maps the rows by the result. It guesses from a sample and then profiles
// every row while mapping by that guess. If all the rows call for another Mapping, it reads them again by that one, so
// the result is what a guess from the whole input would have been.
type survey struct {
	inputs []Input
	draft  dataset.Spec
	// existing is the Spec of the table that is being added to, if any.
	existing   *dataset.Spec
	only       map[string][]int64
	tempDir    string
	sampleOnly bool
	equip      func(*outlet, dataset.Spec) error
	progress   *reporter
	// crew, if set, may take the reading over. It equips its outlets to stage rows through the sieve.
	crew  *Crew
	sieve sieve
}

// findings are the result of a survey. The caller releases them.
type findings struct {
	*outcome
	*inference.Proposal
	// inputs are those that the outcome numbers.
	inputs  []Input
	sampled bool
	// unmatched has a sentence for each field that the draft names in vain; they are among the warnings.
	unmatched, warnings []string
}

func checkDraft(spec dataset.Spec) error {
	return append(problem.All(spec.Validate()), problem.All(formats.Options(spec.Reader).Validate())...).Err()
}

func (s *survey) run(ctx context.Context) (*findings, error) {
	inputs, notes, err := withoutEmptyFiles(s.inputs)
	if err != nil {
		return nil, err
	}
	p := pass{inputs: spread(inputs, sampleInputs), spec: s.draft, only: sortedLines(s.only), tempDir: s.tempDir, profiles: true}
	p.bytesPerInput = sampleBytes / len(p.inputs)
	sample, err := p.run(ctx)
	if err != nil {
		return nil, err
	}
	f := &findings{inputs: inputs}
	if f.Proposal, err = s.propose(sample); err != nil {
		return nil, err
	}
	isWhole := len(p.inputs) == len(inputs) && !slices.ContainsFunc(sample.files(), func(f fileOutcome) bool { return !f.complete })
	f.sampled = s.sampleOnly && !isWhole
	if p.profiles = !s.sampleOnly && !isWhole; p.profiles {
		p.inputs, p.bytesPerInput = inputs, 0
	}
	if err := s.mapRows(ctx, p, f, ""); err != nil {
		return nil, err
	}
	if p.profiles {
		if err := s.revise(ctx, p, f); err != nil {
			return nil, err
		}
	}
	if err := s.settle(ctx, p, f); err != nil {
		return nil, err
	}
	f.unmatched = s.describeUnmatched(f)
	f.warnings = slices.Concat(notes, f.unmatched, s.describeFiles(f), f.Warnings, describeValues(f))
	return f, nil
}

// mapRows runs a pass by the findings' Spec.
func (s *survey) mapRows(ctx context.Context, p pass, f *findings, note string) error {
	p.spec, p.progress = f.Spec, s.progress
	p.spec.Reader = s.draft.Reader
	// The faults of a Spec that stores nothing are reported with the findings.
	if len(f.Spec.Mapping.Stored()) > 0 {
		p.equip = s.equip
	}
	s.progress.begin(Reading, totalSize(p.inputs), note)
	shared, err := s.crew.takesPass(ctx, &p)
	switch {
	case err != nil:
		return err
	case shared:
		f.outcome, err = s.crew.read(ctx, &p, s.sieve, note)
	default:
		f.outcome, err = p.run(ctx)
	}
	if err != nil {
		f.release()
	}
	return f.AtDraft(err)
}

// revise replaces the guess with what every row says.
func (s *survey) revise(ctx context.Context, p pass, f *findings) (err error) {
	guess := f.Spec
	if f.Proposal, err = s.propose(f.outcome); err != nil {
		f.release()
		return err
	}
	changed := changedColumns(guess, f.Spec)
	if len(changed) == 0 {
		return nil
	}
	f.release()
	p.profiles = false
	return s.mapRows(ctx, p, f, "Reading again, because rows beyond the sample changed "+wording.List(changed)+".")
}

func (s *survey) propose(o *outcome) (*inference.Proposal, error) {
	files := o.files()
	var earlier []dataset.Column
	if s.existing != nil {
		earlier = s.existing.Mapping.Columns
	}
	if err := s.checkFields(files); err != nil {
		return nil, err
	}
	proposal, err := inference.Propose(o.profile(), s.draft, earlier)
	if err != nil {
		return nil, err
	}
	// A later file of only text gives no sign that its first row is data.
	if dialect := files[0].info.Dialect; dialect != nil && !dialect.Header {
		proposal.Spec.Reader.Header = new(false)
	}
	return proposal, nil
}

// changedColumns names what makes rows mapped by one Spec differ from rows mapped by the other.
func changedColumns(before, after dataset.Spec) []string {
	var changed []string
	for i, column := range after.Mapping.Columns {
		if i < len(before.Mapping.Columns) {
			old := before.Mapping.Columns[i]
			if old.Role, old.Encoding = column.Role, column.Encoding; reflect.DeepEqual(old, column) {
				continue
			}
		}
		changed = append(changed, column.Name)
	}
	if len(changed) == 0 && len(before.Mapping.Columns) != len(after.Mapping.Columns) {
		changed = append(changed, "the columns")
	}
	if before.Table.TimeColumn != after.Table.TimeColumn {
		changed = append(changed, "the time column")
	}
	return changed
}

// withoutEmptyFiles passes over the empty parts that distributed jobs leave. If all are empty, the reader says so.
func withoutEmptyFiles(inputs []Input) (kept []Input, notes []string, err error) {
	if len(inputs) == 0 {
		return nil, nil, problem.New(problem.Invalid, "There is nothing to read; add a file.")
	}
	var empty []string
	for _, input := range inputs {
		if input.Size == 0 {
			empty = append(empty, input.Name)
		} else {
			kept = append(kept, input)
		}
	}
	if len(empty) == 0 || len(kept) == 0 {
		return inputs, nil, nil
	}
	return kept, []string{fmt.Sprintf("%s empty: %s.", wording.Count(len(empty), "file is", "files are"), wording.List(empty))}, nil
}

func spread(inputs []Input, most int) []Input {
	if len(inputs) <= most {
		return inputs
	}
	picked := make([]Input, most)
	for i := range picked {
		picked[i] = inputs[i*(len(inputs)-1)/(most-1)]
	}
	return picked
}

func sortedLines(only map[string][]int64) map[string][]int64 {
	if only == nil {
		return nil
	}
	sorted := make(map[string][]int64, len(only))
	for file, lines := range only {
		sorted[file] = slices.Sorted(slices.Values(lines))
	}
	return sorted
}
