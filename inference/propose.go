package inference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/inference/advice"
	"decant/mapping"
	"decant/problem"
)

// Proposal is a resolved Spec with the evidence for it.
type Proposal struct {
	Spec dataset.Spec
	// Evidence has one entry for each of the Spec's columns.
	Evidence   []Evidence
	TimeReason string
	Warnings   []string
	Questions  []dataset.Question
	// Unmatched are the fields that the draft amends and the input lacks. They get no column.
	Unmatched []string
	// Unread are the fields with values that a closed draft does not mention.
	Unread []string
	// Advice and Faults are added once the rows are mapped. Advice is nil unless the table is new.
	Advice *advice.Report
	Faults problem.List
}

// Evidence is why a column is as it is.
type Evidence struct {
	TypeReason, RoleReason string
	Distinct               int64
	// Shape is "object" or "list" when the field holds those, and so can be flattened or unnested.
	Shape string
	// Draft is the column's place in the draft, or -1.
	Draft int
}

// proposer holds one proposal under way.
type proposer struct {
	Proposal
	// earlierColumns are nil for a new table.
	earlierColumns []dataset.Column
	rows           int64
	guesses        []*guess
	// What the columns that are beyond doubt say about how the input was written.
	marks      map[string]markEvidence
	ordersSeen map[string]bool
}

// guess is one column under way.
type guess struct {
	dataset.Column
	Evidence
	// given is the column as the draft has it.
	given dataset.Column
	field *field
	hint  hint
	// numbers is set when the column is numeric.
	numbers numberTally
}

// Propose completes a valid draft. When rows are added to a table, earlier has its columns: how they were read settles what
// these rows leave open. Its errors are a problem.List of faults in expressions, at the draft's fields.
func Propose(profile *Profile, draft dataset.Spec, earlier []dataset.Column) (*Proposal, error) {
	p := &proposer{Proposal: Proposal{Spec: draft.Clone()}, earlierColumns: earlier, rows: profile.rows}
	p.pair(profile.unified())
	p.name()
	p.findTimeColumn()
	p.survey()
	for _, g := range p.guesses {
		if g.Expression == "" {
			p.chooseType(g)
			p.leaveRoom(g)
		}
	}
	if err := p.typeExpressions(); err != nil {
		return nil, err
	}
	for _, g := range p.guesses {
		g.chooseRole()
		g.chooseEncoding(p.Spec.Table, p.earlierColumns != nil)
	}
	p.chooseTimeColumn()
	p.Spec.Version, p.Spec.Mapping.AddFields, p.Spec.Mapping.Columns = dataset.Version, false, p.columns()
	for _, g := range p.guesses {
		p.Evidence = append(p.Evidence, g.Evidence)
	}
	return &p.Proposal, nil
}

func (p *proposer) columns() []dataset.Column {
	columns := make([]dataset.Column, len(p.guesses))
	for i, g := range p.guesses {
		columns[i] = g.Column
	}
	return columns
}

// pair joins the draft's columns to fields. An open draft follows the order of the source, a closed one its own.
func (p *proposer) pair(fields []*field) {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	columns := p.Spec.Mapping.Columns
	places := mapping.Match(mapping.FieldsOf(columns), names)
	add := func(draft int, column dataset.Column, f *field) {
		g := &guess{Column: column, given: column, field: f, Evidence: Evidence{Draft: draft}}
		g.Source, g.Distinct = column.Field(), min(f.distinct.estimate(), f.cells)
		p.guesses = append(p.guesses, g)
	}
	isOpen := p.Spec.Mapping.IsOpen()
	if isOpen {
		readers := make([][]int, len(fields))
		for i, place := range places {
			if place >= 0 {
				readers[place] = append(readers[place], i)
			}
		}
		for place, f := range fields {
			// A table that exists can wait for a new field's first values, and so learn its type.
			if len(readers[place]) == 0 && (p.earlierColumns == nil || f.cells > 0 || f.declared != "") {
				add(-1, dataset.Column{Source: f.name}, f)
			}
			for _, i := range readers[place] {
				add(i, columns[i], f)
			}
		}
	}
	for place, f := range fields {
		if !isOpen && f.cells > 0 && !slices.Contains(places, place) {
			p.Unread = append(p.Unread, f.name)
		}
	}
	for i, place := range places {
		switch {
		case place < 0 && isOpen && columns[i].Name == "" && columns[i].Default == nil:
			if !columns[i].Drop {
				p.Unmatched = append(p.Unmatched, columns[i].Source)
			}
		case place < 0:
			add(i, columns[i], &field{})
		case !isOpen:
			add(i, columns[i], fields[place])
		}
	}
}

