package connectortest

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/problem"
	"decant/stream"
)

// numbered returns JSON messages whose "id" goes from first to last.
func numbered(first, last int) []string {
	var values []string
	for id := first; id <= last; id++ {
		values = append(values, fmt.Sprintf(`{"id": %d}`, id))
	}
	return values
}

// Values returns the messages' values as text.
func Values(messages []connectors.Message) []string {
	values := make([]string, len(messages))
	for i, message := range messages {
		values[i] = string(message.Value)
	}
	return values
}

func (s Subject) openStream(t *testing.T) connectors.StreamSource {
	return s.open(t).(connectors.StreamSource)
}

// unevenStream has 40, 0 and 3 messages in its partitions.
func (s Subject) unevenStream(t *testing.T) string {
	name := s.NewStream(t, 3)
	s.PutMessages(t, name, 0, numbered(1, 40))
	s.PutMessages(t, name, 2, numbered(41, 43))
	return name
}

func (s Subject) latestMessages(t *testing.T) {
	name, source := s.unevenStream(t), s.openStream(t)
	all, err := source.Latest(t.Context(), name, 1000)
	require.NoError(t, err)
	require.Equal(t, numbered(1, 43), Values(all))
	for i, message := range all {
		assert.Equal(t, i/40*2, message.Partition)
		assert.False(t, message.Time.IsZero())
		if i > 0 && i != 40 {
			assert.Positive(t, message.Offset.Compare(all[i-1].Offset))
		}
	}
	few, err := source.Latest(t.Context(), name, 10)
	require.NoError(t, err)
	assert.Equal(t, numbered(34, 43), Values(few), "a small partition is sampled whole, and the rest is the newest of the large one")
}

func (s Subject) readingOn(t *testing.T) {
	name, source := s.unevenStream(t), s.openStream(t)
	partitions, err := source.Partitions(t.Context(), name)
	require.NoError(t, err)
	require.Len(t, partitions, 3)
	positions := connectors.Positions{}
	for i, partition := range partitions {
		assert.Equal(t, i, partition.ID)
		positions[partition.ID] = partition.First
	}
	var values []string
	readAll := func() {
		for range 100 {
			reading, err := source.ReadOn(t.Context(), name, positions, 7)
			require.NoError(t, err)
			require.LessOrEqual(t, len(reading.Messages), 7)
			require.Empty(t, reading.Gaps)
			require.Len(t, reading.Next, 3)
			values, positions = append(values, Values(reading.Messages)...), reading.Next
			if len(reading.Behind) == 0 {
				return
			}
		}
		t.Fatal("the reader never caught up")
	}
	readAll()
	assert.ElementsMatch(t, numbered(1, 43), values)
	s.PutMessages(t, name, 1, numbered(44, 45))
	s.PutMessages(t, name, 0, numbered(46, 46))
	readAll()
	readAll()
	assert.ElementsMatch(t, numbered(1, 46), values, "each message comes once")

	one, err := source.ReadOn(t.Context(), name, connectors.Positions{2: ""}, 100)
	require.NoError(t, err)
	assert.Equal(t, numbered(41, 43), Values(one.Messages), "only the partition asked for is read, from its start")
}

func (s Subject) emptyStream(t *testing.T) {
	name, explorer := s.NewStream(t, 2), s.open(t)
	latest, err := explorer.(connectors.StreamSource).Latest(t.Context(), name, 10)
	require.NoError(t, err)
	assert.Empty(t, latest)
	_, err = explorer.Sample(t.Context(), connectors.Selection{Path: name})
	assert.ErrorContains(t, err, "has no messages")
	RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{Path: name}), "")
}

func (s Subject) missingStream(t *testing.T) {
	selection, explorer := connectors.Selection{Path: s.NewStream(t, 1) + "_not"}, s.open(t)
	for name, call := range calls(explorer, selection) {
		err := call(t.Context())
		assert.Equal(t, problem.NotFound, problem.CodeOf(err), "%s: %v", name, err)
	}
	RequireFailureAt(t, explorer.Test(t.Context(), selection), connectors.Read)
}

func (s Subject) badMessage(t *testing.T) {
	name := s.NewStream(t, 2)
	s.PutMessages(t, name, 1, slices.Concat(numbered(1, 2), []string{`{"id": `}, numbered(3, 3)))
	source := s.openStream(t)
	latest, err := source.Latest(t.Context(), name, 10)
	require.NoError(t, err)
	format, err := source.Detect(t.Context(), latest, stream.Format{})
	require.NoError(t, err)
	assert.Equal(t, stream.Format{Encoding: stream.JSON}, format)
	records, err := source.Decode(t.Context(), latest, format)
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 2, 4}, records.Lines)
	require.Len(t, records.Faults, 1)
	assert.Equal(t, `{"id": `, string(latest[records.Faults[0].Line-1].Value))

	access := source.Access(name)
	if s.Connector.Changes {
		assert.Contains(t, access.Name, name, "a table's topic is named after it")
	} else {
		assert.Equal(t, name, access.Name)
	}
	assert.NotEqual(t, access.Kafka == nil, access.Kinesis == nil, "an Access has one protocol")
}

func addStreamCalls(calls map[string]func(context.Context) error, source connectors.StreamSource, name string) {
	calls["Partitions"] = func(ctx context.Context) error {
		_, err := source.Partitions(ctx, name)
		return err
	}
	calls["ReadOn"] = func(ctx context.Context) error {
		_, err := source.ReadOn(ctx, name, connectors.Positions{0: ""}, 10)
		return err
	}
}
