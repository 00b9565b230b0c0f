package streams_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/formats/protobuf"
	"decant/ingest/streams"
	"decant/problem"
	"decant/testenv"
)

const richMapping = `
mapping:
  add_fields: true
  flatten: [user]
  filter: status = 'test'
  columns:
    - {source: id, type: LONG}
    - {source: qty, type: INT}
    - {source: price, type: DOUBLE}
    - {source: exact, type: BIG_DECIMAL, role: metric}
    - {source: at, type: TIMESTAMP}
    - {source: local, type: TIMESTAMP, time_zone: Europe/Berlin}
    - {source: day, type: TIMESTAMP, date_order: dmy}
    - {source: seconds, type: TIMESTAMP}
    - {source: nanos, type: TIMESTAMP}
    - {source: paid, type: BOOLEAN}
    - {source: gift, type: BOOLEAN}
    - {source: cost, type: DOUBLE, symbol: "€", decimal_mark: ","}
    - {source: visits, type: LONG}
    - {source: score, type: INT, null_values: [n/a]}
    - {source: note, type: STRING, trim: true, default: "it's none"}
    - {source: labels, type: STRING, split: ";"}
    - {source: blob, type: BYTES}
    - {source: Odd "Name", name: odd}
    - {source: email, drop: true}
    - {name: domain, expression: "upper(regexpExtract(email, '@(.*)', 1))"}
    - {name: total, expression: qty * price}
    - {name: twice, expression: total * 2 + visits}
    - {name: hour, expression: hour(at)}
    - {name: midnight, type: TIMESTAMP, expression: "dateTrunc('DAY', at)"}
    - {name: big, expression: qty > 3}
table: {time_column: at}`

func richMessage(random *rand.Rand, id int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	at := time.Date(2024, 3, 30, 0, 0, 0, 0, time.UTC).Add(time.Duration(random.Int64N(int64(72 * time.Hour))))
	zoned := at.In(time.FixedZone("", (random.IntN(25)-12)*1800))
	return fmt.Sprintf(`{"id":%d,"qty":%s,"price":%s,"exact":%s,"at":%q,"local":%q,"day":%q,"seconds":%d%s,"nanos":%d,"paid":%s,"gift":%s,"cost":%s,"visits":%s,`+
		`"score":%s,"note":%s,"labels":%s,"tags":%s,"sizes":%s,"blob":%s,"Odd \"Name\"":%s,"email":%s,"status":%s,"long":%q,"user":{"name":%s,"place":{"zip":%s}}}`,
		1<<53+id, pick("1", "5", "null", `"7"`, "2.0"), pick("1.25", "19.99", "3", "null", "1e-7"), pick("12.5", `"12345678901234567890.123"`, "null"),
		zoned.Format(pick(time.RFC3339Nano, time.RFC3339, "2006-01-02 15:04:05.000", "2006-01-02T15:04Z0700", time.DateOnly)),
		at.AddDate(0, 3, 0).Format(pick(time.DateTime, "2006-01-02T15:04:05.999")), at.Format("02/01/2006"), at.Unix(), pick("", ".5", ".007", ".123"),
		at.Truncate(time.Duration(1+999_999*random.IntN(2))).UnixNano(), pick("true", "false", "null", "1"), pick(`"yes"`, `"No"`, "null", "true"),
		pick(`"1.234,50 €"`, `"€7"`, `"0,5"`, "null"), pick(`"1,234,567"`, "12", `""`), pick("3", `"n/a"`, `" n/a "`, "null"), pick(`" padded "`, `"it''s"`, "null"),
		pick(`"a; b c;;d"`, `"solo"`, `""`, "null"), pick(`["x","y"]`, `["z"]`, "[]"), pick("[1,2]", "[3]", "null"), pick(`"cafe"`, "null"), pick(`"ü😀"`, `""`),
		pick(`"ada@example.org"`, `"b@example.com"`, "null"), pick(`"new"`, `"paid"`, `"paid"`, `"test"`, "null"), strings.Repeat("é", random.IntN(900)),
		pick(`"Ada"`, "null"), pick(`"01234"`, `"98765"`))
}

func TestThePreviewEqualsWhatPinotStores(t *testing.T) {
	f := onKafka(t, 2)
	random := rand.New(rand.NewPCG(7, 7))
	for partition := range 2 {
		var values []string
		for id := range 100 {
			values = append(values, richMessage(random, 100*partition+id))
		}
		f.produce(partition, values...)
	}
	// Left to itself, Pinot would store most of these, with a value cut, wrapped or made up.
	unfit := []string{`"qty":1.5`, `"qty":3000000000`, `"qty":"many"`, `"paid":"perhaps"`, `"gift":"perhaps"`, `"day":"31/02/2024"`}
	for i, field := range unfit {
		f.produce(1, fmt.Sprintf(`{"id":%d,"at":"2024-01-01T00:00:00Z",%s}`, i, field))
	}
	f.produce(1, `{"id":8}`, `{"id":9,"at":"1950-01-01T00:00:00Z"}`, `{"id":`)

	report := f.create(richMapping)
	assert.EqualValues(t, len(unfit)+3, report.Receipt.Rejected)
	assert.Positive(t, report.Receipt.Filtered)
	assert.Equal(t, "partition 1, offset 100", report.Rejects[0].File)
	assert.Contains(t, strings.Join(report.Warnings, " "), "The field local is stored as local_utc.")
	f.requirePreviewStored(report)
	assert.EqualValues(t, len(unfit)+3, f.status.Check.Failed)
}

