package csv

import "encoding/binary"

// markBlocksPortable sets bit i of marks[n] when text[64*n+i] is CR, LF or special, eight bytes at a time.
func markBlocksPortable(marks []uint64, text []byte, special specialBytes) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	// differs sets the high bit of each byte that is not zero.
	differs := func(w uint64) uint64 { return (w&lows + lows) | w }
	a, b, c := uint64(special[0])*ones, uint64(special[1])*ones, uint64(special[2])*ones
	for n := range marks {
		block := text[64*n : 64*n+64]
		var mask uint64
		for i := 0; i < 64; i += 8 {
			w := binary.LittleEndian.Uint64(block[i:])
			found := ^(differs(w^a)&differs(w^b)&differs(w^c)&differs(w^'\n'*ones)&differs(w^'\r'*ones) | lows)
			mask |= found * 0x0002040810204081 >> 56 << i // the product gathers the eight high bits
		}
		marks[n] = mask
	}
}
