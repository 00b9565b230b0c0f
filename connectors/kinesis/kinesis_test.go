package kinesis_test

import (
	"crypto/md5"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/kinesis"
	"decant/stream"
	"decant/testenv/kinesisserver"
)

type source interface {
	connectors.DataSourceExplorer
	connectors.StreamSource
}

func connect(t testing.TB, values connectors.Values) source {
	t.Helper()
	explorer, err := kinesis.Connector().Connect(t.Context(), values, connectors.Environment{ExternalID: "team-7"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer.(source)
}

func events(first, last int) []string {
	var values []string
	for id := first; id <= last; id++ {
		values = append(values, fmt.Sprintf(`{"id": %d}`, id))
	}
	return values
}

func TestConformance(t *testing.T) {
	server := kinesisserver.Start(t)
	connectortest.Run(t, connectortest.Subject{
		Connector: kinesis.Connector(),
		Values:    server.Settings(),
		// The emulator takes any key.
		WrongCredential: settingsAt(refusing(t, "InvalidSignatureException", "The signature of "+kinesisserver.SecretKey+" does not match")),
		At:              func(address string) connectors.Values { return settingsAt("http://" + address) },
		Crowded: func(t *testing.T) (string, []string) {
			listed, err := server.Client.ListStreams(t.Context(), nil)
			require.NoError(t, err)
			names := listed.StreamNames
			for range 25 {
				names = append(names, server.Stream(t, 1))
			}
			return "", names
		},
		NewStream:   func(t *testing.T, shards int) string { return server.Stream(t, shards) },
		PutMessages: func(t *testing.T, name string, shard int, values []string) { server.Put(t, name, shard, values...) },
	})
}

func TestASampleCoversAClosedParentAndItsChildren(t *testing.T) {
	t.Parallel()
	server := kinesisserver.Start(t)
	name := server.Stream(t, 1)
	server.Put(t, name, 0, events(1, 10)...)
	server.Split(t, name, 0)
	server.Put(t, name, 1, events(11, 15)...)
	server.Put(t, name, 2, events(16, 20)...)
	from := connect(t, server.Settings())

	latest, err := from.Latest(t.Context(), name, 100)
	require.NoError(t, err)
	assert.Equal(t, events(1, 20), connectortest.Values(latest))
	shards, err := from.Partitions(t.Context(), name)
	require.NoError(t, err)
	require.Len(t, shards, 3)
	assert.True(t, shards[0].Closed && !shards[1].Closed)
	assert.Equal(t, []int{0}, shards[2].Parents)
	page, err := from.Explore(t.Context(), "", "")
	require.NoError(t, err)
	assert.Equal(t, []connectors.Node{{Name: name, Path: name, Kind: "stream", Selectable: true, Partitions: 2}}, page.Nodes)

	reading, err := from.ReadOn(t.Context(), name, connectors.Positions{0: latest[9].Offset, 1: latest[12].Offset, 2: latest[0].Offset}, 100)
	require.NoError(t, err)
	assert.Equal(t, events(14, 20), connectortest.Values(reading.Messages))
	assert.Equal(t, []connectors.Gap{{Partition: 2, From: latest[0].Offset, To: shards[2].First}}, reading.Gaps, "that position is another shard's")
	assert.Equal(t, []int{0, 1, 2}, slices.Sorted(maps.Keys(reading.Next)))
	assert.Empty(t, reading.Behind)
}

func TestTheNewestOfSeveralPages(t *testing.T) {
	t.Parallel()
	server := kinesisserver.Start(t)
	name := server.Stream(t, 1)
	server.Put(t, name, 0, events(1, 2100)...)
	latest, err := connect(t, server.Settings()).Latest(t.Context(), name, 5)
	require.NoError(t, err)
	assert.Equal(t, events(2096, 2100), connectortest.Values(latest))
}

// aggregate packs events as the Kinesis Producer Library does: a table of keys, then records that point into it.
func aggregate(events []string) string {
	body := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), "key")
	for _, event := range events {
		record := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), 0)
		record = protowire.AppendString(protowire.AppendTag(record, 3, protowire.BytesType), event)
		body = protowire.AppendBytes(protowire.AppendTag(body, 3, protowire.BytesType), record)
	}
	sum := md5.Sum(body)
	return "\xf3\x89\x9a\xc2" + string(body) + string(sum[:])
}

func TestR34AnAggregatedRecordIsRecognised(t *testing.T) {
	t.Parallel()
	server := kinesisserver.Start(t)
	name, from := server.Stream(t, 1), connect(t, server.Settings())
	server.Put(t, name, 0, aggregate(events(1, 3)))
	_, err := from.Sample(t.Context(), connectors.Selection{Path: name})
	assert.ErrorContains(t, err, "packed several events into one record, which Pinot cannot unpack. Set AggregationEnabled to false")

	server.Put(t, name, 0, events(4, 5)...)
	latest, err := from.Latest(t.Context(), name, 10)
	require.NoError(t, err)
	format, err := from.Detect(t.Context(), latest, stream.Format{})
	require.NoError(t, err)
	records, err := from.Decode(t.Context(), latest, format)
	require.NoError(t, err)
	assert.Equal(t, []int64{2, 3}, records.Lines)
	require.Len(t, records.Faults, 1)
	assert.Equal(t, "packed by the Kinesis Producer Library", records.Faults[0].Cause)
}