// name gives each column a safe name of its own. Names that a person chose, then those that are safe already, come first.
func (p *proposer) name() {
	taken := map[string]bool{}
	claim := func(g *guess, name string) {
		base := name
		for n := 2; g.given.Name == "" && !g.Drop && taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		g.Name = name
		taken[strings.ToLower(name)] = taken[strings.ToLower(name)] || !g.Drop
	}
	for _, g := range p.guesses {
		if g.Name != "" {
			claim(g, g.Name)
		}
	}
	for _, g := range p.guesses {
		if g.Name == "" && dataset.SafeName(g.Source) == g.Source && !taken[strings.ToLower(g.Source)] {
			claim(g, g.Source)
		}
	}
	for i, g := range p.guesses {
		if g.Name == "" {
			claim(g, cmp.Or(dataset.SafeName(g.Source), fmt.Sprintf("column_%d", i+1)))
		}
		// The source's name, since renaming a column must not change its type.
		g.hint = hintOf(cmp.Or(g.Source, g.Name))
	}
}

func (p *proposer) survey() {
	p.marks, p.ordersSeen = map[string]markEvidence{}, map[string]bool{}
	for _, g := range p.guesses {
		v := &g.field.scalars
		if v.numbers.count == v.meant() && g.hint.meaning != version && g.hint.meaning != identifier {
			for delimiter, marks := range g.field.marks {
				p.marks[delimiter] = p.marks[delimiter].plus(marks, 1)
			}
		}
		if orders := v.times.orders(); v.times.dates == v.meant() && v.times.open > 0 && len(orders) == 1 {
			p.ordersSeen[string(orders[0])] = true
		}
	}
}

// agreed returns the one thing that was seen, or "".
func agreed(seen map[string]bool) string {
	for value := range seen {
		if len(seen) == 1 {
			return value
		}
	}
	return ""
}

func (p *proposer) typeExpressions() error {
	resolved := p.Spec.Mapping
	resolved.Columns = p.columns()
	warnings, err := mapping.TypeExpressions(&resolved)
	p.Warnings = append(p.Warnings, warnings...)
	for i, g := range p.guesses {
		if g.Column = resolved.Columns[i]; g.Expression != "" {
			g.TypeReason = "the type of its expression"
			if g.given.Type != "" {
				g.TypeReason = asChosen
			}
			if g.MultiValue = g.MultiValue || g.Split != ""; g.MultiValue && g.given.Type == "" && !dataset.CanBeList(g.Type) {
				g.Type = batch.String
			}
		}
		p.Evidence = append(p.Evidence, g.Evidence)
	}
	err, p.Evidence = p.AtDraft(err), nil
	return err
}

// AtDraft rewrites the fields of errors about the resolved Spec's columns so that they point into the draft.
func (p *Proposal) AtDraft(err error) error {
	for _, fault := range problem.All(err) {
		var place int
		var key string
		if _, err := fmt.Sscanf(fault.Field, "mapping.columns[%d].%s", &place, &key); err == nil && p.Evidence[place].Draft >= 0 {
			fault.Field = dataset.ColumnPath(p.Evidence[place].Draft, key)
		}
	}
	return err
}

func (p *proposer) earlier(g *guess) dataset.Column {
	if i := slices.IndexFunc(p.earlierColumns, func(c dataset.Column) bool { return c.Name == g.Name }); i >= 0 {
		return p.earlierColumns[i]
	}
	return dataset.Column{}
}

func (p *proposer) warn(g *guess, format string, args ...any) {
	if !g.Drop {
		p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
	}
}

// ask records a question, unless the column is dropped. Each answer is a label and the change that it makes.
func (p *proposer) ask(g *guess, text, remedy string, answers ...answer) {
	g.TypeReason = "open question: " + text
	if g.Drop {
		return
	}
	question := dataset.Question{Column: g.Name, Text: "Column " + g.Name + ": " + text, Remedy: remedy}
	for _, a := range answers {
		column := g.given
		a.apply(&column)
		question.Answers = append(question.Answers, dataset.Answer{Label: a.label, Column: column})
	}
	p.Questions = append(p.Questions, question)
}

type answer struct {
	label string
	apply func(*dataset.Column)
}
