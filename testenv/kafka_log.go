package testenv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"net"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/stretchr/testify/require"
)

// KafkaTransaction is an open transaction on one partition. The marker that ends it takes up one offset.
type KafkaTransaction struct {
	broker    KafkaBroker
	id, topic string
	partition int
	producer  *kafka.ProducerSession
}

// Begin writes values in a transaction of their own, and leaves it open.
func (k KafkaBroker) Begin(t testing.TB, topic string, partition int, values ...string) KafkaTransaction {
	t.Helper()
	x := KafkaTransaction{broker: k, id: uniqueName(t), topic: topic, partition: partition}
	k.insist(t, func() error {
		session, err := k.Client.InitProducerID(t.Context(), &kafka.InitProducerIDRequest{
			TransactionalID: x.id, TransactionTimeoutMs: 600_000, ProducerID: -1, ProducerEpoch: -1,
		})
		if err != nil {
			return err
		}
		x.producer = session.Producer
		return session.Error
	})
	k.insist(t, func() error {
		added, err := k.Client.AddPartitionsToTxn(t.Context(), &kafka.AddPartitionsToTxnRequest{
			TransactionalID: x.id, ProducerID: x.producer.ProducerID, ProducerEpoch: x.producer.ProducerEpoch,
			Topics: map[string][]kafka.AddPartitionToTxn{topic: {{Partition: partition}}},
		})
		if err != nil {
			return err
		}
		return added.Topics[topic][0].Error
	})
	written, err := k.Client.RawProduce(t.Context(), &kafka.RawProduceRequest{
		Topic: topic, Partition: partition, RequiredAcks: kafka.RequireAll, TransactionalID: x.id,
		RawRecords: protocol.RawRecordSet{Reader: bytes.NewReader(x.batch(t, values))},
	})
	require.NoError(t, err)
	require.NoError(t, written.Error)
	return x
}

// batch encodes values and then puts the producer in the header, for which kafka-go has no field.
func (x KafkaTransaction) batch(t testing.TB, values []string) []byte {
	const sizeBytes, checksumAt, checkedFrom, producerAt, epochAt, sequenceAt = 4, 17, 21, 43, 51, 53
	records := make([]kafka.Record, len(values))
	for i, value := range values {
		records[i].Value = kafka.NewBytes([]byte(value))
	}
	var encoded bytes.Buffer
	_, err := (&protocol.RecordSet{Version: 2, Attributes: protocol.Transactional, Records: kafka.NewRecordReader(records...)}).WriteTo(&encoded)
	require.NoError(t, err)
	batch := encoded.Bytes()[sizeBytes:]
	binary.BigEndian.PutUint64(batch[producerAt:], uint64(x.producer.ProducerID))
	binary.BigEndian.PutUint16(batch[epochAt:], uint16(x.producer.ProducerEpoch))
	binary.BigEndian.PutUint32(batch[sequenceAt:], 0)
	binary.BigEndian.PutUint32(batch[checksumAt:], crc32.Checksum(batch[checkedFrom:], crc32.MakeTable(crc32.Castagnoli)))
	return encoded.Bytes()
}

// Commit ends the transaction, and returns once its marker is in the partition.
func (x KafkaTransaction) Commit(t testing.TB) { x.end(t, true) }

// Abort is like Commit, but takes the transaction's records back.
func (x KafkaTransaction) Abort(t testing.TB) { x.end(t, false) }

func (x KafkaTransaction) end(t testing.TB, commit bool) {
	t.Helper()
	before := x.broker.End(t, x.topic, x.partition)
	ended, err := x.broker.Client.EndTxn(t.Context(), &kafka.EndTxnRequest{
		TransactionalID: x.id, ProducerID: x.producer.ProducerID, ProducerEpoch: x.producer.ProducerEpoch, Committed: commit,
	})
	require.NoError(t, err)
	require.NoError(t, ended.Error)
	x.broker.insist(t, func() error {
		if x.broker.End(t, x.topic, x.partition) == before {
			return errors.New("the transaction's marker has not been written")
		}
		return nil
	})
}

// End returns the offset that a partition's next message will get.
func (k KafkaBroker) End(t testing.TB, topic string, partition int) int64 {
	t.Helper()
	offsets, err := k.Client.ListOffsets(t.Context(), &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{topic: {kafka.LastOffsetOf(partition)}}})
	require.NoError(t, err)
	require.NoError(t, offsets.Topics[topic][0].Error)
	return offsets.Topics[topic][0].LastOffset
}

// kafka-go lacks the request that deletes records.
type (
	deleteRecords struct {
		Topics  []deleteTopic `kafka:"min=v1,max=v1"`
		Timeout int32         `kafka:"min=v1,max=v1"`
	}
	deleteTopic struct {
		Name       string            `kafka:"min=v1,max=v1"`
		Partitions []deletePartition `kafka:"min=v1,max=v1"`
	}
	deletePartition struct {
		ID     int32 `kafka:"min=v1,max=v1"`
		Offset int64 `kafka:"min=v1,max=v1"`
	}
	// deletedRecords is read as far as the first partition of the first topic.
	deletedRecords struct {
		Throttle   int32  `kafka:"min=v1,max=v1"`
		Topics     int32  `kafka:"min=v1,max=v1"`
		Name       string `kafka:"min=v1,max=v1"`
		Partitions int32  `kafka:"min=v1,max=v1"`
		ID         int32  `kafka:"min=v1,max=v1"`
		First      int64  `kafka:"min=v1,max=v1"`
	}
)

func (*deleteRecords) ApiKey() protocol.ApiKey  { return protocol.DeleteRecords } //nolint:staticcheck // kafka-go's name
func (*deletedRecords) ApiKey() protocol.ApiKey { return protocol.DeleteRecords } //nolint:staticcheck // kafka-go's name

func init() { protocol.Register(&deleteRecords{}, &deletedRecords{}) } //nolint:gochecknoinits // kafka-go reads its table without a lock

// DeleteBefore deletes a partition's messages below an offset, as retention would.
func (k KafkaBroker) DeleteBefore(t testing.TB, topic string, partition int, offset int64) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", k.Address)
	require.NoError(t, err)
	defer conn.Close()
	reply, err := protocol.RoundTrip(conn, 1, 1, "tests", &deleteRecords{
		Topics:  []deleteTopic{{Name: topic, Partitions: []deletePartition{{ID: int32(partition), Offset: offset}}}},
		Timeout: int32(kafkaPatience.Milliseconds()),
	})
	require.NoError(t, err)
	require.Equal(t, offset, reply.(*deletedRecords).First, "the messages were not deleted")
}
