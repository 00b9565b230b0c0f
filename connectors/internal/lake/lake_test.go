package lake

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors/objectstore"
	"decant/formats/parquet"
)

func TestAnAddressMustBeInTheConnectionsStore(t *testing.T) {
	azure := Storage{Source: objectstore.Source{Scheme: "az"}, Account: "acme"}
	for _, address := range []string{"abfss://data@acme.dfs.core.windows.net/a b/c%20", "wasbs://data@ACME.blob.core.windows.net/a b/c%20", "az://data/a b/c%20"} {
		location, err := azure.Resolve(address)
		require.NoError(t, err)
		assert.Equal(t, Location{"data", "a b/c%20"}, location)
	}
	for _, address := range []string{"abfss://data@other.dfs.core.windows.net/a", "s3://data/a", "file:///etc/passwd", "/a", "az:///a", "az://../a", ""} {
		_, err := azure.Resolve(address)
		assert.ErrorContains(t, err, "not in this connection's store", address)
	}
}

func TestValuesOfTheLogAreSpelledAsThoseOfFiles(t *testing.T) {
	for _, test := range []struct {
		Type
		text, want string
	}{
		{Type{Kind: Decimal, Scale: 9}, "1E-8", "0.000000010"},
		{Type{Kind: Double}, "1.0E10", "10000000000"},
		{Type{Kind: Float}, "NaN", "NaN"},
		{Type{Kind: Instant}, "2024-03-01T01:00:00.5+02:00", "2024-02-29T23:00:00.5Z"},
		{Type{Kind: Instant}, "2024-03-01 01:00:00", "2024-03-01T01:00:00Z"},
		{Type{Kind: WallTime}, "2024-03-01", "2024-03-01T00:00:00"},
		{Type{Kind: Binary}, "00ff", "\x00\xff"},
		{Type{Kind: Decimal}, "1e999999999", ""},
		{Type{Kind: Long}, "1.5", ""},
		{Type{Kind: Struct}, "{}", ""},
	} {
		value, err := test.Parse(test.text)
		assert.Equal(t, test.want, value.Text, test.text)
		assert.Equal(t, test.want == "", err != nil, test.text)
	}
}

// No writer that made the test tables does these.
func TestStoredValuesTakeTheTablesType(t *testing.T) {
	for _, test := range []struct {
		Type
		stored     parquet.Outline
		text, want string
	}{
		{Type{Kind: Decimal, Scale: 2}, parquet.Outline{Type: batch.Int}, `-7`, `-7.00`},
		{Type{Kind: Decimal, Scale: 3}, parquet.Outline{Type: batch.BigDecimal, Scale: 1}, `1.5`, `1.500`},
		{Type{Kind: Double}, parquet.Outline{Type: batch.Float}, `"-Infinity"`, `"-Infinity"`},
		{Type{Kind: Instant}, parquet.Outline{Type: batch.Timestamp}, `"2024-03-01T01:00:00"`, `"2024-03-01T01:00:00Z"`},
		{Type{Kind: WallTime}, parquet.Outline{Type: batch.Timestamp, Zoned: true}, `"2024-03-01T01:00:00Z"`, `"2024-03-01T01:00:00"`},
		{Type{Kind: String}, parquet.Outline{Type: batch.Bytes}, `"6122"`, `"a\""`},
		{Type{Kind: String}, parquet.Outline{Type: batch.Bytes}, `"ff"`, `"ff"`},
		{Type{Kind: String}, parquet.Outline{Type: batch.Long}, `12`, `"12"`},
		{Type{Kind: UUID}, parquet.Outline{Type: batch.Bytes}, `"000102030405060708090a0b0c0d0e0f"`, `"00010203-0405-0607-0809-0a0b0c0d0e0f"`},
	} {
		convert, err := matcher{}.conversion(Type{Kind: List, Element: &test.Type}, parquet.Outline{Element: &test.stored})
		require.NoError(t, err)
		converted, _ := convert(nil, batch.ArrayCell, []byte("[null,"+test.text+"]"))
		assert.Equal(t, "[null,"+test.want+"]", string(converted))
	}
}

func frame(vector []byte) []byte {
	framed := append(binary.BigEndian.AppendUint32(nil, uint32(len(vector))), vector...)
	return binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(vector))
}

func FuzzVector(f *testing.F) {
	positions := roaring.BitmapOf(1, 5, 70000)
	positions.AddRange(200000, 300000)
	positions.RunOptimize()
	vector := bytes.NewBufferString("\xd1\xd3\x39\x64\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	_, err := positions.WriteTo(vector)
	require.NoError(f, err)
	parsed, err := ParseFramedVector(frame(vector.Bytes()), 100003)
	require.NoError(f, err)
	require.True(f, positions.Equals(parsed))
	f.Add(vector.Bytes(), int64(100003))
	f.Fuzz(func(t *testing.T, vector []byte, rows int64) {
		if parsed, err := ParseFramedVector(frame(vector), rows); err == nil && !parsed.IsEmpty() {
			require.True(t, roaring.Or(parsed, positions).Contains(parsed.Maximum()))
		}
	})
}
