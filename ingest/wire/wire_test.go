package wire

import (
	"math"
	"math/rand"
	"testing"
	"testing/quick"

	"github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type leaf struct {
	Flag  bool
	Small int8
	Large uint64
	Ratio float64
	Text  string
}

type tree struct {
	count  int64
	fixed  [3]uint8
	leaves []leaf
	byName map[string]*leaf
	next   *tree
}

func TestAValueComesBackEqualAndEncodesTheSameEachTime(t *testing.T) {
	require.NoError(t, quick.Check(func(count int64, fixed [3]uint8, leaves []leaf, byName map[string]*leaf) bool {
		value := tree{count: count, fixed: fixed, leaves: leaves, next: &tree{byName: byName, leaves: []leaf{{Ratio: math.Inf(-1), Text: "\xff\x00"}}}}
		decoded, err := Decode[tree](Encode(value))
		return assert.NoError(t, err) && assert.Equal(t, value, decoded) && assert.Equal(t, Encode(value), Encode(decoded))
	}, &quick.Config{Rand: rand.New(rand.NewSource(1))}))
}

func TestDecodeRefusesWhatItCannotTrust(t *testing.T) {
	data := Encode(tree{count: 7})
	_, err := Decode[leaf](data)
	require.ErrorIs(t, err, ErrOtherBuild)
	_, err = Decode[tree](data[:len(data)-1])
	require.ErrorIs(t, err, ErrDamaged)
	assert.Panics(t, func() { Encode(struct{ call func() }{}) })
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{14, 0, 0, 0, 2, 1, 3, 9, 0, 1, 'a', 0, 0})
	f.Fuzz(func(t *testing.T, body []byte) {
		value, err := Decode[tree](seal[tree](snappy.Encode(nil, body)))
		if err != nil {
			require.ErrorIs(t, err, ErrDamaged)
			return
		}
		again, err := Decode[tree](Encode(value))
		require.NoError(t, err)
		require.Equal(t, Encode(value), Encode(again))
	})
}
