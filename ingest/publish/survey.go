package publish

import (
	"cmp"
	"context"
	"slices"

	"decant/pinot"
	"decant/problem"
)

// Held returns the inputs of the segments that queries see, by name, each with its rows added up.
func Held(ctx context.Context, client *pinot.Client, table string) ([]Input, error) {
	return held(ctx, client, table, func(Provenance) bool { return true })
}

// HeldByRun is Held for the segments that one run published. It tells a run that loads its inputs again on purpose
// whether it has already done so.
func HeldByRun(ctx context.Context, client *pinot.Client, table, run string) ([]Input, error) {
	return held(ctx, client, table, func(p Provenance) bool { return p.Run == run })
}

func held(ctx context.Context, client *pinot.Client, table string, counts func(Provenance) bool) ([]Input, error) {
	view, err := newSurveyor(client, table).survey(ctx)
	if err != nil {
		return nil, err
	}
	totals := map[Input]int64{}
	for _, segment := range view.visible {
		if counts(segment.Provenance) {
			for _, input := range segment.Inputs {
				totals[Input{Name: input.Name, Fingerprint: input.Fingerprint}] += input.Rows
			}
		}
	}
	inputs := make([]Input, 0, len(totals))
	for input, rows := range totals {
		input.Rows = rows
		inputs = append(inputs, input)
	}
	slices.SortFunc(inputs, func(a, b Input) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return inputs, nil
}

// record is one of Decant's segments, as the controller describes it.
type record struct {
	name string
	rows int64
	Provenance
}

// surveyor reads what a table holds. A name is used once, so each segment's record is read once.
type surveyor struct {
	client  *pinot.Client
	table   string
	records map[string]record
	// skip marks segments whose records are of no interest.
	skip func(name string) bool
}

func newSurveyor(client *pinot.Client, table string) *surveyor {
	return &surveyor{client: client, table: table, records: map[string]record{}, skip: func(string) bool { return false }}
}

type survey struct {
	lineage []pinot.LineageEntry
	visible []record
}

// survey reads the lineage between two lists of segments. An entry starts before its uploads, so no unfinished
// upload in the first list passes for visible; an entry ends after them, so the second list has every finished one.
func (s *surveyor) survey(ctx context.Context) (survey, error) {
	before, err := s.client.Segments(ctx, s.table)
	if err != nil {
		return survey{}, err
	}
	lineage, err := s.client.Lineage(ctx, s.table)
	if err != nil {
		return survey{}, err
	}
	after, err := s.client.Segments(ctx, s.table)
	if err != nil {
		return survey{}, err
	}
	if err := s.readRecords(ctx, after); err != nil {
		return survey{}, err
	}
	shown := visibility(before, lineage)
	view := survey{lineage: lineage}
	for _, name := range after {
		if segment, ok := s.records[name]; ok && shown[name] {
			view.visible = append(view.visible, segment)
		}
	}
	return view, nil
}

func visibility(segments []string, lineage []pinot.LineageEntry) map[string]bool {
	shown := make(map[string]bool, len(segments))
	mark := func(names []string, visible bool) {
		for _, name := range names {
			shown[name] = visible
		}
	}
	mark(segments, true)
	for _, entry := range lineage {
		mark(entry.To, entry.State == pinot.Completed)
	}
	for _, entry := range lineage {
		if entry.State == pinot.Completed {
			mark(entry.From, false)
		}
	}
	return shown
}

func (s *surveyor) readRecords(ctx context.Context, names []string) error {
	unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := s.records[name]
		return known || digestIn(name) == "" || s.skip(name)
	})
	found, err := s.client.SegmentMetadata(ctx, s.table, unread)
	if err != nil {
		return err
	}
	for name, metadata := range found {
		provenance, err := parseProvenance(metadata.Custom)
		if err != nil {
			return problem.New(problem.Conflict, "Segment %s has a damaged record of its inputs, so a load could double its rows. Delete that segment and load its files again.", name).Because(err)
		}
		s.records[name] = record{name: name, rows: metadata.Rows, Provenance: provenance}
	}
	return nil
}
