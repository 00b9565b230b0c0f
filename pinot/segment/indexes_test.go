package segment

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
)

// requirePlainDictionary compares d, built from v, with sorting all values and searching for each.
func requirePlainDictionary[T any](t *testing.T, d *dictionary, v *batch.Vector, values []T, compare func(a, b T) int) {
	d.build(v)
	distinct := slices.CompactFunc(slices.SortedFunc(slices.Values(values), compare), func(a, b T) bool { return compare(a, b) == 0 })
	require.Len(t, d.examples, len(distinct))
	ids := make([]uint32, len(values))
	for i, value := range values {
		id, _ := slices.BinarySearchFunc(distinct, value, compare)
		ids[i] = uint32(id)
	}
	require.Equal(t, ids, d.ids)
	for id, position := range d.examples {
		require.EqualValues(t, id, ids[position])
	}
}

func TestDictionaryMatchesPlainSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	var d dictionary
	for range 60 {
		rows := 1 + r.IntN(1<<r.IntN(13))
		ints, floats := &batch.Vector{Type: batch.Long}, &batch.Vector{Type: batch.Double}
		texts, binaries := &batch.Vector{Type: batch.String}, &batch.Vector{Type: batch.Bytes}
		var units [][]uint16
		var raw [][]byte
		shift, base, prefix := r.IntN(64), int64(r.Uint64()), strings.Repeat("p", r.IntN(1<<r.IntN(10)))
		pieces := []string{"", "\x00", "a", "b", "é", "\uE000", "\uFFFF", "👍", "seven77"}
		for range rows {
			ints.AddInt(base + int64(r.Uint64()>>shift))
			floats.AddFloat(math.Ldexp(float64(r.IntN(99)-49), r.IntN(1+shift*10)-300))
			text := prefix
			for range r.IntN(8) {
				text += pieces[r.IntN(len(pieces))]
			}
			texts.AddText([]byte(text))
			binaries.AddText([]byte(text))
			units, raw = append(units, utf16.Encode([]rune(text))), append(raw, []byte(text))
		}
		requirePlainDictionary(t, &d, ints, ints.Ints, cmp.Compare)
		requirePlainDictionary(t, &d, floats, floats.Floats, cmp.Compare)
		requirePlainDictionary(t, &d, texts, units, slices.Compare)
		requirePlainDictionary(t, &d, binaries, raw, bytes.Compare)
	}
}

func TestPackingMatchesOneBitAtATime(t *testing.T) {
	assert.Equal(t, []byte{0x2B, 0x80}, appendPacked(nil, []uint32{1, 2, 7}, 3))
	r := rand.New(rand.NewPCG(7, 0))
	for width := 1; width <= 31; width++ {
		for count := 1; count <= 40; count++ {
			ids, want := make([]uint32, count), make([]byte, (count*width+7)/8)
			for bit := range count * width {
				set := r.UintN(2)
				ids[bit/width] = ids[bit/width]<<1 | uint32(set)
				want[bit/8] |= byte(set) << (7 - bit%8)
			}
			require.Equal(t, want, appendPacked(nil, ids, width), "%d ids of %d bits", count, width)
		}
	}
}

func TestMultiValueGroupsRoundAsPinotDoes(t *testing.T) {
	// 2.5 values a row count as 2, which gives 1024 rows a group and not 820.
	var rowEnds []uint32
	for row := range 1500 {
		rowEnds = append(rowEnds, uint32((row+1)*5/2))
	}
	index := appendMultiValue(nil, make([]uint32, 3750), rowEnds, 1)
	assert.Equal(t, appendInt32s(nil, 0, 2560), index[:8])
	assert.Equal(t, byte(0b10100101), index[8])
	assert.Len(t, index, 8+469+469)
}

func TestNullVectorIsPortableRoaring(t *testing.T) {
	nulls, want := make([]bool, 5*rowsPerContainer-9), roaring.New()
	for container, count := range []int{maxListedRows, 0, maxListedRows + 1, rowsPerContainer / 2, 1} {
		for i := range count {
			row := container*rowsPerContainer + i*(rowsPerContainer/count)
			nulls[row] = true
			want.Add(uint32(row))
		}
	}
	index, count := appendNullVector([]byte("earlier"), nulls)
	expected, err := want.ToBytes()
	require.NoError(t, err)
	assert.Equal(t, expected, index[len("earlier"):])
	assert.EqualValues(t, want.GetCardinality(), count)
}

func TestHugeValueShrinksRawChunks(t *testing.T) {
	v := &batch.Vector{Type: batch.String}
	for _, size := range []int{1, 3 * maxChunkBytes, 2} {
		v.AddText(make([]byte, size))
		v.EndRow()
	}
	index, err := (&rawEncoder{codec: zstandard}).appendChunks(nil, v)
	require.NoError(t, err)
	assert.Equal(t, appendInt32s(nil, rawVersion, 3, 1, 3*maxChunkBytes, 3, zstandard, rawHeaderSize), index[:rawHeaderSize])
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"0", "-0.00", "+1.50", "127", "128", "-128", "-129", ".5", "5.", "007", "1e3", "-", "", "999999999999999999",
		"-9223372036854775808", "-2361183241434822606848", "2361183241434822606848", "0.00000000000000000000001"} {
		f.Add(seed, "-1.28")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		canonicalA, okA := appendCanonicalDecimal(nil, []byte(a))
		canonicalB, okB := appendCanonicalDecimal(nil, []byte(b))
		if !okA || !okB {
			return
		}
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		require.Equal(t, x.Cmp(y), compareDecimals(canonicalA, canonicalB))

		stored := appendDecimal(nil, canonicalA)
		require.Equal(t, canonicalA, appendDecimalText(nil, stored))
		scale, body := binary.BigEndian.Uint16(stored), stored[2:]
		unscaled := new(big.Int).SetBytes(body)
		if body[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(body))))
		}
		require.Zero(t, x.Cmp(new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))))
		require.False(t, len(body) > 1 && int8(body[0]) == int8(body[1])>>7, "the first of % x is not needed", body)
	})
}
