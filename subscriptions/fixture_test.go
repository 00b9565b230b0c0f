package subscriptions_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts"
	"decant/connectors"
	"decant/connectors/pubsub"
	"decant/dataset"
	"decant/jobs"
	"decant/pinot"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/subscriptions"
	"decant/testenv"
	"decant/testenv/pubsubserver"
)

// topic is one in a real or fake source.
type topic struct {
	connector connectors.Connector
	settings  connectors.Values
	path      string
	publish   func(values ...string)
	// subscriptions names those that it has.
	subscriptions func() []string
}

func pubsubTopic(t *testing.T) (topic, *pubsubserver.Server) {
	server := pubsubserver.Start(t)
	name := server.Topic(t)
	return topic{
		pubsub.Connector(), server.Settings(t), name,
		func(values ...string) { server.Publish(t, name, nil, values...) }, func() []string { return server.Subscriptions(t, name) },
	}, server
}

// faults come between a consumer and its source.
type faults struct {
	// acknowledging, if it fails, keeps an acknowledgement of messages from reaching the source.
	acknowledging atomic.Pointer[func(context.Context) error]
	// received runs when a receiver has messages, before the consumer sees them.
	received atomic.Pointer[func()]
}

type subscriptionSource interface {
	connectors.DataSourceExplorer
	connectors.SubscriptionSource
}

type faultySource struct {
	subscriptionSource
	*faults
}

type faultyReceiver struct {
	connectors.Receiver
	*faults
	owed bool
}

func (s faultySource) Attach(ctx context.Context, path string, subscription connectors.Subscription) (connectors.Receiver, error) {
	receiver, err := s.subscriptionSource.Attach(ctx, path, subscription)
	return &faultyReceiver{Receiver: receiver, faults: s.faults}, err
}

func (r *faultyReceiver) Receive(ctx context.Context, wait time.Duration) ([]connectors.Message, error) {
	messages, err := r.Receiver.Receive(ctx, wait)
	if r.owed = len(messages) > 0; r.owed {
		if hook := r.received.Swap(nil); hook != nil {
			(*hook)()
		}
	}
	return messages, err
}

func (r *faultyReceiver) Acknowledge(ctx context.Context) error {
	if hook := r.acknowledging.Load(); hook != nil && r.owed {
		if err := (*hook)(ctx); err != nil {
			return err
		}
	}
	return r.Receiver.Acknowledge(ctx)
}

// fixture is a dataset on a topic. Its good messages have the ids 0, 1, 2 and so on.
type fixture struct {
	*servicetest.App
	topic
	faults
	t                     *testing.T
	id, table, connection string
	stopWorker            func()
	sent                  int
}

var quickAlerts = jobs.WorkerOptions{Alerts: jobs.AlertOptions{Interval: 200 * time.Millisecond, Hold: time.Millisecond}}

func connect(t *testing.T, source topic) *fixture {
	f := &fixture{t: t, topic: source, table: testenv.TableName(t)}
	connector := source.connector
	connector.Open = func(ctx context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
		explorer, err := source.connector.Open(ctx, values, env)
		if err != nil {
			return nil, err
		}
		return faultySource{explorer.(subscriptionSource), &f.faults}, nil
	}
	f.App = servicetest.StartWith(t, servicetest.Options{NoWorker: true, Connectors: connectors.Registry{connector}})
	f.stopWorker = f.StartWorker(t, quickAlerts)
	connection, err := f.Service.CreateConnection(t.Context(), f.Admin, service.ConnectionInput{Kind: connector.Kind, Name: "Events", Settings: source.settings})
	require.NoError(t, err)
	f.connection = connection.ID
	return f
}

func (f *fixture) draft(spec dataset.Spec) string {
	draft, err := f.Service.CreateDraft(f.t.Context(), f.Admin, service.DraftInput{})
	require.NoError(f.t, err)
	if spec.Source = (dataset.Source{Connection: f.connection, Path: f.path}); spec.Name == "" {
		spec.Name = f.table
	}
	_, err = f.Service.UpdateDraft(f.t.Context(), f.Admin, draft.ID, service.DraftChange{Revision: draft.Revision, Spec: &spec})
	require.NoError(f.t, err)
	return draft.ID
}

func (f *fixture) launch(draftID string) {
	run, err := f.Service.Launch(f.t.Context(), f.Admin, draftID, service.LaunchInput{})
	f.id = f.succeed(run, err).DatasetID
}

func (f *fixture) succeed(run service.Run, err error) service.Run {
	f.t.Helper()
	require.NoError(f.t, err)
	finished := f.Await(f.t, run.ID)
	require.Equal(f.t, service.Succeeded, finished.State, "%v", finished.Error)
	return run
}

