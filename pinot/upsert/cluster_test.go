package upsert_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/pinot/upsert"
	"decant/pinot/upsert/upserttest"
)

const patience = 2 * time.Minute

func checkReal(t *testing.T, table *upserttest.Real, options upsert.Options) *upsert.Report {
	t.Helper()
	options.CatchUp = patience
	report, err := upsert.Check(t.Context(), table.Client, table.Table, options)
	require.NoError(t, err)
	return report
}

// awaitReport checks until the cluster has carried out a change that it does not report on.
func awaitReport(t *testing.T, table *upserttest.Real, reached func(*upsert.Report) bool) (report *upsert.Report) {
	t.Helper()
	err := pinot.Poll(t.Context(), patience, func() (bool, error) {
		report = checkReal(t, table, upsert.Options{})
		return reached(report), nil
	})
	require.NoError(t, err, "%+v", report)
	return report
}

func TestRealReplicasThatAreMadeToDiffer(t *testing.T) {
	t.Parallel()
	table := upserttest.NewReal(t, 1, 3)
	table.Send(t, 0, "a", "b", "c", "b", "d", "e", "c", "f", "g")
	sealed := table.AwaitSealed(t, 3)
	report := checkReal(t, table, upsert.Options{})
	require.Equal(t, upsert.Consistent, report.Verdict, report.Reason)
	assert.Equal(t, upsert.Tally{Consistent: 3}, report.Live)
	assert.Zero(t, report.Snapshots.Diverged)
	assert.Len(t, report.Consuming, 1)
	assert.EqualValues(t, 1, report.Segments[0].Replicas[1].Valid, "only a is left in the first segment")
	capabilities, err := table.Client.Capabilities(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[bool]string{true: "bitmaps", false: "queries"}[capabilities.ValidDocBitmaps], report.Evidence)

	// With the newer b gone, the server that loads the first segment again brings the old b back.
	table.Delete(t, sealed[1])
	first := table.Reset(t, sealed[0], 0)
	report = awaitReport(t, table, func(r *upsert.Report) bool { return r.Verdict == upsert.Diverged })
	segment := report.Segments[0]
	assert.Equal(t, sealed[0], segment.Name)
	assert.Contains(t, segment.Reason, "1 row is valid on "+first)
	assert.Nil(t, segment.Replicas[1].Only)
	require.Len(t, segment.Replicas[0].Only.Rows, 1, segment.Replicas[0].Only.RowsFault)
	assert.Equal(t, []string{"city", "ratio", "paid", "tags", "digest", "version", "price", "weight", "seen"}, report.Columns)
	assert.Equal(t, upsert.Row{
		DocID: 1, Key: []string{"b"}, Values: []string{"Tromsø", "0.5", "true", "[x, y]", "c0ffee", "1", "-12.34", "1.25", "2026-01-01T00:00:00.001Z"},
	}, segment.Replicas[0].Only.Rows[0])

	if capabilities.ValidDocBitmaps {
		closed := map[string]pinot.ServerAddress{first: {Query: closedAddress(t)}}
		only := checkReal(t, table, upsert.Options{Addresses: closed}).Segments[0].Replicas[0].Only
		require.Len(t, only.Rows, 1, "the broker stands in for the gRPC port: %s", only.RowsFault)
		assert.Equal(t, []string{"b"}, only.Rows[0].Key)
	}

	require.NoError(t, table.Client.ReloadStreamSegment(t.Context(), table.Table, sealed[0], patience))
	report = checkReal(t, table, upsert.Options{})
	assert.Equal(t, upsert.Consistent, report.Verdict, report.Reason)
}

func TestRealReplicasWithEqualCountsAndDifferentRows(t *testing.T) {
	t.Parallel()
	table := upserttest.NewReal(t, 1, 3)
	table.Send(t, 0, "a", "b", "c", "b", "d", "e", "b", "f", "g", "c", "h", "i")
	sealed := table.AwaitSealed(t, 4)
	// Without the newest b, one server takes the first segment's and the other the second's.
	table.Delete(t, sealed[2])
	table.Reset(t, sealed[0], 0)
	table.Reset(t, sealed[1], 1)
	awaitReport(t, table, func(r *upsert.Report) bool { return r.Live.Diverged == 2 })
	// Without the newer c, the other server takes the first segment's.
	table.Delete(t, sealed[3])
	table.Reset(t, sealed[0], 1)
	segment := awaitReport(t, table, func(r *upsert.Report) bool {
		return r.Live.Diverged == 2 && r.Segments[0].Replicas[1].Only != nil
	}).Segments[0]
	assert.Equal(t, sealed[0], segment.Name)
	for i, key := range []string{"b", "c"} {
		assert.EqualValues(t, 2, segment.Replicas[i].Valid)
		assert.Equal(t, []string{key}, segment.Replicas[i].Only.Rows[0].Key)
	}
}

