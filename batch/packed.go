package batch

import "encoding/binary"

// MaxPacked is the length of the longest text that Pack takes.
const MaxPacked = 15

// Packed is a short text in two words, with its length in the last byte. Comparing or hashing it takes no branch that
// depends on the length, which the processor could not foresee.
type Packed struct{ Head, Tail uint64 }

var packedMasks = func() (masks [MaxPacked + 1]Packed) {
	for size := range masks {
		masks[size] = Packed{1<<(8*size) - 1, 1<<(8*max(size-8, 0)) - 1}
	}
	return masks
}()

// Pack reads past the end of text, within its capacity, and ignores what it finds there.
func Pack(text []byte) Packed {
	if cap(text) <= MaxPacked {
		text = append(make([]byte, 0, MaxPacked+1), text...)
	}
	window, mask := text[:MaxPacked+1], &packedMasks[len(text)&MaxPacked]
	return Packed{binary.LittleEndian.Uint64(window) & mask.Head, binary.LittleEndian.Uint64(window[8:])&mask.Tail | uint64(len(text))<<56}
}
