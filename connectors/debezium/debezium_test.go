package debezium_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/debezium"
	"decant/problem"
	"decant/stream"
	"decant/testenv"
	servers "decant/testenv/debezium"
)

// What needs Kafka Connect and Pinot is tested in package streams.

func TestPostgres(t *testing.T) {
	db := servers.StartPostgres(t)
	t.Run("Prerequisites", func(t *testing.T) {
		db.Run(t, `CREATE ROLE "shop owner"; CREATE UNLOGGED TABLE shop."bare;""table" (note text, spot point); ALTER TABLE shop."bare;""table" OWNER TO "shop owner";
			ALTER TABLE shop."bare;""table" ENABLE ROW LEVEL SECURITY`)
		requireMended(t, debezium.Postgres(), db, db.Settings(unusedConnect(t)), `shop.bare;"table`,
			"replication_right", "primary_key", "logged", "replica_identity", "select_right", "all_rows", "publication_rights")
		requireMended(t, debezium.Postgres(), db, db.Settings(unusedConnect(t), "publication", "theirs"), `shop.bare;"table`, "publication")
	})
	t.Run("Shapes", func(t *testing.T) {
		db.Run(t, `CREATE TABLE shop.parent (id int PRIMARY KEY DEFERRABLE); CREATE TABLE shop.child () INHERITS (shop.parent);
			CREATE TABLE shop.filtered (id int PRIMARY KEY); GRANT SELECT ON shop.parent, shop.filtered TO capturer;
			CREATE PUBLICATION partial FOR TABLE shop.filtered WHERE (id > 0), shop.parent`)
		values := db.Settings(unusedConnect(t), "publication", "partial")
		requireMended(t, debezium.Postgres(), db, values, "shop.filtered", "publication")
		checks := open(t, debezium.Postgres(), values).Test(t.Context(), connectors.Selection{Path: "shop.parent"})
		assert.Regexp(t, "deferrable.*inherit", connectortest.RequireFailureAt(t, checks, connectors.Prerequisites).Detail)
	})
	t.Run("NoTLS", func(t *testing.T) {
		checks := open(t, debezium.Postgres(), db.Settings(unusedConnect(t), "db_tls", "verify")).Test(t.Context(), connectors.Selection{})
		assert.Contains(t, connectortest.RequireFailureAt(t, checks, connectors.TLS).Detail, "does not offer TLS")
	})
	db.Grant(t)
	t.Run("Connect", func(t *testing.T) { testConnectFaults(t, db) })
	conform(t, debezium.Postgres(), db)
}

func TestPostgresWithoutALogicalLog(t *testing.T) {
	db := servers.StartPostgres(t, "wal_level=replica", "max_replication_slots=0")
	checks := open(t, debezium.Postgres(), db.Settings(unusedConnect(t))).Test(t.Context(), connectors.Selection{})
	failure := connectortest.RequireFailureAt(t, checks, connectors.Prerequisites)
	assert.Contains(t, failure.Detail, "wal_level is replica")
	assert.Contains(t, failure.Remedy, "ALTER SYSTEM SET wal_level = logical;")
	assert.Contains(t, failure.Remedy, "max_replication_slots = 5")
}

func TestMySQL(t *testing.T) {
	db := servers.StartMySQL(t)
	t.Run("Prerequisites", func(t *testing.T) {
		db.Run(t, "CREATE TABLE shop.`bare;``table` (note text); GRANT INSERT ON shop.* TO capturer; SET GLOBAL binlog_format = 'MIXED', GLOBAL binlog_row_image = 'MINIMAL'")
		requireMended(t, debezium.MySQL(), db, db.Settings(unusedConnect(t)), "shop.bare;`table",
			"log_level", "row_image", "replication_right", "lock_right", "primary_key", "select_right")
	})
	t.Run("UntrustedCertificate", func(t *testing.T) {
		checks := open(t, debezium.MySQL(), db.Settings(unusedConnect(t), "db_tls", "verify")).Test(t.Context(), connectors.Selection{})
		assert.Contains(t, connectortest.RequireFailureAt(t, checks, connectors.TLS).Detail, "certificate")
	})
	db.Grant(t)
	t.Run("HashedKey", func(t *testing.T) {
		db.Run(t, "CREATE TABLE shop.hashed (id bigint unsigned PRIMARY KEY); INSERT INTO shop.hashed VALUES (1), (18446744073709551615)")
		format, err := captureOf(t, debezium.MySQL(), db.Settings(unusedConnect(t)), "shop.hashed", "").Detect(t.Context(), nil, stream.Format{})
		require.NoError(t, err)
		assert.Equal(t, batch.String, format.Changes.Field("id").Type)
	})
	conform(t, debezium.MySQL(), db)
	t.Run("LostLog", func(t *testing.T) { testLostLog(t, db) })
}