// onSubscription is a dataset on a Pub/Sub subscription that was there before, and that has had three messages.
func onSubscription(t *testing.T, spec dataset.Spec) (*fixture, *pubsubserver.Server) {
	t.Parallel()
	source, server := pubsubTopic(t)
	source.path = server.Subscription(t, &pubsubpb.Subscription{Topic: source.path})
	f := connect(t, source)
	f.send(3)
	f.launch(f.draft(spec))
	f.expectEachRowOnce()
	return f, server
}

func (f *fixture) send(count int) {
	values := make([]string, count)
	for i := range values {
		values[i] = fmt.Sprintf(`{"id": %d, "city": "Tromsø", "amount": 2.5, "at": "2024-03-01T10:00:00Z"}`, f.sent+i)
	}
	f.publish(values...)
	f.sent += count
}

// runConsumer runs one beside the worker's, or in its place.
func (f *fixture) runConsumer(consumer subscriptions.Consumer) (stop func()) {
	consumer.Store, consumer.Open, consumer.Logger = f.Store, f.Connections().Open, f.Logger
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { consumer.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) until(what string, holds func(service.SubscriptionProgress) bool) (progress service.SubscriptionProgress) {
	f.t.Helper()
	for deadline := time.Now().Add(servicetest.Patience); ; time.Sleep(50 * time.Millisecond) {
		progress, err := f.Service.SubscriptionProgress(f.t.Context(), f.Admin, f.id)
		require.NoError(f.t, err)
		if holds(progress) {
			return progress
		}
		require.True(f.t, time.Now().Before(deadline), "waited in vain for %s: %+v", what, progress)
	}
}

func (f *fixture) control(action string) {
	require.NoError(f.t, f.Service.ControlSubscription(f.t.Context(), f.Admin, f.id, service.SubscriptionCommand{Action: action}))
}

func (f *fixture) expectEachRowOnce() service.SubscriptionProgress {
	f.t.Helper()
	progress := f.until("every row", func(p service.SubscriptionProgress) bool {
		return p.Rows.Published >= int64(f.sent) && p.Rows.Waiting == 0
	})
	f.expectAnswer(fmt.Sprint(f.sent, f.sent, f.sent*(f.sent-1)/2, f.sent*10),
		"SELECT count(*), distinctcount(id), cast(sum(id) AS LONG), cast(sum(amount) * 4 AS LONG) FROM "+f.table+" WHERE city = 'Tromsø' AND \"at\" = 1709287200000")
	require.EqualValues(f.t, f.sent, progress.Rows.Published)
	return progress
}

func (f *fixture) expectAnswer(want, sql string) {
	f.t.Helper()
	cluster := testenv.Pinot(f.t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(f.t, err)
	defer client.Close()
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		result, err := client.Query(f.t.Context(), sql)
		require.NoError(c, err)
		require.Len(c, result.Rows, 1)
		var cells []string
		for _, cell := range result.Rows[0] {
			cells = append(cells, cell.Text)
		}
		assert.Equal(c, want, strings.Join(cells, " "))
	}, servicetest.Patience, 200*time.Millisecond)
}

func (f *fixture) number(sql string, args ...any) (n int) {
	require.NoError(f.t, f.Store.Pool.QueryRow(f.t.Context(), sql, args...).Scan(&n))
	return n
}

func (f *fixture) delete(options service.DeleteOptions) {
	f.t.Helper()
	_, err := f.Service.DeleteDataset(f.t.Context(), f.Admin, f.id, options)
	require.NoError(f.t, err)
	require.Eventually(f.t, func() bool {
		_, err := f.Service.Dataset(f.t.Context(), f.Admin, f.id)
		return problem.CodeOf(err) == problem.NotFound
	}, servicetest.Patience, 50*time.Millisecond)
}

// awaitAlert waits for an alert of a kind among the open or the resolved ones.
func (f *fixture) awaitAlert(kind alerts.Kind, resolved bool) {
	f.t.Helper()
	require.Eventually(f.t, func() bool {
		page, _ := f.Service.Alerts(f.t.Context(), f.Admin, resolved, service.Paging{})
		return slices.ContainsFunc(page.Items, func(alert service.Alert) bool { return alert.Kind == kind })
	}, servicetest.Patience, 50*time.Millisecond, "%s, resolved: %t", kind, resolved)
}

// awaitReports lets the consumer go round often enough to take any message that it is going to.
func (f *fixture) awaitReports() {
	const checked = `SELECT (extract(epoch FROM checked_at) * 1000)::bigint FROM subscriptions`
	for range 2 {
		last := f.number(checked)
		f.until("a report", func(service.SubscriptionProgress) bool { return f.number(checked) != last })
	}
}
