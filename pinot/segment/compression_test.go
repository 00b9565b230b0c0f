package segment

import (
	"bytes"
	"compress/gzip"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

// someBytes is noise, digits, one byte over and over, or a few words.
func someBytes(random *rand.Rand, texture, size int) []byte {
	data := make([]byte, 0, size+8)
	for len(data) < size {
		switch texture % 4 {
		case 0:
			data = append(data, byte(random.Uint32()))
		case 1:
			data = append(data, '0'+byte(random.IntN(10)))
		case 2:
			data = append(data, 0)
		default:
			data = append(data, []string{"alpha ", "beta ", "gamma "}[random.IntN(3)]...)
		}
	}
	return data[:size]
}

func TestFramesExpandToTheirChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	decoder, err := zstd.NewReader(nil)
	require.NoError(t, err)
	defer decoder.Close()
	var e frameEncoder
	searches := map[bool]int{}
	for i := range 600 {
		offsets := someBytes(random, random.IntN(4), []int{0, 4, 64, 4096}[random.IntN(4)])
		entries := someBytes(random, i/20, []int{0, 1, 63, 64, 65, 300, 9000, mostBlockBytes, mostBlockBytes + 1, 200_000}[random.IntN(10)])
		if len(offsets)+len(entries) == 0 {
			continue
		}
		frame, err := e.appendFrame([]byte("before"), offsets, entries)
		require.NoError(t, err)
		expanded, err := decoder.DecodeAll(frame[len("before"):], nil)
		require.NoError(t, err)
		require.True(t, bytes.Equal(slices.Concat(offsets, entries), expanded), "frame %d", i)
		searches[e.searches]++
	}
	require.Len(t, searches, 2, "both ways were taken")
}

func TestIndexesJoinIntoOneGzipMember(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var g gzipWriter
	var d deflater
	var want, packed bytes.Buffer
	g.start(&packed)
	for i := range 24 {
		data := someBytes(random, i, []int{0, 1, 5000, maxStoredSize, 8 * trialBytes, 300_001}[i/4])
		want.Write(data)
		blocks, deflated := d.append(nil, data)
		if require.Equal(t, i >= 16 && i%4 == 0, !deflated, "only long noise is stored"); !deflated {
			blocks = data
		}
		g.addIndex(index{size: len(data), crc: crc32.ChecksumIEEE(data), deflated: deflated}, blocks)
	}
	_, err := g.finish()
	require.NoError(t, err)
	reader, err := gzip.NewReader(&packed)
	require.NoError(t, err)
	reader.Multistream(false)
	got, err := io.ReadAll(reader) // which checks the CRC
	require.NoError(t, err)
	require.True(t, bytes.Equal(want.Bytes(), got))
}
