package segment_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot/segment"
	"decant/problem"
)

func TestARenamedSegmentKeepsItsRows(t *testing.T) {
	columns := eventColumns(500)
	var archive, renamed bytes.Buffer
	writeAll(t, new(segment.Writer), &archive, columns...)
	summary, err := segment.Rename(&renamed, bytes.NewReader(archive.Bytes()), "fresh", func(custom map[string]string) { custom["note"] = "added" })
	require.NoError(t, err)
	assert.Equal(t, segment.Summary{Rows: 500, Bytes: int64(renamed.Len())}, summary)
	_, files := unpack(t, renamed.Bytes())
	assert.Contains(t, files["metadata.properties"], "segment.name = fresh\ncustom.note = added\n")
	requireReadsBack(t, &renamed, columns)

	_, err = segment.Rename(io.Discard, bytes.NewReader(archive.Bytes()[:archive.Len()-1]), "fresh", func(map[string]string) {})
	assert.Equal(t, problem.BadInput, problem.CodeOf(err))
}

func FuzzRename(f *testing.F) {
	f.Add("segment.name = old\nsegment.total.docs = 3\ncustom.a = b\n")
	f.Fuzz(func(t *testing.T, settings string) {
		var renamed bytes.Buffer
		if _, err := segment.Rename(&renamed, bytes.NewReader(pack(t, settings, nil)), "fresh", func(map[string]string) {}); err == nil {
			_, files := unpack(t, renamed.Bytes())
			require.Contains(t, files["metadata.properties"], "\nsegment.name = fresh\n")
		}
	})
}

func TestMurmurPartitionsAreKafkas(t *testing.T) {
	v := &batch.Vector{Type: batch.String}
	for _, text := range []string{"", "abc", "12345", "é"} {
		v.AddText([]byte(text))
	}
	everyHash := segment.Partitioning{Function: "Murmur", Count: 1 << 31}
	assert.Equal(t, []int64{0x106E08D9, 0x1C94221B, 0x392AFADC, 0x0B24F487}, everyHash.AppendPartitions(nil, v))
}
