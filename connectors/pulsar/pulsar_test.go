package pulsar_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/pulsar"
	"decant/problem"
	"decant/stream"
	"decant/testenv/pulsarserver"
	"decant/testenv/securekafka"
)

type source interface {
	connectors.DataSourceExplorer
	connectors.SubscriptionSource
}

func connect(t *testing.T, values connectors.Values, pairs ...string) source {
	t.Helper()
	explorer, err := pulsar.Connector().Connect(t.Context(), with(values, pairs...), connectors.Environment{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer.(source)
}

func with(values connectors.Values, pairs ...string) connectors.Values {
	values = maps.Clone(values)
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return values
}

func numbered(first, last int) (values []string) {
	for id := first; id <= last; id++ {
		values = append(values, fmt.Sprintf(`{"id": %d}`, id))
	}
	return values
}

func latest(t *testing.T, from source, topic string, limit int) []connectors.Message {
	t.Helper()
	messages, err := from.Latest(t.Context(), topic, limit)
	require.NoError(t, err)
	return messages
}

func awaitBacklog(t *testing.T, receiver connectors.Receiver, want int64) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		backlog, err := receiver.Backlog(t.Context())
		require.NoError(c, err)
		assert.Equal(c, want, *backlog)
	}, time.Minute, 50*time.Millisecond)
}

// broker has the tests that share one.
type broker struct {
	*pulsarserver.Server
	values connectors.Values
}

func TestWithABroker(t *testing.T) {
	server := pulsarserver.Start(t)
	b := broker{server, server.Settings(t)}
	t.Run("Conformance", b.conformance)
	t.Run("Listing", b.listing)
	t.Run("SignIn", b.signIn)
	t.Run("BatchesAndChunks", b.batchesAndChunks)
	t.Run("Schemas", b.schemas)
	t.Run("Newest", b.newest)
	t.Run("Subscription", b.subscription)
	t.Run("ASubscriptionThatWasRemoved", b.removedSubscription)
	t.Run("MessagesThatGrow", b.messagesThatGrow)
}

func (b broker) conformance(t *testing.T) {
	connectortest.Run(t, connectortest.Subject{
		Connector: pulsar.Connector(), Values: b.values, WrongCredential: with(b.values, "token", b.values["token"]+"x"),
		At:        func(address string) connectors.Values { return connectors.Values{"service_url": "pulsar://" + address} },
		NewStream: func(t *testing.T, partitions int) string { return b.Topic(t, partitions) },
		PutMessages: func(t *testing.T, name string, partition int, values []string) {
			b.Produce(t, pulsarserver.Order{Topic: pulsarserver.Partition(name, partition), Batch: 7}, values...)
		},
	})
}

func (b broker) listing(t *testing.T) {
	partitioned, plain, source := b.Topic(t, 3), b.Topic(t, 0), connect(t, b.values)
	_, err := source.Latest(t.Context(), "misspelt", 1)
	require.Equal(t, problem.NotFound, problem.CodeOf(err), "%v", err)
	page, err := source.Explore(t.Context(), "", "")
	require.NoError(t, err)
	found := map[string]int{}
	for _, node := range page.Nodes {
		found[node.Path] = node.Partitions
	}
	assert.Subset(t, found, map[string]int{partitioned: 3, plain: 1})
	assert.NotContains(t, found, pulsarserver.Namespace+"/misspelt", "looking at a topic does not create it")
	rest, err := source.Explore(t.Context(), "", page.Nodes[0].Name)
	require.NoError(t, err)
	assert.Equal(t, page.Nodes[1:], rest.Nodes)
	for name, want := range map[string]string{"non-persistent://a/b/c": "Choose a persistent one", "a/b": "not a topic's name"} {
		_, err := source.Latest(t.Context(), name, 1)
		assert.ErrorContains(t, err, want)
	}
}

