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
			size := random.IntN(longestShortWord + 1)
			c.buffer = append(append(c.buffer, byte(size), 0, 0, 0), strings.Repeat(string(rune('a'+word)), size)...)
		}
		require.NoError(t, c.readDictionary(count))
		require.True(t, c.dictionaryIsShort)
		for range c.entries {
			c.defined, c.indexes = append(c.defined, byte(min(random.IntN(4), 1))), append(c.indexes, uint32(random.IntN(count)))
		}
		read := func(c column) []string {
			var out batch.Records
			out.Reset([]batch.Field{{}})
			require.True(t, c.appendFlat(&out, 0, 20) && c.appendFlat(&out, 0, 30))
			return cellsOf(&out)
		}
		plain := c
		plain.dictionaryIsShort = false
		require.Equal(t, read(plain), read(c))
	}
}

func TestAStretchIsCopiedAsItsValuesWouldBe(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	// The last three are the halves of a character, and a text whose length is such a half.
	words := []string{"", "a", "größe", "配送", strings.Repeat("b", 127), "\xC3", "\xA9", strings.Repeat("c", 0xA9)}
	taken := 0
	for range 500 {
		c := column{scalar: scalar{kind: batch.StringCell}, physical: format.ByteArray, maxDefined: 1, entries: 6}
		count := 0
		for range c.entries {
			defined := min(random.IntN(4), 1)
			if c.defined = append(c.defined, byte(defined)); defined == 1 {
				word := words[random.IntN(len(words))]
				c.buffer, count = append(append(c.buffer, byte(len(word)), 0, 0, 0), word...), count+1
			}
		}
		require.NoError(t, c.decodePlain(c.buffer, count))
		plain := c
		var got, want batch.Records
		got.Reset([]batch.Field{{}})
		want.Reset([]batch.Field{{}})
		for _, rows := range []int{2, 4} {
			valid := plain.appendRun(&want, 0, rows)
			if c.appendStretch(&got, 0, rows) {
				require.True(t, valid)
				taken++
			} else {
				require.Equal(t, valid, c.appendRun(&got, 0, rows))
			}
		}
		require.Equal(t, cellsOf(&want), cellsOf(&got))
	}
	require.Greater(t, taken, 100)
}

func cellsOf(out *batch.Records) (cells []string) {
	for _, cell := range out.Columns[0] {
		cells = append(cells, string('0'+rune(cell.Kind()))+string(cell.In(out.Data)))
	}
	return cells
}