func unusedConnect(t *testing.T) servers.Connect {
	return servers.Connect{URL: "http://" + connectortest.ClosedAddress(t)}
}

func open(t *testing.T, connector connectors.Connector, values connectors.Values) connectors.DataSourceExplorer {
	explorer, err := connector.Connect(t.Context(), values, connectors.Environment{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer
}

func captureOf(t *testing.T, connector connectors.Connector, values connectors.Values, table, owner string) connectors.Capture {
	return open(t, connector, values).(connectors.ChangeSource).Capture(table, owner)
}

// requireMended checks which prerequisites are missing, and that the SQL offered for them is all that it takes.
func requireMended(t *testing.T, connector connectors.Connector, db servers.Database, values connectors.Values, table string, kinds ...string) {
	missing := func() (kinds, mends []string) {
		all, err := captureOf(t, connector, values, table, "").Prerequisites(t.Context())
		require.NoError(t, err)
		for _, p := range all {
			if p.Blocks() {
				kinds, mends = append(kinds, p.Kind), append(mends, p.SQL)
			}
		}
		return kinds, mends
	}
	found, mends := missing()
	require.Equal(t, kinds, found)
	if len(kinds) > 1 {
		capture := captureOf(t, connector, values, table, "")
		_, err := capture.Latest(t.Context(), table, 1)
		require.ErrorContains(t, err, "GRANT SELECT", "the preview names the SQL too")
		_, err = capture.Detect(t.Context(), nil, stream.Format{})
		require.ErrorContains(t, err, "ADD COLUMN row_id")
		assert.Equal(t, problem.Invalid, problem.CodeOf(err))
	}
	for _, mend := range mends {
		db.Run(t, mend)
	}
	found, _ = missing()
	require.Empty(t, found)
}

// conform runs the suite on the topics of a connector that is running already, since only those can be written to.
func conform(t *testing.T, connector connectors.Connector, db servers.Database) {
	broker, prefix := testenv.Kafka(t), "conformance_"+rand.Text()
	values := func(more ...string) connectors.Values {
		return db.Settings(servers.Connect{}, append([]string{"capture", "existing", "topic_prefix", prefix}, more...)...)
	}
	connectortest.Run(t, connectortest.Subject{
		Connector: connector, Values: values(), WrongCredential: values("db_password", "not-the-password"),
		At: func(address string) connectors.Values {
			return values("db_port", address[strings.LastIndex(address, ":")+1:])
		},
		Crowded: func(t *testing.T) (path string, names []string) {
			db.Run(t, "CREATE SCHEMA crowd")
			for i := range 105 {
				names = append(names, fmt.Sprintf("t%d", i))
				db.Run(t, "CREATE TABLE crowd."+names[i]+" (id int)")
			}
			if db.Kind == debezium.MySQLKind {
				db.Run(t, "GRANT SELECT ON crowd.* TO capturer")
			}
			return "crowd", names
		},
		NewStream: func(t *testing.T, partitions int) string {
			table := "shop.t" + strings.ToLower(rand.Text())
			db.Run(t, "CREATE TABLE "+table+" (id int PRIMARY KEY)")
			topic := prefix + "." + table
			_, err := broker.Client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{Topic: topic, NumPartitions: partitions, ReplicationFactor: 1}}})
			require.NoError(t, err)
			t.Cleanup(func() {
				_, err := broker.Client.DeleteTopics(context.Background(), &kafka.DeleteTopicsRequest{Topics: []string{topic}})
				assert.NoError(t, err)
			})
			broker.AwaitTopic(t, topic, partitions)
			return table
		},
		PutMessages: func(t *testing.T, table string, partition int, values []string) {
			broker.Produce(t, prefix+"."+table, partition, values...)
		},
		// These are the test's own clients'.
		Lingering: []string{"kafka-go.(*conn", "mysql.(*mysqlConn).startWatcher"},
	})
}
