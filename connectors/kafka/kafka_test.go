package kafka_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/kafka"
	"decant/problem"
	"decant/testenv"
	"decant/testenv/securekafka"
)

type source interface {
	connectors.DataSourceExplorer
	connectors.StreamSource
}

func connect(t testing.TB, values connectors.Values) source {
	t.Helper()
	explorer, err := kafka.Connector().Connect(t.Context(), values, connectors.Environment{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer.(source)
}

func with(values connectors.Values, pairs ...string) connectors.Values {
	changed := connectors.Values{}
	maps.Copy(changed, values)
	for i := 0; i < len(pairs); i += 2 {
		changed[pairs[i]] = pairs[i+1]
	}
	return changed
}

func at(address string) connectors.Values { return connectors.Values{"brokers": address} }

func signedIn(security securekafka.Security) connectors.Values {
	return with(at(security.Listeners[securekafka.SASL]), "auth", "scram-sha-256", "username", security.User, "password", security.Password)
}

func latest(t testing.TB, from source, topic string, limit int) []string {
	t.Helper()
	messages, err := from.Latest(t.Context(), topic, limit)
	require.NoError(t, err)
	return connectortest.Values(messages)
}

func TestConformance(t *testing.T) {
	broker, values := testenv.Kafka(t), signedIn(testenv.KafkaSecurity(t))
	connectortest.Run(t, connectortest.Subject{
		Connector:       kafka.Connector(),
		Values:          values,
		WrongCredential: with(values, "password", "not-the-password"),
		At:              func(address string) connectors.Values { return with(values, "brokers", address) },
		NewStream:       func(t *testing.T, partitions int) string { return broker.Topic(t, partitions) },
		PutMessages: func(t *testing.T, topic string, partition int, values []string) {
			broker.Produce(t, topic, partition, values...)
		},
		// The helpers' own client.
		Lingering: []string{"segmentio/kafka-go."},
	})
}

func TestTopicsAreListedInPagesWithTheirFigures(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	busy := broker.Topic(t, 3)
	broker.Write(t, busy, testenv.KafkaMessage{Partition: 1, Value: []byte("old"), Time: time.Now().Add(-time.Hour)})
	broker.Produce(t, busy, 1, strings.Fields(strings.Repeat("new ", 600))...)
	crowd := &kafkago.CreateTopicsRequest{}
	var names []string
	for i := range 101 {
		names = append(names, fmt.Sprintf("%s-%03d", busy, i))
		crowd.Topics = append(crowd.Topics, kafkago.TopicConfig{Topic: names[i], NumPartitions: 1, ReplicationFactor: 1})
	}
	_, err := broker.Client.CreateTopics(t.Context(), crowd)
	require.NoError(t, err)
	defer func() {
		_, err := broker.Client.DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: names})
		assert.NoError(t, err)
	}()
	broker.Begin(t, broker.Topic(t, 1), 0, "so that the broker has a topic of its own").Commit(t)

	from := connect(t, at(broker.Address))
	var listed []string
	for token := ""; ; {
		page, err := from.Explore(t.Context(), "", token)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Nodes), 100)
		for _, node := range page.Nodes {
			assert.NotEqual(t, "__transaction_state", node.Name)
			if node.Name == busy {
				assert.Equal(t, connectors.Node{Name: busy, Path: busy, Kind: "topic", Selectable: true, Partitions: 3, Rows: new(int64(601)), Rate: new(2.0)}, node)
			} else if strings.HasPrefix(node.Name, busy) {
				listed = append(listed, node.Name)
			}
		}
		if token = page.NextToken; token == "" {
			break
		}
	}
	assert.Equal(t, names, listed)

	partitions, err := from.Partitions(t.Context(), busy)
	require.NoError(t, err)
	assert.Equal(t, []connectors.Partition{
		{ID: 0, First: "0", End: "0", Counted: true, Rate: new(0.0)},
		{ID: 1, First: "0", End: "601", Counted: true, Rate: new(2.0)},
		{ID: 2, First: "0", End: "0", Counted: true, Rate: new(0.0)},
	}, partitions)
}

func TestR28TransactionMarkersAreNeitherMessagesNorLag(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	topic := broker.Topic(t, 1)
	broker.Begin(t, topic, 0, "a", "b").Commit(t)
	broker.Begin(t, topic, 0, "c").Commit(t)
	broker.Begin(t, topic, 0, "void", "void").Abort(t)
	from := connect(t, at(broker.Address))
	assert.Equal(t, []string{"a", "b", "c"}, latest(t, from, topic, 100))
	assert.Equal(t, []string{"c"}, latest(t, from, topic, 1), "the newest message lies behind four offsets that are none")

	// A consumer that has read "c" stands at 4, while the partition ends at 8.
	reading, err := from.ReadOn(t.Context(), topic, connectors.Positions{0: "4"}, 0)
	require.NoError(t, err)
	assert.Equal(t, connectors.Reading{Next: connectors.Positions{0: "8"}, Behind: map[int]bool{}}, reading)
	assert.Contains(t, fmt.Sprint(from.Test(t.Context(), connectors.Selection{Path: topic})), "The isolation level is read_committed.")
	assert.False(t, from.Access(topic).Kafka.Uncommitted)

	everything := connect(t, with(at(broker.Address), "isolation", "read_uncommitted"))
	assert.Equal(t, []string{"a", "b", "c", "void", "void"}, latest(t, everything, topic, 100))
	assert.True(t, everything.Access(topic).Kafka.Uncommitted)
}

