package ingest

import (
	"fmt"

	"decant/problem"
	"decant/wording"
)

// AcceptExpiryField is the field of the Question about rows that are older than the table's retention.
const AcceptExpiryField = "accept_expiry"

// judgeFit warns of what the table will do to the rows, and stops the run where that must be confirmed.
func (r *run) judgeFit(f *findings, result *Result) error {
	var filled []string
	for i, column := range f.Spec.Mapping.Stored() {
		if count := f.total(func(t *tally) int64 { return t.filled[i] }); count > 0 {
			filled = append(filled, fmt.Sprintf("%s in %s", wording.Number(count), column.Name))
		}
		if count := f.total(func(t *tally) int64 { return t.long[i] }); count > 0 {
			result.Warnings = append(result.Warnings, fmt.Sprintf("In column %s, %s longer than its maxLength of %d. Decant stores text whole, where Pinot's own ingestion would cut it.",
				column.Name, wording.Count(count, "value is", "values are"), column.Declared.MaxLength))
		}
	}
	if len(filled) > 0 {
		result.Warnings = append(result.Warnings, "The table keeps no nulls, so missing values are stored as their column's default: "+wording.List(filled)+".")
	}
	if result.InBackfilledRange = f.total(func(t *tally) int64 { return t.masked }); result.InBackfilledRange > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s filtered out, because a backfill has replaced the source's rows of that time.",
			wording.Count(result.InBackfilledRange, "row is", "rows are")))
	}
	expired, loaded := f.total(func(t *tally) int64 { return t.expired }), result.Receipt.Loaded
	if expired == 0 {
		return nil
	}
	warning := fmt.Sprintf("%s of %s (%.3g%%) older than the retention of table %s. Pinot deletes such rows within hours, once their segment has no newer one.",
		wording.Number(expired), wording.Count(loaded, "row", "rows"), 100*float64(expired)/float64(loaded), result.Table)
	if r.ConfirmExpiry {
		return problem.New(problem.Question, "Nothing was published: the input has %s Raise the retention, or confirm that they may go.", warning).At(AcceptExpiryField)
	}
	result.Warnings = append(result.Warnings, "The input has "+warning)
	return nil
}
