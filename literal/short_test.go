package literal

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEightBytesAtOnceReadAsOneAtATime(t *testing.T) {
	const alphabet = "00112233445566778899..../:,e \x00\xB0\xBA\xFF"
	random := rand.New(rand.NewPCG(1, 0))
	accepted := 0
	for range 300_000 {
		var text [8]byte
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		size := 1 + random.IntN(8)
		want, wantOK := scanDigits(text[:size])
		if got, ok := scanEight(binary.LittleEndian.Uint64(text[:]), size); got != want || ok != wantOK {
			t.Fatalf("%q gave %v, %v in place of %v, %v", text[:size], got, ok, want, wantOK)
		}
		if wantOK {
			accepted++
		}
	}
	require.Greater(t, accepted, 30_000)
}
