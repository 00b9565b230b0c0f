package segment

// The null vector, as NullValueVectorReaderImpl reads it: the null rows as a portable Roaring bitmap. Rows that share
// their high 16 bits form a container. All of it is LE.
//
//	i32 12346, i32 containers
//	per container: u16 high bits, u16 count of rows - 1
//	per container: i32 where it starts in the bitmap
//	per container: a u16 per row if there are at most 4096, else 8192 bytes of bits, low bit first

import (
	"encoding/binary"
	"slices"
)

const (
	roaringCookie    = 12346
	rowsPerContainer = 1 << 16
	maxListedRows    = 4096
)

// appendNullVector also returns the count of nulls.
func appendNullVector(dst []byte, nulls []bool) (_ []byte, total int) {
	le := binary.LittleEndian
	containers := 0
	for rows := range slices.Chunk(nulls, rowsPerContainer) {
		if slices.Contains(rows, true) {
			containers++
		}
	}
	start := len(dst)
	dst = le.AppendUint32(le.AppendUint32(dst, roaringCookie), uint32(containers))
	header := len(dst)
	dst = appendZeros(dst, 8*containers)
	for from := 0; from < len(nulls); from += rowsPerContainer {
		before := len(dst)
		var count int
		if dst, count = appendContainer(dst, nulls[from:min(from+rowsPerContainer, len(nulls))]); count > 0 {
			le.PutUint16(dst[header:], uint16(from/rowsPerContainer))
			le.PutUint16(dst[header+2:], uint16(count-1))
			le.PutUint32(dst[header+4*containers:], uint32(before-start))
			header, total = header+4, total+count
		}
	}
	return dst, total
}

func appendContainer(dst []byte, nulls []bool) (_ []byte, count int) {
	start := len(dst)
	for row, null := range nulls {
		if null {
			dst = binary.LittleEndian.AppendUint16(dst, uint16(row))
		}
	}
	if count = (len(dst) - start) / 2; count <= maxListedRows {
		return dst, count
	}
	dst = appendZeros(dst[:start], rowsPerContainer/8)
	for row, null := range nulls {
		if null {
			dst[start+row/8] |= 1 << (row % 8)
		}
	}
	return dst, count
}
