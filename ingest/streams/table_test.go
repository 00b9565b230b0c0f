package streams_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/kafka"
	"decant/ingest/streams"
	"decant/pinot"
	"decant/problem"
	"decant/stream"
	"decant/testenv"
)

func TestUpsertKeepsTheNewestRowOfEachKey(t *testing.T) {
	f := onKafka(t, 2)
	row := func(id, version int, gone bool) string {
		return fmt.Sprintf(`{"id":%d,"version":%d,"at":1700000000000,"gone":%t}`, id, version, gone)
	}
	f.produce(0, row(1, 2, false), row(1, 1, false), row(3, 1, false), row(3, 2, true))
	f.produce(1, row(2, 1, false))
	const draft = `{table: {primary_key: [id], time_column: at, replication: 2}, stream: {mode: upsert, comparison_column: version, delete_column: "%s"}}`
	deleteColumn, rows := "gone", 2
	if !f.release.UpsertDeletes {
		f.preview(fmt.Sprintf(draft, deleteColumn))
		_, err := f.Review(t.Context())
		requireFault(t, err, "stream.delete_column", "came with 1.0")
		deleteColumn, rows = "", 3
	}
	f.create(fmt.Sprintf(draft, deleteColumn))
	f.caughtUp(rows)
	f.do(streams.Commit)
	f.until("the commit", func(s streams.Status) bool { return s.Sealed == 2 })
	f.produce(1, row(2, 5, false))
	// The count stays the same, and one replica may be ahead of the one that answers.
	f.until("the newest versions", func(streams.Status) bool {
		stored := f.stored()
		return len(stored) == rows && strings.Contains(stored[0], `id=["1"] version=["2"]`) && strings.Contains(stored[1], `id=["2"] version=["5"]`)
	})
}

func TestPartialUpsertMergesByEachColumnsRule(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, `{"id":1,"at":1700000000000,"n":2,"city":"Oslo","first":"a","tags":["x"]}`, `{"id":1,"at":1700000000001,"n":3,"first":"b","tags":["y"]}`)
	f.create(`{table: {primary_key: [id], time_column: at}, stream: {mode: partial_upsert, merge: {n: increment, first: ignore, tags: append}}}`)
	f.caughtUp(1)
	assert.Contains(t, f.stored()[0], `n=["5"] city=["Oslo"] first=["a"] tags=["x" "y"]`)
}

func TestDedupKeepsTheFirstRowOfEachKey(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, append(events(0, 3), `{"id":1,"at":1800000000000,"amount":99}`)...)
	f.create(`{table: {primary_key: [id], time_column: at}, stream: {mode: dedup}}`)
	f.caughtUp(3)
	assert.Contains(t, f.stored()[1], `amount=["1"]`)
}

func TestR52AKeyInTwoPartitionsIsNamedBeforeTheTableIsMade(t *testing.T) {
	f := onKafka(t, 3)
	f.produce(0, events(0, 8)...)
	f.produce(2, events(7, 5)...)
	f.preview(`{table: {primary_key: [id]}, stream: {mode: upsert}}`)
	_, err := f.Review(t.Context())
	requireFault(t, err, "table.primary_key", `The key id = "7" is in partitions 0 and 2`, "1 key")
}

func TestTheTableStartsWhereItIsTold(t *testing.T) {
	f := onKafka(t, 1)
	hourAgo := time.Now().Add(-time.Hour)
	f.broker.Write(t, f.topic, testenv.KafkaMessage{Value: []byte(events(0, 1)[0]), Time: hourAgo.Add(-time.Hour)})
	f.produce(0, events(1, 2)...)
	f.create(`{stream: {start: latest, flush_rows: 2}}`)
	f.produce(0, events(3, 5)...)
	f.caughtUp(5)
	f.until("segments of two rows", func(s streams.Status) bool { return s.Sealed == 2 })
	assert.Empty(t, f.status.Gaps)

	// The same name again at once, which the old consumers must not block.
	require.NoError(t, streams.Drop(t.Context(), f.Pinot, f.Spec.Name, f.Owner, func(string) {}))
	f.status, f.Spec.Stream.Start = streams.Status{}, hourAgo.Format(time.RFC3339)
	err := f.Create(t.Context(), func(string) {})
	if !f.release.Kafka3Plugin {
		requireFault(t, err, "stream.start", "1.3")
		f.Spec.Stream.Start = ""
		require.NoError(t, f.Create(t.Context(), func(string) {}))
		f.caughtUp(8)
		return
	}
	require.NoError(t, err)
	f.caughtUp(7)
}

