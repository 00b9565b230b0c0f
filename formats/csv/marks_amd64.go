//go:build !purego

package csv

// markBlocks is markBlocksPortable with SSE2, which every amd64 processor has.
func markBlocks(marks []uint64, text []byte, special specialBytes) {
	const ones = 0x0101010101010101
	markBlocksSSE2(marks, text[:64*len(marks)], uint64(special[0])*ones, uint64(special[1])*ones, uint64(special[2])*ones)
}

//go:noescape
func markBlocksSSE2(marks []uint64, text []byte, a, b, c uint64)
