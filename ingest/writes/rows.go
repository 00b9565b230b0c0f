// Package writes takes rows that arrive a few at a time to Pinot: it maps them, packs them for keeping, and turns
// many packs into one segment. Package writelog keeps the packs in between.
package writes

import (
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/mapping"
	"decant/problem"
	"decant/wording"
)

const (
	// MaxRejects is the most rows that one write may have rejected, so that a reply can name them all.
	MaxRejects = 10_000
	// MaxValueBytes bounds one write's values once they are decompressed, unnested and derived.
	MaxValueBytes = 128 << 20
	// MaxNewFields is how many unknown fields are named.
	MaxNewFields = 50

	recordBytes    = 500
	fieldNameBytes = 100
)

// Reply accounts for the rows of one write.
type Reply struct {
	Receipt ingest.Receipt `json:"receipt"`
	Rejects []Reject       `json:"rejects"`
	// NewFields are those that no column reads. Their values are not stored.
	NewFields []string `json:"new_fields"`
	Warnings  []string `json:"warnings"`
}

// Reject is a row that was not accepted.
type Reject struct {
	// Row counts the write's records from 1. It is left out where a broken record makes the count uncertain.
	Row    int64  `json:"row,omitempty"`
	Line   int64  `json:"line"`
	Column string `json:"column"`
	Reason string `json:"reason"`
	// Record is the start of the row as it was sent.
	Record string `json:"record"`
	// Message is the id of the message that held the row, if it came from a subscription.
	Message string `json:"message,omitempty"`
}

// Rows gathers the mapped rows of one write. It is for one goroutine.
type Rows struct {
	Reply
	spec    dataset.Spec
	mapper  *mapping.Mapper
	columns []dataset.Column
	vectors []batch.Vector
	bytes   int64
	// matched says that some field has met a column.
	matched bool
}

// NewRows returns empty Rows for a resolved Spec, in whose expressions now() is the given time.
func NewRows(spec dataset.Spec, now time.Time) (*Rows, error) {
	mapper, err := mapping.New(spec, now)
	r := &Rows{Reply: Reply{Rejects: []Reject{}, NewFields: []string{}, Warnings: []string{}}, spec: spec, mapper: mapper, columns: spec.Mapping.Stored()}
	r.vectors = dataset.EmptyVectors(r.columns)
	return r, err
}

// Add maps records, and changes them on the way. Past MaxRejects or MaxValueBytes it fails.
func (r *Rows) Add(records *batch.Records) error {
	numberRows(records, r.Receipt.Read)
	r.Receipt.Read += int64(records.Len() + len(records.Faults))
	unnested, err := mapping.NewReshaper(&r.spec.Mapping).Apply(records)
	if err != nil {
		return err
	}
	r.noteFields(records.Fields)
	output := r.mapper.Apply("", records)
	r.Receipt.Unnested += int64(unnested)
	r.Receipt.Loaded += int64(output.Rows())
	r.Receipt.Filtered += int64(output.Filtered)
	for _, reject := range output.Rejects {
		line, row := batch.SplitKey(reject.Key)
		if row > r.Receipt.Read {
			row = 0
		}
		r.reject(Reject{Row: row, Line: line, Column: reject.Column, Reason: reject.Reason, Record: reject.Record})
	}
	for i, vector := range output.Vectors {
		r.vectors[i].AppendRows(vector, 0, vector.Rows())
		r.bytes += int64(vector.Size())
	}
	switch {
	case r.bytes > MaxValueBytes:
		return tooManyValues()
	case len(r.Rejects) > MaxRejects:
		return problem.New(problem.OverBudget, "Nothing was stored, because more than %s rows are rejected. The first is %s Mend the rows, and send them again.",
			wording.Number(MaxRejects), r.Rejects[0])
	}
	return nil
}

func tooManyValues() error {
	return problem.New(problem.Limit, "The rows come to more than the limit of %d MiB once they are unpacked. Send them in several requests.", MaxValueBytes>>20)
}

