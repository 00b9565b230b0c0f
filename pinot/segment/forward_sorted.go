package segment

// The sorted forward index, as SortedIndexReaderImpl reads it, which also serves as an inverted index. For each id:
//
//	i32  its first row
//	i32  its last row

func appendSorted(dst []byte, ids []uint32) []byte {
	first := 0
	for row, id := range ids {
		if row+1 == len(ids) || ids[row+1] != id {
			dst = appendInt32s(dst, first, row)
			first = row + 1
		}
	}
	return dst
}
