package segment

// The archive is a gzipped tar. Pinot needs both directory entries, and the top one first.
//
//	NAME/
//	NAME/v3/
//	NAME/v3/creation.meta        i64 CRC, i64 epoch milliseconds
//	NAME/v3/index_map
//	NAME/v3/metadata.properties
//	NAME/v3/decant-*             attachments, which Pinot ignores
//	NAME/v3/columns.psf

import (
	"archive/tar"
	"encoding/binary"
	"hash/crc32"
	"io"
	"time"
)

const (
	metadataFile     = "metadata.properties"
	creationFile     = "creation.meta"
	indexMapFile     = "index_map"
	indexesFile      = "columns.psf"
	attachmentPrefix = "decant-"
)

// archived is a file in the v3 folder.
type archived struct {
	name    string
	content []byte
}

// checksum is only a version stamp, which Pinot never computes again. It must follow the content and not the clock.
func checksum(indexes []byte, others []archived) int64 {
	crc := crc32.ChecksumIEEE(indexes)
	for _, file := range others {
		crc = crc32.Update(crc, crc32.IEEETable, file.content)
	}
	return int64(crc)
}

type archiver struct{ gzip gzipWriter }

// write returns the size of the archive.
func (a *archiver) write(out io.Writer, name string, files []archived, crc int64, indexes *indexFile) (int64, error) {
	if err := a.gzip.start(out); err != nil {
		return 0, err
	}
	archive, now := tar.NewWriter(&a.gzip), time.Now()
	creation := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(crc)), uint64(now.UnixMilli()))
	folder := name + "/v3/"
	for _, path := range []string{name + "/", folder} {
		if err := archive.WriteHeader(header(path, 0, now)); err != nil {
			return 0, err
		}
	}
	for _, entry := range append([]archived{{creationFile, creation}, {indexMapFile, indexes.indexMap()}}, files...) {
		if err := archive.WriteHeader(header(folder+entry.name, len(entry.content), now)); err != nil {
			return 0, err
		}
		if _, err := archive.Write(entry.content); err != nil {
			return 0, err
		}
	}
	if err := archive.WriteHeader(header(folder+indexesFile, len(indexes.data), now)); err != nil {
		return 0, err
	}
	for i, index := range indexes.indexes {
		a.gzip.density = index.density
		if _, err := archive.Write(indexes.bytesOf(i)); err != nil {
			return 0, err
		}
	}
	a.gzip.density = compressible
	if err := archive.Close(); err != nil {
		return 0, err
	}
	return a.gzip.finish()
}

func header(path string, size int, modified time.Time) *tar.Header {
	h := &tar.Header{Typeflag: tar.TypeReg, Name: path, Size: int64(size), Mode: 0o644, ModTime: modified.Truncate(time.Second), Format: tar.FormatGNU}
	if path[len(path)-1] == '/' {
		h.Typeflag, h.Mode = tar.TypeDir, 0o755
	}
	return h
}