func (r *Rows) reject(reject Reject) {
	reject.Record = strings.Clone(wording.Clip(reject.Record, recordBytes))
	r.Rejects, r.Receipt.Rejected = append(r.Rejects, reject), r.Receipt.Rejected+1
}

// String says where the row is and why it was rejected, as the end of a sentence.
func (r Reject) String() string {
	where := "line " + wording.Number(r.Line)
	if r.Row > 0 {
		where = "row " + wording.Number(r.Row)
	}
	if r.Column != "" {
		where += ", column " + r.Column
	}
	return where + ": " + r.Reason
}

// numberRows makes each record's key its line and its number. Where records and faults share a line, their order is
// unknown, so they get distinct numbers that no row can have.
func numberRows(records *batch.Records, before int64) {
	const unknown = batch.LastPlace / 2
	lines, faults, row := records.Lines, records.Faults, before
	for len(lines)+len(faults) > 0 {
		var line int64
		if len(faults) == 0 || len(lines) > 0 && lines[0] < faults[0].Line {
			line = lines[0]
		} else {
			line = faults[0].Line
		}
		var shift int64
		if len(lines) > 0 && len(faults) > 0 && lines[0] == faults[0].Line {
			shift = unknown
		}
		for ; len(lines) > 0 && lines[0] == line; lines = lines[1:] {
			row++
			lines[0] = batch.Key(line, row+shift)
		}
		for ; len(faults) > 0 && faults[0].Line == line; faults = faults[1:] {
			row++
			faults[0].Line = batch.Key(line, row+shift)
		}
	}
}

func (r *Rows) noteFields(fields []batch.Field) {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	for _, place := range mapping.Match(mapping.FieldsOf(r.spec.Mapping.Columns), names) {
		if place >= 0 {
			names[place], r.matched = "", true
		}
	}
	r.NewFields = AddFields(r.NewFields, names)
}

// Matched reports whether any field has met a column.
func (r *Rows) Matched() bool { return r.matched }

// AddFields adds to a list of field names those that it lacks, up to MaxNewFields.
func AddFields(known, more []string) []string {
	for _, name := range more {
		if name = wording.Clip(name, fieldNameBytes); name != "" && len(known) < MaxNewFields && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	return known
}

// Check returns an error if the write as a whole should be refused: when none of its fields fits, when no row is left,
// or when it is past an error budget that the Spec sets.
func (r *Rows) Check() error {
	if !r.matched && len(r.NewFields) > 0 {
		fields := slices.DeleteFunc(mapping.FieldsOf(r.spec.Mapping.Columns), func(name string) bool { return name == "" })
		return problem.New(problem.BadInput, "Nothing was stored: the rows have the fields %s, and table %s reads %s, so none match. "+
			"Check that this is the right dataset and, for CSV, that the first line is the header.", wording.List(r.NewFields), r.spec.Name, wording.List(fields))
	}
	var verdict string
	rows := r.Receipt.Read + r.Receipt.Unnested
	budget, err := dataset.ParseBudget(r.spec.Mapping.MaxRejected)
	switch {
	case err != nil || r.Receipt.Rejected == 0:
		return err
	case r.Receipt.Rejected == rows:
		verdict = "which leaves none"
	case r.spec.Mapping.MaxRejected != "" && r.Receipt.Rejected > budget.Allowed(rows):
		verdict = "more than the error budget (" + budget.String() + ")"
	default:
		return nil
	}
	const named = 20
	faults := problem.List{problem.New(problem.OverBudget, "Nothing was stored: %s of %s rejected, %s. Mend the rows, and send them again.",
		wording.Number(r.Receipt.Rejected), wording.Count(rows, "row was", "rows were"), verdict)}
	for _, reject := range r.Rejects[:min(len(r.Rejects), named)] {
		faults = append(faults, problem.New(problem.BadInput, "At %s", reject).At(reject.Column))
	}
	return faults
}
