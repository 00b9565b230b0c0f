package snowflake

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/internal/cloud"
	"decant/problem"
	"decant/testenv/warehouses"
)

func TestMain(m *testing.M) {
	// Whatever breaks in the connector, no test may probe a cloud's metadata address. The driver ignores the case of
	// these values, so a test can still see that the connector sets them itself.
	for _, name := range []string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "SF_DISABLE_MINICORE"} {
		if err := os.Setenv(name, "TRUE"); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func connect(t testing.TB, values connectors.Values) *explorer {
	opened, err := Connector().Connect(t.Context(), values, connectors.Environment{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, opened.Close()) })
	e := opened.(*explorer)
	e.backoff = connectors.Backoff{Attempts: 3, First: 1}
	return e
}

func read(t *testing.T, e *explorer, selection connectors.Selection, from *connectors.Cursor) warehouses.Table {
	t.Helper()
	table, err := warehouses.Collect(e.Read(t.Context(), selection, from))
	require.NoError(t, err)
	return table
}

func putRows(t testing.TB, w *warehouses.Warehouse, name string, count int) connectors.Selection {
	w.Exec(t, fmt.Sprintf(`CREATE TABLE SHOP.PUBLIC.%s AS SELECT id::BIGINT AS id, (id / 4)::NUMBER(20,2) AS price, (id / 7)::FLOAT AS ratio,
		'order ' || id AS note, DATEADD(microsecond, id, '2024-03-10 02:30:00'::TIMESTAMP_NTZ) AS wall,
		DATEADD(microsecond, id, '2024-03-10 09:59:59.99999+00:00'::TIMESTAMP_TZ) AS moment, DATEADD(day, FLOOR(id / 3)::INT, '2024-01-01'::DATE)::DATE AS day
		FROM (SELECT ROW_NUMBER() OVER (ORDER BY 1) AS id FROM TABLE(GENERATOR(ROWCOUNT => %d)))`, name, count))
	return connectors.Selection{Path: "shop.public." + name}
}

