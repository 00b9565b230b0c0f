package ingest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/ingest"
	"decant/pinot/pinottest"
	"decant/testenv"
	"decant/testenv/corpus"
)

// foreignConfig returns a table config with these settings added to its index config, its ingestion config and its top level.
func foreignConfig(timeColumn, index, ingestion, top string) string {
	return `{"tableName":"$TABLE","tableType":"OFFLINE","segmentsConfig":{"timeColumnName":"` + timeColumn + `","replication":"1"},"tenants":{},"metadata":{},
		"tableIndexConfig":{"loadMode":"MMAP"` + index + `},"ingestionConfig":{"batchIngestionConfig":{"segmentIngestionType":"APPEND"}` + ingestion + `}` + top + `}`
}

// pinotLoads has Pinot build a segment of each content, and waits until the table has that many rows.
func (tb table) pinotLoads(rows int, format string, contents ...string) {
	tb.t.Helper()
	for _, content := range contents {
		tb.controller().Ingest(tb.t, tb.name, format, []byte(content))
	}
	tb.eventually("the rows that Pinot loaded", func() bool {
		counted, _ := tb.rows("SELECT count(*) FROM TABLE") // the table may not be routed yet
		return slices.Equal(counted, []string{fmt.Sprint(rows)})
	})
}

// asJSONLines respells a file's records, since Pinot 0.11 cannot read Avro when it runs from its library jars.
func asJSONLines(t *testing.T, content []byte) (records []string) {
	reader, err := formats.Open("day.avro", bytes.NewReader(content), formats.Options{}, t.TempDir())
	require.NoError(t, err)
	for read := new(batch.Records); ; {
		if err := reader.Next(read); err != nil {
			require.ErrorIs(t, err, io.EOF)
			return records
		}
		for row := range read.Len() {
			record := map[string]json.RawMessage{}
			for i, field := range read.Fields {
				switch cell := read.Columns[i][row]; cell.Kind() {
				case batch.NullCell:
				case batch.NumberCell, batch.ArrayCell:
					record[field.Name] = cell.In(read.Data)
				default:
					record[field.Name] = []byte(asJSON(t, string(cell.In(read.Data))))
				}
			}
			records = append(records, asJSON(t, record))
		}
	}
}

func TestTheAirlineStatsDayOfTwoSegmentsIsBackfilledFromOneFile(t *testing.T) {
	tb := newTable(t)
	schema, err := os.ReadFile(corpus.Path(t, "pinot-examples", "airlineStats", "schema.json"))
	require.NoError(t, err)
	day, err := os.ReadFile(corpus.Path(t, "pinot-examples", "airlineStats", "airlineStats_data_2014-01-01.avro"))
	require.NoError(t, err)
	tb.controller().CreateTable(t, tb.name, strings.Replace(string(schema), `"airlineStats"`, `"$TABLE"`, 1), foreignConfig("DaysSinceEpoch", "",
		`,"transformConfigs":[{"columnName":"ts","transformFunction":"fromEpochDays(DaysSinceEpoch)"},{"columnName":"tsRaw","transformFunction":"fromEpochDays(DaysSinceEpoch)"}]`, ""))
	records := asJSONLines(t, day)
	tb.pinotLoads(289, "json", strings.Join(records[:150], "\n"), strings.Join(records[150:], "\n"))
	byPinot := tb.mustRows("SELECT * FROM TABLE LIMIT 1000")

	newYear, err := ingest.ParseRange("2014-01-01", "2014-01-02")
	require.NoError(t, err)
	kept, answers := newShelf(t), tb.watch("SELECT count(*), distinctcount($segmentName) FROM TABLE", 20*time.Millisecond)
	result := tb.backfill(tb.request(newYear, string(day)), ingest.Options{Keeper: kept})
	assert.Equal(t, []string{"289 2", "289 1"}, answers())
	assert.Len(t, result.Replaced, 2)
	assert.ElementsMatch(t, byPinot, tb.mustRows("SELECT * FROM TABLE LIMIT 1000"))
	tb.requireNothingLeft()
	assert.Equal(t, result.Segments, tb.visible())

	tb.undo(kept)
	assert.ElementsMatch(t, byPinot, tb.mustRows("SELECT * FROM TABLE LIMIT 1000"))
}

