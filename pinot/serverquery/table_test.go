package serverquery

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Real servers' tables, with every type, are read in the tests of package upsert.

func spell(items ...any) (data []byte) {
	for _, item := range items {
		switch item := item.(type) {
		case int:
			data = binary.BigEndian.AppendUint32(data, uint32(item))
		case string:
			data = append(binary.BigEndian.AppendUint32(data, uint32(len(item))), item...)
		}
	}
	return data
}

func tableOf(version, rows int, parts ...[]byte) []byte {
	header, body := spell(version, rows, 0), []byte(nil)
	for _, part := range parts {
		header, body = append(header, spell(52+len(body), len(part))...), append(body, part...)
	}
	return append(header, body...)
}

func samples() [][]byte {
	schema := spell(3, "s", "l", "d", "STRING", "INT_ARRAY", "BIG_DECIMAL")
	fixed, variable := spell(0, 0, 2, 8, 3), append(spell(7, -8), 0, 1, 0xF1)
	return [][]byte{tableOf(3, 1, nil, spell(1, "s", 1, 0, "é"), schema, fixed, variable), tableOf(4, 1, spell(0), spell(1, "é"), schema, fixed, variable)}
}

func TestBothVersionsAndTheirDamage(t *testing.T) {
	for _, data := range samples() {
		table, err := Decode(data)
		require.NoError(t, err)
		assert.Equal(t, []string{"é", "[7, -8]", "-1.5"}, []string{table.Text(0, 0), table.Text(0, 1), table.Text(0, 2)})
		for size := range data {
			_, err := Decode(data[:size])
			assert.Error(t, err, size)
		}
	}
	_, err := Decode(tableOf(4, 0, spell(1, 235, "segment missing"), nil, nil, nil, nil))
	assert.Equal(t, refusalError("segment missing"), err)
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := Decode(data)
		if err != nil {
			return
		}
		require.LessOrEqual(t, table.Rows*len(table.Columns), len(data))
		for row := range table.Rows {
			for column := range table.Columns {
				table.Text(row, column)
			}
		}
	})
}
