package segment

// columns.psf, as SingleFileIndexDirectory reads it, is every index back to back, each after an 8-byte marker.
// index_map gives, for each, the marker's offset and a size that includes the marker:
//
//	COLUMN.KIND.startOffset = 0
//	COLUMN.KIND.size = 208

import (
	"encoding/binary"
	"fmt"
)

const indexMarker = 0xDEADBEEFDEAFBEAD

// The kinds of index.
const (
	dictionaryIndex = "dictionary"
	forwardIndex    = "forward_index"
	nullVectorIndex = "nullvalue_vector"
)

// density tells the archive whether an index is worth compressing.
type density bool

const (
	compressible density = false
	compressed   density = true
)

type indexFile struct {
	data    []byte
	indexes []indexEntry
}

type indexEntry struct {
	column, kind string
	start        int
	density      density
}

func (f *indexFile) reset() { f.data, f.indexes = f.data[:0], f.indexes[:0] }

// reserve makes room for a guessed size by doubling. Growing by append would copy the file many more times.
func (f *indexFile) reserve(size int) {
	if cap(f.data)-len(f.data) < size {
		f.data = append(make([]byte, 0, max(len(f.data)+size, 2*len(f.data))), f.data...)
	}
}

// begin starts an index, which is whatever the caller appends to f.data until the next one.
func (f *indexFile) begin(column, kind string, density density) {
	f.indexes = append(f.indexes, indexEntry{column, kind, len(f.data), density})
	f.data = binary.BigEndian.AppendUint64(f.data, indexMarker)
}

// bytesOf returns index i with its marker.
func (f *indexFile) bytesOf(i int) []byte {
	if i+1 < len(f.indexes) {
		return f.data[f.indexes[i].start:f.indexes[i+1].start]
	}
	return f.data[f.indexes[i].start:]
}

func (f *indexFile) indexMap() []byte {
	var text []byte
	for i, index := range f.indexes {
		text = fmt.Appendf(text, "%[1]s.%[2]s.startOffset = %[3]d\n%[1]s.%[2]s.size = %[4]d\n", index.column, index.kind, index.start, len(f.bytesOf(i)))
	}
	return text
}
