package avro

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"decant/formats/internal/source"
	"decant/problem"
)

// maxHeaderBytes bounds the metadata, most of which is the schema.
const maxHeaderBytes = 8 << 20

// container reads the blocks of an object container file.
type container struct {
	stream *bufio.Reader
	meter  *source.Meter
	schema []byte
	codec  string
	marker [16]byte

	stored, expanded bytes.Buffer
	inflater         io.ReadCloser
	zstd             *zstd.Decoder
}

func (c *container) readHeader() error {
	if _, err := c.stream.Discard(len("Obj\x01")); err != nil {
		return err
	}
	room := int64(maxHeaderBytes)
	for {
		count, err := binary.ReadVarint(c.stream)
		if err != nil {
			return err
		}
		if count == 0 {
			_, err := io.ReadFull(c.stream, c.marker[:])
			return err
		}
		if count < 0 {
			if _, err := binary.ReadVarint(c.stream); err != nil {
				return err
			}
		}
		for range max(count, -count) {
			var pair [2]string
			for i := range pair {
				if err := c.readSized(room); err != nil {
					return err
				}
				pair[i], room = c.stored.String(), room-int64(c.stored.Len())-1
			}
			switch pair[0] {
			case "avro.schema":
				c.schema = []byte(pair[1])
			case "avro.codec":
				c.codec = pair[1]
			}
		}
	}
}

// readSized reads a length and that many bytes into c.stored, which grows only as they arrive.
func (c *container) readSized(limit int64) error {
	size, err := binary.ReadVarint(c.stream)
	switch {
	case err != nil:
		return err
	case size < 0 || size > limit && limit < source.MaxBlockBytes:
		return errors.New("a length is out of range")
	case size > limit:
		return blockTooLarge()
	}
	c.stored.Reset()
	_, err = io.CopyN(&c.stored, c.stream, size)
	return err
}

func blockTooLarge() error {
	return source.BlockTooLarge("an Avro block", "Write the file with a smaller sync interval.")
}

// atEnd reports whether the file ends cleanly here.
func (c *container) atEnd() bool {
	_, err := c.stream.Peek(1)
	return errors.Is(err, io.EOF)
}

// nextBlock returns the next block's number of records and their bytes, which last until the next call.
func (c *container) nextBlock() (records int64, data []byte, err error) {
	if records, err = binary.ReadVarint(c.stream); err != nil {
		return 0, nil, err
	}
	if err := c.readSized(source.MaxBlockBytes); err != nil {
		return 0, nil, err
	}
	var marker [16]byte
	if _, err := io.ReadFull(c.stream, marker[:]); err != nil {
		return 0, nil, err
	}
	if marker != c.marker || records < 0 {
		return 0, nil, errors.New("a block does not end with the file's marker")
	}
	if data, err = c.expand(); err == nil && records > int64(len(data)) {
		// Records of nothing but nulls take no bytes, so they count as expansion.
		err = c.meter.Expand(int(min(records, 1<<40)) * 8)
	}
	return records, data, err
}

func (c *container) expand() (_ []byte, err error) {
	var stream io.Reader
	switch c.codec {
	case "", "null":
		return c.stored.Bytes(), nil
	case "snappy":
		return c.expandSnappy()
	case "deflate":
		if c.inflater == nil {
			c.inflater = flate.NewReader(nil)
		}
		if resetter, ok := c.inflater.(flate.Resetter); ok {
			err = resetter.Reset(&c.stored, nil)
		}
		stream = c.inflater
	case "zstandard":
		if c.zstd == nil {
			if c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(source.MaxWindowBytes)); err != nil {
				return nil, err
			}
		}
		// A bytes.Buffer would be expanded whole, before the meter sees it.
		stream, err = c.zstd, c.zstd.Reset(bytes.NewReader(c.stored.Bytes()))
	case "bzip2":
		stream = bzip2.NewReader(&c.stored)
	case "xz":
		stream, err = xz.ReaderConfig{DictCap: source.MaxWindowBytes}.NewReader(&c.stored)
	default:
		return nil, problem.New(problem.BadInput, "it uses the Avro codec %q, which Decant does not read. Write it with deflate, snappy or zstandard.", c.codec)
	}
	if err != nil {
		return nil, err
	}
	c.expanded.Reset()
	if _, err := c.expanded.ReadFrom(io.LimitReader(c.meter.Stream(formatName, stream), source.MaxBlockBytes+1)); err != nil {
		return nil, err
	}
	if c.expanded.Len() > source.MaxBlockBytes {
		return nil, blockTooLarge()
	}
	return c.expanded.Bytes(), nil
}

func (c *container) expandSnappy() ([]byte, error) {
	stored := c.stored.Bytes()
	end := len(stored) - crc32.Size
	size, err := snappy.DecodedLen(stored[:max(end, 0)])
	if err != nil {
		return nil, err
	}
	if size > source.MaxBlockBytes {
		return nil, blockTooLarge()
	}
	if err := c.meter.Expand(size); err != nil {
		return nil, err
	}
	c.expanded.Reset()
	c.expanded.Grow(size)
	data, err := snappy.Decode(c.expanded.AvailableBuffer()[:size], stored[:end])
	if err == nil && crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(stored[end:]) {
		err = errors.New("a block does not match its checksum")
	}
	return data, err
}
