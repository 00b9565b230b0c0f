// Package inference proposes a Spec from evidence. A Profile gathers the evidence as counts and bounds, so the
// proposal is the same in whatever order, and on however many goroutines, the rows were seen.
package inference

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
)

// Profile is the evidence from any number of records. The zero Profile is ready, for one goroutine.
type Profile struct {
	rows   int64
	fields []*field
	byName map[string]*field

	lastFields []batch.Field
	lastBound  []*field
	scanner    scanner
}

// field is the evidence about one source field.
type field struct {
	name string
	// first is where it was first seen.
	first sighting
	// declared is the type that every file's schema gives, or empty.
	declared batch.Type
	// hasTwin says that one file has another field whose name differs only in case or punctuation.
	hasTwin bool

	// cells counts those that are not null.
	cells, bytes    int64
	distinct        sketch
	scalars         values
	objects, arrays int64
	// marks are by delimiter.
	marks map[string]markEvidence
	memo  memo
	// elements are those of all lists; nestedLists counts the elements that are null, lists or objects.
	elements    values
	nestedLists int64
}

// sighting is a batch's serial number and a place among its fields.
type sighting struct {
	batch int64
	place int
}

func (s sighting) compare(other sighting) int {
	return cmp.Or(cmp.Compare(s.batch, other.batch), cmp.Compare(s.place, other.place))
}

// SkipTo gives the next batch a serial number. Profiles that share the batches of an input, each taking its own in
// order, then merge into what one Profile of them all would be.
func (p *Profile) SkipTo(serial int64) { p.scanner.batch = serial }

// Observe adds a batch from the named file, whose delimiter is empty unless it is CSV.
func (p *Profile) Observe(file, delimiter string, records *batch.Records) {
	p.bind(records.Fields)
	p.rows += int64(records.Len())
	p.scanner.file, p.scanner.lines = file, records.Lines
	for i, f := range p.lastBound {
		before := f.scalars.numbers.marks()
		f.observe(&p.scanner, records.Columns[i], records.Data)
		f.addMarks(delimiter, f.scalars.numbers.marks().plus(before, -1))
	}
	p.scanner.batch++
}

// Fields returns the number of different field names seen.
func (p *Profile) Fields() int { return len(p.fields) }

func (p *Profile) bind(fields []batch.Field) {
	if slices.Equal(p.lastFields, fields) {
		return
	}
	p.lastFields, p.lastBound = slices.Clone(fields), p.lastBound[:0]
	byKey := make(map[string]*field, len(fields))
	for place, source := range fields {
		f := p.field(source.Name, source.Type, sighting{p.scanner.batch, place})
		key := dataset.MatchKey(source.Name)
		if twin := byKey[key]; twin != nil {
			twin.hasTwin, f.hasTwin = true, true
		}
		byKey[key], p.lastBound = f, append(p.lastBound, f)
	}
}

func (p *Profile) field(name string, declared batch.Type, seen sighting) *field {
	f := p.byName[name]
	if f == nil {
		if p.byName == nil {
			p.byName = map[string]*field{}
		}
		f = &field{name: name, declared: declared, first: seen}
		p.fields, p.byName[name] = append(p.fields, f), f
	}
	if f.declared != declared {
		f.declared = ""
	}
	if seen.compare(f.first) < 0 {
		f.first = seen
	}
	return f
}

// Merge adds other's evidence.
func (p *Profile) Merge(other *Profile) {
	p.rows += other.rows
	for _, f := range other.fields {
		p.field(f.name, f.declared, f.first).merge(f)
	}
	slices.SortStableFunc(p.fields, func(a, b *field) int { return a.first.compare(b.first) })
}

func (f *field) observe(s *scanner, cells []batch.Cell, data []byte) {
	var filled, bytes int64
	for _, cell := range cells {
		filled, bytes = filled+one(cell.Kind() != batch.NullCell), bytes+int64(cell.Size())
	}
	f.cells, f.bytes = f.cells+filled, f.bytes+bytes
	switch v, slots := &f.scalars, f.memo.begin(len(cells)); {
	case slots != nil:
		f.memo.end(f.observeRepeats(s, cells, data, slots), filled)
	case v.times.ignoresNumbers() && 2*v.numbers.count > v.count:
		f.observeNumbers(s, cells, data)
	case 2*v.times.clocks > v.count:
		f.observeTimes(s, cells, data)
	default:
		for row, cell := range cells {
			f.study(s, row, cell.Kind(), cell.In(data))
		}
	}
}

// study is the plain way to observe a cell. The loops in shortcuts.go give what it would.
func (f *field) study(s *scanner, row int, kind batch.Kind, text []byte) repeatClass {
	if kind == batch.NullCell {
		return unrepeatable
	}
	s.row = row
	f.distinct.add(xxh3.Hash(text))
	switch kind {
	case batch.ObjectCell:
		f.objects++
	case batch.ArrayCell:
		f.observeList(s, text)
	default:
		return f.scalars.observe(s, kind, text)
	}
	return unrepeatable
}

func (f *field) observeList(s *scanner, text []byte) {
	f.arrays++
	if f.nestedLists > 0 {
		return // it is JSON, whatever else it holds
	}
	for member := range literal.Members(text) {
		if member.Kind == batch.NullCell || member.Kind == batch.ObjectCell || member.Kind == batch.ArrayCell {
			f.nestedLists++
			return
		}
		f.elements.observe(s, member.Kind, []byte(member.Text))
	}
}

func (f *field) addMarks(delimiter string, more markEvidence) {
	if more == (markEvidence{}) {
		return
	}
	if f.marks == nil {
		f.marks = map[string]markEvidence{}
	}
	f.marks[delimiter] = f.marks[delimiter].plus(more, 1)
}

func (f *field) merge(other *field) {
	for delimiter, marks := range other.marks {
		f.addMarks(delimiter, marks)
	}
	if f.declared != other.declared {
		f.declared = ""
	}
	f.hasTwin = f.hasTwin || other.hasTwin
	f.cells += other.cells
	f.bytes += other.bytes
	f.objects += other.objects
	f.arrays += other.arrays
	f.nestedLists += other.nestedLists
	f.distinct.merge(&other.distinct)
	f.scalars.merge(&other.scalars)
	f.elements.merge(&other.elements)
}

// unified returns the fields with those joined that are one column spelled differently by different files.
func (p *Profile) unified() []*field {
	var fields []*field
	byKey := map[string]int{}
	for _, f := range p.fields {
		key := dataset.MatchKey(f.name)
		i, seen := byKey[key]
		if !seen {
			byKey[key] = len(fields)
		}
		if !seen || (f.hasTwin && fields[i].hasTwin) {
			fields = append(fields, f)
			continue
		}
		joined := &field{name: fields[i].name, declared: f.declared}
		joined.merge(fields[i])
		joined.merge(f)
		fields[i] = joined
	}
	return fields
}
