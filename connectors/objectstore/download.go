package objectstore

import (
	"context"
	"errors"
	"time"

	"decant/connectors"
	"decant/problem"
)

// stallTime is how long a reply may bring no byte before it is asked for again.
const stallTime = 30 * time.Second

// download fetches ranges of one version of an object.
type download struct {
	store    Store
	object   Object
	name     string
	backoff  connectors.Backoff
	patience time.Duration
}

// fill reads the bytes at offset. A reply that breaks off is resumed where it stopped, and only attempts that
// bring nothing count as failures.
func (d download) fill(ctx context.Context, data []byte, offset int64) error {
	for len(data) > 0 {
		err := d.backoff.Retry(ctx, func() error {
			n, err := d.attempt(ctx, data, offset)
			if data, offset = data[n:], offset+int64(n); n > 0 {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d download) attempt(ctx context.Context, data []byte, offset int64) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(d.patience, cancel)
	defer stalled.Stop()
	// Only the cause's text is kept, so that a break is never taken for io.EOF, nor a stall for a cancellation.
	broken := func(cause error) error {
		return Fault(problem.Unavailable, "The download of "+d.name+" keeps breaking off or stalling.",
			"Check the network between Decant and the store, and try again.", errors.New(cause.Error()))
	}
	body, err := d.store.Get(ctx, d.object, offset, int64(len(data)))
	if err != nil && ctx.Err() != nil {
		return 0, broken(err)
	}
	if err != nil {
		return 0, err
	}
	defer body.Close()
	filled := 0
	for filled < len(data) && err == nil {
		stalled.Reset(d.patience)
		var n int
		n, err = body.Read(data[filled:])
		filled += n
	}
	if filled < len(data) {
		return filled, broken(err)
	}
	return filled, nil
}
