package formats_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"decant/batch"
	"decant/formats"
)

type item struct {
	SKU   string  `parquet:"sku" json:"sku"`
	Sizes []int32 `parquet:"sizes,list" json:"sizes"`
	Note  *string `parquet:"note,optional" json:"note"`
}

type order struct {
	ID     int64            `parquet:"id,delta"`
	Buyer  string           `parquet:"buyer,dict"`
	Items  []item           `parquet:"items,list"`
	Counts map[string]int32 `parquet:"counts"`
	Text   string           `parquet:"text,delta"`
	Paid   *bool            `parquet:"paid,optional"`
}

func orders() []order {
	return []order{
		{1, "Zoë", []item{{"a", []int32{1, 2}, new(`say "hi"`)}, {"b", []int32{}, nil}}, map[string]int32{"x": 1}, "prefix one", new(true)},
		{2, "Bob", []item{}, map[string]int32{}, "prefix two", nil},
	}
}

func parquetFile[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var buffer bytes.Buffer
	require.NoError(t, parquet.Write(&buffer, rows, options...))
	return buffer.Bytes()
}

func (r result) types() []batch.Type {
	var types []batch.Type
	for _, field := range r.fields {
		types = append(types, field.Type)
	}
	return types
}

func TestR24ParquetInt96AndDecimalAreExact(t *testing.T) {
	type row struct {
		At    deprecated.Int96 `parquet:"at"`
		Price int64            `parquet:"price,decimal(2:10)"`
		Wide  [16]byte         `parquet:"wide,decimal(3:38)"`
	}
	const nanos = 3_723_000_000_001
	got := read(t, parquetFile(t, []row{
		{deprecated.Int96{nanos & math.MaxUint32, nanos >> 32, 2460061}, 1234, [16]byte{0: 1}},
		{deprecated.Int96{0, 0, 2440587}, -5, [16]byte(bytes.Repeat([]byte{0xFF}, 16))},
	}), formats.Options{})
	assert.Equal(t, [][]string{
		{"2023-04-26T01:02:03.000000001Z", "12.34", "1329227995784915872903807060280344.576"},
		{"1969-12-31T00:00:00Z", "-0.05", "-0.001"},
	}, got.rows)
	assert.Equal(t, []batch.Type{batch.Timestamp, batch.BigDecimal, batch.BigDecimal}, got.types())
}

func TestParquetLogicalTypes(t *testing.T) {
	type row struct {
		Day    int32    `parquet:"day,date"`
		At     int64    `parquet:"at,timestamp(microsecond)"`
		Local  int64    `parquet:"local,timestamp(millisecond:local)"`
		Clock  int32    `parquet:"clock,time(millisecond)"`
		ID     [16]byte `parquet:"id,uuid"`
		Big    uint64   `parquet:"big"`
		Medium uint32   `parquet:"medium"`
		Ratio  float32  `parquet:"ratio"`
		Raw    []byte   `parquet:"raw"`
		Doc    string   `parquet:"doc,json"`
		Days   []int32  `parquet:"days,list"`
	}
	got := read(t, parquetFile(t, []row{
		{-1, -1, 1500, 3_723_500, [16]byte{0: 0xAB, 15: 1}, math.MaxUint64, math.MaxUint32, 0.1, []byte{0xFF}, `{"a":1}`, []int32{7}},
	}), formats.Options{})
	assert.Equal(t, []string{
		"1969-12-31", "1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:01.5", "01:02:03.5", "ab000000-0000-0000-0000-000000000001",
		"18446744073709551615", "4294967295", "0.1", "\xFF", `{"a":1}`, "[7]",
	}, got.rows[0])
	assert.Equal(t, []batch.Type{"TIMESTAMP", "TIMESTAMP", "TIMESTAMP", "STRING", "STRING", "", "LONG", "FLOAT", "BYTES", "JSON", "INT"}, got.types())
}

func TestParquetNestingAcrossPagesGroupsAndCodecs(t *testing.T) {
	var rows []order
	for i := range 3000 {
		rows = append(rows, orders()[i%3%2])
		rows[i].ID = int64(i)
	}
	for i, codec := range []parquet.WriterOption{
		parquet.Compression(&parquet.Snappy), parquet.Compression(&parquet.Zstd), parquet.Compression(&parquet.Gzip),
		parquet.Compression(&parquet.Brotli), parquet.Compression(&parquet.Lz4Raw),
	} {
		got := read(t, parquetFile(t, rows, codec, parquet.DataPageVersion(1+i%2), parquet.PageBufferSize(2000), parquet.MaxRowsPerRowGroup(1100)), formats.Options{})
		require.Len(t, got.rows, len(rows))
		for n, row := range rows {
			items, err := json.Marshal(row.Items)
			require.NoError(t, err)
			require.Equal(t, []string{big.NewInt(row.ID).String(), row.Buyer, string(items)}, got.rows[n][:3])
		}
		assert.Equal(t, []string{`{"x":1}`, "prefix one", "true"}, got.rows[0][3:])
		assert.Equal(t, []string{`{}`, "prefix two", null}, got.rows[1][3:])
	}
}

