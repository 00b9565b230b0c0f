package segment

// The multi-value forward index, as FixedBitMVForwardIndexReader reads it. With V values in R rows, rows form groups
// of ceil(2048 / floor(V / R)). The reader works that number out again, so its roundings must be these.
//
//	i32 per group      the position of the group's first value
//	ceil(V / 8) bytes  a bit per value, high bit first, set where a row starts
//	the V ids, bit-packed

const valuesPerGroup = 2048

func rowsPerGroup(values, rows int) int {
	average := values / rows
	return (valuesPerGroup + average - 1) / average
}

// appendMultiValue needs a value in every row.
func appendMultiValue(dst []byte, ids, rowEnds []uint32, width int) []byte {
	group := rowsPerGroup(len(ids), len(rowEnds))
	dst = appendInt32s(dst, 0)
	for row := group; row < len(rowEnds); row += group {
		dst = appendInt32s(dst, int(rowEnds[row-1]))
	}
	before := len(dst)
	dst = appendZeros(dst, (len(ids)+7)/8)
	starts := dst[before:]
	var start uint32
	for _, end := range rowEnds {
		starts[start/8] |= 0x80 >> (start % 8)
		start = end
	}
	return appendPacked(dst, ids, width)
}
