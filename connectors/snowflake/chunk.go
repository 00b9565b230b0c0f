package snowflake

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	sf "github.com/snowflakedb/gosnowflake/v2"

	"decant/problem"
)

// chunk is one file of a result. It is decoded as it arrives, as Snowflake wrote it: the driver's own conversion
// would hold all of it, and turn decimals into floats unless asked not to.
type chunk struct {
	*explorer
	source *sf.ArrowStreamBatch
	// given counts the rows passed on, which a second download skips.
	given int64
}

func (c *chunk) read(ctx context.Context, emit func(arrow.RecordBatch) error) error {
	return c.scrub.Error(c.backoff.Retry(ctx, func() error { return classify(c.download(ctx, emit)) }))
}

func (c *chunk) download(ctx context.Context, emit func(arrow.RecordBatch) error) error {
	stream, err := c.source.GetStream(ctx)
	if err != nil {
		return err
	}
	defer func() {
		_ = stream.Close()
		_ = c.source.Reset() // It frees the stream's buffers, and lets the chunk be downloaded again.
	}()
	reader, err := ipc.NewReader(stream)
	if err != nil {
		return err
	}
	defer reader.Release()
	for seen := int64(0); reader.Next(); {
		rows := reader.RecordBatch()
		if seen += rows.NumRows(); seen > c.given {
			c.given = seen
			if err := emit(rows); err != nil {
				return err
			}
		}
	}
	if err := reader.Err(); err != nil {
		return err
	}
	if c.given != c.source.NumRows() {
		return incomplete()
	}
	return nil
}

func incomplete() error {
	return problem.New(problem.Unavailable, "Snowflake's result does not hold as many rows as it announced. Try again.")
}
