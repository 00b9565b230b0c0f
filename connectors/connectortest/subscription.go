package connectortest

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/stream"
)

// Subscribe makes a subscription under a new name.
func Subscribe(t testing.TB, source connectors.SubscriptionSource, path string, onlyNew bool) connectors.Subscription {
	t.Helper()
	subscription, err := source.Subscribe(t.Context(), path, strings.ToLower(rand.Text()), onlyNew)
	require.NoError(t, err)
	return subscription
}

// Attach returns a Receiver that is closed when the test ends, if not before.
func Attach(t testing.TB, source connectors.SubscriptionSource, path string, subscription connectors.Subscription) connectors.Receiver {
	t.Helper()
	receiver, err := source.Attach(t.Context(), path, subscription)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, receiver.Close()) })
	return receiver
}

// Receive waits for at least count messages, and acknowledges none.
func Receive(t testing.TB, receiver connectors.Receiver, count int) (all []connectors.Message) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); len(all) < count; {
		require.True(t, time.Now().Before(deadline), "only %d of %d messages came", len(all), count)
		some, err := receiver.Receive(t.Context(), 100*time.Millisecond)
		require.NoError(t, err)
		all = append(all, some...)
	}
	return all
}

func (s Subject) openSubscriptions(t *testing.T) connectors.SubscriptionSource {
	return s.open(t).(connectors.SubscriptionSource)
}

func (s Subject) previewTakesNothing(t *testing.T) {
	path, source := s.unevenStream(t), s.openSubscriptions(t)
	subscription := Subscribe(t, source, path, false)
	for range 2 {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			latest, err := source.Latest(t.Context(), path, 1000)
			require.NoError(c, err)
			assert.ElementsMatch(c, numbered(1, 43), Values(latest))
		}, 2*time.Minute, time.Millisecond)
	}
	few, err := source.Latest(t.Context(), path, 10)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(few), 10)
	assert.ElementsMatch(t, numbered(1, 43), Values(Receive(t, Attach(t, source, path, subscription), 43)))
}

func (s Subject) redelivery(t *testing.T) {
	path, source := s.unevenStream(t), s.openSubscriptions(t)
	subscription := Subscribe(t, source, path, false)
	identities := func(messages []connectors.Message) map[string]string {
		values := map[string]string{}
		for _, message := range messages {
			require.NotEmpty(t, message.ID)
			require.WithinDuration(t, time.Now(), message.Time, time.Hour)
			values[message.ID+message.Time.String()] = string(message.Value)
		}
		return values
	}
	receiver := Attach(t, source, path, subscription)
	first := identities(Receive(t, receiver, 43))
	require.Len(t, first, 43, "each message has an id of its own")
	require.NoError(t, receiver.Close())

	receiver = Attach(t, source, path, subscription)
	assert.Equal(t, first, identities(Receive(t, receiver, 43)), "what is not acknowledged comes again, under the same id")
	require.NoError(t, receiver.Acknowledge(t.Context()))
	require.NoError(t, receiver.Close())

	s.PutMessages(t, path, 0, numbered(44, 44))
	assert.Equal(t, numbered(44, 44), Values(Receive(t, Attach(t, source, path, subscription), 1)), "what is acknowledged does not")
}

func (s Subject) startAndEnd(t *testing.T) {
	path, source := s.NewStream(t, 2), s.openSubscriptions(t)
	subscription, err := source.Subscribe(t.Context(), path, "twice", false)
	require.NoError(t, err)
	s.PutMessages(t, path, 1, numbered(1, 2))
	again, err := source.Subscribe(t.Context(), path, "twice", false)
	require.NoError(t, err)
	require.Equal(t, subscription, again)
	receiver := Attach(t, source, path, subscription)
	assert.ElementsMatch(t, numbered(1, 2), Values(Receive(t, receiver, 2)), "subscribing again loses nothing")
	require.NoError(t, receiver.Close())
	for range 2 {
		require.NoError(t, source.Unsubscribe(t.Context(), path, subscription))
	}
}

// Decoded returns each message's record as "name=value name=value", in the order of the names, and then each fault's reason.
func Decoded(t testing.TB, source connectors.MessageSource, messages []connectors.Message, format stream.Format) (all []string) {
	t.Helper()
	records, err := source.Decode(t.Context(), messages, format)
	require.NoError(t, err)
	for row := range records.Len() {
		var pairs []string
		for i, field := range records.Fields {
			if cell := records.Columns[i][row]; cell.Kind() != batch.NullCell {
				pairs = append(pairs, field.Name+"="+string(cell.In(records.Data)))
			}
		}
		slices.Sort(pairs)
		all = append(all, strings.Join(pairs, " "))
	}
	for _, fault := range records.Faults {
		all = append(all, fault.Reason)
	}
	return all
}
