package streams_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	kafkasource "decant/connectors/kafka"
	"decant/testenv"
	servers "decant/testenv/debezium"
)

// zoo is a table with a column of each type. Its statements have %[1]s for its name, and %[2]d for the first of the ids.
type zoo struct {
	create, insert string
	// expected are some of the values as Pinot must hold them, worked out by hand.
	expected []string
}

var postgresZoo = zoo{
	create: `CREATE TABLE %[1]s (id bigint, region text, small smallint DEFAULT 7, whole int, single real, "double" float8, flag boolean DEFAULT true,
		price numeric(30,4), loose numeric, "unit, it's [€]" varchar(20), source char(4), token uuid, doc jsonb, blob bytea, born date,
		coarse timestamp(3), fine timestamp, zoned timestamptz, clock time, span interval, tags text[], counts int[], address inet, spot point,
		twice int GENERATED ALWAYS AS (whole * 2) STORED, PRIMARY KEY (id, region));
		ALTER TABLE %[1]s REPLICA IDENTITY FULL`,
	insert: `INSERT INTO %[1]s VALUES
		(9007199254740993 + %[2]d, 'eu', -3, 1073741823, 1.1, 0.30000000000000004, false, -12345678901234567890123456.7891, 0.000000000000000000012, 'null', 'ab',
			'123e4567-e89b-12d3-a456-426614174000', '{"a":1}', '\x00ff10', '1969-07-20', '1969-12-31 23:59:58.25', '9999-12-31 23:59:59.999999',
			'2024-03-31 03:30:00.123456+02', '23:59:59.999999', '1 day 2 seconds', '{a,"b c"}', '{1,-2}', '10.0.0.1', '(1,2)'),
		(%[2]d, 'ü "q"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
		(%[2]d + 1, '007', 0, 0, 0, 1e30, true, 0, 100, '', 'abcd', NULL, '[1,2]', '\x01', 'infinity', '-infinity', 'infinity', 'infinity', '00:00', '-1 month', '{}', '{0}', NULL, NULL),
		(%[2]d + 2, 'x', 1, 1, 1, 1, true, 0.5, -128, '😀 \ "', 'a', NULL, NULL, NULL, '-infinity', '1970-01-01', '1970-01-01 00:00:00.000999', '1900-01-01 00:00+00', NULL, NULL, NULL, NULL, NULL, NULL)`,
	expected: []string{
		`id=["9007199254741003"]`, `price=["-12345678901234567890123456.7891"]`, `loose=["0.000000000000000000012"]`, `born=["1969-07-20T00:00:00Z"]`,
		`coarse=["1969-12-31T23:59:58.25`, `fine=["9999-12-31T23:59:59.999Z"]`, `zoned=["2024-03-31T01:30:00.123Z"]`, `clock=["86399999999"]`, `blob=["00ff10"]`,
		`small=[] whole=[]`, `born=[] coarse=[] fine=[] zoned=[]`, `source_value=["ab  "]`, `tags=["a" "b c"]`, `unit_its=["null"]`,
	},
}

var mySQLZoo = zoo{
	create: "CREATE TABLE %[1]s (id bigint unsigned, token binary(2), tiny tinyint(1) DEFAULT 7, byte tinyint unsigned, whole int unsigned, huge bigint unsigned," +
		" single float, `double` double, price decimal(30,4), op varchar(20), latin varchar(9) CHARACTER SET latin1, mood enum('sad','ok'), marks set('a','b'), doc json," +
		" content blob, flag bit(1), bits bit(12), born date, due date NOT NULL, coarse datetime, fine datetime(6), zoned timestamp(3) NULL, clock time(6), era year," +
		" spot point, PRIMARY KEY (id, token))",
	insert: `INSERT INTO %[1]s VALUES
		(9007199254740993 + %[2]d, x'00ff', -3, 255, 4294967295, 18446744073709551615, 1.1, 0.30000000000000004, -12345678901234567890123456.7891, 'null 😀', 'é', 'ok', 'a,b',
			'{"a": 1}', x'00ff10', 1, b'101000000001', '1969-07-20', '0001-01-01', '1969-12-31 23:59:58', '9999-12-31 23:59:59.999999', '2024-03-31 07:00:00.123', '-838:59:58.5', 2024, point(1, 2)),
		(%[2]d, 'ab', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2024-02-29', NULL, NULL, NULL, NULL, NULL, NULL),
		(%[2]d + 1, 'cd', 0, 0, 0, 0, 0, 1e30, 0, '', '', 'sad', '', '[1, 2]', x'01', 0, 1, '0000-00-00', '0000-00-00', '0000-00-00 00:00:00', '0000-00-00 00:00:00', '0000-00-00 00:00:00', '00:00', 1901, NULL)`,
	expected: []string{
		`id=["9007199254741003"] token=["00ff"]`, `byte=["255"] whole=["4294967295"] huge=["18446744073709551615"]`, `price=["-12345678901234567890123456.7891"]`,
		`op_value=["null 😀"] latin=["é"] mood=["ok"] marks=["a,b"]`, `due=["0001-01-01T00:00:00Z"]`, `fine=["9999-12-31T23:59:59.999Z"] zoned=["2024-03-31T01:30:00.123Z"]`,
		`clock=["-3020398500000"]`, `tiny=[] byte=[]`, `born=[] due=["1970-01-01T00:00:00Z"] coarse=[] fine=[] zoned=[]`,
	},
}

