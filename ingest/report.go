package ingest

import (
	"encoding/json"

	"decant/batch"
	"decant/dataset"
	"decant/inference/advice"
	"decant/problem"
)

// Receipt accounts for every row: Read + Unnested = Loaded + Filtered + Rejected.
type Receipt struct {
	Read     int64 `json:"read"`
	Unnested int64 `json:"unnested"`
	Loaded   int64 `json:"loaded"`
	Filtered int64 `json:"filtered"`
	Rejected int64 `json:"rejected"`
}

func (r *Receipt) add(other Receipt) {
	r.Read += other.Read
	r.Unnested += other.Unnested
	r.Loaded += other.Loaded
	r.Filtered += other.Filtered
	r.Rejected += other.Rejected
}

// Report is what Inspect found: what would be stored, and why.
type Report struct {
	Format  string   `json:"format"`
	Dialect *Dialect `json:"dialect"`
	// Columns are the stored ones, in the order of each row's cells.
	Columns []ColumnReport `json:"columns"`
	// Dropped are the columns that the Spec keeps out of the table.
	Dropped      []ColumnReport `json:"dropped_columns"`
	TimeColumn   string         `json:"time_column"`
	TimeReason   string         `json:"time_column_reason"`
	Receipt      Receipt        `json:"receipt"`
	Rows         [][]Cell       `json:"rows"`
	Rejects      []Reject       `json:"rejects"`
	RejectCauses []RejectCause  `json:"reject_causes"`
	Warnings     []string       `json:"warnings"`
	// Questions are the texts of Choices. While one is open, nothing can be built.
	Questions []string           `json:"questions"`
	Choices   []dataset.Question `json:"choices"`
	// Problems are faults of the resolved Spec that stop a load, each at its field.
	Problems problem.List `json:"problems,omitempty"`
	Files    []FileReport `json:"files"`
	// Sampled says that only the start of the input was read.
	Sampled bool `json:"sampled"`
	// Spec is the resolved Spec. Its columns, dropped ones included, are in the source's order.
	Spec dataset.Spec `json:"spec"`
	// ExpiredRows estimates the loaded rows that are older than the table's retention.
	ExpiredRows int64 `json:"expired_rows,omitempty"`
	// Advice explains the indexes of a new table.
	Advice *advice.Report `json:"advice,omitempty"`
}

// Dialect is how a CSV file was read.
type Dialect struct {
	Delimiter    string `json:"delimiter"`
	Quote        string `json:"quote"`
	Escape       string `json:"escape"`
	Comment      string `json:"comment,omitempty"`
	Encoding     string `json:"encoding"`
	Header       bool   `json:"header"`
	SkippedLines int64  `json:"skipped_lines"`
}

// FileReport is how one input was read.
type FileReport struct {
	Name        string   `json:"name"`
	Format      string   `json:"format"`
	Compression string   `json:"compression,omitempty"`
	Dialect     *Dialect `json:"dialect,omitempty"`
	// Sheets are a workbook's, and Sheet is the one that was read.
	Sheets  []string      `json:"sheets,omitempty"`
	Sheet   string        `json:"sheet,omitempty"`
	Read    int64         `json:"read"`
	Skipped []SkippedLine `json:"skipped,omitempty"`
}

// SkippedLine is a line that is not a record: a title, a comment or an empty row.
type SkippedLine struct {
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

// ColumnReport describes one column and the evidence for its type and role.
type ColumnReport struct {
	Name       string       `json:"name"`
	Source     string       `json:"source"`
	Type       batch.Type   `json:"type"`
	Role       dataset.Role `json:"role"`
	MultiValue bool         `json:"multi_value"`
	// Nulls counts the loaded rows that hold null.
	Nulls      int64  `json:"nulls"`
	Reason     string `json:"reason"`
	RoleReason string `json:"role_reason"`
	// Shape is "object" or "list" when the source's values are those, and so can be flattened or unnested.
	Shape string `json:"shape,omitempty"`
	// Distinct is an estimate.
	Distinct int64 `json:"distinct"`
	// Histogram has equal ranges for numbers and times, and otherwise the commonest values. It is drawn
	// from the first rows.
	Histogram []Bar `json:"histogram,omitempty"`
}

// Bar is one bar of a histogram.
type Bar struct {
	Label string `json:"label"`
	Count int64  `json:"count"`
}

// Cell is one stored value, spelled as by batch.Vector.Format. In JSON it is null, a string or a list of strings.
type Cell struct {
	// Values is empty for null.
	Values []string
	List   bool
}

// MarshalJSON implements json.Marshaler.
func (c Cell) MarshalJSON() ([]byte, error) {
	switch {
	case len(c.Values) == 0:
		return []byte("null"), nil
	case c.List:
		return json.Marshal(c.Values)
	default:
		return json.Marshal(c.Values[0])
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Cell) UnmarshalJSON(data []byte) error {
	*c = Cell{List: data[0] == '['}
	if data[0] == '"' {
		c.Values = make([]string, 1)
		return json.Unmarshal(data, &c.Values[0])
	}
	return json.Unmarshal(data, &c.Values)
}

// Reject is a row that was not loaded.
type Reject struct {
	File string `json:"file"`
	Line int64  `json:"line"`
	// Place tells records apart that start on one line. It is 0 for the first.
	Place  int64  `json:"place,omitempty"`
	Column string `json:"column"`
	Reason string `json:"reason"`
	// Cause is the same for all rejects of a kind.
	Cause string `json:"cause"`
	// Record is the row as the source had it.
	Record string `json:"record"`
}

// Key identifies the record within its file, for Options.Only.
func (r Reject) Key() int64 { return batch.Key(r.Line, r.Place) }

// RejectCause groups the rejects of one column and cause.
type RejectCause struct {
	Column   string   `json:"column"`
	Cause    string   `json:"cause"`
	Count    int64    `json:"count"`
	Examples []Reject `json:"examples"`
}

// Result is the outcome of Build or Load.
type Result struct {
	Table    string   `json:"table"`
	Receipt  Receipt  `json:"receipt"`
	Segments []string `json:"segments"`
	Replaced []string `json:"replaced"`
	// Verified says that every replica is online and that a query confirmed the receipt.
	Verified bool `json:"verified"`
	// AlreadyLoaded names the inputs that were passed over because the table holds them.
	AlreadyLoaded []string `json:"already_loaded"`
	// Removed counts the rows that left the table, and Carried those that moved from a replaced segment to a new one.
	Removed int64 `json:"removed,omitempty"`
	Carried int64 `json:"carried,omitempty"`
	// InBackfilledRange counts those of the filtered rows that a sync left out because a backfill has replaced their time.
	InBackfilledRange int64 `json:"in_backfilled_range,omitempty"`
	// Uncounted has the keys of the Receipt that the run's engine cannot count.
	Uncounted []string `json:"uncounted,omitempty"`
	// NewFields are those that a sync found and the table had no column for.
	NewFields []string `json:"new_fields,omitempty"`
	// Plan is set by the command line, for a backfill.
	Plan *Plan `json:"plan,omitempty"`
	// Rejects are the first few; Options.Rejects receives them all.
	Rejects      []Reject      `json:"rejects"`
	RejectCauses []RejectCause `json:"reject_causes"`
	Warnings     []string      `json:"warnings"`
	// Advice explains the indexes of a table that the run created.
	Advice *advice.Report `json:"advice,omitempty"`
	// Spec is the resolved Spec that the rows were built with.
	Spec dataset.Spec `json:"-"`
}
