package segment

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	// maxArchiveBytes bounds what is held in memory, and trustedSize what is allocated on the word of a tar header.
	maxArchiveBytes = 4 << 30
	trustedSize     = 256 << 20
)

var errTooLarge = errors.New("the segment is too large to hold in memory")

// eachFile reads an archive to its end, where the checksum is. Pinot 1.x also takes Zstandard and LZ4 in place of gzip.
func eachFile(archive io.Reader, visit func(*tar.Header, io.Reader) error) error {
	packed := bufio.NewReader(archive)
	var plain io.Reader
	var err error
	switch magic, _ := packed.Peek(4); string(magic) {
	case "\x28\xb5\x2f\xfd":
		decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		plain = decoder
	case "\x04\x22\x4d\x18":
		plain = lz4.NewReader(packed)
	default:
		if plain, err = gzip.NewReader(packed); err != nil {
			return err
		}
	}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(plain, maxArchiveBytes))
			return err
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = visit(header, entries)
		}
		if err != nil {
			return err
		}
	}
}

// unpack returns the files that a Reader can use, by their base names.
func unpack(archive io.Reader) (map[string][]byte, error) {
	files, room := map[string][]byte{}, int64(maxArchiveBytes)
	return files, eachFile(archive, func(header *tar.Header, content io.Reader) error {
		name := path.Base(header.Name)
		if name != metadataFile && name != indexMapFile && name != indexesFile && name != creationFile && !strings.HasPrefix(name, attachmentPrefix) {
			return nil
		}
		if room -= header.Size; room < 0 {
			return errTooLarge
		}
		buffer := bytes.NewBuffer(make([]byte, 0, min(header.Size, trustedSize)+bytes.MinRead))
		_, err := buffer.ReadFrom(content)
		files[name] = buffer.Bytes()
		return err
	})
}

// splitSetting reads a line of metadata.properties or index_map, and leaves its escapes as they are.
func splitSetting(line string) (key, value string) {
	key, value, _ = strings.Cut(strings.TrimRight(line, "\r\n"), "=")
	return strings.TrimSpace(key), strings.TrimLeft(value, " ")
}