func (z zoo) fill(t *testing.T, db servers.Database, table string) {
	db.Run(t, fmt.Sprintf(z.create, table))
	db.Run(t, fmt.Sprintf(z.insert, table, 10))
}

// Whether a row comes from the snapshot or from the log, Pinot holds what a preview of the table shows.
func testEveryType(t *testing.T, db servers.Database, connect servers.Connect, z zoo) {
	z.fill(t, db, "shop.zoo")
	c := onTable(t, db, db.Settings(connect), "shop.zoo")
	rows := live(shown(c.start("")))
	for _, value := range z.expected {
		assert.Contains(t, strings.Join(rows, "\n"), value)
	}
	c.awaitRows(rows)

	c.run(fmt.Sprintf(z.insert, "shop.zoo", 20) + "; DELETE FROM shop.zoo WHERE id IN (10, 9007199254741003)")
	now := onTable(t, db, db.Settings(connect), "shop.zoo").preview("")
	require.Len(t, now.Rows, 2*len(rows)-2)
	c.awaitRows(live(shown(now)))
	assert.Zero(t, c.healthy().Check.Failed)
}

// Debezium's defaults are decimals in base64, tombstones and, if Connect's are kept too, a schema in each message.
func testExistingTopic(t *testing.T, db servers.Database, connect servers.Connect, withSchemas bool) {
	prefix := strings.ToLower(testenv.TableName(t))
	table, broker := "shop."+prefix, testenv.Kafka(t)
	postgresZoo.fill(t, db, table)
	topic := prefix + "." + table
	settings := db.Settings(connect, "capture", "existing", "topic_prefix", prefix)
	require.NoError(t, connect.Call(t.Context(), http.MethodPut, "/connectors/"+prefix+"/config", fmt.Sprintf(`{
		"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput", "topic.prefix": %[1]q, "slot.name": %[1]q,
		"publication.name": %[1]q, "publication.autocreate.mode": "filtered", "table.include.list": %[2]q, "column.exclude.list": ".*\\.(spot|twice)",
		"database.hostname": "127.0.0.1", "database.port": %[3]q, "database.dbname": "postgres", "database.user": %[4]q, "database.password": %[5]q,
		"message.prefix.exclude.list": "decant", "topic.creation.default.partitions": "2", "topic.creation.default.replication.factor": "1",
		"value.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter.schemas.enable": "%[6]t", "value.converter.replace.null.with.default": "false"}`,
		prefix, table, db.Port, servers.User, servers.Password, withSchemas)))
	t.Cleanup(func() {
		assert.NoError(t, connect.Call(context.Background(), http.MethodDelete, "/connectors/"+prefix, ""))
		_, err := broker.Client.DeleteTopics(context.Background(), &kafka.DeleteTopicsRequest{Topics: []string{topic}})
		assert.NoError(t, err)
	})
	truth := func() []string { return live(shown(onTable(t, db, db.Settings(connect), table).preview(""))) }

	c := onTable(t, db, settings, table)
	c.await([]string{"4"}, func() ([]string, error) {
		messages, err := c.Source.Latest(t.Context(), table, 10)
		return []string{fmt.Sprint(len(messages))}, err
	})
	assert.Equal(t, truth(), live(shown(c.start(""))))
	c.run(fmt.Sprintf(postgresZoo.insert+"; UPDATE %[1]s SET price = 1.5 WHERE id = 11; DELETE FROM %[1]s WHERE id IN (10, 9007199254741003)", table, 20))
	c.awaitRows(truth())
	assert.Zero(t, c.healthy().Check.Failed)

	if withSchemas {
		f := onStream(t, kafkasource.Connector(), connectors.Values{"brokers": broker.Address}, topic)
		f.create("stream: {format: {envelope: debezium}}")
		f.awaitRows(truth())
	}
}