func TestATableIsOnlyItsOwnersToReuseOrDrop(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, events(0, 2)...)
	f.create(`{}`)
	require.NoError(t, f.Create(t.Context(), func(string) {}), "a repeated run finds its own table")
	rival := f.Table
	rival.Owner = "another"
	assert.Equal(t, problem.Conflict, problem.CodeOf(rival.Create(t.Context(), func(string) {})))
	assert.Equal(t, problem.Conflict, problem.CodeOf(streams.CheckName(t.Context(), f.Pinot, f.Spec.Name)))
	require.NoError(t, streams.Drop(t.Context(), f.Pinot, f.Spec.Name, rival.Owner, func(string) {}))
	f.caughtUp(2)

	require.NoError(t, streams.Drop(t.Context(), f.Pinot, f.Spec.Name, f.Owner, func(string) {}))
	assert.Equal(t, streams.Failing, f.finding("no_table").Level)
	assert.NoError(t, streams.CheckName(t.Context(), f.Pinot, f.Spec.Name))
}

func TestOldDaysOfAHybridTableMoveToItsOfflineHalf(t *testing.T) {
	f := onKafka(t, 1)
	for id, days := range []int{5, 5, 4, 0} {
		f.produce(0, fmt.Sprintf(`{"id":%d,"at":%d}`, id, time.Now().AddDate(0, 0, -days).UnixMilli()))
	}
	f.create(`{stream: {offline_after_days: 1}, table: {time_column: at}}`)
	f.caughtUp(4)
	assert.Equal(t, streams.Commit, f.finding("not_moved").Action)
	f.do(streams.Commit)
	f.until("two days to move", func(s streams.Status) bool {
		if s.MoveAskedAt != nil && time.Since(*s.MoveAskedAt) > 10*time.Second {
			f.status.MoveAskedAt = nil // do not wait a minute between the days
		}
		return s.OfflineUntil != nil && time.Since(*s.OfflineUntil) < 100*time.Hour
	})
	assert.Len(t, f.query("SELECT id FROM "+pinot.OfflineName(f.Spec.Name)).Rows, 3)
	assert.Equal(t, streams.Healthy, f.caughtUp(4).Level, "no row is counted twice")
}

func TestR55PinotSignsInEveryWayAndItsSecretsStayHidden(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	tokens := httptest.NewServer(security.TokenService(time.Hour))
	t.Cleanup(tokens.Close)
	topic := broker.Topic(t, 1)
	broker.Produce(t, topic, 0, events(0, 3)...)
	for _, name := range []string{"TLS", "mutual TLS", "PLAIN on TLS", "SCRAM-SHA-256", "SCRAM-SHA-512 on TLS", "OAUTHBEARER"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := onStream(t, kafka.Connector(), security.Connections(tokens.URL)[name], topic)
			f.preview(`{}`)
			findings, err := f.Review(t.Context())
			access, secret := f.Source.Access(topic).Kafka, ""
			if access.SASL != nil {
				secret = access.SASL.Password
			} else if access.TLS != nil && access.TLS.Key != "" {
				secret = strings.Split(access.TLS.Key, "\n")[1]
			}
			if access.SASL != nil && access.SASL.Mechanism == stream.OAuthBearer && !f.release.Kafka3Plugin {
				requireFault(t, err, "source.connection", "cannot fetch OAuth tokens")
				return
			}
			require.NoError(t, err)
			require.NoError(t, f.insist(f.Create))
			f.caughtUp(3)
			if assert.Equal(t, secret != "", findings.SecretsInClear); secret == "" {
				return
			}
			assert.Contains(t, findings.Warnings[0], "anyone who can open Pinot's console")
			stored, err := f.Pinot.RealtimeTable(t.Context(), f.Spec.Name)
			require.NoError(t, err)
			everything, err := json.Marshal([]any{findings, findings.Config, f.status, f.Spec, stored})
			require.NoError(t, err)
			assert.NotContains(t, string(everything), secret)
		})
	}
}

