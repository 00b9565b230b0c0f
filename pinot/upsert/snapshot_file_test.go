package upsert

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
)

func spell(t testing.TB, bitmap *roaring.Bitmap, trailer string) []byte {
	data, err := bitmap.ToBytes()
	require.NoError(t, err)
	return append(data, trailer...)
}

func mustRead(t *testing.T, data []byte) File {
	t.Helper()
	file, err := ReadFile("f", bytes.NewReader(data))
	require.NoError(t, err)
	return file
}

const header = "PDSM\x00\x00\x00\x01"

func trailerOf(crc uint32, kind string) string {
	return header + fmt.Sprintf(`{"docIdsCrc":%d,"docIdsType":%q,"snapshotCapturedAtMs":1700000000000,"snapshotConsumingSegmentName":null,"snapshotConsumedUpToOffset":null,"later":1}`, crc, kind)
}

func TestNoTrailerHidesTheBitmap(t *testing.T) {
	// As a server of 1.5.1 sent it.
	fromPinot, err := base64.StdEncoding.DecodeString("OjAAAAEAAAAAAAEAEAAAAAIAAwA=")
	require.NoError(t, err)
	crc := crc32.ChecksumIEEE([]byte{0, 0, 0, 2, 0, 0, 0, 3})
	whole := trailerOf(crc, "VALID_DOC_IDS")
	cases := map[string]string{
		"": "absent", whole: "present", trailerOf(crc+1, "VALID_DOC_IDS"): "damaged", header + "{}": "damaged", header + "null": "damaged",
		header + `{"docIdsCrc":-1,"docIdsType":"VALID_DOC_IDS","snapshotCapturedAtMs":1}`: "damaged",
		"PDSM\x00\x00\x00\x02{}": "unknown", "something else": "unknown",
	}
	for size := 1; size < len(whole); size++ {
		cases[whole[:size]] = "damaged"
	}
	for trailer, state := range cases {
		file := mustRead(t, append(bytes.Clone(fromPinot), trailer...))
		assert.Equal(t, state, file.Trailer, trailer)
		assert.Equal(t, IDs{Count: 2, DocIDs: []uint32{2, 3}}, file.IDs)
		assert.Equal(t, crc, file.Fingerprint)
	}
}

func TestFingerprintIgnoresContainerLayout(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		var ids []uint32
		var plain []byte
		for id, gaps := uint32(0), 1+random.IntN(5000); id < 200_000; id++ {
			if random.IntN(gaps) == 0 {
				id += uint32(random.IntN(20_000))
			}
			ids, plain = append(ids, id), binary.BigEndian.AppendUint32(plain, id)
		}
		bitmap := roaring.BitmapOf(ids...)
		loose := spell(t, bitmap, "")
		bitmap.RunOptimize()
		runs := spell(t, bitmap, "")
		require.NotEqual(t, loose, runs)
		assert.Equal(t, crc32.ChecksumIEEE(plain), mustRead(t, loose).Fingerprint)
		assert.Equal(t, crc32.ChecksumIEEE(plain), mustRead(t, runs).Fingerprint)
	}
	// Three runs of one id each, as removals leave them in Java.
	wasteful := []byte{0x3b, 0x30, 0, 0, 1, 0, 0, 2, 0, 3, 0, 1, 0, 0, 0, 3, 0, 0, 0, 5, 0, 0, 0}
	assert.Equal(t, []uint32{1, 3, 5}, mustRead(t, wasteful).DocIDs)
}

func TestFilesThatAreNoSnapshot(t *testing.T) {
	good, huge := spell(t, roaring.BitmapOf(1, 2, 3), ""), roaring.New()
	unsorted := bytes.Clone(good)
	unsorted[len(unsorted)-2] = 0
	huge.AddRange(0, maxDocIDs+1)
	for code, inputs := range map[problem.Code][][]byte{
		problem.BadInput: {nil, []byte("id,name\n"), good[:len(good)-1], unsorted},
		problem.Limit:    {spell(t, huge, ""), make([]byte, MaxFileBytes+1)},
	} {
		for _, data := range inputs {
			_, err := ReadFile("f", bytes.NewReader(data))
			assert.Equal(t, code, problem.CodeOf(err))
			assert.ErrorContains(t, err, "validdocids.bitmap.snapshot")
		}
	}
}

func TestComparingFiles(t *testing.T) {
	file := func(kind string, ids ...uint32) File {
		bitmap := roaring.BitmapOf(ids...)
		return mustRead(t, spell(t, bitmap, trailerOf(Fingerprint(bitmap), kind)))
	}
	const valid = "VALID_DOC_IDS"
	assert.Empty(t, CompareFiles(file(valid, 1)).Verdict)
	assert.Equal(t, Consistent, CompareFiles(file(valid), file(valid)).Verdict)
	assert.Equal(t, Unknown, CompareFiles(file(valid, 1), file("QUERYABLE_DOC_IDS", 1)).Verdict)
	assert.Contains(t, CompareFiles(file(valid, 1), file(valid, 1, 2)).Reason, "older snapshot")
	differing := CompareFiles(file(valid, 1, 2), file(valid, 1, 3))
	assert.Equal(t, Diverged, differing.Verdict)
	assert.Equal(t, []uint32{2}, differing.OnlyFirst.DocIDs)
	assert.Equal(t, []uint32{3}, differing.OnlySecond.DocIDs)
}

func FuzzReadFile(f *testing.F) {
	runs := roaring.BitmapOf(70_000)
	runs.AddRange(10, 5000)
	runs.RunOptimize()
	f.Add(spell(f, roaring.BitmapOf(1, 2, 1<<20), trailerOf(1, "VALID_DOC_IDS")))
	f.Add(spell(f, runs, header))
	f.Add(spell(f, roaring.New(), ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := ReadFile("f", bytes.NewReader(data))
		if err != nil {
			require.NotEqual(t, problem.Internal, problem.CodeOf(err))
			return
		}
		again := mustRead(t, spell(t, file.bitmap, ""))
		require.Equal(t, file.Fingerprint, again.Fingerprint)
		require.Equal(t, Consistent, CompareFiles(file, again).Verdict)
	})
}
