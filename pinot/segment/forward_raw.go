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

	"github.com/klauspost/compress/zstd"

	"decant/batch"
)

const (
	rawVersion    = 3
	rawHeaderSize = 28

	passThrough = 0
	zstandard   = 2

	maxRowsPerChunk = 1024
	// Each reader allocates rows per chunk times the longest entry, so one huge value calls for fewer rows.
	maxChunkBytes = 1 << 20
)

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

func appendRawNumbers(dst []byte, v *batch.Vector) []byte {
	index, rows, width := rawIndex{len(dst), maxRowsPerChunk}, v.Rows(), widthOf(v.Type)
	dst = slices.Grow(index.appendHeader(dst, rows, width, passThrough), rows*width)
	for from := 0; from < rows; from += maxRowsPerChunk {
		index.beginChunk(dst, from)
		for row := from; row < min(from+maxRowsPerChunk, rows); row++ {
			dst = appendValue(dst, v, row)
		}
	}
	return dst
}

// rawEncoder writes the columns whose entries vary in size.
type rawEncoder struct {
	zstd *zstd.Encoder
	// entries holds a row's entry per value, for columns whose own text is not already that.
	entries batch.Vector
	chunk   []byte
}

func (e *rawEncoder) appendChunks(dst []byte, v *batch.Vector) ([]byte, error) {
	if e.zstd == nil {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithSingleSegment(true), zstd.WithAllLitEntropyCompression(true))
		if err != nil {
			return dst, fmt.Errorf("prepare Zstandard: %w", err)
		}
		e.zstd = encoder
	}
	entries := e.entriesOf(v)
	ends := entries.Ends
	var longest, start uint32
	for _, end := range ends {
		longest, start = max(longest, end-start), end
	}
	index := rawIndex{len(dst), min(max(maxChunkBytes/(4+int(longest)), 1), maxRowsPerChunk)}
	dst = index.appendHeader(dst, len(ends), int(longest), zstandard)
	start = 0
	for from := 0; from < len(ends); from += index.rowsPerChunk {
		e.chunk = appendZeros(e.chunk[:0], 4*index.rowsPerChunk)
		first, shift := start, uint32(len(e.chunk))-start
		for i, end := range ends[from:min(from+index.rowsPerChunk, len(ends))] {
			binary.BigEndian.PutUint32(e.chunk[4*i:], start+shift)
			start = end
		}
		e.chunk = append(e.chunk, entries.Text[first:start]...)
		index.beginChunk(dst, from)
		dst = e.zstd.EncodeAll(e.chunk, dst)
	}
	return dst, nil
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
