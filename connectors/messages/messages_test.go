package messages_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/messages"
	"decant/problem"
	"decant/stream"
)

const (
	avroOrder = `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}, {"name": "note", "type": ["null", "string"]}]}`
	protoFile = `syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto";
		message Order {
			enum State { NEW = 0; PAID = 1; }
			message Line { string sku = 1; uint32 count = 2; }
			int64 id = 1; optional string note = 2; State state = 3; repeated Line lines = 4;
			map<string, bool> flags = 5; google.protobuf.Timestamp at = 6;
		}`
)

func avroOrderOf(id int64, note string) string {
	return string(binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(nil, id), 1), int64(len(note)))) + note
}

func number(field protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value))
}

func text(field protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), value))
}

func sample(values ...string) []connectors.Message {
	all := make([]connectors.Message, len(values))
	for i, value := range values {
		all[i] = connectors.Message{Offset: connectors.OffsetOf(int64(i)), Value: []byte(value)}
	}
	return all
}

// spelled gives one line for each message: its cells that are not null, or the cause of its fault.
func spelled(t *testing.T, codec messages.Codec, format stream.Format, values ...string) []string {
	t.Helper()
	records, err := codec.Decode(t.Context(), sample(values...), format)
	require.NoError(t, err)
	lines := make([]string, len(values))
	for row, line := range records.Lines {
		var cells []string
		for i, field := range records.Fields {
			if cell := records.Columns[i][row]; cell.Kind() != batch.NullCell {
				cells = append(cells, field.Name+"="+string(cell.In(records.Data)))
			}
		}
		lines[line-1] = strings.Join(cells, " ")
	}
	for _, fault := range records.Faults {
		lines[fault.Line-1] = "! " + fault.Cause
	}
	return lines
}

func TestBareFormatsAreDetected(t *testing.T) {
	for name, c := range map[string]struct {
		values         []string
		chosen, wanted stream.Format
		asks           string
	}{
		"JSON among noise": {values: []string{`{"a": 1}`, "oops", "", " {\n\"a\": 2}"}, wanted: stream.Format{Encoding: stream.JSON}},
		"CSV": {
			values: []string{`1;"a;b";2,5`, "2;c;3,5\n", "3;d;4", "cut"},
			wanted: stream.Format{Encoding: stream.CSV, Delimiter: ";", Header: []string{"column_1", "column_2", "column_3"}},
		},
		"CSV as chosen": {
			values: []string{"1\t2"}, chosen: stream.Format{Delimiter: "tab", Header: []string{"a", "b"}},
			wanted: stream.Format{Encoding: stream.CSV, Delimiter: "\t", Header: []string{"a", "b"}},
		},
		"Avro":     {values: []string{avroOrderOf(1, "a"), avroOrderOf(2, "bc")}, wanted: stream.Format{Encoding: stream.Avro}, asks: "Avro schema"},
		"Protobuf": {values: []string{number(1, 7), text(1, strings.Repeat("x", 40))}, wanted: stream.Format{Encoding: stream.Protobuf}, asks: ".proto file"},
		"Avro that starts as a frame does": {
			values: []string{"\x00\x00\x00\x00\x01"}, chosen: stream.Format{Schema: avroOrder}, wanted: stream.Format{Encoding: stream.Avro, Schema: avroOrder},
		},
		"Protobuf with its file": {
			values: []string{number(1, 7)}, chosen: stream.Format{Schema: protoFile},
			wanted: stream.Format{Encoding: stream.Protobuf, Schema: protoFile, MessageType: "shop.Order"},
		},
		"chosen for an empty stream": {chosen: stream.Format{Encoding: stream.JSON}, wanted: stream.Format{Encoding: stream.JSON}},
	} {
		t.Run(name, func(t *testing.T) {
			format, err := messages.Codec{}.Detect(t.Context(), sample(c.values...), c.chosen)
			assert.Equal(t, c.wanted, format)
			if c.asks == "" {
				require.NoError(t, err)
				return
			}
			assert.ErrorContains(t, err, c.asks)
			assert.Equal(t, problem.Question, problem.CodeOf(err))
		})
	}
}

func TestAFormatThatCannotWorkIsRefusedAtItsField(t *testing.T) {
	for field, formats := range map[string][]stream.Format{
		"format.encoding":     {{Encoding: "xml"}},
		"format.schema":       {{Schema: "{"}, {Encoding: stream.Avro, Schema: `"long"`}, {Schema: "message {"}, {Schema: `import "/etc/passwd"; message A {}`}},
		"format.message_type": {{Schema: protoFile, MessageType: "Refund"}},
		"format.delimiter":    {{Encoding: stream.CSV, Delimiter: "||"}},
		"format.header":       {{Encoding: stream.CSV, Header: []string{"a", "A"}}},
	} {
		for _, format := range formats {
			_, err := messages.Codec{}.Detect(t.Context(), sample("a,b"), format)
			require.Len(t, problem.All(err), 1, "%+v: %v", format, err)
			assert.Equal(t, field, problem.All(err)[0].Field)
		}
	}
	_, err := messages.Codec{}.Detect(t.Context(), sample("\x1f\x8b\x08..."), stream.Format{})
	assert.ErrorContains(t, err, "compressed the value itself")
}