// everyKind has a column of each type with a dictionary, and raw ones with each codec and each version of the raw index.
func everyKind(versions []string) (schema, config string, columns []string) {
	var fields, raw, settings []string
	for kind := range strings.FieldsSeq("INT LONG FLOAT DOUBLE STRING BYTES BOOLEAN TIMESTAMP JSON INT_list DOUBLE_list STRING_list") {
		dataType, _, isList := strings.Cut(kind, "_")
		add := func(name string) {
			columns, fields = append(columns, name), append(fields, fmt.Sprintf(`{"name":%q,"dataType":%q,"singleValueField":%t}`, name, dataType, !isList))
		}
		add(kind + "_0")
		for i := 0; i < 4 && (isList || dataType == "LONG" || dataType == "STRING"); i++ {
			name, version := fmt.Sprint(kind, "_", i+1), versions[i%len(versions)]
			if isList && len(versions) < 4 { // 0.11 has lists only in the older versions
				version = "2"
			}
			add(name)
			raw = append(raw, `"`+name+`"`)
			settings = append(settings, fmt.Sprintf(`{"name":%q,"encodingType":"RAW","compressionCodec":%q,"properties":{"rawIndexWriterVersion":%q}}`, name, dataset.Codecs()[i], version))
		}
	}
	schema = `{"schemaName":"$TABLE","dimensionFieldSpecs":[` + strings.Join(fields, ",") + `,{"name":"STRING_named","dataType":"STRING","defaultNullValue":"n/a"}],
		"metricFieldSpecs":[{"name":"id","dataType":"INT"},{"name":"DECIMAL_0","dataType":"BIG_DECIMAL"},{"name":"INT_seven","dataType":"INT","defaultNullValue":7}],
		"dateTimeFieldSpecs":[{"name":"secs","dataType":"LONG","format":"1:SECONDS:EPOCH","granularity":"1:SECONDS"}]}`
	config = foreignConfig("secs", `,"nullHandlingEnabled":true,"noDictionaryColumns":[`+strings.Join(raw, ",")+`]`, "", `,"fieldConfigList":[`+strings.Join(settings, ",")+`]`)
	return schema, config, append(columns, "STRING_named", "DECIMAL_0", "INT_seven")
}

func rowOfEveryKind(id int, columns []string) string {
	values := map[string]string{
		"INT": fmt.Sprint(id - 600), "LONG": fmt.Sprint(9007199254740993 + id), "FLOAT": fmt.Sprint(id, ".1"), "DOUBLE": fmt.Sprint(id, ".3e-7"),
		"STRING": fmt.Sprintf(`" é😀,%d"`, id%300), "BYTES": fmt.Sprintf(`"00ff%04x"`, id), "BOOLEAN": fmt.Sprint(id%2 == 0), "TIMESTAMP": fmt.Sprint(1700000000123 + id),
		"JSON": fmt.Sprintf(`"{\"k\":%d}"`, id), "DECIMAL": fmt.Sprintf(`"-%d.25"`, id),
	}
	row := fmt.Sprintf(`{"id":%d,"secs":%d`, id, january(1, 2).From.Unix()+int64(id)*120)
	for i, name := range columns {
		kind, _, _ := strings.Cut(name, "_")
		// Nulls come singly, and in a run long enough for Roaring to store it as one.
		if value := values[kind]; (id+i)%7 == 0 || (id > 100 && id < 400) {
			continue
		} else if strings.Contains(name, "list") {
			row += fmt.Sprintf(`,%q:[%s%s]`, name, strings.Repeat(value+",", id%3), value)
		} else {
			row += fmt.Sprintf(`,%q:%s`, name, value)
		}
	}
	return row + "}"
}

func TestRowsOfPinotsOwnSegmentAreCarriedOverIntact(t *testing.T) {
	refuse := pinottest.Reply(http.StatusNotFound, `{"code":404,"error":"not here"}`)
	for name, obstruct := range map[string]pinottest.Fault{
		"from its archive": func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
			if strings.Contains(pinottest.BodyOf(r), "$docId") {
				refuse(w, r, pinot)
			} else {
				pinot.ServeHTTP(w, r)
			}
		},
		"by query": func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
			if r.Header.Get("Accept") == "" { // only a download takes any type
				refuse(w, r, pinot)
			} else {
				pinot.ServeHTTP(w, r)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t)
			capabilities, err := tb.client.Capabilities(t.Context())
			require.NoError(t, err)
			versions := []string{"2", "4", "3"}
			if capabilities.BulkSegmentMetadata {
				versions = append(versions, "5")
			}
			schema, config, columns := everyKind(versions)
			tb.controller().CreateTable(t, tb.name, schema, config)
			// 720 rows make a day, so the segment straddles both edges of 2 January.
			tb.pinotLoads(1500, "json", lines("", 1500, func(id int) string { return rowOfEveryKind(id, columns) }))
			var selection []string
			for _, column := range columns {
				selection = append(selection, column, column+" IS NULL")
			}
			all := "SELECT id, secs, " + strings.Join(selection, ", ") + " FROM TABLE ORDER BY id LIMIT 2000"
			before := tb.mustRows(all)

			result := tb.through(obstruct).backfill(tb.request(january(2, 3), rowOfEveryKind(721, columns)+"\n"+rowOfEveryKind(722, columns)), ingest.Options{})
			assert.EqualValues(t, 780, result.Carried)
			assert.Equal(t, slices.Concat(before[:720], before[721:723], before[1440:]), tb.mustRows(all))
		})
	}
}