func TestUnnestedRowsEqualThePreview(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0,
		`{"id":1,"at":"2024-01-01T00:00:00Z","items":[{"sku":"a","n":1,"size":{"w":2}},{"sku":"b","n":2,"size":{"w":3}}]}`,
		`{"id":2,"at":"2024-01-02T00:00:00Z","items":[]}`,
		`{"id":3,"at":"2024-01-03T00:00:00+02:00"}`,
		`{"id":4,"at":"2024-01-04T00:00:00Z","items":[{"sku":"good","n":1},{"sku":"bad","n":1.5}]}`)
	report := f.create(`{mapping: {unnest: [items], add_fields: true, columns: [{source: items.n, type: INT}, {name: more, expression: items_n + id}]}}`)
	require.Len(t, report.Rows, 4)
	_, keepsName := report.Spec.Mapping.Column("at")
	assert.Equal(t, f.release.NewerTransforms, keepsName, "Pinot 1.x reads ISO 8601 by itself")
	f.requirePreviewStored(report)
}

func TestCSVRowsEqualThePreview(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, `1,2024-01-01 10:00:00,"a,b;c",007,yes,1.50`, `2,2024-01-02 10:00:00,,008,no,NA`, `3,2024-01-03 10:00:00,"say ""hi""",009,,2.25`)
	f.requirePreviewStored(f.create(`{stream: {format: {encoding: csv, header: [id, at, two words, code, ok, price]}}}`))
}

func TestAvroRowsEqualThePreview(t *testing.T) {
	const schema = `{"type":"record","name":"e","fields":[{"name":"id","type":"long"},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"fine","type":["null",{"type":"long","logicalType":"timestamp-micros"}]},
		{"name":"day","type":{"type":"int","logicalType":"date"}},{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},{"name":"name","type":"string"}]}`
	f := onKafka(t, 1)
	for id := range int64(3) {
		var message []byte
		for _, n := range []int64{id, 1_700_000_000_123 + id, 1, 1_700_000_000_123_456, 19_000 + id, 2} {
			message = binary.AppendVarint(message, n)
		}
		message = append(binary.AppendVarint(append(message, byte(id*0x7f), 0xd2), 2), "hi"...)
		f.broker.Write(t, f.topic, testenv.KafkaMessage{Value: message})
	}
	report := f.create(fmt.Sprintf(`{"stream": {"format": {"encoding": "avro", "schema": %q}}}`, schema))
	assert.Equal(t, "at", report.TimeColumn)
	f.requirePreviewStored(report)
}

func TestProtobufRowsEqualThePreview(t *testing.T) {
	const schema = `syntax = "proto3"; package shop; message Event { int64 id = 1; int64 created_at = 2; string name = 3; }`
	f := onKafka(t, 1)
	for id := range uint64(3) {
		message := binary.AppendUvarint(append(binary.AppendUvarint([]byte{1 << 3}, id), 2<<3), 1_700_000_000_000+id)
		f.broker.Write(t, f.topic, testenv.KafkaMessage{Value: append(message, 3<<3|2, 2, 'h', 'i')})
	}
	const draft = `{"stream": {"descriptor_file": %q, "format": {"encoding": "protobuf", "schema": %q}}}`
	f.preview(fmt.Sprintf(draft, "", schema))
	_, err := f.Review(t.Context())
	requireFault(t, err, "stream.descriptor_file", "that Decant compiles")

	compiled, err := protobuf.Compile(t.Context(), schema, nil)
	require.NoError(t, err)
	descriptors, err := compiled.DescriptorSet()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "event.desc")
	require.NoError(t, os.WriteFile(path, descriptors, 0o600))
	f.requirePreviewStored(f.create(fmt.Sprintf(draft, "file://"+path, schema)))
}

func requireFault(t *testing.T, err error, field string, words ...string) {
	t.Helper()
	faults := problem.All(err)
	require.NotEmpty(t, faults, "%v", err)
	assert.Equal(t, field, faults[0].Field, faults[0].Message)
	for _, word := range words {
		assert.Contains(t, faults[0].Message, word)
	}
}

func TestR22AColumnNamedLikeAnotherFieldIsRefusedWithAWayOut(t *testing.T) {
	f := onKafka(t, 1)
	f.produce(0, `{"a":1,"b":2}`)
	requireFault(t, f.preview(`{mapping: {columns: [{name: a, source: b}]}}`).Problems, "mapping.columns[0].name", "field named a", "a_2")

	report := f.create(`{mapping: {columns: [{name: a_2, source: b}]}}`)
	assert.Equal(t, []string{"2"}, report.Rows[0][0].Values)
	status := f.caughtUp(1)
	assert.Contains(t, f.stored()[0], `a_2=["2"]`)
	assert.Equal(t, "ingested_at", report.TimeColumn, "messages without a time get that of their arrival")
	assert.WithinDuration(t, time.Now(), *status.Newest, 2*patience)
}

func TestAnEmptyTopicSaysSo(t *testing.T) {
	f := onKafka(t, 1)
	_, err := streams.Decode(t.Context(), f.Source, f.Spec, nil)
	requireFault(t, err, "source.path", "no messages yet")

	f.create(`{stream: {format: {encoding: json}}, mapping: {columns: [{name: id, type: LONG}, {name: at, type: TIMESTAMP, time_format: epoch_millis}]}, table: {time_column: at}}`)
	f.produce(0, events(0, 3)...)
	f.caughtUp(3)
}