func TestRealReplicasNeverDivergeDuringSteadyWrites(t *testing.T) {
	t.Parallel()
	table := upserttest.NewReal(t, 2, 1500)
	stop := make(chan struct{})
	var writer sync.WaitGroup
	defer writer.Wait()
	halt := sync.OnceFunc(func() { close(stop) })
	defer halt()
	writer.Go(func() {
		random := rand.New(rand.NewPCG(8, 8))
		for partition := 0; ; partition = 1 - partition {
			keys := make([]string, 10)
			for i := range keys {
				keys[i] = fmt.Sprintf("%d-%d", partition, random.IntN(3000))
			}
			table.Send(t, partition, keys...)
			select {
			case <-stop:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	table.AwaitSealed(t, 2)
	consistent := 0
	for range 8 {
		report := checkReal(t, table, upsert.Options{Settle: 200 * time.Millisecond})
		require.Zero(t, report.Live.Diverged+report.Snapshots.Diverged, "%+v", report.Segments)
		assert.Empty(t, report.SplitKeys)
		if report.Verdict == upsert.Consistent {
			consistent++
		}
	}
	assert.Positive(t, consistent)

	guard := &memoryGuard{}
	report, err := upsert.CheckExactly(t.Context(), table.Client, table.Table, guard, upsert.Options{CatchUp: patience})
	require.NoError(t, err)
	assert.Equal(t, upsert.Consistent, report.Verdict, report.Reason)
	assert.True(t, report.Exact || strings.Contains(fmt.Sprint(report.Warnings), "differed while the table was paused"), report.Warnings)
	assert.Equal(t, memoryGuard{armed: 1, released: 1}, *guard)
	table.AwaitSealed(t, len(report.Segments)+1)
}

// Case R52.
func TestRealKeyInTwoPartitionsAndATopicThatGrows(t *testing.T) {
	t.Parallel()
	table := upserttest.NewReal(t, 2, 1000)
	table.Send(t, 0, "it's 7", "a", "a")
	table.Send(t, 1, "it's 7", "b")
	before := awaitReport(t, table, func(r *upsert.Report) bool { return len(r.SplitKeys) > 0 })
	assert.Equal(t, []upsert.SplitKey{{Key: []string{"it's 7"}, Partitions: []int{0, 1}}}, before.SplitKeys)
	assert.Equal(t, []string{`Key "it's 7" is in partitions 0 and 1, so queries see it more than once. Have the producer partition by the primary key.`}, before.Warnings)
	assert.Equal(t, upsert.Unknown, before.Verdict, "nothing is sealed")

	grown, err := table.Kafka.Client.CreatePartitions(t.Context(), &kafka.CreatePartitionsRequest{Topics: []kafka.TopicPartitionsConfig{{Name: table.Topic, Count: 4}}})
	require.NoError(t, err)
	require.NoError(t, grown.Errors[table.Topic])
	// Resuming makes the controller look for new partitions, as it otherwise does once an hour.
	table.Await(t, func(p pinot.Placement) bool {
		return len(p.Wanted) == 4 || table.Client.ResumeConsumption(t.Context(), table.Table) != nil
	})
	after := checkReal(t, table, upsert.Options{KnownPartitions: before.Partitions})
	assert.Contains(t, after.Warnings[0], "has grown from 2 to 4")
}

func TestRealExactCheckOfAQuietPartition(t *testing.T) {
	t.Parallel()
	table := upserttest.NewReal(t, 2, 1000)
	table.Send(t, 0, "a", "b", "a")
	report, err := upsert.CheckExactly(t.Context(), table.Client, table.Table, &memoryGuard{}, upsert.Options{CatchUp: patience})
	require.NoError(t, err)
	assert.Len(t, report.Segments, 2, "the pause seals an empty segment too")
	assert.Equal(t, upsert.Consistent, report.Verdict, report.Reason)
}
