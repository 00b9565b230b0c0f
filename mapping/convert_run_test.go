package mapping

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
)

func TestARunGivesWhatSingleRowsDo(t *testing.T) {
	texts := strings.Split("0|-0|-0.0|7|-12|2147483648|-2147483648|123456789012345678|1.50|2.0|1.234|1,5|007| 5|true|false|TRUE|fals|truer|NA|-999|| |\xff|"+
		"2023-04-26T10:00:00.12Z|2023-04-26 10:00:00|2023-02-30T10:00:00Z|2023-04-26T10:00:00.1234Z|"+
		strings.Repeat("x", 16)+"|"+strings.Repeat("y", 17)+"|"+strings.Repeat("z", 64)+"|"+strings.Repeat("w", 65), "|")
	kinds := []batch.Kind{batch.TextCell, batch.NullCell, batch.NumberCell, batch.StringCell, batch.BinaryCell, batch.TimeCell}
	types := []batch.Type{batch.Int, batch.Long, batch.Double, batch.Boolean, batch.String, batch.Timestamp}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		column := dataset.Column{
			Type: types[random.IntN(len(types))], DecimalMark: []string{"", ","}[random.IntN(2)],
			NullValues: [][]string{nil, nil, {"NA", ""}, {"-999"}, {"false"}, {"2023-04-26 10:00:00"}}[random.IntN(6)],
			TimeZone:   []string{"", "Asia/Tokyo"}[random.IntN(2)], TimeFormat: []string{"", "", "yyyy-dd-MM HH:mm:ss"}[random.IntN(3)],
		}
		var records batch.Records
		cells, choice := make([]batch.Cell, random.IntN(60)), 1+random.IntN(len(texts))
		for i := range cells {
			if kind := kinds[random.IntN(len(kinds))]; kind != batch.NullCell {
				cells[i] = records.Store(kind, []byte(texts[random.IntN(choice)]))
			}
		}
		convert := func(inRuns bool) (values []string, nulls []bool, refused map[int]cause, changes Changes) {
			c, err := newConverter(column, &dataset.Mapping{})
			require.NoError(t, err)
			if refused = map[int]cause{}; !inRuns {
				c.addRun = nil
			}
			c.convert(cells, records.Data, func(row int, why cause) { refused[row] = why })
			for i := range c.out.Values() {
				values = append(values, c.out.Format(i))
			}
			return values, c.out.Nulls, refused, c.changes
		}
		wantValues, wantNulls, wantRefused, wantChanges := convert(false)
		values, nulls, refused, changes := convert(true)
		require.Equal(t, wantValues, values, "seed %d", seed)
		require.Equal(t, wantNulls, nulls, "seed %d", seed)
		require.Equal(t, wantRefused, refused, "seed %d", seed)
		require.Equal(t, wantChanges, changes, "seed %d", seed)
	}
}