func TestASchemaWithoutRowsStillGivesItsFields(t *testing.T) {
	assert.Equal(t, "id¦buyer¦items¦counts¦text¦paid", read(t, parquetFile(t, []order{}), formats.Options{}).table())
	assert.Equal(t, "a", read(t, avroFile(t, `{"type":"record","name":"r","fields":[{"name":"a","type":"int"}]}`, nil), formats.Options{}).table())
}

func TestStringsThatAreNotUTF8AreFaults(t *testing.T) {
	rows := append(orders(), orders()...)
	// Together the two halves would be valid.
	rows[1].Text, rows[2].Text = "caf\xC3", "\xA9"
	got := read(t, parquetFile(t, rows), formats.Options{})
	assert.Equal(t, []int64{1, 4}, got.lines)
	require.Equal(t, []int64{2, 3}, got.faultLines())
	assert.Contains(t, got.faults[0].Text, `"text":"caf\xC3"`)

	got = read(t, avroFile(t, `"string"`, []any{"ok", "\xFF"}), formats.Options{})
	assert.Equal(t, "value¶ok", got.table())
	assert.Equal(t, []int64{2}, got.faultLines())
}

func avroFile(t testing.TB, schema string, records []any, options ...ocf.WriterOpt) []byte {
	t.Helper()
	var buffer bytes.Buffer
	w, err := ocf.NewWriter(&buffer, avro.MustParse(schema), options...)
	require.NoError(t, err)
	for _, record := range records {
		require.NoError(t, w.Encode(record))
	}
	require.NoError(t, w.Close())
	return buffer.Bytes()
}

func avroOrders(t testing.TB, options ...ocf.WriterOpt) []byte {
	t.Helper()
	const schema = `{"type":"record","name":"order","namespace":"shop","fields":[
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
		{"name":"local","type":{"type":"long","logicalType":"local-timestamp-millis"}},
		{"name":"day","type":["null",{"type":"int","logicalType":"date"}]},
		{"name":"state","type":{"type":"enum","name":"state","symbols":["NEW","PAID"]}},
		{"name":"earlier","type":{"type":"array","items":"state"}},
		{"name":"id","type":{"type":"fixed","name":"id","size":16,"logicalType":"uuid"}},
		{"name":"either","type":["string","long"]},
		{"name":"blobs","type":{"type":"map","values":"bytes"}},
		{"name":"ratio","type":"double"},
		{"name":"parent","type":["null","shop.order"]}]}`
	at := time.Date(2023, time.April, 26, 1, 2, 3, 0, time.UTC)
	record := func(parent any) map[string]any {
		return map[string]any{
			"at": at, "local": at, "day": at.Truncate(24 * time.Hour), "state": "PAID", "earlier": []string{"NEW"}, "id": [16]byte{15: 1},
			"either": int64(7), "blobs": map[string][]byte{`k"`: {0xAB}}, "ratio": math.Inf(1), "parent": parent,
		}
	}
	return avroFile(t, schema, []any{record(record(nil))}, options...)
}

func TestAvroLogicalTypesUnionsAndNesting(t *testing.T) {
	const id = "00000000-0000-0000-0000-000000000001"
	got := read(t, avroOrders(t, ocf.WithCodec(ocf.SnappyCodec())), formats.Options{})
	assert.Equal(t, [][]string{{
		"2023-04-26T01:02:03Z", "2023-04-26T01:02:03", "2023-04-26", "PAID", `["NEW"]`, id, "7", `{"k\"":"ab"}`, "Infinity",
		`{"at":"2023-04-26T01:02:03Z","local":"2023-04-26T01:02:03","day":"2023-04-26","state":"PAID","earlier":["NEW"],"id":"` + id +
			`","either":7,"blobs":{"k\"":"ab"},"ratio":"Infinity","parent":null}`,
	}}, got.rows)
	assert.Equal(t, []batch.Type{"TIMESTAMP", "TIMESTAMP", "TIMESTAMP", "STRING", "STRING", "STRING", "", "", "DOUBLE", ""}, got.types())
}

func TestR25AvroDecimalsAreExactEverywhere(t *testing.T) {
	const decimal = `{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}`
	price := big.NewRat(1999, 100)
	got := read(t, avroFile(t, `{"type":"record","name":"r","fields":[{"name":"top","type":`+decimal+`},{"name":"maybe","type":["null",`+decimal+`]},
		{"name":"sub","type":{"type":"record","name":"s","fields":[{"name":"price","type":`+decimal+`}]}}]}`,
		[]any{map[string]any{"top": price, "maybe": price, "sub": map[string]any{"price": price}}}), formats.Options{})
	assert.Equal(t, `top¦maybe¦sub¶19.99¦19.99¦{"price":19.99}`, got.table())
	assert.Equal(t, []batch.Type{batch.BigDecimal, batch.BigDecimal, ""}, got.types())
}
