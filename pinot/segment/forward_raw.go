package segment

// The raw forward index, version 3, as BaseChunkForwardIndexReader reads it:
//
//	i32 × 7        3, chunks, rows per chunk, size of the longest entry, rows, codec, 28
//	i64 per chunk  where it starts in the index
//	the chunks, each compressed alone
//
// A chunk of single numbers (FixedByteChunkSVForwardIndexReader) has them back to back. Any other chunk
// (VarByteChunkSVForwardIndexReader and the two multi-value readers) has:
//
//	i32 × rows per chunk  where each row's entry starts in the chunk; 0 for rows that the last chunk lacks
//	the entries
//
// The entry of a multi-value row is an i32 count; for text an i32 length per value; and the values.

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"decant/batch"
)

const (
	rawVersion    = 3
	rawHeaderSize = 28

	passThrough = 0
	snappyBlock = 1
	zstandard   = 2
	lz4Block    = 3
	// lz4Sized has the expanded size in front, as an LE i32.
	lz4Sized = 4

	maxRowsPerChunk = 1024
	// Each reader allocates rows per chunk times the longest entry, so one huge value calls for fewer rows.
	maxChunkBytes = 1 << 20
)

func codecOf(name string) (codec int, known bool) {
	codec = slices.Index([]string{passThrough: "PASS_THROUGH", snappyBlock: "SNAPPY", zstandard: "ZSTANDARD", lz4Block: "LZ4"}, name)
	return codec, codec >= 0
}

// rawIndex is an index under way at the end of a buffer.
type rawIndex struct{ start, rowsPerChunk int }

func (x rawIndex) appendHeader(dst []byte, rows, entrySize, codec int) []byte {
	chunks := (rows + x.rowsPerChunk - 1) / x.rowsPerChunk
	dst = appendInt32s(dst, rawVersion, chunks, x.rowsPerChunk, entrySize, rows, codec, rawHeaderSize)
	return appendZeros(dst, 8*chunks)
}

// beginChunk records that the chunk with that first row starts at the end of dst.
func (x rawIndex) beginChunk(dst []byte, firstRow int) {
	binary.BigEndian.PutUint64(dst[x.start+rawHeaderSize+8*(firstRow/x.rowsPerChunk):], uint64(len(dst)-x.start))
}

// rawEncoder writes a column with the codec that it was last given.
type rawEncoder struct {
	codec int
	lz4   *lz4.Compressor
	// plain is a chunk before compression.
	plain []byte
	zstd  frameEncoder
	// entries holds a row's entry per value, for columns whose own text is not already that.
	entries batch.Vector
	offsets []byte
	out     appender
}

func (e *rawEncoder) append(dst []byte, v *batch.Vector) ([]byte, error) {
	e.zstd.frames = 0 // so that a column's bytes do not depend on the one before
	if v.Type.Storage() != batch.InText && !v.MultiValue {
		return e.appendNumbers(dst, v)
	}
	return e.appendChunks(dst, v)
}

func (e *rawEncoder) appendNumbers(dst []byte, v *batch.Vector) ([]byte, error) {
	index, rows, width := rawIndex{len(dst), maxRowsPerChunk}, v.Rows(), widthOf(v.Type)
	e.out = slices.Grow(index.appendHeader(dst, rows, width, e.codec), rows*width)
	defer func() { e.out = nil }()
	for from := 0; from < rows; from += maxRowsPerChunk {
		e.entries.Text = appendNumbers(e.entries.Text[:0], v, from, min(from+maxRowsPerChunk, rows))
		index.beginChunk(e.out, from)
		if err := e.compress(nil, e.entries.Text); err != nil {
			return dst, fmt.Errorf("compress a chunk: %w", err)
		}
	}
	return e.out, nil
}

func (e *rawEncoder) appendChunks(dst []byte, v *batch.Vector) ([]byte, error) {
	entries := e.entriesOf(v)
	ends := entries.Ends
	var longest, start uint32
	for _, end := range ends {
		longest, start = max(longest, end-start), end
	}
	index := rawIndex{len(dst), min(max(maxChunkBytes/(4+int(longest)), 1), maxRowsPerChunk)}
	e.out = index.appendHeader(dst, len(ends), int(longest), e.codec)
	defer func() { e.out = nil }()
	start = 0
	for from := 0; from < len(ends); from += index.rowsPerChunk {
		e.offsets = appendZeros(e.offsets[:0], 4*index.rowsPerChunk)
		first, shift := start, uint32(len(e.offsets))-start
		for i, end := range ends[from:min(from+index.rowsPerChunk, len(ends))] {
			binary.BigEndian.PutUint32(e.offsets[4*i:], start+shift)
			start = end
		}
		index.beginChunk(e.out, from)
		if err := e.compress(e.offsets, entries.Text[first:start]); err != nil {
			return dst, fmt.Errorf("compress a chunk: %w", err)
		}
	}
	return e.out, nil
}

// compress appends one chunk to e.out.
func (e *rawEncoder) compress(offsets, entries []byte) error {
	switch e.codec {
	case passThrough:
		e.out = append(append(e.out, offsets...), entries...)
		return nil
	case zstandard:
		var err error
		e.out, err = e.zstd.appendFrame(e.out, offsets, entries)
		return err
	}
	e.plain = append(append(e.plain[:0], offsets...), entries...)
	// With this much room, LZ4 gives a valid block even for what it cannot shrink.
	e.out = slices.Grow(e.out, max(lz4.CompressBlockBound(len(e.plain)), snappy.MaxEncodedLen(len(e.plain))))
	room := e.out[len(e.out):cap(e.out)]
	if e.codec == snappyBlock {
		e.out = append(e.out, snappy.Encode(room, e.plain)...)
		return nil
	}
	if e.lz4 == nil {
		e.lz4 = new(lz4.Compressor)
	}
	size, err := e.lz4.CompressBlock(e.plain, room)
	e.out = e.out[:len(e.out)+size]
	return err
}

type appender []byte

func (a *appender) Write(data []byte) (int, error) {
	*a = append(*a, data...)
	return len(data), nil
}

func (e *rawEncoder) entriesOf(v *batch.Vector) *batch.Vector {
	if !v.MultiValue && v.Type != batch.BigDecimal {
		return v
	}
	entries := &e.entries
	entries.Reset(batch.Bytes, false)
	for row := range v.Rows() {
		from, to := v.ValuesOf(row)
		if v.MultiValue {
			entries.Text = appendInt32s(entries.Text, to-from)
			for i := from; i < to && v.Type == batch.String; i++ {
				entries.Text = appendInt32s(entries.Text, len(v.TextAt(i)))
			}
		}
		for i := from; i < to; i++ {
			entries.Text = appendValue(entries.Text, v, i)
		}
		entries.EndText()
	}
	return entries
}
