package inference

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
)

func TestTheMemoChangesNoEvidence(t *testing.T) {
	texts := strings.Split("0|7|-12|20230426|1682503200|9007199254740993|1.50|1.234|007| 5|true|No|NA|nan|inf|| x |x|x\x00|{}|2023-04-26|03/04/2023|"+
		"fifteen bytes..|fifteen bytes..!|a text of more than sixteen bytes", "|")
	kinds := []batch.Kind{batch.TextCell, batch.TextCell, batch.StringCell, batch.NumberCell, batch.BinaryCell, batch.NullCell}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		var records batch.Records
		records.Reset([]batch.Field{{Name: "a"}})
		for line := range 300 {
			cell := records.Store(kinds[random.IntN(1+int(seed)%len(kinds))], []byte(texts[random.IntN(1+int(seed)%len(texts))]))
			records.Lines, records.Columns[0] = append(records.Lines, int64(line+1)), append(records.Columns[0], cell)
		}
		with, without := field{}, field{memo: memo{rest: math.MaxInt}}
		for _, f := range []*field{&with, &without} {
			for range 2 {
				f.observe(&scanner{lines: records.Lines}, records.Columns[0], records.Data)
			}
			f.memo = memo{}
		}
		require.Equal(t, without, with, "seed %d", seed)
	}
}
