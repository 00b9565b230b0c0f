package streams_test

import (
	"slices"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/ingest/streams"
	"decant/problem"
	"decant/testenv"
)

func TestProgressByPartitionThroughPauseAndResume(t *testing.T) {
	f := onKafka(t, 2)
	f.produce(0, events(0, 5)...)
	f.produce(1, events(5, 2)...)
	f.create(`{}`)
	status := f.caughtUp(7)
	assert.Equal(t, streams.Healthy, status.Level)
	assert.Equal(t, time.UnixMilli(1_700_000_000_006).UTC(), *status.Newest)
	assert.Equal(t, problem.Conflict, problem.CodeOf(f.Do(t.Context(), streams.Reset)), "a reset of a whole stream would double its rows")

	f.pause()
	f.produce(1, events(7, 30)...)
	status = f.lagging(30)
	assert.Equal(t, streams.Paused, status.Level)
	assert.Equal(t, []int64{0, 30, 5, 2}, []int64{*status.Partitions[0].Lag, *status.Partitions[1].Lag, status.Partitions[0].Rows, status.Partitions[1].Rows})
	assert.Equal(t, problem.Conflict, problem.CodeOf(f.Do(t.Context(), streams.Commit)))

	f.do(streams.Resume)
	f.until("a rate", func(s streams.Status) bool { rate, _ := s.Rate(); return rate > 0 })
	f.caughtUp(37)
	assert.EqualValues(t, 32, f.caughtUp(37).Partitions[1].Rows)
	assert.Empty(t, f.status.Findings)
}

func TestFailingMessagesAndNewFieldsAreShown(t *testing.T) {
	f := onKafka(t, 2)
	f.produce(0, events(0, 3)...)
	f.create(`{}`)
	f.caughtUp(3)
	f.produce(1, `{"id":3,"at":1700000000003,"coupon":"SPRING"}`, `{"id":"four","at":1700000000004}`, `not JSON`)
	f.broker.Write(t, f.topic, testenv.KafkaMessage{Partition: 1, Key: []byte("tombstone")})
	f.caughtUp(4)
	assert.Equal(t, "2 of the 7 messages checked did not fit the table.", f.finding("bad_messages").Cause)
	check := f.status.Check
	require.Len(t, check.Failures, 2)
	assert.Equal(t, connectors.Offset("2"), check.Failures[0].Offset)
	assert.Equal(t, streams.Failure{
		Partition: 1, Offset: "1", Column: "id", Reason: `The value "four" is not a number.`, Message: `{"id":"four","at":1700000000004}`, SeenAt: check.Failures[1].SeenAt,
	}, check.Failures[1])
	require.Len(t, check.NewFields, 1)
	assert.Equal(t, []string{"coupon", "SPRING"}, []string{check.NewFields[0].Name, check.NewFields[0].Example})

	f.options.Dismissed = f.status.At
	assert.Equal(t, streams.Healthy, f.caughtUp(4).Level)
}

func TestR28TransactionMarkersAreNeitherLagNorLoss(t *testing.T) {
	f := onKafka(t, 1)
	f.broker.Begin(t, f.topic, 0, events(0, 2)...).Commit(t)
	f.broker.Begin(t, f.topic, 0, events(2, 2)...).Commit(t)
	f.broker.Begin(t, f.topic, 0, events(4, 3)...).Abort(t)
	f.create(`{}`)
	f.options.StallAfter = time.Nanosecond
	f.caughtUp(4)
	f.broker.DeleteBefore(t, f.topic, 0, f.broker.End(t, f.topic, 0))
	status := f.caughtUp(4)
	assert.Empty(t, status.Findings)
	assert.Equal(t, "read_committed", status.Isolation)
}

