package bigquery

import (
	"fmt"
	"strconv"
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

func connect(t testing.TB, values connectors.Values) *explorer {
	opened, err := Connector().Connect(t.Context(), values, connectors.Environment{AllowAmbient: true})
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

func sample(t *testing.T, e *explorer, selection connectors.Selection) warehouses.Table {
	t.Helper()
	sample, err := e.Sample(t.Context(), selection)
	table, err := warehouses.Collect(sample.Rows, err)
	require.NoError(t, err)
	return table
}

func putRows(t testing.TB, w *warehouses.Warehouse, name string, count int) connectors.Selection {
	w.Exec(t, "CREATE TABLE acme.shop."+name+" (id INT64, price NUMERIC, ratio FLOAT64, note STRING, wall DATETIME, moment TIMESTAMP, day DATE)")
	w.Exec(t, fmt.Sprintf(`INSERT INTO acme.shop.%s SELECT id, CAST(id / 4 AS NUMERIC), id / 7, CONCAT('order ', CAST(id AS STRING)),
		DATETIME(TIMESTAMP_MICROS(1710037800000000 + id)), TIMESTAMP_MICROS(1710064799999990 + id), DATE_FROM_UNIX_DATE(19000 + DIV(id, 3))
		FROM UNNEST(GENERATE_ARRAY(1, %d)) AS id`, name, count))
	return connectors.Selection{Path: "acme.shop." + name}
}

func TestEmulator(t *testing.T) {
	w := warehouses.BigQuery(t)
	for name, test := range map[string]func(*testing.T, *warehouses.Warehouse){
		"Conformance": conformance, "Types": emulatedTypes, "Browse": browse, "QueryAndView": queryAndView, "R43RowAtTheSavedCursor": rowAtSavedCursor,
	} {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func conformance(t *testing.T, w *warehouses.Warehouse) {
	tables := 0
	connectortest.Run(t, connectortest.Subject{
		Connector: Connector(), Values: w.Values, WrongCredential: w.WrongValues, LoginAttempts: w.Refused,
		At: func(address string) connectors.Values {
			server := "http://" + address
			return connectors.Values{
				"project": "acme", "endpoint": server, "storage_endpoint": server, "service_account_key": warehouses.NewServiceAccount(t).Key(t, server),
			}
		},
		PutRows: func(t *testing.T, count int) connectors.Selection {
			tables++
			return putRows(t, w, "rows_"+strconv.Itoa(tables), count)
		},
		Crowded: func(t *testing.T) (path string, names []string) {
			w.Exec(t, "CREATE SCHEMA crowd")
			for i := range cloud.PageSize + 3 {
				names = append(names, "t"+strconv.Itoa(i))
				w.Exec(t, "CREATE TABLE acme.crowd."+names[i]+" (id INT64)")
			}
			return "acme.crowd", names
		},
	})
}

// The wide NUMERIC is seeded as text, because the emulator's casts hold only 18 digits. It reports JSON as STRING.
func emulatedTypes(t *testing.T, w *warehouses.Warehouse) {
	w.Exec(t, `CREATE TABLE acme.shop.typed (id INT64, big INT64, price NUMERIC(38, 9), f FLOAT64, s STRING, b BYTES, yes BOOL, d DATE, clock TIME,
		wall DATETIME, moment TIMESTAMP, tags ARRAY<STRING>, items ARRAY<STRUCT<n NUMERIC, seen TIMESTAMP, raw BYTES>>)`)
	w.Exec(t, `INSERT INTO acme.shop.typed VALUES (1, -9223372036854775807, '99999999999999999999999999999.000000001', 0.1, 'é', FROM_HEX('00ff'), true,
		DATE '1969-12-31', TIME '23:59:59.123456', DATETIME '9999-12-31 23:59:59.999999', TIMESTAMP '2024-01-01 01:00:00.5+05:30',
		['a"', ''], [STRUCT(NUMERIC '1.50' AS n, TIMESTAMP '2024-01-01 00:00:00+00' AS seen, FROM_HEX('0a') AS raw)])`)
	w.Exec(t, `INSERT INTO acme.shop.typed (id, tags, items) VALUES (2, [], [])`)
	e, selection := connect(t, w.Values), connectors.Selection{Path: "acme.shop.typed"}
	table := read(t, e, selection, nil)
	var texts []string
	var types []batch.Type
	for i, cell := range table.Rows[0] {
		texts, types = append(texts, cell.Text), append(types, table.Fields[i].Type)
	}
	assert.Equal(t, []string{
		"1", "-9223372036854775807", "99999999999999999999999999999.000000001", "0.1", "é", "\x00\xff", "true", "1969-12-31", "23:59:59.123456",
		"9999-12-31T23:59:59.999999", "2023-12-31T19:30:00.5Z", `["a\"",""]`, `[{"n":1.5,"seen":"2024-01-01T00:00:00Z","raw":"0a"}]`,
	}, texts)
	assert.Equal(t, []batch.Type{
		batch.Long, batch.Long, batch.BigDecimal, batch.Double, batch.String, batch.Bytes, batch.Boolean, batch.Timestamp, batch.String,
		batch.Timestamp, batch.Timestamp, batch.String, "",
	}, types)
	assert.Equal(t, make([]warehouses.Cell, 10), table.Rows[1][1:11])
	assert.Equal(t, table, sample(t, e, selection), "a sample is spelled as a read is")
	assert.Equal(t, table, read(t, e, selection, &connectors.Cursor{Column: "id", Value: "1"}), "so is a read from a cursor")
}

func browse(t *testing.T, w *warehouses.Warehouse) {
	putRows(t, w, "browsed", 1)
	e := connect(t, w.Values)
	for path, want := range map[string]connectors.Node{
		"":          {Name: "acme", Path: "acme", Kind: "project", Explorable: true},
		"acme":      {Name: "shop", Path: "acme.shop", Kind: "dataset", Explorable: true},
		"acme:shop": {Name: "browsed", Path: "acme.shop.browsed", Kind: "table", Selectable: true},
	} {
		page, err := e.Explore(t.Context(), path, "")
		require.NoError(t, err)
		assert.Contains(t, page.Nodes, want)
	}
	_, err := e.Read(t.Context(), connectors.Selection{Path: "acme.shop.missing"}, nil)
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))
}

func queryAndView(t *testing.T, w *warehouses.Warehouse) {
	putRows(t, w, "queried", 10)
	const even = "SELECT id, note FROM acme.shop.queried WHERE MOD(id, 2) = 0 AND note != ';'"
	w.Exec(t, "CREATE VIEW acme.shop.even AS "+even)
	e := connect(t, w.Values)
	for _, selection := range []connectors.Selection{{Query: even + "; # done"}, {Path: "`acme.shop.even`"}} {
		all := read(t, e, selection, nil)
		assert.Equal(t, []string{"2", "4", "6", "8", "10"}, all.Column(0))
		assert.Equal(t, all, sample(t, e, selection))
		assert.Equal(t, all.Rows[2:], read(t, e, selection, &connectors.Cursor{Column: "id", Value: "6"}).Rows)
		connectortest.RequireFailureAt(t, e.Test(t.Context(), selection), "")
	}
	_, err := e.Read(t.Context(), connectors.Selection{Query: "SELECT * FROM acme.shop.missing"}, nil)
	assert.Equal(t, problem.NotFound, problem.CodeOf(err), "%v", err)
}

func rowAtSavedCursor(t *testing.T, w *warehouses.Warehouse) {
	w.Exec(t, "CREATE TABLE acme.shop.late (id INT64, late TIMESTAMP)")
	w.Exec(t, "INSERT INTO acme.shop.late VALUES (1, TIMESTAMP '2024-06-01 10:00:00.000001+02'), (2, TIMESTAMP '2024-06-01 10:00:00.000002+02')")
	e, selection := connect(t, w.Values), connectors.Selection{Path: "acme.shop.late"}
	boundary := read(t, e, selection, nil).Rows[1]
	w.Exec(t, "INSERT INTO acme.shop.late VALUES (3, TIMESTAMP '2024-06-01 08:00:00.000002+00')")
	next := read(t, e, selection, &connectors.Cursor{Column: "late", Value: boundary[1].Text})
	assert.Equal(t, []string{"2", "3"}, next.Column(0))
	assert.Equal(t, boundary, next.Rows[0])
}

func BenchmarkEmulator(b *testing.B) {
	w := warehouses.BigQuery(b)
	warehouses.Stream(b, connect(b, w.Values), putRows(b, w, "million", 1_000_000), 1_000_000)
}
