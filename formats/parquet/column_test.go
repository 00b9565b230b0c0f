package parquet

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"decant/batch"
)

func TestShortWordsAreCopiedAsAnyOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		c := column{scalar: scalar{kind: batch.StringCell}, physical: format.ByteArray, maxDefined: 1, indexed: true, entries: 50}
		count := 1 + random.IntN(8)
		for word := range count {
			size := random.IntN(shortWord + 1)
			c.buffer = append(append(c.buffer, byte(size), 0, 0, 0), strings.Repeat(string(rune('a'+word)), size)...)
		}
		require.NoError(t, c.readDictionary(count))
		require.True(t, c.dictionaryIsShort)
		for range c.entries {
			c.defined, c.indexes = append(c.defined, byte(min(random.IntN(4), 1))), append(c.indexes, uint32(random.IntN(count)))
		}
		read := func(c column) (cells []string) {
			var out batch.Records
			out.Reset([]batch.Field{{}})
			require.True(t, c.appendFlat(&out, 0, 20) && c.appendFlat(&out, 0, 30))
			for _, cell := range out.Columns[0] {
				cells = append(cells, string('0'+rune(cell.Kind()))+string(cell.In(out.Data)))
			}
			return cells
		}
		plain := c
		plain.dictionaryIsShort = false
		require.Equal(t, read(plain), read(c))
	}
}
