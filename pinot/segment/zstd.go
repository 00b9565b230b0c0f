package segment

// A Zstandard frame, as RFC 8878 has it. All of it is LE.
//
//	u32 0xFD2FB528, u8 0xA0, u32 expanded size
//	per block: 3 bytes with a bit for the last block, 2 for its type and 21 for its size; its content
//
// The library writes the blocks in which repeated text is worth finding. Those written here have only a Huffman code:
//
//	5 bytes  4 bits for a code of four streams, 18 for the expanded size, 18 for the size of the code and its streams
//	the code and its streams
//	u8 0     no repeats

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

const (
	frameHeader = "\x28\xB5\x2F\xFD\xA0"

	storedBlock     = 0
	compressedBlock = 2
	fourStreams     = 0b1110

	leastCodedBytes = 64
	mostBlockBytes  = 64 << 10
	// framesPerTrial is how often both ways are tried.
	framesPerTrial = 32
)

// frameEncoder compresses the chunks of a column. Searching for repeats takes most of the time, and finds next to none
// in offsets, ids and hashes, so it is left out where it saves less than a fifth.
type frameEncoder struct {
	searcher *zstd.Encoder
	code     huff0.Scratch
	frames   int
	searches bool
	searched []byte
}

// appendFrame gives the offsets a block of their own, and so their own code, which saves about two bytes a row.
func (e *frameEncoder) appendFrame(dst, offsets, entries []byte) ([]byte, error) {
	dst = binary.LittleEndian.AppendUint32(append(dst, frameHeader...), uint32(len(offsets)+len(entries)))
	if len(entries) == 0 {
		return e.appendCoded(dst, offsets, true), nil
	}
	dst = e.appendCoded(dst, offsets, false)
	start, isTrial := len(dst), e.frames%framesPerTrial == 0
	if e.frames++; isTrial || !e.searches {
		if dst = e.appendCoded(dst, entries, true); !isTrial {
			return dst, nil
		}
	}
	blocks, err := e.search(entries)
	if isTrial {
		e.searches = 5*len(blocks) < 4*(len(dst)-start)
	}
	return append(dst[:start], blocks...), err
}

// search returns the library's blocks for data, which are valid until the next call.
func (e *frameEncoder) search(data []byte) (blocks []byte, err error) {
	if e.searcher == nil {
		e.searcher, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(maxChunkBytes), zstd.WithAllLitEntropyCompression(true))
		if err != nil {
			return nil, fmt.Errorf("prepare Zstandard: %w", err)
		}
	}
	e.searched = e.searcher.EncodeAll(data, e.searched[:0])
	return new(zstd.Header).DecodeAndStrip(e.searched)
}

func (e *frameEncoder) appendCoded(dst, data []byte, endsFrame bool) []byte {
	left := len(data)
	for block := range slices.Chunk(data, mostBlockBytes) {
		left -= len(block)
		isLast := endsFrame && left == 0
		coded := e.encode(block)
		if coded == nil {
			dst = append(appendBlockHeader(dst, storedBlock, len(block), isLast), block...)
			continue
		}
		dst = appendBlockHeader(dst, compressedBlock, 5+len(coded)+1, isLast)
		dst = binary.LittleEndian.AppendUint64(dst, fourStreams|uint64(len(block))<<4|uint64(len(coded))<<22)
		dst = append(append(dst[:len(dst)-3], coded...), 0)
	}
	return dst
}

// encode returns nil for a block that a code does not shrink.
func (e *frameEncoder) encode(block []byte) []byte {
	if len(block) < leastCodedBytes {
		return nil
	}
	e.code.Reuse = huff0.ReusePolicyNone
	coded, _, err := huff0.Compress4X(block, &e.code)
	if err != nil || 5+len(coded)+1 >= len(block) {
		return nil
	}
	return coded
}

func appendBlockHeader(dst []byte, kind, size int, isLast bool) []byte {
	header := size<<3 | kind<<1
	if isLast {
		header |= 1
	}
	return append(dst, byte(header), byte(header>>8), byte(header>>16))
}
