package snowflake

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/testenv/warehouses"
)

const idType = `{"name": "ID", "type": "fixed", "precision": 38}`

func field(name string, stored arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: stored, Nullable: true}
}

// readOne reads one value that is stored as Snowflake stores it, and a null.
func readOne(t *testing.T, rowType string, stored arrow.DataType, value string) (*stub, *explorer, warehouses.Table) {
	s := newStub(t)
	fields := []arrow.Field{field("ID", arrow.PrimitiveTypes.Int8), field("V", stored)}
	s.query = always(s.result(idType+`, {"name": "V", `+rowType+`}`, arrowStream(t, fields, `[{"ID": 1, "V": `+value+`}, {"ID": 2, "V": null}]`), 2))
	e := connect(t, s.values(nil))
	got := read(t, e, table(), nil)
	assert.Zero(t, got.Rows[1][1])
	return s, e, got
}

func TestR42AWideWholeNumberKeepsEveryDigit(t *testing.T) {
	const wide = "1234567890123456789012345"
	_, _, got := readOne(t, `"type": "fixed", "precision": 38`, &arrow.Decimal128Type{Precision: 38}, `"`+wide+`"`)
	assert.Equal(t, warehouses.Cell{Kind: batch.NumberCell, Text: wide}, got.Rows[0][1])
	assert.Empty(t, got.Fields[1].Type, "the values decide between LONG and BIG_DECIMAL")
}

func TestLayoutsAndTheirCursors(t *testing.T) {
	int32s, int64s, text := arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String
	epoch, fraction, zone := field("epoch", int64s), field("fraction", int32s), field("timezone", int32s)
	for _, c := range []struct {
		rowType     string
		stored      arrow.DataType
		value, want string
		declared    batch.Type
		cast, bound string
	}{
		{`"type": "fixed", "precision": 10, "scale": 4`, arrow.PrimitiveTypes.Int16, `-50`, "-0.0050", batch.BigDecimal, "NUMBER(38,4)", "-0.0050"},
		{`"type": "fixed", "precision": 18`, int64s, `999999999999999999`, "999999999999999999", batch.Long, "NUMBER(38,0)", "999999999999999999"},
		{
			`"type": "decfloat"`, arrow.StructOf(field("exponent", arrow.PrimitiveTypes.Int16), field("significand", arrow.BinaryTypes.Binary)),
			`{"exponent": -3, "significand": "/wY="}`, "-0.25", batch.BigDecimal, "DECFLOAT", "-0.25",
		},
		{`"type": "timestamp_ntz", "scale": 3`, int64s, `-1`, "1969-12-31T23:59:59.999", batch.Timestamp, "TIMESTAMP_NTZ(9)", "1969-12-31T23:59:59.999"},
		{
			`"type": "timestamp_ltz", "scale": 9`, arrow.StructOf(epoch, fraction), `{"epoch": 253402300799, "fraction": 999999999}`,
			"9999-12-31T23:59:59.999999999Z", batch.Timestamp, "TIMESTAMP_LTZ(9)", "9999-12-31T23:59:59.999999999+00:00",
		},
		{
			`"type": "timestamp_tz", "scale": 3`, arrow.StructOf(epoch, zone), `{"epoch": 1500, "timezone": 1020}`,
			"1970-01-01T00:00:01.5Z", batch.Timestamp, "TIMESTAMP_TZ(9)", "1970-01-01T00:00:01.5+00:00",
		},
		{
			`"type": "timestamp_tz", "scale": 9`, arrow.StructOf(epoch, fraction, zone), `{"epoch": 1, "fraction": 1, "timezone": 1770}`,
			"1970-01-01T00:00:01.000000001Z", batch.Timestamp, "TIMESTAMP_TZ(9)", "1970-01-01T00:00:01.000000001+00:00",
		},
		{`"type": "time", "scale": 0`, int32s, `3661`, "01:01:01", batch.String, "", ""},
		{`"type": "array"`, text, `"[\n  undefined,\n  NaN,\n  1.10\n]"`, `[null,"NaN",1.10]`, "", "", ""},
		{`"type": "variant"`, text, `"\"a\\tb\""`, "a\tb", "", "", ""},
		{`"type": "vector", "fields": [{"type": "real"}]`, arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float32), `[0.1, 2]`, `[0.1,2]`, batch.Double, "", ""},
		{
			`"type": "object", "fields": [{"name": "n", "type": "fixed", "scale": 1}, {"name": "at", "type": "timestamp_ntz"}]`,
			arrow.StructOf(field("n", int32s), field("at", int64s)), `{"n": 15, "at": 60}`, `{"n":1.5,"at":"1970-01-01T00:01:00"}`, "", "", "",
		},
		{`"type": "map", "fields": [{"type": "fixed"}, {"type": "text"}]`, arrow.MapOf(int32s, text), `[{"key": 7, "value": "x"}]`, `{"7":"x"}`, "", "", ""},
	} {
		t.Run(c.rowType, func(t *testing.T) {
			s, e, got := readOne(t, c.rowType, c.stored, c.value)
			assert.Equal(t, c.want, got.Rows[0][1].Text)
			assert.Equal(t, c.declared, got.Fields[1].Type)
			_, err := warehouses.Collect(e.Read(t.Context(), table(), &connectors.Cursor{Column: "V", Value: c.want}))
			if c.cast == "" {
				assert.ErrorContains(t, err, "cannot be a cursor")
				return
			}
			require.NoError(t, err)
			sent := s.received("query-request")[2]
			assert.Equal(t, `SELECT * FROM "A"."B"."C" WHERE "V" >= CAST(? AS `+c.cast+`)`, sent.SQLText)
			assert.Equal(t, "TEXT "+c.bound, sent.Bindings["1"].Type+" "+sent.Bindings["1"].Value)
		})
	}
}

