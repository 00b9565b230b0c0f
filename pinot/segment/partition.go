package segment

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf16"

	"decant/batch"
)

// Partitioning is how a table divides its rows by one column.
type Partitioning struct {
	// Function is one of PartitionFunctions, and Count is 0 for a column that divides nothing.
	Function string
	Count    int
}

// PartitionFunctions lists those of Pinot's that the writer has. Murmur3 is the x86_32 variant with seed 0.
func PartitionFunctions() []string {
	return []string{"Murmur", "Murmur2", "Murmur3", "Modulo", "HashCode", "ByteArray"}
}

// CanPartition reports whether Pinot spells values of the type as Decant does, which decides their hashes.
func (p Partitioning) CanPartition(t batch.Type, multiValue bool) bool {
	return !multiValue && (t == batch.Int || t == batch.Long || t == batch.String && p.Function != "Modulo")
}

// AppendPartitions appends the partition of each row of v, whose nulls must hold their stand-ins.
func (p Partitioning) AppendPartitions(dst []int64, v *batch.Vector) []int64 {
	count := int64(p.Count)
	if p.Function == "Modulo" {
		for _, n := range v.Ints {
			dst = append(dst, (n%count+count)%count)
		}
		return dst
	}
	hash := murmur2
	switch p.Function {
	case "Murmur3":
		hash = murmur3
	case "HashCode":
		hash = stringHashCode
	case "ByteArray":
		hash = bytesHashCode
	}
	var digits []byte
	for _, n := range v.Ints {
		digits = strconv.AppendInt(digits[:0], n, 10)
		dst = append(dst, int64(hash(digits)&math.MaxInt32)%count)
	}
	for i := range v.Ends {
		dst = append(dst, int64(hash(v.TextAt(i))&math.MaxInt32)%count)
	}
	return dst
}

// murmur2 is Kafka's.
func murmur2(data []byte) uint32 {
	const seed, m = 0x9747B28C, 0x5BD1E995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		h = (h ^ tailOf(data)) * m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

func murmur3(data []byte) uint32 {
	mix := func(k uint32) uint32 { return bits.RotateLeft32(k*0xCC9E2D51, 15) * 0x1B873593 }
	h, length := uint32(0), uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		h = bits.RotateLeft32(h^mix(binary.LittleEndian.Uint32(data)), 13)*5 + 0xE6546B64
	}
	h ^= mix(tailOf(data)) ^ length
	h = (h ^ h>>16) * 0x85EBCA6B
	h = (h ^ h>>13) * 0xC2B2AE35
	return h ^ h>>16
}

// tailOf reads up to three bytes, low byte first.
func tailOf(data []byte) (word uint32) {
	for i, b := range data {
		word |= uint32(b) << (8 * i)
	}
	return word
}

// stringHashCode is the magnitude of Java's String.hashCode, and bytesHashCode that of Arrays.hashCode.
func stringHashCode(text []byte) uint32 {
	var h int32
	for _, unit := range utf16.Encode([]rune(string(text))) {
		h = 31*h + int32(unit)
	}
	return uint32(max(h, -h))
}

func bytesHashCode(data []byte) uint32 {
	h := int32(1)
	for _, b := range data {
		h = 31*h + int32(int8(b))
	}
	return uint32(max(h, -h))
}