func (b broker) signIn(t *testing.T) {
	topic := b.Topic(t, 0)
	b.Produce(t, pulsarserver.Order{Topic: topic}, "one")
	stranger, err := securekafka.SelfSigned()
	require.NoError(t, err)
	certified := func(pair securekafka.Pair) []string {
		return []string{"auth", "tls", "client_certificate", pair.Certificate, "client_key", pair.Key}
	}
	for name, c := range map[string]struct {
		changes []string
		stage   connectors.Stage
		says    string
	}{
		"a token over TLS":       {},
		"a token without TLS":    {changes: []string{"service_url", "pulsar://" + b.Address}},
		"a certificate":          {changes: certified(b.Client)},
		"a stranger's":           {certified(stranger), connectors.Login, "certificate"},
		"an expired token":       {[]string{"token", b.Token(t, pulsarserver.Role, time.Now().Add(-time.Hour))}, connectors.Login, "refused the sign-in"},
		"nothing":                {[]string{"auth", "none"}, connectors.Login, "refused the sign-in"},
		"a role without rights":  {[]string{"token", b.Token(t, "other", time.Now().Add(time.Hour))}, connectors.Read, "Grant the role"},
		"an unknown authority":   {[]string{"ca_certificate", ""}, connectors.TLS, "authority"},
		"TLS to the plain port":  {[]string{"service_url", "pulsar+ssl://" + b.Address}, connectors.TLS, "does not speak TLS"},
		"no TLS to the TLS port": {[]string{"service_url", "pulsar://" + b.TLSAddress}, connectors.Login, "did not answer as Pulsar does"},
		"an unknown listener":    {[]string{"listener_name", "outside"}, connectors.Read, "listener"},
	} {
		t.Run(name, func(t *testing.T) {
			source := connect(t, b.values, c.changes...)
			failure := connectortest.RequireFailureAt(t, source.Test(t.Context(), connectors.Selection{Path: path.Base(topic)}), c.stage)
			assert.Contains(t, failure.Detail+failure.Remedy, c.says)
			if c.stage == "" {
				receiver := connectortest.Attach(t, source, topic, connectortest.Subscribe(t, source, topic, false))
				assert.Equal(t, []string{"one"}, connectortest.Values(connectortest.Receive(t, receiver, 1)))
			}
		})
	}
}

func noise(seed uint64, size int) string {
	random, text := rand.New(rand.NewPCG(seed, 0)), make([]byte, size)
	for i := range text {
		text[i] = 'a' + byte(random.IntN(26))
	}
	return string(text)
}

func (b broker) batchesAndChunks(t *testing.T) {
	topic, source := b.Topic(t, 0), connect(t, b.values)
	var want []string
	for i, compression := range []string{"", "LZ4", "ZLIB", "ZSTD", "SNAPPY"} {
		small, large := append(numbered(100*i, 100*i+24), ""), noise(uint64(i), 20_000)
		b.Produce(t, pulsarserver.Order{Topic: topic, Compression: compression, Batch: 10}, small...)
		b.Produce(t, pulsarserver.Order{Topic: topic, Compression: compression, ChunkBytes: 3000}, large, small[0])
		want = append(append(want, small...), large, small[0])
	}
	assert.Equal(t, want, connectortest.Values(latest(t, source, topic, 1000)))
	receiver := connectortest.Attach(t, source, topic, connectortest.Subscribe(t, source, topic, false))
	assert.Equal(t, want, connectortest.Values(connectortest.Receive(t, receiver, len(want))))
	backlog, err := receiver.Backlog(t.Context())
	require.NoError(t, err)
	assert.Greater(t, *backlog, int64(5*(3+1+1)), "the large messages were cut into chunks")
	require.NoError(t, receiver.Acknowledge(t.Context()))
	awaitBacklog(t, receiver, 0)
}

func (b broker) schemas(t *testing.T) {
	const record = `{"type": "record", "name": "Order", "fields": [%s{"name": "id", "type": "long"}]}`
	source := connect(t, b.values)
	for _, keyed := range []string{"", "INLINE", "SEPARATED"} {
		topic := b.Topic(t, 1)
		b.Produce(t, pulsarserver.Order{Topic: topic, KeyValue: keyed, AvroSchema: fmt.Sprintf(record, "")}, "\x02")
		b.Produce(t, pulsarserver.Order{Topic: topic, KeyValue: keyed, Batch: 5, AvroSchema: fmt.Sprintf(record, `{"name": "city", "type": "string", "default": ""}, `)},
			"\x08Oslo\x04", "\x08Rome\x06")
		messages := latest(t, source, topic, 10)
		format, err := source.Detect(t.Context(), messages, stream.Format{})
		require.NoError(t, err)
		assert.Contains(t, format.Schema, "city", keyed)
		assert.Equal(t, []string{"id=1", "city=Oslo id=2", "city=Rome id=3"}, connectortest.Decoded(t, source, messages, format), keyed)
	}
}

func (b broker) newest(t *testing.T) {
	topic, source := b.Topic(t, 0), connect(t, b.values)
	b.Produce(t, pulsarserver.Order{Topic: topic}, numbered(1, 300)...)
	assert.Equal(t, numbered(281, 300), connectortest.Values(latest(t, source, topic, 20)))
	b.Admin(t, http.MethodPut, "persistent/"+topic+"/unload", "") // which starts a new ledger
	assert.Equal(t, numbered(296, 300), connectortest.Values(latest(t, source, topic, 5)))
	b.Produce(t, pulsarserver.Order{Topic: topic}, numbered(301, 302)...)
	assert.Equal(t, append(numbered(1, 3), numbered(301, 302)...), connectortest.Values(latest(t, source, topic, 5)))
}

