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
	view, err := newSurveyor(client, table).survey(ctx)
	if err != nil {
		return nil, err
	}
	type identity struct{ name, fingerprint string }
	totals := map[identity]int64{}
	for _, segment := range view.visible {
		for _, input := range segment.Inputs {
			totals[identity{input.Name, input.Fingerprint}] += input.Rows
		}
	}
	inputs := make([]Input, 0, len(totals))
	for input, rows := range totals {
		inputs = append(inputs, Input{Name: input.name, Fingerprint: input.fingerprint, Rows: rows})
	}
	slices.SortFunc(inputs, func(a, b Input) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return inputs, nil
}

// Holding is a segment that queries see.
type Holding struct {
	Name string
	// Bytes is the size of the archive. StartTime and EndTime are inclusive epoch milliseconds, or both 0.
	Rows, Bytes, StartTime, EndTime int64
	// Provenance is nil for another tool's segment.
	Provenance *Provenance
	// CRC changes when another tool overwrites the segment.
	CRC    string
	former string
}

// Span returns the instants from the segment's first row to its last.
func (h Holding) Span() Span { return Span{h.StartTime, h.EndTime + 1} }

// Holdings returns the segments that queries see, by name.
func Holdings(ctx context.Context, client *pinot.Client, table string) ([]Holding, error) {
	s := newSurveyor(client, table)
	s.skip = func(string) bool { return false }
	view, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	holdings := make([]Holding, len(view.visible))
	for i, r := range view.visible {
		holdings[i] = Holding{
			Name: r.name, Rows: r.stored.Rows, Bytes: r.stored.Bytes, StartTime: r.stored.StartTime, EndTime: r.stored.EndTime,
			CRC: r.stored.CRC, former: r.former,
		}
		if r.ours {
			holdings[i].Provenance = &r.Provenance
		}
	}
	return holdings, nil
}

// record is a segment as the controller describes it.
type record struct {
	name   string
	stored pinot.SegmentMetadata
	ours   bool
	former string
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
	return &surveyor{client: client, table: table, records: map[string]record{}, skip: isForeign}
}

func isForeign(segment string) bool { return digestIn(segment) == "" }

type survey struct {
	lineage []pinot.LineageEntry
	// shown has every segment that queries see, and visible those of them whose records were read.
	shown   map[string]bool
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
	view := survey{lineage: lineage, shown: make(map[string]bool, len(after))}
	for _, name := range after {
		view.shown[name] = shown[name]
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
		return known || s.skip(name)
	})
	found, err := s.client.SegmentMetadata(ctx, s.table, unread)
	if err != nil {
		return err
	}
	for name, metadata := range found {
		if isForeign(name) {
			metadata.Custom = nil // A tool that merges segments may copy one's record.
		}
		recordMinion(name, &metadata)
		_, ours := metadata.Custom[provenanceKey]
		former := metadata.Custom[formerKey]
		provenance, err := parseProvenance(metadata.Custom)
		if err != nil {
			return problem.New(problem.Conflict, "Segment %s has a damaged record of its inputs, so a load could double its rows. Delete that segment and load its files again.", name).Because(err)
		}
		metadata.Custom = nil
		s.records[name] = record{name: name, stored: metadata, ours: ours, former: former, Provenance: provenance}
	}
	return nil
}
