package testenv

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/stretchr/testify/require"

	"decant/testenv/securekafka"
)

// The variables that name the Kafka broker.
const (
	KafkaVariable         = "DECANT_TEST_KAFKA"
	KafkaSecurityVariable = "DECANT_TEST_KAFKA_SECURITY"
)

const kafkaPatience = time.Minute

// KafkaBroker is a running Kafka, shared with other tests. It makes no topic by itself and deletes no message by age.
type KafkaBroker struct {
	// Address is the host:port without encryption or sign-in.
	Address string
	// Client is for what the methods here do not cover.
	Client *kafka.Client
}

// KafkaMessage is one message to write. A nil Value is a tombstone, and the zero Time is now.
type KafkaMessage struct {
	Partition  int
	Key, Value []byte
	Time       time.Time
}

// Kafka returns the test broker.
func Kafka(t testing.TB) KafkaBroker {
	t.Helper()
	address := variable(t, KafkaVariable)
	transport := &kafka.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return KafkaBroker{Address: address, Client: &kafka.Client{Addr: kafka.TCP(address), Transport: transport, Timeout: kafkaPatience}}
}

// KafkaSecurity returns the test broker's other listeners, and the credentials for them.
func KafkaSecurity(t testing.TB) securekafka.Security {
	t.Helper()
	security, err := securekafka.Read(variable(t, KafkaSecurityVariable))
	require.NoError(t, err)
	return security
}

// Topic makes a topic that no other test uses, and deletes it when the test ends. Call it before TableName, so that
// the table goes first.
func (k KafkaBroker) Topic(t testing.TB, partitions int, settings ...kafka.ConfigEntry) string {
	t.Helper()
	name := uniqueName(t)
	created, err := k.Client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: name, NumPartitions: partitions, ReplicationFactor: 1, ConfigEntries: settings}},
	})
	require.NoError(t, err)
	require.NoError(t, created.Errors[name])
	t.Cleanup(func() {
		if _, err := k.Client.DeleteTopics(context.Background(), &kafka.DeleteTopicsRequest{Topics: []string{name}}); err != nil {
			t.Logf("could not delete the topic %s: %v", name, err)
		}
	})
	k.AwaitTopic(t, name, partitions)
	return name
}

// AwaitTopic returns once each of a topic's partitions has a leader that answers.
func (k KafkaBroker) AwaitTopic(t testing.TB, name string, partitions int) {
	t.Helper()
	ends := make([]kafka.OffsetRequest, partitions)
	for i := range ends {
		ends[i] = kafka.LastOffsetOf(i)
	}
	k.insist(t, func() error {
		offsets, err := k.Client.ListOffsets(t.Context(), &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{name: ends}})
		for i := 0; err == nil && i < len(offsets.Topics[name]); i++ {
			err = offsets.Topics[name][i].Error
		}
		return err
	})
}

// insist repeats a call while the broker, or the client's picture of it, is catching up with a change.
func (k KafkaBroker) insist(t testing.TB, call func() error) {
	t.Helper()
	err := call()
	for deadline := time.Now().Add(kafkaPatience); err != nil && time.Now().Before(deadline); err = call() {
		time.Sleep(50 * time.Millisecond)
		k.Client.Transport.(*kafka.Transport).CloseIdleConnections()
	}
	require.NoError(t, err)
}

// Produce writes values without keys to one partition.
func (k KafkaBroker) Produce(t testing.TB, topic string, partition int, values ...string) {
	t.Helper()
	messages := make([]KafkaMessage, len(values))
	for i, value := range values {
		messages[i] = KafkaMessage{Partition: partition, Value: []byte(value)}
	}
	k.Write(t, topic, messages...)
}

// Write writes messages, in order within each partition, and returns once the broker has them all.
func (k KafkaBroker) Write(t testing.TB, topic string, messages ...KafkaMessage) {
	t.Helper()
	records := map[int][]kafka.Record{}
	for _, m := range messages {
		records[m.Partition] = append(records[m.Partition], kafka.Record{Key: kafka.NewBytes(m.Key), Value: kafka.NewBytes(m.Value), Time: m.Time})
	}
	for partition, all := range records {
		for some := range slices.Chunk(all, 500) {
			request := &kafka.ProduceRequest{Topic: topic, Partition: partition, RequiredAcks: kafka.RequireAll, Records: kafka.NewRecordReader(some...)}
			written, err := k.Client.Produce(t.Context(), request)
			// The client learns of a new partition only when its metadata expires, and sends nothing until then.
			for deadline := time.Now().Add(kafkaPatience); errors.Is(err, protocol.ErrNoPartition) && time.Now().Before(deadline); {
				time.Sleep(200 * time.Millisecond)
				written, err = k.Client.Produce(t.Context(), request)
			}
			require.NoError(t, err)
			require.NoError(t, written.Error)
		}
	}
}
