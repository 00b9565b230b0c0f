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
	"bytes"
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
func checksum(columns []*Encoded, others []archived) int64 {
	var crc uint32
	for _, column := range columns {
		for _, index := range column.indexes {
			crc = joinCRCs(crc, index.crc, index.size)
		}
	}
	for _, file := range others {
		crc = crc32.Update(crc, crc32.IEEETable, file.content)
	}
	return int64(crc)
}

type archiver struct{ gzip gzipWriter }

// write returns the size of the archive.
func (a *archiver) write(out io.Writer, name string, files []archived, crc int64, columns []*Encoded) (int64, error) {
	places, size := indexMap(columns)
	now := time.Now()
	creation := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(crc)), uint64(now.UnixMilli()))
	front, err := frontOf(name, append([]archived{{creationFile, creation}, {indexMapFile, places}}, files...), size, now)
	if err != nil {
		return 0, err
	}
	a.gzip.start(out)
	a.gzip.add(front)
	for _, column := range columns {
		start := 0
		for _, index := range column.indexes {
			a.gzip.addIndex(index, column.data[start:index.end])
			start = index.end
		}
	}
	// A tar fills each file's last block, and ends with two empty ones.
	const block = 512
	a.gzip.add(make([]byte, -size&(block-1)+2*block))
	return a.gzip.finish()
}

// frontOf returns the tar up to the content of columns.psf, which has the given size.
func frontOf(name string, files []archived, size int, now time.Time) ([]byte, error) {
	var front bytes.Buffer
	archive, folder := tar.NewWriter(&front), name+"/v3/"
	for _, path := range []string{name + "/", folder} {
		if err := archive.WriteHeader(header(path, 0, now)); err != nil {
			return nil, err
		}
	}
	for _, entry := range files {
		if err := archive.WriteHeader(header(folder+entry.name, len(entry.content), now)); err != nil {
			return nil, err
		}
		if _, err := archive.Write(entry.content); err != nil {
			return nil, err
		}
	}
	err := archive.WriteHeader(header(folder+indexesFile, size, now))
	return front.Bytes(), err
}

func header(path string, size int, modified time.Time) *tar.Header {
	h := &tar.Header{Typeflag: tar.TypeReg, Name: path, Size: int64(size), Mode: 0o644, ModTime: modified.Truncate(time.Second), Format: tar.FormatGNU}
	if path[len(path)-1] == '/' {
		h.Typeflag, h.Mode = tar.TypeDir, 0o755
	}
	return h
}
