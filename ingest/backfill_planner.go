package ingest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"decant/ingest/publish"
	"decant/literal"
	"decant/pinot"
	"decant/wording"
)

// prepared is a Plan with the rows that carry it out. The caller releases it.
type prepared struct {
	*Plan
	*assembly
	census census
	// seen has the CRC of each segment that was considered.
	seen map[string]string
	// notes are the warnings that planning has added to those of reading.
	notes []string
}

func (b *backfill) plan(ctx context.Context) (*prepared, error) {
	b.progress.begin(Checking, 0, "Counting the rows in the range.")
	spec := b.findings.Spec
	p := &prepared{census: census{client: b.client, table: spec.Name, span: b.sieve.span, metrics: []string{}}, seen: map[string]string{}}
	p.census.clock, _ = spec.Clock()
	for _, column := range spec.Mapping.Stored() {
		if isSummed(column) {
			p.census.metrics = append(p.census.metrics, column.Name)
		}
	}
	holdings, err := publish.Holdings(ctx, b.client, spec.Name)
	if err != nil {
		return nil, err
	}
	reaching := slices.DeleteFunc(slices.Clone(holdings), func(h publish.Holding) bool { return !p.census.mayReach(h) || b.wasWrittenLater(h) })
	if err := p.census.take(ctx, reaching); err != nil {
		return nil, err
	}
	r := rewrite{span: b.sieve.span, within: p.census.within, leaves: func(publish.Input) bool { return false }}
	for _, h := range reaching {
		if p.seen[h.Name] = h.CRC; r.within[h.Name] > 0 {
			r.segments = append(r.segments, h.AsInput(spec.Name))
		} else {
			r.spared = append(r.spared, h.Name)
		}
	}
	// A segment without rows only remembers an emptied range, which the new segments can do in its place.
	for _, h := range holdings {
		if h.Rows == 0 && h.Provenance != nil && h.Provenance.Span.Overlaps(r.span) && b.result.Receipt.Loaded > 0 {
			r.segments = append(r.segments, h)
		}
	}
	if p.assembly, err = b.assemble(ctx, b.findings, r); err != nil {
		return nil, err
	}
	b.describe(p)
	if err := b.foreseeBoundary(ctx, p, holdings); err != nil {
		p.release()
		return nil, err
	}
	p.Warnings = append([]string{}, slices.Concat(b.result.Warnings, p.notes, p.Boundary.warnings(spec.Name))...)
	return p, nil
}

func isWritten(table, segment string) bool {
	return strings.HasPrefix(segment, publish.WrittenPrefix(table))
}

func (b *backfill) wasWrittenLater(h publish.Holding) bool {
	return b.Approved != nil && isWritten(b.draft.Name, h.Name) && !slices.ContainsFunc(b.Approved.Going, func(s PlannedSegment) bool { return s.Name == h.Name })
}

// guard fails with ErrMoved unless the table is as the plan found it.
func (p *prepared) guard(ctx context.Context) error {
	table, err := p.client.Table(ctx, p.Table)
	if err != nil {
		return err
	}
	if definitionOf(table) != definitionOf(p.table) {
		return keepsChanging(p.Table).Because(publish.ErrMoved)
	}
	holdings, err := publish.Holdings(ctx, p.client, p.Table)
	if err != nil {
		return err
	}
	for _, h := range holdings {
		crc, seen := p.seen[h.Name]
		if seen && crc != h.CRC || !seen && p.census.mayReach(h) && !isWritten(p.Table, h.Name) {
			return publish.Moved(p.Table, h.Name)
		}
	}
	if _, missing := find(holdings, p.rewrite.names()); len(missing) > 0 {
		return publish.Moved(p.Table, missing[0])
	}
	return nil
}

func definitionOf(table *pinot.Table) string {
	text, _ := json.Marshal(table) //nolint:errchkjson // it was decoded from JSON
	return string(text)
}

