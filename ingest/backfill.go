package ingest

import (
	"context"

	"decant/dataset"
	"decant/pinot"
	"decant/problem"
)

// BackfillRequest asks to replace the rows of a range.
type BackfillRequest struct {
	Range Range
	// Inputs may be none, which empties the range.
	Inputs []Input
	// Draft names the table, and may say how to read the inputs.
	Draft dataset.Spec
	// FilterOutside leaves out the input's rows that are not in the range. Otherwise they stop the run.
	FilterOutside bool
	// MoveBoundary has a hybrid table's offline half answer for all of its rows afterwards.
	MoveBoundary bool
	// Approved, if set, is the only plan that may be carried out.
	Approved *Plan
	// Review, if set, sees each plan before it is carried out, and stops the run by returning an error.
	Review func(*Plan) error
}

func notYet() error { return problem.New(problem.Internal, "This build cannot backfill yet.") }

// PlanBackfill reads the input and returns what Backfill would do.
func PlanBackfill(context.Context, *pinot.Client, BackfillRequest, Options) (*Plan, error) {
	return nil, notYet()
}

// Backfill replaces the rows of a range.
func Backfill(context.Context, *pinot.Client, BackfillRequest, Options) (*Result, error) {
	return nil, notYet()
}

// RowsPerDay counts a table's rows.
func RowsPerDay(context.Context, *pinot.Client, string) ([]DayRows, error) { return nil, notYet() }

// Merge replaces segments by fewer.
func Merge(context.Context, *pinot.Client, string, []string, Options) (*Result, error) {
	return nil, notYet()
}
