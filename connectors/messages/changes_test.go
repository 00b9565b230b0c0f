package messages_test

import (
	"encoding/base64"
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/messages"
	"decant/stream"
)

func changeEvent(op, after string) []byte {
	return fmt.Appendf(nil, `{"before":{"id":7,"v":0},"after":%s,"source":{"connector":"mysql","file":"b.000012","pos":345,"ts_ms":1700000000000},"op":%q}`, after, op)
}

func changesOf(fields ...stream.Field) stream.Format {
	return stream.Format{Encoding: stream.JSON, Envelope: stream.Debezium, Changes: stream.Changes{Database: stream.MySQL, Key: []string{"id"}, Fields: fields}}
}

func decodeChange(t *testing.T, format stream.Format, value []byte) (map[string]string, []batch.Fault) {
	records, err := messages.Codec{}.Decode(t.Context(), []connectors.Message{{Value: value}}, format)
	require.NoError(t, err)
	if records.Len() == 0 {
		return nil, records.Faults
	}
	row := map[string]string{}
	for i, field := range records.Fields {
		if cell := records.Columns[i][0]; cell.Kind() != batch.NullCell {
			row[field.Name] = string(cell.In(records.Data))
		}
	}
	return row, records.Faults
}

func TestADeleteIsItsKeyAndATruncationIsNoRow(t *testing.T) {
	row, faults := decodeChange(t, changesOf(), changeEvent("d", "null"))
	assert.Empty(t, faults)
	assert.Equal(t, map[string]string{"id": "7", "cdc_deleted": "true", "cdc_position": "120000000345", "cdc_changed_at": "1700000000000"}, row)
	for _, value := range [][]byte{nil, changeEvent("t", "null")} {
		row, faults = decodeChange(t, changesOf(), value)
		assert.Empty(t, row)
		assert.Empty(t, faults)
	}
}

func TestWhatIsNoChangeOfThisTableIsAFault(t *testing.T) {
	format := changesOf(stream.Field{Name: "v", Type: batch.Timestamp, Form: stream.Micros})
	for value, cause := range map[string]string{
		`{"id":1}`: "not a change event",
		`{"schema":{},"payload":` + string(changeEvent("c", `{"id":1}`)) + `}`: "another envelope",
		`{"op":"c","after":{"id":1},"source":{"connector":"postgresql"}}`:      "no log position",
		string(changeEvent("u", `{"id":1,"v":"soon"}`)):                        "a value in another form",
	} {
		_, faults := decodeChange(t, format, []byte(value))
		require.Len(t, faults, 1, value)
		assert.Equal(t, cause, faults[0].Cause)
	}
}

func TestDecimalsInBase64AreReadExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		content, scale := make([]byte, 1+random.IntN(20)), random.IntN(30)
		for i := range content {
			content[i] = byte(random.IntN(256))
		}
		unscaled := big.NewInt(int64(int8(content[0])))
		for _, b := range content[1:] {
			unscaled.Lsh(unscaled, 8).Add(unscaled, big.NewInt(int64(b)))
		}
		want := new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		row, _ := decodeChange(t, changesOf(stream.Field{Name: "v", Type: batch.BigDecimal, Form: stream.Unscaled, Scale: scale}),
			changeEvent("c", fmt.Sprintf(`{"id":1,"v":%q}`, base64.StdEncoding.EncodeToString(content))))
		require.Equal(t, want, row["v"])
	}
}

func TestPositionsGrowAcrossLogFiles(t *testing.T) {
	assert.Less(t, stream.FilePosition("binlog.000009", 4_294_967_295), stream.FilePosition("binlog.000010", 4))
	assert.Less(t, stream.FilePosition("db2-bin.999999", 900), stream.FilePosition("db2-bin.1000000", 4))
}

func FuzzChanges(f *testing.F) {
	f.Add([]byte(`{"id":1}`), changeEvent("u", `{"id":1,"days":3,"own_scale":{"scale":2,"value":"/w=="},"unscaled":"AQ==","nanos":-5,"digits":"NAN"}`))
	f.Add([]byte(`{"schema":{},"payload":{"id":1}}`), []byte(`{"schema":{"fields":[{"field":"after","fields":[{"field":"id","type":"array","items":{"type":"int32"}}]}]},"payload":`+
		string(changeEvent("r", `{"id":[1]}`))+`}`))
	var fields []stream.Field
	for _, form := range stream.Forms() {
		fields = append(fields, stream.Field{Name: string(form), Form: form})
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		sample, formats := []connectors.Message{{Key: key, Value: value}}, []stream.Format{changesOf(fields...)}
		if format, err := (messages.Codec{}).Detect(t.Context(), sample, stream.Format{Envelope: stream.Debezium}); err == nil {
			formats = append(formats, format)
		}
		for _, format := range formats {
			records, err := messages.Codec{}.Decode(t.Context(), sample, format)
			require.NoError(t, err)
			require.LessOrEqual(t, records.Len()+len(records.Faults), 1)
		}
	})
}