func TestInterleavedAndOpenTransactions(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	topic := broker.Topic(t, 1)
	doomed, kept := broker.Begin(t, topic, 0, "void", "void"), broker.Begin(t, topic, 0, "a")
	broker.Produce(t, topic, 0, "b")
	from := connect(t, at(broker.Address))
	assert.Empty(t, latest(t, from, topic, 100), "nothing after the start of an open transaction is settled")

	doomed.Abort(t)
	kept.Commit(t)
	open := broker.Begin(t, topic, 0, "pending")
	defer open.Abort(t)
	assert.Equal(t, []string{"a", "b"}, latest(t, from, topic, 100))
	reading, err := from.ReadOn(t.Context(), topic, connectors.Positions{0: "1"}, 100)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, connectortest.Values(reading.Messages), "a reader may start inside an aborted batch")
	assert.Equal(t, connectors.Positions{0: "6"}, reading.Next)
	assert.Empty(t, reading.Behind)
}

func TestDeletedMessagesAreAGap(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	topic := broker.Topic(t, 2)
	broker.Produce(t, topic, 0, "a", "b", "c", "d")
	broker.DeleteBefore(t, topic, 0, 3)
	from := connect(t, at(broker.Address))
	reading, err := from.ReadOn(t.Context(), topic, connectors.Positions{0: "1", 1: "50"}, 100)
	require.NoError(t, err)
	assert.Equal(t, []string{"d"}, connectortest.Values(reading.Messages))
	assert.Equal(t, []connectors.Gap{{Partition: 0, From: "1", To: "3"}, {Partition: 1, From: "50", To: "0"}}, reading.Gaps)

	_, err = from.ReadOn(t.Context(), topic, connectors.Positions{2: "0"}, 100)
	assert.ErrorContains(t, err, "has only 2 partitions")
}

func TestKeysTombstonesAndEveryCodec(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	sent := time.UnixMilli(1_700_000_000_123)
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		topic := broker.Topic(t, 1, kafkago.ConfigEntry{ConfigName: "compression.type", ConfigValue: codec})
		broker.Write(t, topic, testenv.KafkaMessage{Key: []byte("k"), Value: []byte("v"), Time: sent}, testenv.KafkaMessage{Key: []byte("k"), Time: sent})
		messages, err := connect(t, at(broker.Address)).Latest(t.Context(), topic, 10)
		require.NoError(t, err, codec)
		assert.Equal(t, []connectors.Message{
			{Offset: "0", Key: []byte("k"), Value: []byte("v"), Time: sent}, {Offset: "1", Key: []byte("k"), Time: sent},
		}, messages, codec)
	}
}

func TestLargeMessagesStayWithinTheLimit(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	topic, large := broker.Topic(t, 2), strings.Repeat("x", 1_000_000)
	for i := range 40 {
		broker.Produce(t, topic, i%2, large)
	}
	from := connect(t, at(broker.Address))
	first, err := from.ReadOn(t.Context(), topic, connectors.Positions{0: "", 1: ""}, 1000)
	require.NoError(t, err)
	assert.Len(t, first.Messages, connectors.MaxMessageBytes/len(large))
	assert.NotEmpty(t, first.Behind)
	rest, err := from.ReadOn(t.Context(), topic, first.Next, 1000)
	require.NoError(t, err)
	assert.Equal(t, 40, len(first.Messages)+len(rest.Messages))
}

func TestATopicThatMayNotBeRead(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	topic := broker.Topic(t, 1)
	_, err := broker.Client.CreateACLs(t.Context(), &kafkago.CreateACLsRequest{ACLs: []kafkago.ACLEntry{{
		ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic, ResourcePatternType: kafkago.PatternTypeLiteral,
		Principal: "User:" + security.User, Host: "*", Operation: kafkago.ACLOperationTypeDescribe, PermissionType: kafkago.ACLPermissionTypeAllow,
	}}})
	require.NoError(t, err)
	from := connect(t, signedIn(security))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		failure, _ := connectors.FirstFailure(from.Test(context.Background(), connectors.Selection{Path: topic}))
		assert.Equal(t, connectors.Read, failure.Stage, "although it is empty")
		assert.Equal(t, "Allow it Describe and Read on the topic.", failure.Remedy)
	}, time.Minute, 50*time.Millisecond)
	broker.Produce(t, topic, 0, "secret")
	_, err = from.Latest(t.Context(), topic, 1)
	assert.Equal(t, problem.Forbidden, problem.CodeOf(err))
}
