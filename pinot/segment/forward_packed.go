package segment

// The bit-packed forward index, as FixedBitSVForwardIndexReaderV2 reads it: one id per row, each in the same number
// of bits, high bit first and running across bytes. There is no header; zeros fill the last byte.

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

func bitsPerID(cardinality int) int { return bits.Len(uint(max(cardinality-1, 1))) }

func appendPacked(dst []byte, ids []uint32, width int) []byte {
	dst = slices.Grow(dst, len(ids)*width/8+4)
	var pending uint64
	held := 0
	for _, id := range ids {
		pending = pending<<(width&63) | uint64(id)
		if held += width; held >= 32 {
			held -= 32
			dst = binary.BigEndian.AppendUint32(dst, uint32(pending>>(held&63)))
		}
	}
	for pending <<= 64 - held; held > 0; held, pending = held-8, pending<<8 {
		dst = append(dst, byte(pending>>56))
	}
	return dst
}
