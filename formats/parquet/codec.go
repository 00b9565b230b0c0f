package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/problem"
)

var errPageSize = errors.New("a page does not expand to the size that it states")

// codecs expands pages, never past the size that their headers state.
type codecs struct {
	gzip gzip.Reader
	zstd *zstd.Decoder
}

// expand returns the size bytes that stored holds, in dst if they fit.
func (c *codecs) expand(codec format.CompressionCodec, dst, stored []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed {
		return append(dst[:0], stored...), nil
	}
	if dst = batch.Resize(dst, size); size == 0 {
		return dst, nil
	}
	switch codec {
	case format.Snappy:
		if n, err := snappy.DecodedLen(stored); err != nil || n != size {
			return nil, errPageSize
		}
		return snappy.Decode(dst, stored)
	case format.Gzip:
		if err := c.gzip.Reset(bytes.NewReader(stored)); err != nil {
			return nil, err
		}
		return dst, readExactly(&c.gzip, dst)
	case format.Brotli:
		return dst, readExactly(brotli.NewReader(bytes.NewReader(stored)), dst)
	case format.Zstd:
		return c.expandZstd(dst, stored)
	case format.Lz4, format.Lz4Raw:
		if codec == format.Lz4 && expandHadoopLZ4(dst, stored) {
			return dst, nil
		}
		if n, err := lz4.UncompressBlock(stored, dst); err != nil || n != size {
			return nil, errPageSize
		}
		return dst, nil
	}
	return nil, problem.New(problem.BadInput, "it is compressed with %s, which Decant does not read. Write it with Snappy or zstd.", codec)
}

// readExactly fills dst and reads on to the end, where a stream has its checksum.
func readExactly(stream io.Reader, dst []byte) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	switch _, err := io.ReadFull(stream, make([]byte, 1)); {
	case err == nil:
		return errPageSize
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

func (c *codecs) expandZstd(dst, stored []byte) (_ []byte, err error) {
	if c.zstd == nil {
		c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(source.MaxBlockBytes), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	expanded, err := c.zstd.DecodeAll(stored, dst[:0])
	if err == nil && len(expanded) != len(dst) {
		err = errPageSize
	}
	return expanded, err
}

// expandHadoopLZ4 reads blocks that each follow their two sizes. Other writers put a bare block under the same codec.
func expandHadoopLZ4(dst, stored []byte) bool {
	for len(stored) >= 8 {
		expanded, size := int(binary.BigEndian.Uint32(stored)), int(binary.BigEndian.Uint32(stored[4:]))
		if expanded > len(dst) || size > len(stored)-8 {
			return false
		}
		if n, err := lz4.UncompressBlock(stored[8:8+size], dst[:expanded]); err != nil || n != expanded {
			return false
		}
		dst, stored = dst[expanded:], stored[8+size:]
	}
	return len(dst) == 0 && len(stored) == 0
}

func (c *codecs) close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
}
