package connectors

import (
	"context"
	"io"
	"time"
)

// SubscriptionSource is a source that keeps each message for a subscriber until it is acknowledged, and may deliver it
// more than once. Its Latest leaves every subscription with the messages that it had. It may wait some seconds for
// messages where the source does not keep old ones, and gives them in any order.
type SubscriptionSource interface {
	MessageSource
	// Subscribe makes a subscription to path, named after owner, unless that has been done or path names one. It starts
	// at the oldest message that the source keeps or, with onlyNew, at the next.
	Subscribe(ctx context.Context, path, owner string, onlyNew bool) (Subscription, error)
	// Attach starts receiving. The Receiver outlives ctx, and is closed before the source is.
	Attach(ctx context.Context, path string, subscription Subscription) (Receiver, error)
	// Unsubscribe removes a subscription that Subscribe made. One that is gone already is no error.
	Unsubscribe(ctx context.Context, path string, subscription Subscription) error
}

// Subscription is what Subscribe chose.
type Subscription struct {
	Name string
	// Made is false for one that was there before, which is never removed.
	Made bool
	// Mark is what an earlier Receiver's Mark returned, or nil.
	Mark []byte
}

// Receiver takes the messages of one Subscription. It is for one goroutine, and of no more use after an error.
type Receiver interface {
	// Receive gathers messages, each with its ID, until wait has passed or it has about MaxMessages or MaxReceivedBytes.
	// It may return none.
	Receive(ctx context.Context, wait time.Duration) ([]Message, error)
	// Acknowledge tells the source to forget all that Receive has returned.
	Acknowledge(ctx context.Context) error
	// Backlog returns how many messages are not yet acknowledged, or nil if the source does not tell.
	Backlog(ctx context.Context) (*int64, error)
	// Mark says how far everything has been acknowledged, so that the next Receiver can pass over it even if the source
	// has forgotten. It is nil for a source whose messages have no order.
	Mark() []byte
	// Close hands back what has not been acknowledged.
	io.Closer
}

// MaxReceivedBytes is the size at which Receive stops gathering.
const MaxReceivedBytes = 8 << 20
