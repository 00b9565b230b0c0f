package subscriptions_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors/pulsar"
	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/testenv/pulsarserver"
)

func TestPulsarReachesPinotWithEachRowOnce(t *testing.T) {
	t.Parallel()
	server := pulsarserver.Start(t)
	path := server.Topic(t, 3)
	f := connect(t, topic{
		pulsar.Connector(), server.Settings(t), path,
		func(values ...string) {
			server.Produce(t, pulsarserver.Order{Topic: path, Batch: 9, Compression: "LZ4"}, values...)
		},
		func() []string { return server.Subscriptions(t, path) },
	})
	f.send(40)
	f.launch(f.draft(dataset.Spec{}))
	f.expectEachRowOnce()
	f.surviveRedelivery()

	f.control(service.PauseSubscription)
	f.send(30)
	f.until("the backlog", func(p service.SubscriptionProgress) bool {
		return p.Subscription.Backlog != nil && *p.Subscription.Backlog > 0
	})
	server.Admin(t, http.MethodPut, "persistent/"+pulsarserver.Partition(path, 1)+"/unload", "")
	f.control(service.ResumeSubscription)
	f.expectEachRowOnce()
	f.until("an empty backlog", func(p service.SubscriptionProgress) bool {
		return p.Subscription.Backlog != nil && *p.Subscription.Backlog == 0
	})
	f.leaveNoSubscription()
}

func TestPubSubReachesPinotWithEachRowOnce(t *testing.T) {
	t.Parallel()
	source, _ := pubsubTopic(t)
	f := connect(t, source)
	draft := f.draft(dataset.Spec{})
	review, err := f.Service.Review(t.Context(), f.Admin, draft)
	require.NoError(t, err)
	require.ErrorContains(t, review.Problems, "has no messages yet")
	f.send(5)
	f.launch(draft)
	f.sent = 0 // The topic keeps no messages, so the dataset starts after those of the preview.
	f.send(40)
	f.expectEachRowOnce()
	f.surviveRedelivery()
	f.leaveNoSubscription()
}

// surviveRedelivery keeps stored messages from being acknowledged, and has them come again among new ones.
func (f *fixture) surviveRedelivery() {
	// The worker stops between the commit and the acknowledgement.
	stored := make(chan struct{}, 1)
	f.acknowledging.Store(new(func(ctx context.Context) error {
		stored <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}))
	f.send(100)
	<-stored
	f.stopWorker()
	f.send(33)

	// Two workers start, and two more acknowledgements are lost.
	var calls atomic.Int64
	f.acknowledging.Store(new(func(context.Context) error {
		if calls.Add(1) > 2 {
			return nil
		}
		return problem.New(problem.Unavailable, "The acknowledgement was lost. Try again.")
	}))
	f.StartWorker(f.t, quickAlerts)
	f.StartWorker(f.t, quickAlerts)
	f.until("the fault", func(service.SubscriptionProgress) bool { return calls.Load() > 0 })
	f.send(17)
	f.publish(`{"id": `, `{"id": "many", "at": "2024-03-01T10:00:00Z"}`)
	f.until("the end of the faults", func(p service.SubscriptionProgress) bool {
		return calls.Load() > 2 && p.Subscription.Problem == "" && p.Subscription.Received >= int64(f.sent+2)
	})
	progress := f.expectEachRowOnce()
	assert.EqualValues(f.t, f.sent+2, progress.Subscription.Received)
	assert.Positive(f.t, progress.Subscription.Redelivered)
	assert.EqualValues(f.t, 2, progress.Rows.Rejected, "a bad message, too, is counted once")
	require.Len(f.t, progress.Rejects, 2)
	assert.Contains(f.t, fmt.Sprint(progress.Rejects), `"many" is not`)
	assert.NotEqual(f.t, progress.Rejects[0].Reject.Message, progress.Rejects[1].Reject.Message)
}

func (f *fixture) leaveNoSubscription() {
	progress := f.until("the status", func(service.SubscriptionProgress) bool { return true })
	require.Equal(f.t, []string{progress.Subscription.Name}, f.subscriptions())
	f.delete(service.DeleteOptions{})
	assert.Empty(f.t, f.subscriptions())
}
