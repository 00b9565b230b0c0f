package subscriptions

import (
	"fmt"

	"decant/dataset"
	"decant/ingest/writes"
	"decant/problem"
	"decant/wording"
)

const (
	// budgetRows is how many of the latest rows an error budget is held against, unless one batch has more.
	budgetRows = 1000
	// uselessRows in a row stop a dataset that has no budget, since its producer must have changed its format.
	uselessRows = 100
)

// budget watches the latest rows of a session, because a rejected message is acknowledged and so gone.
type budget struct {
	latest []tally
	// useless counts the rows since the last batch of which anything was of use.
	useless int64
}

type tally struct{ rows, rejected int64 }

// spend counts a batch. It fails with problem.OverBudget if that must not be stored.
func (b *budget) spend(maxRejected string, parts []*writes.Rows) error {
	var batch tally
	first, useful := "None of their fields is read by a column.", false
	for _, part := range parts {
		if batch.rejected == 0 && len(part.Rejects) > 0 {
			first = describe(part.Rejects[0])
		}
		batch.rows, batch.rejected = batch.rows+part.Receipt.Read+part.Receipt.Unnested, batch.rejected+part.Receipt.Rejected
		useful = useful || part.Matched() && part.Receipt.Loaded+part.Receipt.Filtered > 0
	}
	if b.useless += batch.rows; useful {
		b.useless = 0
	}
	recent := b.slide(batch)
	const remedy = "The last batch stays in the subscription. Change the Mapping, the format or the error budget, then resume."
	if maxRejected == "" {
		if b.useless < uselessRows {
			return nil
		}
		return problem.New(problem.OverBudget, "Consuming has stopped, because %s in a row did not fit. %s %s", wording.Count(b.useless, "row", "rows"), first, remedy)
	}
	limit, err := dataset.ParseBudget(maxRejected)
	if err != nil || batch.rejected == 0 || recent.rejected <= limit.Allowed(max(recent.rows, budgetRows)) {
		return err
	}
	return problem.New(problem.OverBudget, "Consuming has stopped: %s of the last %s rejected, more than the error budget (%s). %s %s",
		wording.Number(recent.rejected), wording.Count(recent.rows, "row was", "rows were"), limit.String(), first, remedy)
}

// slide adds a batch, drops those that budgetRows have followed, and returns the sum of the rest.
func (b *budget) slide(batch tally) (sum tally) {
	b.latest = append(b.latest, batch)
	oldest := len(b.latest)
	for ; oldest > 0 && sum.rows < budgetRows; oldest-- {
		sum.rows, sum.rejected = sum.rows+b.latest[oldest-1].rows, sum.rejected+b.latest[oldest-1].rejected
	}
	b.latest = b.latest[oldest:]
	return sum
}

func describe(reject writes.Reject) string {
	if reject.Column == "" {
		return fmt.Sprintf("Message %s: %s", reject.Message, reject.Reason)
	}
	return fmt.Sprintf("Message %s, column %s: %s", reject.Message, reject.Column, reject.Reason)
}
