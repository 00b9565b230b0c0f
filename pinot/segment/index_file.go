package segment

// columns.psf, as SingleFileIndexDirectory reads it, is every index back to back, each after an 8-byte marker.
// index_map gives, for each, the marker's offset and a size that includes the marker:
//
//	COLUMN.KIND.startOffset = 0
//	COLUMN.KIND.size = 208

import "fmt"

const indexMarker = 0xDEADBEEFDEAFBEAD

// The kinds of index.
const (
	dictionaryIndex = "dictionary"
	forwardIndex    = "forward_index"
	nullVectorIndex = "nullvalue_vector"
)

// index is one index of an Encoded, whose data has it up to end: as deflate blocks, or as it is.
type index struct {
	kind string
	// size and crc are those of the index itself, with its marker.
	size     int
	crc      uint32
	end      int
	deflated bool
}

// indexMap also returns the size of columns.psf.
func indexMap(columns []*Encoded) (text []byte, size int) {
	for _, column := range columns {
		for _, index := range column.indexes {
			text = fmt.Appendf(text, "%[1]s.%[2]s.startOffset = %[3]d\n%[1]s.%[2]s.size = %[4]d\n", column.metadata.Name, index.kind, size, index.size)
			size += index.size
		}
	}
	return text, size
}