func TestR31AStoredOffsetPastTheEndIsShownAndReset(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, events(0, 100)...)
	f.create(`{}`)
	f.caughtUp(100)
	// Pinot 1.x may find the new start by itself while it runs, but never across a pause.
	if f.release.Kafka3Plugin {
		f.pause()
	}
	_, err := f.broker.Client.DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: []string{f.topic}})
	require.NoError(t, err)
	f.finding("no_stream")
	_, err = f.broker.Client.CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{Topic: f.topic, NumPartitions: 1, ReplicationFactor: 1}}})
	require.NoError(t, err)
	f.broker.AwaitTopic(t, f.topic, 1)
	f.produce(0, events(100, 5)...)

	finding := f.finding("past_end")
	assert.Contains(t, finding.Cause, "Stored offset is past the end in partition 0")
	assert.Equal(t, streams.Failing, f.status.Level)
	f.do(finding.Action)
	assert.Empty(t, f.caughtUp(105).Findings)
	assert.EqualValues(t, 105, f.status.Check.Read)
}

func TestR32DeletedMessagesAreCountedAndConsumptionRecovers(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, events(0, 10)...)
	f.create(`{}`)
	f.caughtUp(10)
	f.pause()
	unaware := f.status
	f.produce(0, events(10, 25)...)
	f.broker.DeleteBefore(t, f.topic, 0, 30)

	finding := f.finding("gap")
	assert.Contains(t, finding.Cause, "deleted 20 messages before Pinot read them, at offsets 10 to 29 of partition 0")
	require.Equal(t, streams.Resume, finding.Action)
	f.do(finding.Action)
	assert.Len(t, f.caughtUp(15).Gaps, 1)

	f.status = unaware
	assert.Equal(t, finding.Cause, f.finding("gap").Cause, "the segments tell of a gap that no look saw")
	f.options.Dismissed = f.status.At
	assert.Equal(t, streams.Healthy, f.caughtUp(15).Level)
}

func TestANewPartitionIsReportedUntilPinotConsumesIt(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, events(0, 2)...)
	f.create(`{table: {primary_key: [id]}, stream: {mode: upsert}}`)
	f.caughtUp(2)
	_, err := f.broker.Client.CreatePartitions(t.Context(), &kafkago.CreatePartitionsRequest{Topics: []kafkago.TopicPartitionsConfig{{Name: f.topic, Count: 2}}})
	require.NoError(t, err)
	assert.Contains(t, f.finding("repartitioned").Cause, "from 1 to 2 partitions")
	f.broker.AwaitTopic(t, f.topic, 2)
	f.produce(1, events(2, 3)...)
	f.options.StallAfter = time.Nanosecond
	// Pinot's own hourly round may come first.
	status := f.until("a verdict", func(s streams.Status) bool { return s.Level == streams.Failing || s.Rows == 5 })
	if status.Rows < 5 {
		f.do(status.Findings[0].Action)
	}
	f.caughtUp(5)
}

func TestAMessageThatStopsAPartitionIsExplainedAndSkipped(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, "1,1700000000000")
	f.create(`{stream: {format: {encoding: csv, header: [id, at]}}, table: {time_column: at}}`)
	f.caughtUp(1)
	f.do(streams.Commit)
	f.until("the commit", func(s streams.Status) bool { return s.Sealed == 1 && s.Partitions[0].State == streams.Consuming })
	f.produce(0, `2,"never closed`)
	if !f.release.NewerTransforms {
		finding := f.finding("consumer_failed")
		assert.Contains(t, finding.Cause, "The message at offset 1 is not valid CSV")
		require.Equal(t, streams.Skip, finding.Action)
		f.do(finding.Action)
		f.until("a new consumer", func(s streams.Status) bool { return s.Partitions[0].State == streams.Consuming })
	}
	f.produce(0, "3,1700000000003")
	status := f.caughtUp(2)
	assert.Equal(t, connectors.Offset("1"), status.Check.Failures[0].Offset)
	assert.False(t, slices.ContainsFunc(status.Findings, func(finding streams.Finding) bool { return finding.Level == streams.Failing }))
}