func (b broker) subscription(t *testing.T) {
	topic, source := b.Topic(t, 2), connect(t, b.values)
	b.Produce(t, pulsarserver.Order{Topic: topic}, "old")
	latest(t, source, topic, 10)
	subscription := connectortest.Subscribe(t, source, topic, true)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Equal(c, []string{subscription.Name}, b.Subscriptions(t, topic), "a preview leaves no subscription")
	}, time.Minute, 50*time.Millisecond)
	b.Produce(t, pulsarserver.Order{Topic: topic}, "new")
	receiver := connectortest.Attach(t, source, topic, subscription)
	assert.Equal(t, []string{"new"}, connectortest.Values(connectortest.Receive(t, receiver, 1)))
	_, err := source.Attach(t.Context(), topic, subscription)
	require.ErrorContains(t, err, "Another consumer is attached")

	b.Admin(t, http.MethodPost, "persistent/"+topic+"/partitions", "3")
	b.Produce(t, pulsarserver.Order{Topic: pulsarserver.Partition(topic, 2)}, "in a new partition")
	assert.Equal(t, []string{"in a new partition"}, connectortest.Values(connectortest.Receive(t, receiver, 1)))

	b.Admin(t, http.MethodPut, "persistent/"+pulsarserver.Partition(topic, 0)+"/unload", "")
	require.Eventually(t, func() bool {
		_, err := receiver.Receive(t.Context(), 50*time.Millisecond)
		return problem.CodeOf(err) == problem.Unavailable
	}, time.Minute, time.Millisecond, "a topic that moves ends the receiver")
	require.NoError(t, receiver.Close())
	require.Eventually(t, func() bool { return source.Unsubscribe(t.Context(), topic, subscription) == nil }, time.Minute, 100*time.Millisecond)
	assert.Empty(t, b.Subscriptions(t, topic))
}

func (b broker) removedSubscription(t *testing.T) {
	topic, source := b.Topic(t, 2), connect(t, b.values)
	produce := func(values ...string) {
		for partition := range 2 {
			b.Produce(t, pulsarserver.Order{Topic: pulsarserver.Partition(topic, partition)}, values...)
		}
	}
	produce("before the start")
	subscription := connectortest.Subscribe(t, source, topic, true)
	b.Produce(t, pulsarserver.Order{Topic: pulsarserver.Partition(topic, 0)}, "stored")
	receiver := connectortest.Attach(t, source, topic, subscription)
	connectortest.Receive(t, receiver, 1)
	require.NoError(t, receiver.Acknowledge(t.Context()))
	subscription.Mark = receiver.Mark()
	require.NoError(t, receiver.Close())
	require.NoError(t, source.Unsubscribe(t.Context(), topic, subscription))

	produce("meanwhile")
	receiver = connectortest.Attach(t, source, topic, subscription)
	assert.Equal(t, []string{"meanwhile", "meanwhile"}, connectortest.Values(connectortest.Receive(t, receiver, 2)))
	require.NoError(t, receiver.Acknowledge(t.Context()))
	awaitBacklog(t, receiver, 0)
}

// After many small messages the broker may send thousands ahead, and these turn out to be large.
func (b broker) messagesThatGrow(t *testing.T) {
	const large = 90
	topic, source := b.Topic(t, 0), connect(t, b.values)
	subscription := connectortest.Subscribe(t, source, topic, false)
	b.Produce(t, pulsarserver.Order{Topic: topic}, numbered(1, 100)...)
	receiver := connectortest.Attach(t, source, topic, subscription)
	connectortest.Receive(t, receiver, 100)
	require.NoError(t, receiver.Acknowledge(t.Context()))
	for range large / 10 {
		b.Produce(t, pulsarserver.Order{Topic: topic}, strings.Fields(strings.Repeat(strings.Repeat("x", 1<<20)+" ", 10))...)
	}
	seen := map[string]bool{}
	for deadline := time.Now().Add(2 * time.Minute); len(seen) < large; {
		require.True(t, time.Now().Before(deadline), "only %d came", len(seen))
		messages, err := receiver.Receive(t.Context(), 200*time.Millisecond)
		if err != nil {
			require.ErrorContains(t, err, "grew larger")
			require.NoError(t, receiver.Close())
			receiver = connectortest.Attach(t, source, topic, subscription)
		}
		require.LessOrEqual(t, len(messages), connectors.MaxReceivedBytes>>20)
		for _, message := range messages {
			seen[message.ID] = true
		}
		require.NoError(t, receiver.Acknowledge(t.Context()))
	}
	awaitBacklog(t, receiver, 0)
}

func TestSettings(t *testing.T) {
	for address, want := range map[string]string{
		"http://127.0.0.1:8080": "not that of the HTTP admin service", "pulsar://a:6650,b:6650": "Enter one broker", "pulsar://u:p@127.0.0.1": "only the scheme",
	} {
		_, err := pulsar.Connector().Connect(t.Context(), connectors.Values{"service_url": address}, connectors.Environment{})
		assert.ErrorContains(t, err, want)
	}
}
