package web

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
)

func TestFiguresReadWellAtTheirEdges(t *testing.T) {
	for want, got := range map[string]string{
		"999 B": byteSize(999), "1.0 kB": byteSize(1000), "1.0 MB": byteSize(999_999),
		"0%": percent(0, 0), "<1%": percent(1, 100_000), ">99%": percent(99_999, 100_000), "100%": percent(7, 7),
		"under 1 s": duration(900 * time.Millisecond), "1 min 0 s": duration(59_600 * time.Millisecond), "2 h 5 min": duration(125 * time.Minute),
		"a, b and 2 more": nameList([]string{"a", "b", "c", "d"}), "Is it?": sentence("is it?"), "created_at wins.": sentence("created_at wins"),
	} {
		assert.Equal(t, want, got)
	}
}

func TestOneRejectedRowInAMillionStaysVisible(t *testing.T) {
	bar := shares(ingest.Receipt{Loaded: 999_999, Rejected: 1})
	assert.Positive(t, bar[2].width)
	assert.EqualValues(t, 1000, bar[0].width+bar[1].width+bar[2].width)
}

func TestAnErrorPointsAtACharacterNotAByte(t *testing.T) {
	before, at, after := around("'größe' ? 1", errorPosition("Unexpected ? at character 9."))
	assert.Equal(t, []string{"'größe' ", "?", " 1"}, []string{before, at, after})
	_, at, _ = around("a +", 4)
	assert.Equal(t, " ", at)
}

func TestAColumnKeyCarriesAnyHeader(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		header := make([]byte, 1+random.IntN(20))
		for i := range header {
			header[i] = byte(random.IntN(256))
		}
		key := KeyOf(dataset.Column{Source: string(header), Name: "renamed"})
		require.Regexp(t, `^[\w-]+$`, string(key))
		field, ok := key.Field()
		require.True(t, ok)
		require.Equal(t, string(header), field)
	}
	_, ok := KeyOf(dataset.Column{Name: "total", Expression: "1"}).Field()
	assert.False(t, ok)
}