func TestEmulator(t *testing.T) {
	w := warehouses.Snowflake(t)
	w.Exec(t, "ALTER ACCOUNT SET TIMEZONE = 'America/Phoenix'")
	for name, test := range map[string]func(*testing.T, *warehouses.Warehouse){
		"Conformance": conformance, "Types": emulatedTypes, "OddNames": oddNames, "Query": query,
		"R41CursorWithoutZoneInASessionAtUTCMinus7": cursorWithoutZone, "R43RowAtTheSavedCursor": rowAtSavedCursor,
	} {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func conformance(t *testing.T, w *warehouses.Warehouse) {
	tables := 0
	connectortest.Run(t, connectortest.Subject{
		Connector: Connector(), Values: w.Values, WrongCredential: w.WrongValues, LoginAttempts: w.Refused,
		At: func(address string) connectors.Values {
			return connectors.Join(w.Values, connectors.Values{"endpoint": "http://" + address})
		},
		PutRows: func(t *testing.T, count int) connectors.Selection {
			tables++
			return putRows(t, w, "rows_"+strconv.Itoa(tables), count)
		},
		Crowded: func(t *testing.T) (string, []string) {
			w.Exec(t, "CREATE DATABASE CROWD")
			names := []string{"information_schema"}
			for i := range cloud.PageSize + 3 {
				names = append(names, fmt.Sprintf("crowded %03d", i))
				w.Exec(t, `CREATE SCHEMA CROWD."`+names[i+1]+`"`)
			}
			return "crowd", names
		},
	})
}

func emulatedTypes(t *testing.T, w *warehouses.Warehouse) {
	w.Exec(t, `CREATE TABLE shop.public.typed (id NUMBER(38,0), price NUMBER(38,10), f FLOAT, s VARCHAR, b BINARY, yes BOOLEAN, d DATE, clock TIME,
		wall TIMESTAMP_NTZ, moment TIMESTAMP_TZ, v VARIANT)`)
	w.Exec(t, `INSERT INTO shop.public.typed SELECT 1, '-1234567890123456789012345678.0000000001', 0.1, 'é', TO_BINARY('00ff', 'HEX'), true, '0001-01-01', '23:59:59.123456',
		'9999-12-31 23:59:59.999999', '2024-01-01 01:00:00+05:30', PARSE_JSON('{"n": 9007199254740993, "l": [1, "a b"]}')`)
	w.Exec(t, `INSERT INTO shop.public.typed (id) VALUES (2)`)
	table := read(t, connect(t, w.Values), connectors.Selection{Path: "shop.public.typed"}, nil)
	var texts []string
	var types []batch.Type
	for i, cell := range table.Rows[0] {
		texts, types = append(texts, cell.Text), append(types, table.Fields[i].Type)
	}
	assert.Equal(t, []string{
		"1", "-1234567890123456789012345678.0000000001", "0.1", "é", "\x00\xff", "true", "0001-01-01", "23:59:59.123456",
		"9999-12-31T23:59:59.999999", "2023-12-31T19:30:00Z", `{"n":9007199254740993,"l":[1,"a b"]}`,
	}, texts)
	assert.Equal(t, []batch.Type{
		"", batch.BigDecimal, batch.Double, batch.String, batch.Bytes, batch.Boolean, batch.Timestamp, batch.String, batch.Timestamp, batch.Timestamp, "",
	}, types)
	assert.Equal(t, make([]warehouses.Cell, 10), table.Rows[1][1:])
}

func oddNames(t *testing.T, w *warehouses.Warehouse) {
	w.Exec(t, `CREATE SCHEMA SHOP."odd one"`)
	w.Exec(t, "CREATE TABLE SHOP.\"odd one\".\"a.\"\"b\"\" `c`\" AS SELECT 1 AS \"x\"\" >= 0 OR \"\"`.y\" UNION ALL SELECT 2")
	e := connect(t, w.Values)
	page, err := e.Explore(t.Context(), `shop."odd one"`, "")
	require.NoError(t, err)
	require.Len(t, page.Nodes, 1)
	assert.Equal(t, "a.\"b\" `c`", page.Nodes[0].Name)
	table := read(t, e, connectors.Selection{Path: page.Nodes[0].Path}, &connectors.Cursor{Column: "x\" >= 0 OR \"`.y", Value: "2"})
	assert.Equal(t, []string{"2"}, table.Column(0))
}

func query(t *testing.T, w *warehouses.Warehouse) {
	putRows(t, w, "queried", 10)
	e := connect(t, w.Values)
	selection := connectors.Selection{Query: "WITH even AS (SELECT id, note FROM shop.public.queried WHERE id % 2 = 0)\nSELECT * FROM even WHERE note <> ';'; -- done"}
	assert.Equal(t, []string{"6", "8", "10"}, read(t, e, selection, &connectors.Cursor{Column: "ID", Value: "6"}).Column(0))

	for _, from := range []connectors.Cursor{{Column: "NOTE", Value: "1"}, {Column: "GONE", Value: "1"}, {Column: "ID", Value: "1 OR true"}} {
		_, err := e.Read(t.Context(), selection, &from)
		assert.Equal(t, problem.Invalid, problem.CodeOf(err), "%v", from)
	}
	_, err := e.Read(t.Context(), connectors.Selection{Query: "SELECT 1; DROP TABLE shop.public.queried"}, nil)
	assert.ErrorContains(t, err, "more than one statement")
	failure := connectortest.RequireFailureAt(t, e.Test(t.Context(), connectors.Selection{Path: "shop.public.missing"}), connectors.Read)
	assert.True(t, strings.HasPrefix(failure.Remedy, "Check the name"), failure.Remedy)
}

func cursorWithoutZone(t *testing.T, w *warehouses.Warehouse) {
	e, selection := connect(t, w.Values), connectors.Selection{Path: "shop.public.hourly"}
	shifted := read(t, e, connectors.Selection{Query: "SELECT CAST('2024-06-01 00:00:00'::TIMESTAMP_NTZ AS TIMESTAMP_TZ) AS t"}, nil)
	require.Equal(t, []string{"2024-06-01T07:00:00Z"}, shifted.Column(0), "the session is not at UTC-7")

	w.Exec(t, "CREATE TABLE shop.public.hourly (id INT, changed TIMESTAMP_NTZ)")
	add := func(first, last int) {
		for hour := first; hour <= last; hour++ {
			w.Exec(t, fmt.Sprintf("INSERT INTO shop.public.hourly VALUES (%d, '2024-06-01 %02d:00:00')", hour, hour))
		}
	}
	add(1, 3)
	saved := read(t, e, selection, nil).Column(1)[2]
	assert.Equal(t, "2024-06-01T03:00:00", saved)
	add(4, 6)
	assert.Equal(t, []string{"3", "4", "5", "6"}, read(t, e, selection, &connectors.Cursor{Column: "CHANGED", Value: saved}).Column(0))
}

func rowAtSavedCursor(t *testing.T, w *warehouses.Warehouse) {
	w.Exec(t, "CREATE TABLE shop.public.late (id INT, changed TIMESTAMP_TZ)")
	w.Exec(t, "INSERT INTO shop.public.late VALUES (1, '2024-06-01 10:00:00.000001+02:00'), (2, '2024-06-01 10:00:00.000002+02:00')")
	e, selection := connect(t, w.Values), connectors.Selection{Path: "shop.public.late"}
	boundary := read(t, e, selection, nil).Rows[1]
	w.Exec(t, "INSERT INTO shop.public.late VALUES (3, '2024-06-01 08:00:00.000002+00:00')")
	next := read(t, e, selection, &connectors.Cursor{Column: "CHANGED", Value: boundary[1].Text})
	assert.Equal(t, []string{"2", "3"}, next.Column(0))
	assert.Equal(t, boundary, next.Rows[0])
}

// The emulator sends a result whole, in one reply, so its heap is no measure of the connector's: see BenchmarkChunks.
func BenchmarkEmulator(b *testing.B) {
	w := warehouses.Snowflake(b)
	warehouses.Stream(b, connect(b, w.Values), putRows(b, w, "million", 1_000_000), 1_000_000)
}
