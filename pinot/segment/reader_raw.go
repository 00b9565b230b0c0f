package segment

// Besides version 3, which forward_raw.go describes, Pinot writes raw indexes of these versions:
//
//	2     as 3, with an i32 for where each chunk starts
//	4, 5  for single numbers, as 3. For the rest, as VarByteChunkForwardIndexReaderV4 reads it:
//
//	i32 × 4        version, a size that no ordinary chunk exceeds, codec, where the first chunk starts
//	per chunk      LE i32 first row, whose top bit marks a chunk that is one huge entry; LE i32 start, from the first chunk
//	the chunks     LE i32 rows, an LE i32 per row for where its entry starts, the entries
//
// In version 5 a list of numbers has no count in front.

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"decant/batch"
)

func (c *columnReader) readRaw() {
	forward := c.index(forwardIndex)
	isFixed := c.into.Type.Storage() != batch.InText && !c.into.MultiValue
	switch version := c.int32At(forward, 0); {
	case version < 2 || version > 5:
		c.damaged = true
	case version >= 4 && !isFixed:
		c.readSizedChunks(forward, version)
	default:
		c.readCountedChunks(forward, version, isFixed)
	}
}

func (c *columnReader) readCountedChunks(forward []byte, version int, isFixed bool) {
	chunks, rowsPerChunk, entrySize := c.int32At(forward, 4), c.int32At(forward, 8), c.int32At(forward, 12)
	codec, offsets := c.int32At(forward, 20), c.int32At(forward, 24)
	startOf := func(chunk int) int {
		switch {
		case chunk == chunks:
			return len(forward)
		case version == 2:
			return c.int32At(forward, offsets+4*chunk)
		default:
			return c.int32At(forward, offsets+8*chunk+4) // No index reaches the high half of an offset.
		}
	}
	for i := 0; i < chunks && c.reading(); i++ {
		chunk := c.expand(codec, c.cut(forward, startOf(i), startOf(i+1)-startOf(i)), rowsPerChunk*(4+entrySize))
		for row := 0; row < rowsPerChunk && c.reading(); row++ {
			if width := widthOf(c.into.Type); isFixed {
				c.addSingle(c.cut(chunk, row*width, width))
				continue
			}
			start, end := c.int32At(chunk, 4*row), len(chunk)
			if row+1 < rowsPerChunk && c.into.Rows()+1 < c.rows {
				end = c.int32At(chunk, 4*row+4)
			}
			c.addEntry(c.cut(chunk, start, end-start), version)
		}
	}
}

func (c *columnReader) readSizedChunks(forward []byte, version int) {
	const headerSize = 16
	codec, first := c.int32At(forward, 8), c.int32At(forward, 12)
	table, data := c.cut(forward, headerSize, first-headerSize), c.cut(forward, first, len(forward)-first)
	for ; len(table) >= 8 && c.reading(); table = table[8:] {
		start, end := c.littleAt(table, 4), len(data)
		if len(table) >= 16 {
			end = c.littleAt(table, 12)
		}
		chunk := c.expand(codec, c.cut(data, start, end-start), maxColumnBytes)
		if c.littleAt(table, 0) < 0 {
			c.addEntry(chunk, version)
			continue
		}
		for row, rows := 0, c.littleAt(chunk, 0); row < rows && c.reading(); row++ {
			from, to := c.littleAt(chunk, 4+4*row), len(chunk)
			if row+1 < rows {
				to = c.littleAt(chunk, 8+4*row)
			}
			c.addEntry(c.cut(chunk, from, to-from), version)
		}
	}
}

func (c *columnReader) littleAt(data []byte, at int) int {
	if word := c.cut(data, at, 4); word != nil {
		return int(int32(binary.LittleEndian.Uint32(word)))
	}
	return 0
}

func (c *columnReader) addEntry(entry []byte, version int) {
	if !c.into.MultiValue {
		c.addSingle(entry)
		return
	}
	if c.skipNull() {
		return
	}
	size, isText := widthOf(c.into.Type), c.into.Type.Storage() == batch.InText
	count, at := len(entry)/size, 0
	if isText || version < 5 {
		count, at = c.int32At(entry, 0), 4
	}
	if isText {
		at += 4 * count
	}
	for i := 0; i < count && !c.damaged; i++ {
		if isText {
			size = c.int32At(entry, 4+4*i)
		}
		c.add(c.cut(entry, at, size))
		at += size
	}
	c.into.EndRow()
}

// expand returns a chunk of at most the given size, which is valid until the next call.
func (c *columnReader) expand(codec int, chunk []byte, most int) []byte {
	// No LZ4 or Snappy block grows more than this.
	most = max(0, min(most, 255*len(chunk), maxColumnBytes))
	var err error
	switch codec {
	case passThrough:
		return chunk
	case zstandard:
		if c.zstd == nil {
			c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxColumnBytes))
		}
		if err == nil {
			c.space, err = c.zstd.DecodeAll(chunk, c.space[:0])
		}
	case snappyBlock:
		if size, _ := snappy.DecodedLen(chunk); size > most {
			err = errDamaged
		} else {
			c.space, err = snappy.Decode(c.space[:cap(c.space)], chunk)
		}
	case lz4Sized:
		most, chunk = max(0, min(most, c.littleAt(chunk, 0))), c.cut(chunk, 4, len(chunk)-4)
		fallthrough
	case lz4Block:
		var size int
		c.space = slices.Grow(c.space[:0], most+1) // The decoder crashes on a nil slice.
		size, err = lz4.UncompressBlock(chunk, c.space[:most])
		c.space = c.space[:max(size, 0)]
	default:
		err = errDamaged
	}
	c.damaged = c.damaged || err != nil
	return c.space
}
