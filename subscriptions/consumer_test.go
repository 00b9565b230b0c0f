package subscriptions_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"decant/alerts"
	"decant/batch"
	"decant/dataset"
	"decant/manifest"
	"decant/manifest/manifesttest"
	"decant/problem"
	"decant/service"
	"decant/store"
	"decant/subscriptions"
)

func labelled(label string) func(service.SubscriptionProgress) bool {
	return func(p service.SubscriptionProgress) bool { return p.Health.Label == label }
}

func received(count int) func(service.SubscriptionProgress) bool {
	return func(p service.SubscriptionProgress) bool { return p.Subscription.Received >= int64(count) }
}

func TestAWorkerThatHasLostItsLeaseStoresNothing(t *testing.T) {
	f, _ := onSubscription(t, dataset.Spec{})
	f.stopWorker()
	leases, err := f.Store.ClaimSubscriptions(t.Context(), 0, 1)
	require.NoError(t, err)
	require.Len(t, leases, 1)
	f.StartWorker(t, quickAlerts)
	f.send(5)
	f.expectEachRowOnce()
	require.ErrorContains(t, f.Store.InTx(t.Context(), func(tx store.Tx) error {
		_, err := tx.RecordMessages(t.Context(), leases[0], make([]byte, 16), 1, 0)
		return err
	}), "taken over")

	// A worker learns of the loss while it holds messages, and hands them back.
	f.received.Store(new(func() {
		_, err := f.Store.Pool.Exec(t.Context(), `UPDATE subscriptions SET holder = 'another', busy_until = now() + '1 second'`)
		assert.NoError(t, err)
	}))
	f.send(20)
	assert.EqualValues(t, f.sent, f.expectEachRowOnce().Subscription.Received)
}

func TestMemoryIsBoundedButKeepsWhatWasNeverAcknowledged(t *testing.T) {
	f, server := onSubscription(t, dataset.Spec{})
	f.stopWorker()
	// The source does not hear that the message is handed back, and keeps it for a long time.
	owed := make(chan []string, 10)
	server.Intercept(func(_ string, request proto.Message) (proto.Message, error) {
		if handBack, is := request.(*pubsubpb.ModifyAckDeadlineRequest); is {
			handBack.AckDeadlineSeconds = 600
			owed <- handBack.GetAckIds()
		}
		return nil, nil
	})
	f.acknowledging.Store(new(func(context.Context) error {
		f.acknowledging.Store(nil)
		return problem.New(problem.Unavailable, "The acknowledgement was lost. Try again.")
	}))
	stop := f.runConsumer(subscriptions.Consumer{Remembered: 5})
	f.send(1)
	late := <-owed
	server.Intercept(nil)
	for range 6 {
		f.send(15)
		f.until("a batch", received(f.sent))
	}
	f.until("the oldest to be forgotten", func(service.SubscriptionProgress) bool {
		return f.number(`SELECT sum(octet_length(digests)) / 16 FROM seen_messages WHERE acknowledged`) < 4*5+2*15
	})

	stop()
	f.runConsumer(subscriptions.Consumer{Remembered: 5})
	before := f.until("the status", received(0)).Subscription.Redelivered
	_, err := server.API.ModifyAckDeadline(t.Context(), &pubsubpb.ModifyAckDeadlineRequest{Subscription: f.path, AckIds: late})
	require.NoError(t, err)
	f.until("the redelivery", func(p service.SubscriptionProgress) bool {
		return p.Subscription.Redelivered > before || p.Subscription.Received > int64(f.sent)
	})
	f.StartWorker(t, quickAlerts)
	assert.EqualValues(t, f.sent, f.expectEachRowOnce().Subscription.Received)
}

