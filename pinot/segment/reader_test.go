package segment_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot/segment"
	"decant/problem"
)

func rowsOf(v *batch.Vector) [][]string {
	rows := make([][]string, v.Rows())
	for row := range rows {
		for i, end := v.ValuesOf(row); i < end && !v.Nulls[row]; i++ {
			rows[row] = append(rows[row], v.Format(i))
		}
	}
	return rows
}

func requireReadsBack(t *testing.T, archive io.Reader, columns []column) *segment.Reader {
	reader, err := segment.Open(archive)
	require.NoError(t, err)
	require.Equal(t, columns[0].Rows(), reader.Rows())
	var v batch.Vector
	for _, c := range columns {
		found, err := reader.Column(c.Name, &v)
		require.NoError(t, err)
		require.True(t, found)
		require.Equal(t, [3]any{c.Type, c.MultiValue, c.Values()}, [3]any{v.Type, v.MultiValue, v.Values()}, c.Name)
		require.Equal(t, c.Nulls, v.Nulls, c.Name)
		require.Equal(t, rowsOf(c.Vector), rowsOf(&v), c.Name)
	}
	return reader
}

var codecs = []string{"", "PASS_THROUGH", "SNAPPY", "LZ4", "ZSTANDARD"}

func TestReaderGivesBackRandomTables(t *testing.T) {
	var w segment.Writer
	for seed, rows := range []int{1, 2, 9, 300, 1024, 1025, 3000, 66_000} {
		columns := randomTrial(uint64(seed), rows, 1+min(rows, 700), 1000).columns
		for i := range columns {
			columns[i].Codec = codecs[(seed+i)%len(codecs)]
		}
		var archive bytes.Buffer
		writeAll(t, &w, &archive, columns...)
		reader := requireReadsBack(t, &archive, columns)

		found, err := reader.Column("absent", new(batch.Vector))
		require.NoError(t, err)
		assert.False(t, found)
		assert.Nil(t, reader.Attachment("absent"))
	}
}

func TestSegmentComesBackFromPinotWithItsAttachment(t *testing.T) {
	tr := randomTrial(5, 500, 20, 1000)
	client, table := tr.load(t, new(segment.Writer))
	var archive bytes.Buffer
	require.NoError(t, client.DownloadSegment(t.Context(), table, table+"_0", &archive))
	assert.Equal(t, attachment, string(requireReadsBack(t, &archive, tr.columns).Attachment("note")))

	assert.Equal(t, problem.NotFound, problem.CodeOf(client.DownloadSegment(t.Context(), table, "absent", io.Discard)))
}

func TestOpenRefusesADamagedArchive(t *testing.T) {
	var archive bytes.Buffer
	writeAll(t, new(segment.Writer), &archive, eventColumns(500)...)
	whole := archive.Bytes()
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{nil, []byte("text"), whole[:len(whole)/2], whole[:len(whole)-1], flipped, pack(t, "creator.version = other\n", nil)} {
		_, err := segment.Open(bytes.NewReader(damaged))
		assert.Equal(t, problem.BadInput, problem.CodeOf(err))
	}
}

// pack makes a sound archive around any content, which lets the fuzzer past the gzip checksum.
func pack(tb testing.TB, settings string, indexes []byte) []byte {
	var archive bytes.Buffer
	zipper := must(gzip.NewWriterLevel(&archive, gzip.NoCompression))
	entries := tar.NewWriter(zipper)
	for name, content := range map[string][]byte{"s/v3/metadata.properties": []byte(settings), "s/v3/columns.psf": indexes} {
		require.NoError(tb, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		must(entries.Write(content))
	}
	require.NoError(tb, entries.Close())
	require.NoError(tb, zipper.Close())
	return archive.Bytes()
}

// readAnyhow demands an error or a sound vector.
func readAnyhow(t *testing.T, settings string, indexes []byte) {
	reader, err := segment.Open(bytes.NewReader(pack(t, settings, indexes)))
	if err != nil || reader.Rows() > 10_000 {
		return
	}
	var v batch.Vector
	if found, err := reader.Column("c", &v); found && err == nil {
		require.Len(t, rowsOf(&v), reader.Rows())
	}
}

func eachShapeUnpacked(tb testing.TB, use func(settings string, indexes []byte)) {
	r := rand.New(rand.NewPCG(9, 0))
	var w segment.Writer
	for _, s := range servableShapes() {
		v, _ := randomColumn(r, s.t, s.multiValue, 12, 5)
		s.Codec = codecs[r.IntN(len(codecs))]
		if s.Name = "c"; !s.multiValue && r.IntN(3) == 0 {
			v, _ = sortedCopy(s.Column, v, nil)
		}
		var archive bytes.Buffer
		writeAll(tb, &w, &archive, column{s.Column, v})
		_, files := unpack(tb, archive.Bytes())
		use(files["metadata.properties"]+files["index_map"], []byte(files["columns.psf"]))
	}
}

func TestReaderSurvivesAnyChangedByte(t *testing.T) {
	eachShapeUnpacked(t, func(settings string, indexes []byte) {
		for i := range indexes {
			changed := bytes.Clone(indexes)
			changed[i] ^= []byte{0x01, 0x80, 0xFF}[i%3]
			readAnyhow(t, settings, changed)
		}
		for _, number := range []string{"-1", "0", "13", "9223372036854775807"} {
			for line := range strings.Lines(settings) {
				key, _, _ := strings.Cut(line, " = ")
				readAnyhow(t, settings+key+" = "+number+"\n", indexes)
			}
		}
	})
}

func FuzzReader(f *testing.F) {
	eachShapeUnpacked(f, func(settings string, indexes []byte) { f.Add(settings, indexes) })
	f.Fuzz(readAnyhow)
}