func TestEachTimeFormatIsFollowed(t *testing.T) {
	// Each has the last value before 2 January in UTC, the first and the last of that day, and the first after it.
	for _, c := range [][3]string{
		{"INT", "1:HOURS:EPOCH", "473375 473376 473399 473400"},
		{"LONG", "EPOCH|NANOSECONDS", "1704153599999999999 1704153600000000000 1704239999999999999 1704240000000000000"},
		{"INT", "1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd", "20240101 20240102 20240102 20240103"},
		{"STRING", "SIMPLE_DATE_FORMAT|yyyy-MM-dd'T'HHmm|Asia/Kolkata", `"2024-01-02T0529" "2024-01-02T0530" "2024-01-03T0529" "2024-01-03T0530"`},
	} {
		t.Run(c[0]+c[1][:7], func(t *testing.T) {
			tb := newTable(t)
			tb.controller().CreateTable(t, tb.name, fmt.Sprintf(`{"schemaName":"$TABLE","metricFieldSpecs":[{"name":"n","dataType":"INT"}],
				"dateTimeFieldSpecs":[{"name":"at","dataType":%q,"format":%q,"granularity":"1:DAYS"}]}`, c[0], c[1]), foreignConfig("at", "", "", ""))
			times := strings.Fields(c[2])
			rows := func(n int, times ...string) string {
				return lines("", len(times), func(i int) string { return fmt.Sprintf(`{"at":%s,"n":%d}`, times[i], n) })
			}
			tb.pinotLoads(4, "json", rows(1, times...))
			request := tb.request(january(2, 3), rows(2, append(times, "5")...))
			request.FilterOutside = true
			assert.Equal(t, ingest.Receipt{Read: 5, Loaded: 2, Filtered: 2, Rejected: 1}, tb.backfill(request, ingest.Options{}).Receipt)
			tb.requireSales("1 2", "2 2")
			days, err := ingest.RowsPerDay(t.Context(), tb.client, tb.name)
			require.NoError(t, err)
			assert.Equal(t, "[{2024-01-01 1} {2024-01-02 2} {2024-01-03 1}]", fmt.Sprint(days))
		})
	}
}

const keyedSchema = `{"schemaName":"$TABLE","dimensionFieldSpecs":[{"name":"k","dataType":"%s"}],"metricFieldSpecs":[{"name":"n","dataType":"LONG"}],
	"dateTimeFieldSpecs":[{"name":"at","dataType":"LONG","format":"1:MILLISECONDS:EPOCH","granularity":"1:DAYS"}]}`

func TestPartitionsAreThoseThatBrokersPruneBy(t *testing.T) {
	for _, c := range [][2]string{{"murmur", "STRING"}, {"Murmur3", "STRING"}, {"HashCode", "STRING"}, {"ByteArray", "STRING"}, {"Modulo", "INT"}} {
		t.Run(c[0], func(t *testing.T) {
			tb := newTable(t)
			if capabilities, err := tb.client.Capabilities(t.Context()); err == nil && c[0] == "Murmur3" && !capabilities.BulkSegmentMetadata {
				t.Skip("this release has no Murmur3")
			}
			tb.controller().CreateTable(t, tb.name, fmt.Sprintf(keyedSchema, c[1]), foreignConfig("at",
				`,"segmentPartitionConfig":{"columnPartitionMap":{"k":{"functionName":"`+c[0]+`","numPartitions":3}}}`, "", `,"routing":{"segmentPrunerTypes":["partition"]}`))
			keys := make([]string, 12)
			for i := range keys {
				if keys[i] = fmt.Sprint(i*i*i*7 + i - 40); c[1] == "STRING" {
					keys[i] += strings.Repeat("é😀", i%3)
				}
			}
			content := lines("k,n,at", len(keys), func(i int) string { return fmt.Sprintf("%s,1,%d", keys[i], january(2, 3).From.UnixMilli()) })
			assert.Len(t, tb.backfill(tb.request(january(2, 3), content), ingest.Options{}).Segments, 3)
			for _, key := range keys {
				reply := pinottest.Query(t, testenv.Pinot(t).Broker, fmt.Sprintf("SELECT n FROM %s WHERE k = '%s'", tb.name, key))
				assert.Equal(t, pinottest.Effort{NumSegmentsQueried: 1, NumDocsScanned: 1}, reply, key)
			}
		})
	}
}