func TestMessagesStayInTheSourceWhileTheLogIsFullOrPaused(t *testing.T) {
	f, _ := onSubscription(t, dataset.Spec{})
	f.stopWorker()
	stop := f.runConsumer(subscriptions.Consumer{WaitingBytes: 1})
	f.send(1)
	f.until("back-pressure", func(p service.SubscriptionProgress) bool { return p.Subscription.HeldBack })
	f.send(10)
	f.awaitReports()
	assert.EqualValues(t, 4, f.until("the status", received(0)).Subscription.Received)
	stop()
	f.StartWorker(t, quickAlerts)
	f.expectEachRowOnce()

	f.control(service.PauseSubscription)
	f.send(10)
	f.awaitReports()
	assert.EqualValues(t, 14, f.until("the pause", labelled("Paused")).Subscription.Received)
	f.control(service.ResumeSubscription)
	f.expectEachRowOnce()
}

func TestAnErrorBudgetStopsConsumingAndLosesNothing(t *testing.T) {
	f, _ := onSubscription(t, dataset.Spec{Mapping: dataset.Mapping{MaxRejected: "0"}})
	f.publish(`{"id": 3, "city": "Tromsø", "amount": "n/a", "at": "2024-03-01T10:00:00Z"}`)
	progress := f.until("the stop", labelled("Stopped"))
	assert.Contains(t, progress.Health.Reason, `column amount: The value "n/a" is not a number.`)
	assert.EqualValues(t, 3, progress.Subscription.Received)
	f.awaitAlert(alerts.StreamStuck, false)

	owner, err := f.Service.Dataset(t.Context(), f.Admin, f.id)
	require.NoError(t, err)
	amount, _ := owner.Spec.Mapping.Column("amount")
	amount.NullValues = []string{"n/a"}
	owner.Spec.Mapping.Set(amount)
	f.succeed(f.Service.ApplyChange(t.Context(), f.Admin, f.id, service.ChangeInput{Spec: owner.Spec}))
	f.control(service.ResumeSubscription)
	f.expectAnswer("4", "SELECT count(*) FROM "+f.table)
	f.awaitAlert(alerts.StreamStuck, true)
}

func TestAFailingSourceIsShownAndKeepsItsSubscription(t *testing.T) {
	f, server := onSubscription(t, dataset.Spec{})
	server.Intercept(func(string, proto.Message) (proto.Message, error) {
		return nil, status.Error(codes.PermissionDenied, "User not authorized to perform this action.")
	})
	assert.Contains(t, f.until("the fault", labelled("Retrying")).Health.Reason, "User not authorized")
	_, err := f.Store.Pool.Exec(t.Context(), `UPDATE subscriptions SET failing_since = now() - '1 hour'::interval, behind_since = now() - '1 hour'::interval`)
	require.NoError(t, err)
	health, err := f.Service.DatasetHealth(t.Context(), f.Admin, f.id)
	require.NoError(t, err)
	assert.Equal(t, service.Failing, health.Level)
	f.awaitAlert(alerts.StreamStuck, false)
	f.awaitAlert(alerts.StreamLagging, false)

	server.Intercept(nil)
	f.control(service.ResumeSubscription)
	f.send(2)
	f.expectEachRowOnce()
	f.awaitAlert(alerts.StreamStuck, true)
	f.awaitAlert(alerts.StreamLagging, true)

	run, err := f.Service.Launch(t.Context(), f.Admin, f.draft(f.completeSpec("_twin")), service.LaunchInput{})
	require.NoError(t, err)
	assert.ErrorContains(t, f.Await(t, run.ID).Error, "Another dataset consumes the subscription")
	f.delete(service.DeleteOptions{})
	assert.Equal(t, []string{f.path}, f.subscriptions(), "Decant did not make it")
}

func (f *fixture) completeSpec(suffix string) dataset.Spec {
	owner, err := f.Service.Dataset(f.t.Context(), f.Admin, f.id)
	require.NoError(f.t, err)
	owner.Spec.Name += suffix
	return owner.Spec
}

