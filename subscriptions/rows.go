package subscriptions

import (
	"context"
	"slices"
	"time"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/writes"
	"decant/problem"
	"decant/wording"
)

// budgetRows is the least that a batch counts as, so that a percentage does not stop at one bad message on a quiet day.
const budgetRows = 1000

// mapBatch maps messages by a resolved Spec. It fails with problem.OverBudget if they pass an error budget that the Spec sets.
func mapBatch(ctx context.Context, source connectors.MessageSource, spec dataset.Spec, messages []connectors.Message) ([]*writes.Rows, error) {
	parts, err := mapMessages(ctx, source, spec, messages)
	if err != nil || spec.Mapping.MaxRejected == "" {
		return parts, err
	}
	var rows int64
	var rejects []writes.Reject
	for _, part := range parts {
		rows, rejects = rows+part.Receipt.Read+part.Receipt.Unnested, append(rejects, part.Rejects...)
	}
	budget, err := dataset.ParseBudget(spec.Mapping.MaxRejected)
	if err != nil || int64(len(rejects)) <= budget.Allowed(max(rows, budgetRows)) {
		return parts, err
	}
	where := "message " + rejects[0].Message
	if rejects[0].Column != "" {
		where += ", column " + rejects[0].Column
	}
	return nil, problem.New(problem.OverBudget, "Consuming has stopped: in one batch %s of %s rejected, more than the error budget (%s). The first is %s: %s "+
		"These messages stay in the subscription. Change the Mapping or the budget, then resume.",
		wording.Number(len(rejects)), wording.Count(rows, "row was", "rows were"), budget.String(), where, rejects[0].Reason)
}

// mapMessages halves a batch that passes a limit, so that no message is rejected for the company that it came in, and
// none can block the subscription.
func mapMessages(ctx context.Context, source connectors.MessageSource, spec dataset.Spec, messages []connectors.Message) ([]*writes.Rows, error) {
	rows, err := writes.NewRows(spec, time.Now())
	if err != nil {
		return nil, err
	}
	records, err := source.Decode(ctx, messages, spec.Stream.Format)
	if err != nil && problem.CodeOf(err) != problem.Limit {
		return nil, err
	}
	crowded := err == nil && len(messages) > 1 && slices.ContainsFunc(records.Faults, func(f batch.Fault) bool { return f.Cause == connectors.TooManyFields })
	if err == nil && !crowded {
		err = rows.Add(records)
	}
	switch {
	case err == nil && !crowded:
		for i, reject := range rows.Rejects {
			if reject.Line >= 1 && reject.Line <= int64(len(messages)) {
				rows.Rejects[i].Message = messages[reject.Line-1].ID
			}
		}
		return []*writes.Rows{rows}, nil
	case err != nil && len(problem.All(err)) == 0:
		return nil, err
	case len(messages) == 1:
		return rejectedWhole(spec, messages[0], err)
	}
	first, err := mapMessages(ctx, source, spec, messages[:len(messages)/2])
	if err != nil {
		return nil, err
	}
	second, err := mapMessages(ctx, source, spec, messages[len(messages)/2:])
	return append(first, second...), err
}

func rejectedWhole(spec dataset.Spec, message connectors.Message, cause error) ([]*writes.Rows, error) {
	rows, err := writes.NewRows(spec, time.Now())
	rows.Receipt = ingest.Receipt{Read: 1, Rejected: 1}
	rows.Rejects = []writes.Reject{{Line: 1, Message: message.ID, Reason: "The message passes a limit by itself. " + cause.Error()}}
	return []*writes.Rows{rows}, err
}