func TestABrokenChunkIsFetchedAgain(t *testing.T) {
	ids := func(stored arrow.DataType, batches ...string) []byte {
		return arrowStream(t, []arrow.Field{field("ID", stored)}, batches...)
	}
	whole, half := ids(arrow.PrimitiveTypes.Int16, `[{"ID": 2}]`, `[{"ID": 300}]`), ids(arrow.PrimitiveTypes.Int16, `[{"ID": 2}]`)
	for name, broken := range map[string][]byte{"within a batch": whole[:len(whole)-20], "between batches": half} {
		s := newStub(t)
		var downloads, failures atomic.Int32
		s.query = always(s.result(idType, ids(arrow.PrimitiveTypes.Int8, `[{"ID": 1}]`), 3, 2))
		s.HandleFunc("/chunks/0", func(w http.ResponseWriter, _ *http.Request) {
			body := whole
			if downloads.Add(1) <= failures.Load() {
				body = broken
			}
			_, _ = w.Write(gzipped(t, body))
		})
		e := connect(t, s.values(nil))
		failures.Store(2)
		assert.Equal(t, []string{"1", "2", "300"}, read(t, e, table(), nil).Column(0), name)

		failures.Store(100)
		_, err := warehouses.Collect(e.Read(t.Context(), table(), nil))
		assert.Equal(t, problem.Unavailable, problem.CodeOf(err), name)
		assert.NotContains(t, err.Error(), "planted-signature")
	}
}

func TestSizesComeFromShow(t *testing.T) {
	s := newStub(t)
	s.query = func(earlier int) string {
		return []string{s.result(idType, nil, 0), `{"success": true, "data": {"queryResultFormat": "json", "total": 2,
			"rowtype": [{"name": "name", "type": "text"}, {"name": "kind", "type": "text"}, {"name": "rows", "type": "fixed"}, {"name": "bytes", "type": "fixed"}],
			"rowset": [["it's", "TABLE", "12345678901", "4096"], ["IT'S", "TABLE", "1", "1"]]}}`}[earlier]
	}
	description, err := connect(t, s.values(nil)).Describe(t.Context(), connectors.Selection{Path: `a.b."it's"`})
	require.NoError(t, err)
	assert.Equal(t, connectors.Description{Columns: []connectors.Column{{Name: "ID", SourceType: "NUMBER(38,0)", CanBeCursor: true}}, Rows: 12345678901, ScanBytes: 4096}, description)
	assert.Equal(t, `SHOW OBJECTS LIKE 'it\'s' IN SCHEMA "A"."B"`, s.received("query-request")[1].SQLText)
}

func TestAPageTokenStaysText(t *testing.T) {
	s := newStub(t)
	s.query = always(s.result(idType, nil, 0))
	_, err := connect(t, s.values(nil)).Explore(t.Context(), `"a.""b"`, `it's\`)
	require.NoError(t, err)
	assert.Equal(t, `SHOW SCHEMAS IN DATABASE "a.""b" LIMIT 202 FROM 'it\'s\\'`, s.received("query-request")[0].SQLText)
}

func FuzzPath(f *testing.F) {
	f.Add("SALES", `a."b"`)
	f.Add("lower", "`. .")
	f.Fuzz(func(t *testing.T, database, schema string) {
		_, _ = splitPath(database)
		if database == "" || schema == "" || !utf8.ValidString(database) || !utf8.ValidString(schema) {
			return
		}
		parts, err := splitPath(joinPath(database, schema))
		require.NoError(t, err)
		require.Equal(t, []string{database, schema}, parts)
	})
}

// BenchmarkChunks reads a million rows as Snowflake delivers them: in gzipped files of several batches each.
func BenchmarkChunks(b *testing.B) {
	const chunks, batches, rows = 20, 10, 5000
	int64s := arrow.PrimitiveTypes.Int64
	moment := arrow.StructOf(field("epoch", int64s), field("fraction", arrow.PrimitiveTypes.Int32))
	fields := []arrow.Field{
		field("ID", int64s), field("PRICE", int64s), field("RATIO", arrow.PrimitiveTypes.Float64), field("NOTE", arrow.BinaryTypes.String),
		field("WALL", moment), field("MOMENT", moment), field("DAY", arrow.FixedWidthTypes.Date32),
	}
	texts, sizes := make([]string, batches), make([]int, chunks)
	for i := range texts {
		var lines []string
		for id := i * rows; id < (i+1)*rows; id++ {
			at := `{"epoch": 1710037800, "fraction": ` + strconv.Itoa(id*1000) + `}`
			lines = append(lines, fmt.Sprintf(`{"ID": %d, "PRICE": %d, "RATIO": %g, "NOTE": "order %d", "WALL": %s, "MOMENT": %s, "DAY": "2024-01-01"}`, id, id*25, float64(id)/7, id, at, at))
		}
		texts[i] = "[" + strings.Join(lines, ",") + "]"
	}
	for i := range sizes {
		sizes[i] = batches * rows
	}
	s, file := newStub(b), gzipped(b, arrowStream(b, fields, texts...))
	clear(texts)
	s.HandleFunc("/chunks/", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(file) })
	s.query = always(s.result(idType+`, {"name": "PRICE", "type": "fixed", "scale": 2}, {"name": "RATIO", "type": "real"}, {"name": "NOTE", "type": "text"},
		{"name": "WALL", "type": "timestamp_ntz"}, {"name": "MOMENT", "type": "timestamp_ltz"}, {"name": "DAY", "type": "date"}`, nil, chunks*batches*rows, sizes...))
	warehouses.Stream(b, connect(b, s.values(nil)), table(), chunks*batches*rows)
}
