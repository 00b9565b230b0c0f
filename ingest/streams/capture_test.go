package streams_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/debezium"
	"decant/connectors/kafka"
	"decant/ingest/streams"
	"decant/problem"
	"decant/testenv"
	servers "decant/testenv/debezium"
)

func TestChangeCapture(t *testing.T) {
	t.Parallel()
	testenv.Pinot(t)
	connect, postgres, mySQL := servers.StartConnect(t), servers.StartPostgres(t, "max_replication_slots=20", "max_wal_senders=20"), servers.StartMySQL(t)
	postgres.Grant(t)
	mySQL.Grant(t)
	for name, test := range map[string]func(*testing.T){
		"PostgresTypes":        func(t *testing.T) { testEveryType(t, postgres, connect, postgresZoo) },
		"MySQLTypes":           func(t *testing.T) { testEveryType(t, mySQL, connect, mySQLZoo) },
		"PostgresRandom":       func(t *testing.T) { testRandomChanges(t, postgres, connect) },
		"MySQLRandom":          func(t *testing.T) { testRandomChanges(t, mySQL, connect) },
		"ExistingTopic":        func(t *testing.T) { testExistingTopic(t, postgres, connect, false) },
		"ExistingWithSchemas":  func(t *testing.T) { testExistingTopic(t, postgres, connect, true) },
		"Troubles":             func(t *testing.T) { testTroubles(t, postgres, connect) },
		"KeysOfOneMillisecond": func(t *testing.T) { testFineKeys(t, postgres, connect) },
		"CrashAndRefusal":      func(t *testing.T) { testCrashAndRefusal(t, postgres, connect) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// randomChange returns one statement about the ids below 300, of which about half exist.
func randomChange(random *rand.Rand, isPostgres bool) string {
	id, amount := random.IntN(300), random.IntN(1_000_000)
	switch choice := random.IntN(20); {
	case choice < 7:
		// Random letters do not compress, so Postgres keeps them outside the row and logs them only when they change.
		body := make([]byte, []int{5, 5, 5, 6000}[random.IntN(4)])
		for i := range body {
			body[i] = byte('a' + random.IntN(26))
		}
		values := fmt.Sprintf("INTO shop.accounts VALUES (%d, %d, '%s')", id, amount, body)
		if isPostgres {
			return "INSERT " + values + " ON CONFLICT (id) DO UPDATE SET amount = excluded.amount"
		}
		return "REPLACE " + values
	case choice < 13:
		return fmt.Sprintf("UPDATE shop.accounts SET amount = amount + 1 WHERE id BETWEEN %d AND %[1]d + 4", id)
	case choice < 16:
		return fmt.Sprintf("DELETE FROM shop.accounts WHERE id BETWEEN %d AND %[1]d + 1", id)
	case choice < 19:
		return fmt.Sprintf("DELETE FROM shop.accounts WHERE id = %d; UPDATE shop.accounts SET id = %[1]d WHERE id = %d", id, random.IntN(300))
	case isPostgres:
		return "BEGIN; DELETE FROM shop.accounts; ROLLBACK"
	default:
		// The rows of one event share a position, and here each takes the key that the last one left.
		return "FLUSH BINARY LOGS; DELETE FROM shop.accounts WHERE id >= 299; UPDATE shop.accounts SET id = id + 1 WHERE id > 280 ORDER BY id DESC"
	}
}

func testRandomChanges(t *testing.T, db servers.Database, connect servers.Connect) {
	random, isPostgres := rand.New(rand.NewPCG(27, 11)), db.Kind == debezium.PostgresKind
	change := func(times int) {
		for range times {
			db.Run(t, randomChange(random, isPostgres))
		}
	}
	db.Run(t, "CREATE TABLE shop.accounts (id int PRIMARY KEY, amount int, body text)")
	settings := db.Settings(connect, "partitions", "2", "db_password_reference", servers.PasswordReference)
	if isPostgres {
		db.Run(t, "ALTER TABLE shop.accounts REPLICA IDENTITY FULL")
	} else {
		settings["db_tls"] = "require"
	}
	change(150)
	c := onTable(t, db, settings, "shop.accounts")
	c.plan("stream: {flush_rows: 400}")
	created := make(chan error, 1)
	go func() { created <- c.insist(c.Create) }()
	// The table changes before, during and after the snapshot.
	for meanwhile := rand.New(rand.NewPCG(1, 1)); len(created) == 0; {
		db.Run(t, randomChange(meanwhile, isPostgres))
		time.Sleep(50 * time.Millisecond)
	}
	require.NoError(t, <-created)
	change(700)
	const columns, source = "id, amount, body", "SELECT concat(id, '|', amount, '|', body) FROM shop.accounts"
	assert.Greater(t, len(c.awaitSource(columns, source)), 50)

	// After a crash Debezium repeats itself. Here it repeats the snapshot and the first changes, and no later one.
	status := c.healthy()
	old, err := c.Source.ReadOn(t.Context(), "", connectors.Positions{0: "", 1: ""}, 400)
	require.NoError(t, err)
	var again []testenv.KafkaMessage
	for _, message := range old.Messages {
		// Changes that share a position are repeated together or not at all, so only a snapshot's and Postgres's go here.
		if isPostgres || strings.Contains(string(message.Value), `"op":"r"`) {
			again = append(again, testenv.KafkaMessage{Partition: message.Partition, Key: message.Key, Value: message.Value})
		}
	}
	require.NotEmpty(t, again)
	broker := testenv.Kafka(t)
	broker.Write(t, status.Capture.Topic, again...)
	status = c.healthy()
	c.awaitSource(columns, source)
	c.until("a sealed segment", func(s streams.Status) bool { return s.Sealed > 0 })
	assert.Zero(t, status.Check.Failed)
	assert.Equal(t, "running", status.Capture.Task)
	assert.NotNil(t, status.Capture.Delay)
	c.until("the log to be confirmed", func(s streams.Status) bool { return s.Capture.BehindBytes != nil })

	c.run("TRUNCATE TABLE shop.accounts; INSERT INTO shop.accounts VALUES (1000, 1, 'new')")
	hiding := c.finding("truncated").Detail
	c.await([]string{"1000"}, func() ([]string, error) {
		result, err := c.Pinot.Query(t.Context(), "SELECT id FROM "+c.Spec.Name+" WHERE "+hiding)
		if err != nil || len(result.Rows) != 1 {
			return nil, err
		}
		return []string{result.Rows[0][0].Text}, nil
	})

	require.NoError(t, c.insist(c.Remove))
	c.requireNothingLeft(connect, status.Capture.Name)
}

func (c *captured) requireNothingLeft(connect servers.Connect, name string) {
	c.Helper()
	require.ErrorContains(c, connect.Call(c.Context(), http.MethodGet, "/connectors/"+name, ""), "404")
	if c.db.Kind == debezium.PostgresKind {
		assert.Zero(c, c.count("SELECT count(*) FROM pg_replication_slots WHERE slot_name = '"+name+"'"))
		assert.Zero(c, c.count("SELECT count(*) FROM pg_publication WHERE pubname = '"+name+"'"))
	}
	c.await(nil, func() (left []string, _ error) {
		metadata, err := testenv.Kafka(c).Client.Metadata(c.Context(), &kafkago.MetadataRequest{})
		for i := 0; err == nil && i < len(metadata.Topics); i++ {
			if strings.Contains(metadata.Topics[i].Name, name) {
				left = append(left, metadata.Topics[i].Name)
			}
		}
		return left, err
	})
	c.await([]string{string(problem.NotFound)}, func() ([]string, error) {
		_, err := c.Pinot.RealtimeTable(c.Context(), c.Spec.Name)
		return []string{string(problem.CodeOf(err))}, nil
	})
}

func testTroubles(t *testing.T, db servers.Database, connect servers.Connect) {
	const password = "an0ther-passw0rd"
	db.Run(t, `CREATE ROLE troubled LOGIN REPLICATION PASSWORD '`+password+`'; GRANT USAGE ON SCHEMA shop TO troubled;
		CREATE TABLE shop."Daily Items" (id int PRIMARY KEY, note text, seen timestamp(3)) PARTITION BY HASH (id);
		CREATE TABLE shop.items_0 PARTITION OF shop."Daily Items" FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE shop.items_1 PARTITION OF shop."Daily Items" FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		ALTER TABLE shop.items_0 REPLICA IDENTITY FULL; ALTER TABLE shop.items_1 REPLICA IDENTITY FULL; ALTER TABLE shop."Daily Items" REPLICA IDENTITY FULL;
		GRANT SELECT ON shop."Daily Items" TO troubled; CREATE PUBLICATION shared FOR TABLE shop."Daily Items" WITH (publish_via_partition_root = true)`)
	c := onTable(t, db, db.Settings(connect, "db_user", "troubled", "db_password", password, "publication", "shared"), "shop.Daily Items")
	assert.Empty(t, c.start("").Rows, "an empty table has its columns all the same")
	name := c.healthy().Capture.Name
	insert := func(id int) { c.run(fmt.Sprintf(`INSERT INTO shop."Daily Items" (id) VALUES (%d)`, id)) }
	catchUp := func() {
		c.do(streams.Restart)
		c.awaitSource("id", `SELECT id FROM shop."Daily Items"`)
		c.healthy()
	}

	// The other tables' log must not pile up behind a table that is quiet.
	insert(1)
	c.run("CREATE TABLE shop.busy AS SELECT repeat('x', 100) FROM generate_series(1, 20000)")
	var written string
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT pg_current_wal_lsn()::text").Scan(&written))
	c.until("the slot to move on", func(streams.Status) bool {
		return c.count("SELECT count(*) FROM pg_replication_slots WHERE slot_name = '"+name+"' AND confirmed_flush_lsn >= '"+written+"'") == 1
	})

	require.NoError(t, connect.Call(t.Context(), http.MethodPut, "/connectors/"+name+"/pause", ""))
	assert.Equal(t, streams.Restart, c.finding("connector_paused").Action)
	insert(2)
	catchUp()

	require.NoError(t, connect.Call(t.Context(), http.MethodDelete, "/connectors/"+name, ""))
	c.finding("connector_missing")
	insert(3)
	catchUp()

	c.run(`ALTER TABLE shop."Daily Items" REPLICA IDENTITY DEFAULT; ALTER TABLE shop.items_0 REPLICA IDENTITY DEFAULT; ALTER TABLE shop.items_1 REPLICA IDENTITY DEFAULT;
		INSERT INTO shop."Daily Items" SELECT 4, string_agg(md5(n::text), '') FROM generate_series(1, 300) n`)
	c.run(`UPDATE shop."Daily Items" SET seen = now() WHERE id = 4`)
	c.finding("values_missing")
	c.run(c.finding("prerequisite_replica_identity").Detail)
	c.options.Dismissed = time.Now()
	c.healthy()

	c.run(`ALTER TABLE shop."Daily Items" ADD COLUMN added int; INSERT INTO shop."Daily Items" (id, added) VALUES (5, 42)`)
	c.until("the new column", func(s streams.Status) bool {
		return slices.ContainsFunc(s.Check.NewFields, func(f streams.NewField) bool { return f.Name == "added" })
	})
	c.run(`ALTER TABLE shop."Daily Items" ALTER COLUMN seen TYPE timestamp(6)`)
	assert.Contains(t, c.finding("table_altered").Cause, "seen")

	// Kafka takes no message of over a megabyte.
	c.run(`INSERT INTO shop."Daily Items" (id, note) VALUES (6, repeat('x', 2000000))`)
	failure := c.finding("connector_failed")
	assert.Contains(t, failure.Step, "larger than Kafka takes")
	assert.NotContains(t, fmt.Sprint(c.status), password)

	c.until("the slot to be free", func(s streams.Status) bool { return s.Capture.Detached })
	c.run("SELECT pg_drop_replication_slot('" + name + "')")
	c.finding("log_lost")
	// Nor does Debezium go on with a new slot when Connect itself restarts it.
	require.NoError(t, connect.Call(t.Context(), http.MethodPut, "/connectors/"+name+"/stop", ""))
	c.until("the stop", func(s streams.Status) bool { return s.Capture.Task == "stopped" })
	require.NoError(t, connect.Call(t.Context(), http.MethodPut, "/connectors/"+name+"/resume", ""))
	c.until("the failure", func(s streams.Status) bool { return s.Capture.Task == "failed" })
	assert.Zero(t, c.count("SELECT count(*) FROM pg_replication_slots WHERE slot_name = '"+name+"'"))
	c.finding("log_lost")
	require.ErrorContains(t, c.Do(t.Context(), streams.Restart), "changes may have been missed")

	require.NoError(t, c.insist(c.Remove))
	c.requireNothingLeft(connect, name)
	assert.Equal(t, 1, c.count("SELECT count(*) FROM pg_publication WHERE pubname = 'shared'"), "that one is not Decant's")
}

func testCrashAndRefusal(t *testing.T, db servers.Database, connect servers.Connect) {
	db.Run(t, "CREATE TABLE shop.few (id int PRIMARY KEY); INSERT INTO shop.few VALUES (1), (2)")
	c := onTable(t, db, db.Settings(connect, "db_password_reference", "${env:NOT_SET}"), "shop.few")
	c.plan("")
	name := "decant_" + strings.ToLower(c.Owner)
	err := c.insist(c.Create)
	require.ErrorContains(t, err, "password")
	assert.Equal(t, problem.Refused, problem.CodeOf(err))
	c.requireNothingLeft(connect, name)

	// A run may die after any step, and its next attempt starts from the first.
	c = onTable(t, db, db.Settings(connect), "shop.few")
	c.plan("")
	require.NoError(t, c.Source.(connectors.Capture).Prepare(t.Context()))
	for range 2 {
		require.NoError(t, c.insist(c.Create))
	}
	c.awaitSource("id", "SELECT id FROM shop.few")
	assert.Equal(t, connectors.Offset("2"), c.healthy().Partitions[0].End, "there was one snapshot")
}

func testFineKeys(t *testing.T, db servers.Database, connect servers.Connect) {
	db.Run(t, `CREATE TABLE shop.readings (zoned timestamptz, plain timestamp, amount numeric(5,2), n int, PRIMARY KEY (zoned, plain, amount));
		ALTER TABLE shop.readings REPLICA IDENTITY FULL;
		INSERT INTO shop.readings VALUES ('2024-01-01 00:00Z', '2024-01-01', 1.5, 1), ('2024-01-01 00:00:00.0001Z', '2024-01-01', 1.5, 2),
			('2024-01-01 00:00Z', '2024-01-01 00:00:00.000001', 1.5, 3), ('2024-01-01 00:00:00.00001Z', '2024-01-01', 1.5, 4)`)
	c := onTable(t, db, db.Settings(connect), "shop.readings")
	c.awaitRows(live(shown(c.start(""))))
	c.run("DELETE FROM shop.readings WHERE n = 2; UPDATE shop.readings SET n = n + 10")
	assert.Len(t, c.awaitSource("n", "SELECT n FROM shop.readings"), 3)

	// Deleting the dataset frees the log even when Kafka Connect is gone.
	name := c.healthy().Capture.Name
	require.NoError(t, connect.Call(t.Context(), http.MethodDelete, "/connectors/"+name, ""))
	gone := onTable(t, db, db.Settings(servers.Connect{URL: "http://" + connectortest.ClosedAddress(t)}), "shop.readings")
	require.ErrorContains(t, streams.SourceOf(gone.Source, c.Spec, c.Owner).(connectors.Capture).Remove(t.Context(), func(string) {}), "could not be reached")
	assert.Zero(t, c.count("SELECT count(*) FROM pg_replication_slots WHERE slot_name = '"+name+"'"))
}

func event(op, before, after string, lsn int) []byte {
	return fmt.Appendf(nil, `{"before":%s,"after":%s,"source":{"connector":"postgresql","ts_ms":%d,"snapshot":"false","lsn":%d},"op":%q,"ts_ms":%[3]d}`,
		before, after, 1_700_000_000_000+lsn, lsn, op)
}

func TestR27ATombstoneAfterADeleteBreaksNothing(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	f := onStream(t, kafka.Connector(), connectors.Values{"brokers": broker.Address}, broker.Topic(t, 1))
	one, two := []byte(`{"id":1}`), []byte(`{"id":2}`)
	broker.Write(t, f.topic,
		testenv.KafkaMessage{Key: two, Value: event("c", "null", `{"id":2,"name":"stays"}`, 10)},
		testenv.KafkaMessage{Key: one, Value: event("c", "null", `{"id":1,"name":"goes"}`, 20)},
		testenv.KafkaMessage{Key: one, Value: event("d", `{"id":1,"name":""}`, "null", 30)},
		testenv.KafkaMessage{Key: one})

	plain := f.preview("")
	assert.Len(t, plain.Rows, 3)
	assert.Contains(t, plain.Warnings[0], "a delete removes nothing")

	report := f.create("stream: {format: {envelope: debezium}}")
	assert.Empty(t, report.Rejects)
	assert.Contains(t, strings.Join(shown(report), "\n"), `name=[] cdc_changed_at`)
	if f.release.UpsertDeletes {
		assert.Contains(t, report.Warnings[0], "A delete removes its row")
	} else {
		assert.Contains(t, report.Warnings[0], "WHERE cdc_deleted = false")
	}
	f.await([]string{"2|stays"}, func() ([]string, error) { return f.selectLive("id, name") })
	status := f.until("the tombstone to be passed", func(s streams.Status) bool {
		lag, known := s.Lag()
		return known && lag == 0 && s.Level == streams.Healthy
	})
	assert.Zero(t, status.Check.Failed)
}

func TestSettingsThatWouldLoseChangesAreRefused(t *testing.T) {
	f := onKafka(t, 1)
	f.broker.Write(t, f.topic, testenv.KafkaMessage{Key: []byte(`{"id":1}`), Value: event("c", "null", `{"id":1,"n":2,"at":1700000000000}`, 1)})
	const envelope = "stream: {format: {envelope: debezium}}\n"
	for draft, field := range map[string]string{
		envelope + "table: {primary_key: [n]}":                                                      "table.primary_key",
		envelope + "mapping: {add_fields: true, columns: [{source: id, type: STRING, trim: true}]}": "mapping.columns",
		envelope + "table: {time_column: at}":                                                       "table.time_column",
		envelope + "table: {sorted_column: n}":                                                      "table.sorted_column",
		envelope + "mapping: {filter: n > 1}":                                                       "mapping.filter",
		"stream: {format: {envelope: debezium}, start: latest}":                                     "stream.start",
		"stream: {format: {envelope: debezium}, comparison_column: n}":                              "stream.comparison_column",
		envelope + "mapping: {add_fields: true, columns: [{source: n, name: after}]}":               "mapping.columns",
	} {
		problems := f.preview(draft).Problems
		require.NotEmpty(t, problems, draft)
		assert.Contains(t, problems[0].Field, field, draft)
	}
}

// A transaction may log a change before the snapshot's position and commit after it.
func TestAChangeWinsOverTheSnapshotAndTheSnapshotShowsItsProgress(t *testing.T) {
	f := onKafka(t, 1)
	row := func(op string, id, lsn int) testenv.KafkaMessage {
		value := event(op, "null", fmt.Sprintf(`{"id":%d,"name":%q}`, id, op), lsn)
		if op == "r" {
			value = []byte(strings.Replace(string(value), `"snapshot":"false"`, `"snapshot":"true"`, 1))
		}
		// The time keeps the snapshot recent, however long the table takes to make.
		return testenv.KafkaMessage{Time: time.Now().Add(30 * time.Minute), Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: value}
	}
	f.broker.Write(t, f.topic, row("r", 1, 500), row("r", 2, 500))
	f.create("stream: {format: {envelope: debezium}}")
	status := f.until("the snapshot", func(s streams.Status) bool { return s.Capture != nil && s.Capture.Phase == streams.Snapshotting })
	assert.EqualValues(t, 2, status.Capture.SnapshotRows)

	f.broker.Write(t, f.topic, row("u", 1, 400))
	f.await([]string{"1|u", "2|r"}, func() ([]string, error) { return f.selectLive("id, name") })
	f.until("the log", func(s streams.Status) bool { return s.Capture.Phase == streams.Following })
	f.broker.Write(t, f.topic, row("r", 1, 900))
	f.finding("snapshot_repeated")
}
