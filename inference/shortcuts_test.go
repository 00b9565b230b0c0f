package inference

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
)

func TestShortcutsChangeNoEvidence(t *testing.T) {
	texts := strings.Split("0|7|-12|20230426|1682503200|9007199254740993|1.50|1.234|007| 5|true|No|NA|nan|inf|| x |x|x\x00|{}|2023-04-26|03/04/2023|"+
		"2023-04-26T10:00:00Z|1960-04-26 10:00:00.5|fifteen bytes..|fifteen bytes..!|a text of more than sixteen bytes", "|")
	kinds := []batch.Kind{batch.TextCell, batch.TextCell, batch.StringCell, batch.NumberCell, batch.BinaryCell, batch.NullCell}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		var records batch.Records
		records.Reset([]batch.Field{{Name: "a"}})
		for line := range 300 {
			cell := records.Store(kinds[random.IntN(1+int(seed)%len(kinds))], []byte(texts[random.IntN(1+int(seed)%len(texts))]))
			if cell.Kind() == batch.NullCell {
				cell = batch.Cell{}
			}
			records.Lines, records.Columns[0] = append(records.Lines, int64(line+1)), append(records.Columns[0], cell)
		}
		s, cells := &scanner{lines: records.Lines}, records.Columns[0]
		plain := func(f *field) {
			for row, cell := range cells {
				f.study(s, row, cell.Kind(), cell.In(records.Data))
			}
		}
		var want field
		plain(&want)
		plain(&want)
		for name, shortcut := range map[string]func(*field){
			"repeats": func(f *field) { f.observeRepeats(s, cells, records.Data, make([]memoSlot, 16)) },
			"numbers": func(f *field) { f.observeNumbers(s, cells, records.Data) },
			"times":   func(f *field) { f.observeTimes(s, cells, records.Data) },
		} {
			var got field
			if plain(&got); name != "numbers" || got.scalars.times.ignoresNumbers() {
				shortcut(&got)
				require.Equal(t, want, got, "%s, seed %d", name, seed)
			}
		}
	}
}
