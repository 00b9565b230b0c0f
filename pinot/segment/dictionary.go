package segment

// A dictionary holds a column's distinct values in ascending order; a value's position is its id.
//
// Numbers, as FixedByteValueReaderWriter reads them, stand back to back. Text, bytes and decimals, as
// VarLengthValueReader reads them, so that no padding can be mistaken for data:
//
//	".vl;", i32 1, i32 count, i32 16
//	i32 × (count + 1)  where each value starts in the index, then where the last ends
//	the values

import (
	"math/rand/v2"
	"unicode/utf8"

	"decant/batch"
)

// dictionary finds the distinct values of a vector. Each gets an id in order of arrival; then only the distinct
// values are sorted, and the ids are renumbered.
type dictionary struct {
	// ids has one entry for each of the vector's values.
	ids []uint32
	// examples has, for each id, the position in the vector of a value with that id.
	examples []uint32

	// seed keeps an input from being crafted to collide. The result does not depend on it.
	seed                uint64
	numbers             table[uint64]
	texts               table[textKey]
	floatKeys           []int64
	direct, ranks       []uint32
	distinct, sortSpace []keyed
}

func (d *dictionary) build(v *batch.Vector) {
	d.ids, d.examples, d.distinct, d.seed = batch.Resize(d.ids, v.Values()), d.examples[:0], d.distinct[:0], rand.Uint64()
	switch v.Type.Storage() {
	case batch.InInts:
		d.buildFromInts(v.Ints)
	case batch.InFloats:
		d.buildFromFloats(v.Floats)
	case batch.InText:
		d.buildFromText(v)
	}
}

// renumber turns ids in order of arrival into ids in the order of distinct, which has been sorted.
func (d *dictionary) renumber() {
	ranks, ids := batch.Resize(d.ranks, len(d.distinct)), d.ids
	d.ranks, d.examples = ranks, batch.Resize(d.examples, len(d.distinct))
	for rank, value := range d.distinct {
		ranks[ids[value.position]], d.examples[rank] = uint32(rank), value.position
	}
	for i, id := range ids {
		ids[i] = ranks[id]
	}
}

// isValidText reports false when Pinot would decode a string to something else, and so search in another order.
func (d *dictionary) isValidText(v *batch.Vector) bool {
	if v.Type != batch.String && v.Type != batch.JSON {
		return true
	}
	for _, position := range d.examples {
		if !utf8.Valid(v.TextAt(int(position))) {
			return false
		}
	}
	return true
}

const variableHeaderSize = 16

// sizeOf returns about what appendTo adds.
func (d *dictionary) sizeOf(v *batch.Vector) int {
	if v.Type.Storage() != batch.InText {
		return 8 * len(d.examples)
	}
	size := variableHeaderSize + 4
	for _, position := range d.examples {
		size += 4 + len(v.TextAt(int(position)))
	}
	return size
}

// appendTo also returns the size of the longest entry.
func (d *dictionary) appendTo(dst []byte, v *batch.Vector) (_ []byte, entrySize int) {
	if v.Type.Storage() != batch.InText {
		for _, position := range d.examples {
			dst = appendValue(dst, v, int(position))
		}
		return dst, widthOf(v.Type)
	}
	start, count := len(dst), len(d.examples)
	dst = appendInt32s(append(dst, ".vl;"...), 1, count, variableHeaderSize)
	offsets := len(dst)
	dst = appendZeros(dst, 4*(count+1))
	for id, position := range d.examples {
		before := len(dst)
		putInt32(dst[offsets+4*id:], before-start)
		dst = appendValue(dst, v, int(position))
		entrySize = max(entrySize, len(dst)-before)
	}
	putInt32(dst[offsets+4*count:], len(dst)-start)
	return dst, entrySize
}
