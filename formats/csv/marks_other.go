//go:build !amd64 || purego

package csv

func markBlocks(marks []uint64, text []byte, special specialBytes) {
	markBlocksPortable(marks, text, special)
}