func TestNoMessageIsRejectedForItsCompany(t *testing.T) {
	f, _ := onSubscription(t, dataset.Spec{})
	wide := func(id, fields int) string {
		var more strings.Builder
		for i := range fields {
			fmt.Fprintf(&more, `, "f%d_%d": 1`, id, i)
		}
		return fmt.Sprintf(`{"id": %d, "city": "Tromsø", "amount": 2.5, "at": "2024-03-01T10:00:00Z"%s}`, id, &more)
	}
	f.publish(wide(3, 600), wide(4, 600), wide(5, 600), wide(-1, 1200))
	f.sent += 3
	f.until("them all", received(7))
	progress := f.expectEachRowOnce()
	require.Len(t, progress.Rejects, 1)
	assert.Contains(t, progress.Rejects[0].Reject.Record, `"id": -1`)
}

func TestADatasetAsCodeIsCreatedChangedAndRebuiltWhileItConsumes(t *testing.T) {
	t.Parallel()
	source, server := pubsubTopic(t)
	source.path = server.Subscription(t, &pubsubpb.Subscription{Topic: source.path})
	f := connect(t, source)
	f.send(3)
	apply := func(rest string) (manifest.Plan, error) {
		file, err := manifest.Parse("decant.yaml", fmt.Appendf(nil, "datasets:\n- name: %s\n  source: {connection: Events, path: %s}\n%s", f.table, f.path, rest))
		require.NoError(t, err)
		return f.Service.ApplyManifest(t.Context(), f.Admin, manifest.Request{Manifest: file, AllowRebuild: true})
	}
	carryOut := func(rest string, want manifest.Action) {
		plan, err := apply(rest)
		require.NoError(t, err)
		require.Equal(t, want, plan.Entries[0].Action, "%+v", plan.Entries)
		if f.id = plan.Entries[0].ID; want != manifest.Unchanged {
			f.succeed(service.Run{ID: plan.Entries[0].RunID}, nil)
		}
	}
	for rest, want := range map[string]string{
		"  stream: {mode: upsert}\n  table: {primary_key: [id]}": "only add rows", "  stream: {start: '2024-03-01T00:00:00Z'}": "earliest message or the latest",
		"  stream: {flush_rows: 5}": "keep only the format and the start",
	} {
		_, err := apply(rest)
		require.ErrorContains(t, err, want)
	}
	carryOut("", manifest.Create)
	f.expectEachRowOnce()
	carryOut("", manifest.Unchanged)
	exported, err := f.Service.Export(t.Context(), f.Admin, []string{f.table})
	require.NoError(t, err)
	require.NoError(t, manifesttest.Check(t, exported.YAML()))
	plan, err := f.Service.PlanManifest(t.Context(), f.Admin, manifest.Request{Manifest: manifest.Manifest{Datasets: exported.Datasets}})
	require.NoError(t, err)
	assert.Equal(t, manifest.Unchanged, plan.Entries[0].Action, "%+v", plan)
	id, _ := exported.Datasets[0].Mapping.Column("id")
	assert.Equal(t, batch.Long, id.Type, "a small sample does not make a narrow column")

	f.send(10)
	carryOut("  table: {sorted_column: id}", manifest.Rebuild)
	f.send(10)
	f.expectEachRowOnce()
	_, err = f.Service.SyncNow(t.Context(), f.Admin, f.id)
	assert.ErrorContains(t, err, "has no syncs")
}

func TestATopicThatTurnsWhollyBadStopsWithoutABudget(t *testing.T) {
	f, _ := onSubscription(t, dataset.Spec{})
	f.publish(strings.Fields(strings.Repeat("<order/> ", 60))...)
	f.until("the first of them", received(63))
	f.publish(strings.Fields(strings.Repeat("<order/> ", 60))...)
	assert.Contains(t, f.until("the stop", labelled("Stopped")).Health.Reason, "in a row")

	owner, err := f.Service.Dataset(t.Context(), f.Admin, f.id)
	require.NoError(t, err)
	owner.Spec.Mapping.MaxRejected = "100%"
	f.succeed(f.Service.ApplyChange(t.Context(), f.Admin, f.id, service.ChangeInput{Spec: owner.Spec}))
	f.control(service.ResumeSubscription)
	assert.EqualValues(t, 120, f.until("them all", received(123)).Rows.Rejected)
}
