package messages

import (
	"cmp"
	"context"
	"io"
	"slices"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/stream"
)

// Sample implements DataSourceExplorer.Sample for a stream.
func Sample(ctx context.Context, source connectors.MessageSource, selection connectors.Selection) (connectors.Sample, error) {
	if selection.Query != "" {
		return connectors.Sample{}, problem.New(problem.Invalid, "A stream cannot be read by a query. Choose it by its name.").At("query")
	}
	latest, err := source.Latest(ctx, selection.Path, connectors.SampleMessages)
	if err != nil {
		return connectors.Sample{}, err
	}
	format, err := source.Detect(ctx, latest, stream.Format{})
	if err != nil {
		return connectors.Sample{}, err
	}
	records, err := source.Decode(ctx, latest, format)
	if err != nil {
		return connectors.Sample{}, err
	}
	return connectors.Sample{Rows: &oneBatch{records}}, nil
}

type oneBatch struct{ records *batch.Records }

func (b *oneBatch) Next(out *batch.Records) error {
	if b.records == nil {
		out.Reset(out.Fields)
		return io.EOF
	}
	*out, b.records = *b.records, nil
	return nil
}

func (b *oneBatch) Close() error { return nil }

// Share divides a limit, which is held to connectors.MaxMessages, evenly among partitions that hold the given numbers
// of messages. What a small one leaves goes to the others.
func Share(limit int, held []int64) []int {
	smallestFirst := make([]int, len(held))
	for i := range smallestFirst {
		smallestFirst[i] = i
	}
	slices.SortStableFunc(smallestFirst, func(a, b int) int { return cmp.Compare(held[a], held[b]) })
	shares, left := make([]int, len(held)), min(max(limit, 0), connectors.MaxMessages)
	for place, i := range smallestFirst {
		shares[i] = int(min(max(held[i], 0), int64(left/(len(held)-place))))
		left -= shares[i]
	}
	return shares
}
