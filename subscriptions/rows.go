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
)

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
