package ingest

import (
	"time"

	"decant/ingest/publish"
	"decant/problem"
)

// Range is the instants from From until, not including, To.
type Range = publish.Range

// ParseRange reads two days, or instants in RFC 3339. Its errors are a problem.List at the fields "from" and "to".
func ParseRange(from, to string) (Range, error) {
	var faults problem.List
	parse := func(field, text string) time.Time {
		for _, layout := range []string{time.DateOnly, time.RFC3339Nano} {
			if instant, err := time.Parse(layout, text); err == nil {
				return instant.UTC().Truncate(time.Millisecond)
			}
		}
		faults.Add(field, "%.40q is not a day; write one such as 2024-03-01, or an instant such as 2024-03-01T06:00:00Z.", text)
		return time.Time{}
	}
	r := Range{From: parse("from", from), To: parse("to", to)}
	if len(faults) > 0 {
		return r, faults
	}
	return r, checkRange(r)
}

func checkRange(r Range) error {
	var faults problem.List
	if !r.From.Before(r.To) {
		faults.Add("to", "The range %s holds no time, since its end is not part of it; for one day, end with the next.", r)
	}
	return faults.Err()
}

// Plan is what a backfill would do.
type Plan struct {
	Table string `json:"table"`
	Range Range  `json:"range"`
	// Fingerprint changes with the input, with how it is read, and with what the table holds in the range.
	Fingerprint string           `json:"fingerprint"`
	Going       []PlannedSegment `json:"going"`
	Coming      []PlannedSegment `json:"coming"`
	// Metrics names the Sums of every Totals.
	Metrics []string `json:"metrics"`
	// Days are those of the range that have rows, before or after.
	Days    []DayChange `json:"days"`
	Receipt Receipt     `json:"receipt"`
	// Removed counts the rows that leave the table, and Carried those that move from a going segment to a coming one.
	Removed int64 `json:"removed"`
	Carried int64 `json:"carried"`
	// Outside counts the input's rows that are not in the range. They are among the Receipt's filtered ones.
	Outside int64 `json:"outside"`
	// Expiring counts the input's rows that are older than the table's retention.
	Expiring int64 `json:"expiring"`
	// Boundary is set for a hybrid table.
	Boundary     *Boundary     `json:"boundary,omitempty"`
	Rejects      []Reject      `json:"rejects"`
	RejectCauses []RejectCause `json:"reject_causes"`
	Warnings     []string      `json:"warnings"`
}

// PlannedSegment is a segment that goes or comes.
type PlannedSegment struct {
	// Name is empty for a coming segment, since each attempt makes up its own.
	Name     string `json:"name,omitempty"`
	FirstDay string `json:"first_day"`
	LastDay  string `json:"last_day"`
	Rows     int64  `json:"rows"`
	// Carried counts the rows that are outside the range.
	Carried int64 `json:"carried"`
}

// DayChange compares the rows of one day, in UTC, that are in the range.
type DayChange struct {
	Day    string `json:"day"`
	Before Totals `json:"before"`
	After  Totals `json:"after"`
}

// Totals describe some rows.
type Totals struct {
	Rows int64     `json:"rows"`
	Sums []float64 `json:"sums"`
}

// Boundary is where a hybrid table's queries will turn from its offline half to its real-time half.
type Boundary struct {
	// After is the last instant that the offline half answers for.
	After time.Time `json:"after"`
	// Hidden counts the input's rows that are later.
	Hidden int64 `json:"hidden"`
	// Moves says that the backfill changes the newest offline row, and with it the boundary.
	Moves bool `json:"moves"`
	// CanMove says that this release of Pinot can move the boundary to the end of the offline rows.
	CanMove bool `json:"can_move"`
}

// PlanChangedError says that the table or the input is no longer as the approved plan found it. Nothing was published.
type PlanChangedError struct {
	// Plan is the new one.
	Plan *Plan
}

func (e *PlanChangedError) Error() string { return e.Unwrap().Error() }

func (e *PlanChangedError) Unwrap() error {
	return problem.New(problem.Conflict, "Table %s or the input has changed since the plan was made, so nothing was replaced. Look at the new plan.", e.Plan.Table)
}

// DayRows is how many rows a table has on one day, in UTC.
type DayRows struct {
	Day  string `json:"day"`
	Rows int64  `json:"rows"`
}