func (b *backfill) describe(p *prepared) {
	f := b.findings
	p.Plan = &Plan{
		Table: f.Spec.Name, Range: b.Range, Going: []PlannedSegment{}, Coming: []PlannedSegment{}, Metrics: p.census.metrics, Days: p.compareDays(f),
		Receipt: b.result.Receipt, Rejects: b.result.Rejects, RejectCauses: b.result.RejectCauses, Removed: p.carrier.removed, Carried: p.carrier.carried,
		Outside: f.total(func(t *tally) int64 { return t.outside }), Expiring: f.total(func(t *tally) int64 { return t.expired }),
	}
	fingerprint := NewFingerprint()
	fmt.Fprintln(fingerprint, b.sieve.span, definitionOf(b.table), string(f.Spec.JSON()), p.Receipt, p.set.attempt.Fingerprints)
	for _, h := range p.rewrite.segments {
		fmt.Fprintln(fingerprint, h.Name, h.CRC)
		going := PlannedSegment{Name: h.Name, Rows: h.Rows, Carried: h.Rows - p.census.within[h.Name]}
		if h.EndTime > 0 {
			going.FirstDay, going.LastDay = spellDay(h.StartTime/literal.MillisPerDay), spellDay(h.EndTime/literal.MillisPerDay)
		}
		p.Going = append(p.Going, going)
	}
	p.Fingerprint = fingerprint.String()
	for _, cut := range p.set.cuts {
		coming := PlannedSegment{FirstDay: spellDay(cut.FirstDay), LastDay: spellDay(cut.LastDay), Rows: cut.Rows}
		for _, held := range cut.Inputs {
			if held.Input >= len(f.inputs) {
				coming.Carried += held.Rows
			}
		}
		p.Coming = append(p.Coming, coming)
	}
	p.notes = b.doubts(p.Plan)
}

func (p *prepared) compareDays(f *findings) []DayChange {
	changes := map[int64]*DayChange{}
	of := func(day int64) *DayChange {
		if changes[day] == nil {
			sums := len(p.census.metrics)
			changes[day] = &DayChange{Day: spellDay(day), Before: Totals{Sums: make([]float64, sums)}, After: Totals{Sums: make([]float64, sums)}}
		}
		return changes[day]
	}
	for day, totals := range p.census.days {
		of(day).Before.add(*totals)
	}
	for _, outlet := range f.outlets() {
		for day, totals := range outlet.days {
			of(day).After.add(*totals)
		}
	}
	days := []DayChange{}
	for _, day := range slices.Sorted(maps.Keys(changes)) {
		days = append(days, *changes[day])
	}
	return days
}

// muchSmaller is the share of the replaced rows below which an input is more often incomplete than corrected.
const muchSmaller = 0.5

func (b *backfill) doubts(plan *Plan) []string {
	var notes, emptied []string
	if loaded := plan.Receipt.Loaded; len(b.Inputs) > 0 && float64(loaded) < muchSmaller*float64(plan.Removed) {
		notes = append(notes, fmt.Sprintf("The input is much smaller than what it replaces: %s for %s. Check that no file is missing.",
			wording.Count(loaded, "row", "rows"), wording.Number(plan.Removed)))
	}
	for _, day := range plan.Days {
		if day.After.Rows == 0 && plan.Receipt.Loaded > 0 {
			emptied = append(emptied, day.Day)
		}
	}
	if len(emptied) > 0 {
		notes = append(notes, fmt.Sprintf("The input has no rows for %s, so the table's rows there go without replacement.", wording.List(emptied)))
	}
	if plan.Outside > 0 && b.FilterOutside {
		notes = append(notes, fmt.Sprintf("%s outside the range and filtered out.", wording.Count(plan.Outside, "row of the input is", "rows of the input are")))
	}
	if kind, _ := b.table.TableConfig.Pushes(); kind == "" && len(plan.Going) > 0 {
		notes = append(notes, "The table sets no segmentIngestionType. Pinot 0.11 then never deletes replaced segments, which stay hidden and take room; set it to APPEND.")
	}
	return notes
}