func TestTransformsAndTheFilterGiveWhatPinotGives(t *testing.T) {
	tb := newTable(t)
	tb.controller().CreateTable(t, tb.name, fmt.Sprintf(keyedSchema, "STRING"), foreignConfig("at", `,"sortedColumn":["k"]`,
		`,"filterConfig":{"filterFunction":"price < 0"},"transformConfigs":[{"columnName":"at","transformFunction":"fromEpochSeconds(created_secs)"},
		{"columnName":"k","transformFunction":"upper(name)"},{"columnName":"n","transformFunction":"times(price, 100)"}]`, ""))
	content := `{"created_secs":1704153600,"name":"zed","price":2.5}
{"created_secs":1704153601,"name":"ann","price":-1}
{"created_secs":1704153602,"name":"bob","k":"given","price":3}`
	const all = "SELECT * FROM TABLE ORDER BY k"
	tb.pinotLoads(2, "json", content)
	byPinot := tb.mustRows(all)
	result := tb.backfill(tb.request(january(2, 3), content), ingest.Options{})
	assert.Equal(t, ingest.Receipt{Read: 3, Loaded: 2, Filtered: 1}, result.Receipt)
	assert.Empty(t, result.Warnings)
	assert.Equal(t, byPinot, tb.mustRows(all))

	// An export of the table has the columns, and none of the fields that they were made from.
	tb.backfill(tb.request(january(2, 3), "at,k,n\n1704153600000,ZED,\n"), ingest.Options{})
	assert.Equal(t, []string{"1704153600000 ZED 0"}, tb.mustRows(all))
	assert.Empty(t, tb.mustRows("SELECT k FROM TABLE WHERE n IS NULL"), "the table keeps no nulls")
}

func TestR50TheHiddenDayOfAHybridTableIsReportedAndCanBeShown(t *testing.T) {
	kafka := testenv.Kafka(t)
	topic, tb := kafka.Topic(t, 1), newTable(t)
	tb.controller().CreateTable(t, tb.name, `{"schemaName":"$TABLE","metricFieldSpecs":[{"name":"n","dataType":"INT"}],
		"dateTimeFieldSpecs":[{"name":"day","dataType":"INT","format":"1:DAYS:EPOCH","granularity":"1:DAYS"}]}`, foreignConfig("day", "", "", ""))
	tb.controller().Post(t, "/tables", fmt.Sprintf(`{"tableName":%q,"tableType":"REALTIME","tenants":{},"metadata":{},"tableIndexConfig":{},
		"segmentsConfig":{"timeColumnName":"day","schemaName":%[1]q,"replication":"1","replicasPerPartition":"1"},
		"ingestionConfig":{"streamIngestionConfig":{"streamConfigMaps":[{"streamType":"kafka","stream.kafka.topic.name":%q,"stream.kafka.broker.list":%q,
		"stream.kafka.consumer.type":"lowlevel","stream.kafka.consumer.factory.class.name":"org.apache.pinot.plugin.stream.kafka20.KafkaConsumerFactory",
		"stream.kafka.decoder.class.name":"org.apache.pinot.plugin.inputformat.json.JSONMessageDecoder","realtime.segment.flush.threshold.rows":"1000"}]}}}`,
		tb.name, topic, kafka.Address))
	tb.eventually("a consuming segment", func() bool {
		_, err := tb.rows("SELECT count(*) FROM " + tb.name + "_REALTIME")
		return err == nil
	})
	request := tb.request(january(1, 4), "day,n\n19723,1\n19724,2\n19725,3\n19725,3\n")
	plan := tb.plan(request)
	assert.EqualValues(t, 2, plan.Boundary.Hidden)
	assert.Contains(t, strings.Join(plan.Warnings, " "), "after 2024-01-02T00:00:00Z, so the time boundary will hide 2 rows")
	assert.Contains(t, strings.Join(tb.backfill(request, ingest.Options{}).Warnings, " "), "its time boundary hides 2 rows")
	tb.requireSales("1 1", "2 1")

	if request.MoveBoundary = true; !plan.Boundary.CanMove {
		_, err := ingest.Backfill(t.Context(), tb.client, request, ingest.Options{})
		require.ErrorContains(t, err, "takes release 1.0")
		return
	}
	assert.NotContains(t, strings.Join(tb.backfill(request, ingest.Options{}).Warnings, " "), "hides")
	tb.requireSales("1 1", "2 1", "3 2")
}
