package ingest

import (
	"context"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/inference/advice"
	"decant/problem"
)

// InspectOptions adjust Inspect.
type InspectOptions struct {
	// Rows is how many stored rows the Report shows.
	Rows int
	// Sample reads only the start of a few inputs, which is quick enough to follow each edit.
	Sample  bool
	TempDir string
	// Only is as in Options.
	Only map[string][]int64
	// Existing is the Spec of the table that the rows would be added to, or nil for a new table.
	Existing *dataset.Spec
	Progress func(Progress)
	// TrialSample, if set, receives rows to try the table with, unless the Report has Problems.
	TrialSample *advice.Data
}

// histogramCells bounds the rows that histograms are drawn from, over all columns.
const histogramCells = 100_000

// Inspect reports what loading the inputs by a draft would store. It fails only if the draft is invalid, with a
// problem.List, or if the input cannot be read.
func Inspect(ctx context.Context, inputs []Input, draft dataset.Spec, options InspectOptions) (*Report, error) {
	if err := checkDraft(draft); err != nil {
		return nil, err
	}
	if options.Existing != nil {
		var err error
		if draft, err = draft.Onto(*options.Existing); err != nil {
			return nil, err
		}
	}
	s := survey{
		inputs: inputs, draft: draft, existing: options.Existing, only: options.Only, tempDir: options.TempDir,
		sampleOnly: options.Sample, progress: newReporter(options.Progress),
		equip: func(o *outlet, _ dataset.Spec) error {
			o.shownRows, o.headRows = options.Rows, max(options.Rows, histogramCells/len(o.head))
			return nil
		},
	}
	f, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	defer f.release()
	if options.TrialSample != nil && len(f.problems()) == 0 {
		if *options.TrialSample, err = s.trialSample(ctx, f); err != nil {
			return nil, err
		}
	}
	return f.report(options.Rows), nil
}

func (f *findings) report(rows int) *Report {
	r := &Report{
		Columns: []ColumnReport{}, Dropped: []ColumnReport{}, Questions: []string{}, Choices: append([]dataset.Question{}, f.Questions...),
		TimeColumn: f.Spec.Table.Time(), TimeReason: f.TimeReason, Receipt: f.receipt(), Warnings: append([]string{}, f.warnings...),
		Problems: f.problems(), Sampled: f.sampled, Spec: f.Spec, Advice: f.Advice, ExpiredRows: f.expiredRows(),
	}
	r.Rejects, r.RejectCauses = f.rejects()
	for _, file := range f.files() {
		r.Files = append(r.Files, file.report())
	}
	r.Format, r.Dialect = r.Files[0].Format, r.Files[0].Dialect
	for _, question := range f.Questions {
		r.Questions = append(r.Questions, question.Text)
	}
	head := f.head()
	for i, column := range f.Spec.Mapping.Columns {
		evidence := f.Evidence[i]
		c := ColumnReport{
			Name: column.Name, Source: column.Source, Type: column.Type, Role: column.Role, MultiValue: column.MultiValue,
			Reason: evidence.TypeReason, RoleReason: evidence.RoleReason, Distinct: evidence.Distinct, Shape: evidence.Shape,
		}
		if column.Drop {
			r.Dropped = append(r.Dropped, c)
			continue
		}
		c.Nulls, c.Histogram = f.nulls(len(r.Columns)), histogram(&head[len(r.Columns)])
		r.Columns = append(r.Columns, c)
	}
	r.Rows = cellsOf(head, rows)
	return r
}

// problems are the faults of the resolved Spec.
func (f *findings) problems() problem.List {
	if len(f.Spec.Mapping.Columns) == 0 {
		return problem.List{problem.New(problem.BadInput, "The input has no columns; check that it is the right file.")}
	}
	faults := problem.All(f.Spec.Validate())
	for i, column := range f.Spec.Mapping.Columns {
		if err := column.CheckStorable(); err != nil && len(faults) == 0 && !column.Drop {
			faults.Add(dataset.ColumnPath(i, "type"), "%s", err)
		}
	}
	return append(faults, f.Faults...)
}

// head joins the lanes' first rows for as long as they follow on from one another.
func (f *findings) head() []batch.Vector {
	outlets := f.outlets()
	if len(outlets) == 0 {
		return nil
	}
	head, limit := outlets[0].head, outlets[0].headRows
	for _, outlet := range outlets[1:] {
		for i := range head {
			head[i].AppendRows(&outlet.head[i], 0, min(outlet.head[i].Rows(), limit-head[i].Rows()))
		}
	}
	return head
}

func cellsOf(vectors []batch.Vector, most int) [][]Cell {
	rows := [][]Cell{}
	for row := 0; len(vectors) > 0 && row < min(most, vectors[0].Rows()); row++ {
		cells := make([]Cell, len(vectors))
		for i := range vectors {
			vector := &vectors[i]
			cells[i].List = vector.MultiValue
			for value, end := vector.ValuesOf(row); value < end && !vector.Nulls[row]; value++ {
				cells[i].Values = append(cells[i].Values, vector.Format(value))
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

func (f fileOutcome) report() FileReport {
	r := FileReport{Name: f.name, Format: f.info.Format, Compression: f.info.Compression, Sheets: f.info.Sheets, Sheet: f.info.Sheet, Read: f.read}
	if d := f.info.Dialect; d != nil {
		r.Dialect = &Dialect{
			Delimiter: d.Delimiter, Quote: d.Quote, Escape: d.Escape, Encoding: d.Encoding, Header: d.Header, SkippedLines: d.SkippedLines,
		}
		if d.Comment != formats.None {
			r.Dialect.Comment = d.Comment
		}
	}
	for _, line := range f.info.Skipped {
		r.Skipped = append(r.Skipped, SkippedLine{Line: line.Line, Reason: line.Reason, Text: line.Text})
	}
	return r
}
