package formats_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"decant/formats"
	"decant/problem"
)

func compressed(t testing.TB, kind string, data []byte) []byte {
	t.Helper()
	var buffer bytes.Buffer
	var w io.WriteCloser
	var err error
	switch kind {
	case "gzip":
		w = gzip.NewWriter(&buffer)
	case "zstd":
		w, err = zstd.NewWriter(&buffer)
	case "xz":
		w, err = xz.NewWriter(&buffer)
	case "zip":
		return zipped(t, "data", string(data))
	}
	require.NoError(t, err)
	_, err = w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return buffer.Bytes()
}

// zipped takes names and contents in turn.
func zipped(t testing.TB, files ...string) []byte {
	t.Helper()
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for i := 0; i < len(files); i += 2 {
		member, err := w.Create(files[i])
		require.NoError(t, err)
		_, err = io.WriteString(member, files[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return buffer.Bytes()
}

func sampleFiles(t testing.TB) map[string][]byte {
	t.Helper()
	return map[string][]byte{
		"csv": []byte("id,name\n1,Ann\n2,Bob\n"), "jsonl": []byte(`{"id":1}` + "\n"), "json": []byte(`[{"id":1}]`),
		"parquet": parquetFile(t, orders()), "avro": avroOrders(t), "xlsx": workbook(t, "", `<row><c><v>1</v></c></row>`),
	}
}

func TestEveryFormatInEveryCompression(t *testing.T) {
	for format, data := range sampleFiles(t) {
		want := read(t, data, formats.Options{})
		for _, kind := range []string{"gzip", "zstd", "xz", "zip"} {
			packed := compressed(t, kind, data)
			got := read(t, packed, formats.Options{})
			assert.Equal(t, want.table(), got.table())
			assert.Equal(t, [2]string{format, kind}, [2]string{got.info.Format, got.info.Compression})

			for _, missing := range []int{1, 5, len(packed) / 2} {
				_, err := tryRead(t, packed[:len(packed)-missing], formats.Options{})
				require.ErrorContains(t, err, "cut short or damaged", "%s in %s without %d bytes", format, kind, missing)
			}
		}
	}
}

func TestBzip2(t *testing.T) {
	data, err := hex.DecodeString("425a6839314159265359bf87407f00000359000010000430003000200030c00869b28823278bb9229c28485fc3a03f80")
	require.NoError(t, err)
	assert.Equal(t, "a¦b¶1¦2", read(t, data, formats.Options{}).table())
}

func TestAppendedGzipFilesAreAllRead(t *testing.T) {
	part := compressed(t, "gzip", []byte("a,b\n1,2\n"))
	assert.Equal(t, "a¦b¶1¦2¶1¦2", read(t, append(part, part...), formats.Options{}).table())
}

func TestZipReadsEachDataFileAndNamesTheRest(t *testing.T) {
	got := read(t, zipped(t, "README.txt", "Some words.\n", "d/", "", "d/a.csv", "Title\n\nid;n\n1;2\n", "__MACOSX/d/._a.csv", "\x00\x05",
		"guide.pdf", "%PDF-1.7", "d/b.json.gz", string(compressed(t, "gzip", []byte(`{"id":3}`))), "empty.csv", "",
		"more.zip", string(zipped(t, "c.csv", "id\n4\n"))), formats.Options{})
	assert.Equal(t, [][]string{{"1", "2"}, {"3"}, {"4"}}, got.rows)
	assert.Equal(t, []string{"d/a.csv", "d/b.json.gz", "more.zip/c.csv"}, got.members)
	assert.Equal(t, []string{"Skipped 4 files without data in the archive: README.txt, __MACOSX/d/._a.csv, guide.pdf, empty.csv."}, got.info.Warnings)
	assert.Equal(t, "above the table, in d/a.csv", got.info.Skipped[0].Reason)
}

func TestZipDoesNotPassOverDataThatItCannotRead(t *testing.T) {
	_, err := tryRead(t, zipped(t, "a.csv", "id\n1\n", "b.orc", "ORC\x00\x01"), formats.Options{})
	require.ErrorContains(t, err, "data: b.orc: it is an ORC file")
}

func TestTarInGzip(t *testing.T) {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, name := range []string{"./a.csv", "./b.csv"} {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Size: 5}))
		_, err := io.WriteString(w, "id\n1\n")
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	got := read(t, compressed(t, "gzip", buffer.Bytes()), formats.Options{})
	assert.Equal(t, []string{"a.csv", "b.csv"}, got.members)
	assert.Equal(t, "tar+gzip", got.info.Compression)
}

func TestExpandingLeavesNoFileBehind(t *testing.T) {
	dir := t.TempDir()
	reader, err := formats.Open("data", bytes.NewReader(compressed(t, "gzip", parquetFile(t, orders()))), formats.Options{}, dir)
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	junk := make([]byte, 3000)
	for i := range junk {
		junk[i] = byte(i * i * 31 >> 3)
	}
	for _, c := range [][2]string{
		{"", "it is empty"}, {"\uFEFF \r\n", "it is empty"}, {",,\n,,\n", "it has no rows"}, {string(junk), "binary data"}, {strings.Repeat("\x00", 99), "binary data"},
		{"\n<!DOCTYPE html><html>", "web page"}, {"<?xml version=\"1.0\"?><a/>", "XML"}, {"%PDF-1.4\n", "PDF"}, {"ORC\x0A\x06\x00", "ORC file"},
		{"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "Save it as .xlsx"}, {string(zipped(t)), "no data files"}, {string(zipped(t, "a.pdf", "%PDF-1.4")), "a.pdf: it is a PDF"},
		{string(zipped(t, "mimetype", "x", "content.xml", "x")), "OpenDocument"},
	} {
		_, err := tryRead(t, []byte(c[0]), formats.Options{})
		require.ErrorContains(t, err, c[1], c[1])
		assert.Equal(t, problem.BadInput, problem.CodeOf(err))
		assert.True(t, strings.HasPrefix(err.Error(), "data: "), err)
	}
	_, err := tryRead(t, parquetFile(t, orders()), formats.Options{Format: formats.CSV})
	require.ErrorContains(t, err, "the content is parquet")
}