// misled is a source that gives Pinot other directions than Decant follows.
type misled struct {
	connectors.StreamSource
	change func(*stream.Access)
}

func (m misled) Access(name string) stream.Access {
	access := m.StreamSource.Access(name)
	m.change(&access)
	return access
}

func TestR55AWrongPasswordIsExplainedAndNotRepeated(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	topic := broker.Topic(t, 1)
	broker.Produce(t, topic, 0, events(0, 1)...)
	f := onStream(t, kafka.Connector(), security.Connections("")["PLAIN"], topic)
	f.preview(`{}`)
	f.Source = misled{f.Source, func(access *stream.Access) { access.Kafka.SASL.Password = "dummy-wrong-password" }}
	err := f.Create(t.Context(), func(string) {})
	require.ErrorContains(t, err, "The stream refused Pinot's credentials.")
	assert.NotContains(t, err.Error(), "dummy-wrong-password")

	f.Spec.Stream.VariablePrefix = "DECANT_TEST_UNSET"
	findings, err := f.Review(t.Context())
	if !f.release.StreamVariables {
		requireFault(t, err, "stream.variable_prefix", "1.3")
		return
	}
	assert.False(t, findings.SecretsInClear)
	assert.Equal(t, "${DECANT_TEST_UNSET_SASL_JAAS_CONFIG}", findings.Config.Ingestion.Stream.Streams[0]["sasl.jaas.config"])
	require.ErrorContains(t, f.Create(t.Context(), func(string) {}), "environment variable")
}

func TestReconnectGivesPinotTheConnectionsPresentSettings(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, events(0, 2)...)
	f.create(`{}`)
	f.caughtUp(2)
	explorer, err := kafka.Connector().Connect(t.Context(), testenv.KafkaSecurity(t).Connections("")["PLAIN"], connectors.Environment{})
	require.NoError(t, err)
	defer explorer.Close()
	f.Source = explorer.(connectors.StreamSource)
	f.do(streams.Reconnect)
	f.until("a new segment", func(s streams.Status) bool { return s.Sealed == 1 })
	f.produce(0, events(2, 3)...)
	f.caughtUp(5)
	stored, err := f.Pinot.RealtimeTable(t.Context(), f.Spec.Name)
	require.NoError(t, err)
	assert.Equal(t, "SASL_PLAINTEXT", stored.TableConfig.Ingestion.Stream.Streams[0]["security.protocol"])
	assert.NotNil(t, stored.TableConfig.Ingestion.Filter, "the rest of the config stays")
}

func TestAConsumerThatCannotStartFailsTheCreationWithItsCause(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, events(0, 1)...)
	f.preview(`{}`)
	f.Spec.Stream.Format = stream.Format{Encoding: stream.Avro, Framed: true}
	f.Source = misled{f.Source, func(access *stream.Access) { access.Registry = &stream.Registry{URL: "http://127.0.0.1:1"} }}
	plugins, err := f.Pinot.Plugins(t.Context())
	require.NoError(t, err)
	if findings, err := f.Review(t.Context()); !slices.Contains(plugins, "pinot-json") {
		assert.Contains(t, strings.Join(findings.Warnings, " "), "need the plugin pinot-confluent-avro")
	} else if !slices.Contains(plugins, "pinot-confluent-avro") {
		requireFault(t, err, "stream.format.encoding", "lacks the plugin pinot-confluent-avro")
	}

	f.Spec.Stream.Format = stream.Format{Encoding: stream.Avro, Schema: "no schema"}
	require.ErrorContains(t, f.Create(t.Context(), func(string) {}), "Pinot could not start consuming.")
	assert.NoError(t, streams.CheckName(t.Context(), f.Pinot, f.Spec.Name), "the broken table is gone")
}