func TestEachMessageIsARecordOrAFault(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}"
	assert.Equal(t, []string{
		"a=1", `b={"c":"é"}`, "! not valid JSON", "! not a JSON object", "! more than one record in a message", "! " + connectors.NoValue,
		"! damaged text", "! nested too deeply", "a=2 b=x",
	}, spelled(t, messages.Codec{}, stream.Format{Encoding: stream.JSON},
		`{"a": 1}`, "{\n  \"b\": {\"c\":\"é\"}\n}\n", `{"z": `, `[{"a": 1}]`, "{\"a\": 1}\n{\"a\": 2}", "", "{\"a\": \"\xff\"}", deep, `{"b": "x", "a": 2}`))

	assert.Equal(t, []string{
		"id=1 note=a,\"b\"\nc", "id=2", `id=3 note=5" pipe`, "! a quote is not closed", "! another number of fields than the header", "! more than one record in a message",
	}, spelled(t, messages.Codec{}, stream.Format{Encoding: stream.CSV, Delimiter: ",", Header: []string{"id", "note"}},
		"1,\"a,\"\"b\"\"\nc\"\r\n", "2,", `3,5" pipe`, `4,"open`, "5", "6,a\n7,b"))

	const misfit = "! does not fit the Avro schema"
	assert.Equal(t, []string{"id=-3 note=hi", "id=1", misfit, misfit, misfit, "! damaged text"},
		spelled(t, messages.Codec{}, stream.Format{Encoding: stream.Avro, Schema: avroOrder},
			avroOrderOf(-3, "hi"), "\x02\x00", "\x02", avroOrderOf(1, "a")+"more", `{"id": 1}`, avroOrderOf(1, "\xff")))

	full := number(1, 7) + text(2, "") + number(3, 1) + text(4, text(1, "a")+number(2, 1<<32-1)) + text(4, "") +
		text(5, text(1, "gift")+number(2, 1)) + text(6, number(1, 1_700_000_000))
	assert.Equal(t, []string{
		`id=7 note= state=PAID lines=[{"sku":"a","count":-1},{}] flags={"gift":true} at={"seconds":1700000000}`,
		"id=0 state=UNKNOWN_ENUM_VALUE_State_9 lines=[] flags={}", "! does not fit the Protobuf schema",
	}, spelled(t, messages.Codec{}, stream.Format{Encoding: stream.Protobuf, Schema: protoFile}, full, number(3, 9)+number(99, 1), full[:len(full)-1]))
}

func TestAFaultShowsItsMessageAsShortText(t *testing.T) {
	records, err := messages.Codec{}.Decode(t.Context(), sample("\x00é\xff"+strings.Repeat("x", 5000)), stream.Format{Encoding: stream.JSON})
	require.NoError(t, err)
	assert.Regexp(t, `^\\x00é\\xFFx+…$`, records.Faults[0].Text)
	assert.Less(t, len(records.Faults[0].Text), 2100)
}

func TestKeysThatVaryStopAtTheLimit(t *testing.T) {
	var values []string
	for i := range messages.MaxFields + 1 {
		values = append(values, fmt.Sprintf(`{"k%d": 1}`, i))
	}
	lines := spelled(t, messages.Codec{}, stream.Format{Encoding: stream.JSON}, append(values, `{"k0": 2}`)...)
	assert.Equal(t, []string{"k999=1", "! too many fields", "k0=2"}, lines[messages.MaxFields-1:])
}

func TestShare(t *testing.T) {
	assert.Equal(t, []int{5, 0, 2, 5}, messages.Share(12, []int64{100, 0, 2, 50}))
	assert.Equal(t, []int{0, 0, 1}, messages.Share(1, []int64{1, 1, 1}))
	assert.Equal(t, []int{connectors.MaxMessages}, messages.Share(1<<30, []int64{1 << 40}))
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`{"a": [1, {"b": null}]}`, `1,"a""b"`, avroOrderOf(1, "a"), number(1, 7) + text(4, text(1, "a"))} {
		f.Add([]byte(seed))
	}
	formats := []stream.Format{
		{Encoding: stream.JSON}, {Encoding: stream.CSV, Delimiter: ",", Header: []string{"a", "b"}},
		{Encoding: stream.Avro, Schema: avroOrder}, {Encoding: stream.Protobuf, Schema: protoFile},
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		twice := slices.Repeat([]connectors.Message{{Value: value}}, 2)
		if _, err := (messages.Codec{}).Detect(t.Context(), twice, stream.Format{}); err != nil {
			require.NotEqual(t, problem.Internal, problem.CodeOf(err))
		}
		for _, format := range formats {
			records, err := messages.Codec{}.Decode(t.Context(), twice, format)
			require.NoError(t, err)
			require.Equal(t, 2, records.Len()+len(records.Faults))
			for _, column := range records.Columns {
				require.Len(t, column, records.Len())
			}
		}
	})
}
