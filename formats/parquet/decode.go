package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/problem"
)

var errShortPage = errors.New("a page has fewer values than it says")

// decodeValues decodes the values of the current page, whose levels are known.
func (c *column) decodeValues(encoding format.Encoding, data []byte) (err error) {
	count := c.entries
	if c.maxDefined > 0 {
		count = bytes.Count(c.defined, []byte{c.maxDefined})
	}
	c.page = values{offsets: c.page.offsets[:0]}
	c.indexed = encoding == format.PlainDictionary || encoding == format.RLEDictionary //nolint:staticcheck // files still use the old name
	switch {
	case count == 0:
		return nil
	case encoding == format.Plain:
		return c.decodePlain(data, count)
	case len(data) == 0:
		return errShortPage
	case c.indexed:
		var greatest uint32
		if c.indexes, greatest, err = decodeRuns(c.indexes, data[1:], int(data[0]), count); err == nil && int(greatest) >= len(c.dictionaryKinds) {
			return errors.New("a value is missing from its dictionary")
		}
		return err
	case encoding == format.RLE && c.physical == format.Boolean:
		c.decoded, _, err = decodeRuns(c.decoded, data[min(4, len(data)):], 1, count)
		c.page.data = c.decoded
		return err
	case encoding == format.ByteStreamSplit && c.width > 0:
		return c.decodeSplit(data, count)
	case encoding == format.DeltaBinaryPacked && (c.physical == format.Int32 || c.physical == format.Int64):
		return c.decodeDeltaIntegers(data, count)
	case encoding == format.DeltaLengthByteArray && c.width == 0, encoding == format.DeltaByteArray:
		return c.decodeDeltaBytes(encoding, data, count)
	}
	return problem.New(problem.BadInput, "it uses the Parquet encoding %s, which Decant does not read. Write it with the default encodings.", encoding)
}

// lengthSize is that of the length before a plain byte array.
const lengthSize = 4

// decodePlain leaves the values where they are, since a page can be large.
func (c *column) decodePlain(data []byte, count int) error {
	c.page = values{data: data, offsets: c.page.offsets[:0]}
	switch {
	case count < 0 || count > 8*len(data):
		return errShortPage
	case c.physical == format.Boolean:
		c.decoded = batch.Resize(c.decoded, count)
		for i := range c.decoded {
			c.decoded[i] = data[i/8] >> (i % 8) & 1
		}
		c.page.data = c.decoded
	case count*cmp.Or(c.width, lengthSize) > len(data):
		return errShortPage
	case c.width == 0:
		offsets, end := batch.Resize(c.page.offsets, count+1), 0
		for i := range count {
			if len(data)-end < lengthSize {
				return errShortPage
			}
			offsets[i] = uint32(end)
			end += lengthSize + int(binary.LittleEndian.Uint32(data[end:]))
		}
		if end > len(data) {
			return errShortPage
		}
		offsets[count] = uint32(end)
		c.page.offsets, c.page.gap = offsets, lengthSize
	}
	return nil
}

func (c *column) decodeSplit(data []byte, count int) error {
	if len(data) != count*c.width {
		return errShortPage
	}
	c.decoded = batch.Resize(c.decoded, len(data))
	for stream := range c.width {
		for i, b := range data[stream*count : (stream+1)*count] {
			c.decoded[i*c.width+stream] = b
		}
	}
	c.page.data = c.decoded
	return nil
}

// deltaRun checks that the delta-packed run at the start of data has count values and returns its size. The library
// allocates for whatever count a run claims, so this comes first.
func deltaRun(data []byte, count int) (size int, err error) {
	next := func() int {
		n, width := binary.Uvarint(data[min(size, len(data)):])
		if width <= 0 {
			err = errShortPage
		}
		size += max(width, 0)
		return int(min(n, 1<<31))
	}
	blockSize, miniBlocks, total, _ := next(), next(), next(), next()
	if total != count || miniBlocks == 0 || blockSize < miniBlocks {
		return 0, errShortPage
	}
	perMiniBlock := blockSize / miniBlocks
	for left := total - 1; left > 0 && err == nil; {
		if next(); size+miniBlocks > len(data) {
			return 0, errShortPage
		}
		widths := data[size : size+miniBlocks]
		size += miniBlocks
		for i := 0; i < miniBlocks && left > 0; i++ {
			size, left = size+int(widths[i])*perMiniBlock/8, left-perMiniBlock
		}
	}
	return min(size, len(data)), err
}

// deltaLengths decodes a run of lengths and returns what follows it.
func deltaLengths(data []byte, count int) (lengths []int32, rest []byte, err error) {
	size, err := deltaRun(data, count)
	if err != nil {
		return nil, nil, err
	}
	lengths, err = new(delta.BinaryPackedEncoding).DecodeInt32(nil, data[:size])
	if err == nil && (len(lengths) != count || slices.Min(lengths) < 0) {
		err = errShortPage
	}
	return lengths, data[size:], err
}

func (c *column) decodeDeltaIntegers(data []byte, count int) error {
	size, err := deltaRun(data, count)
	if err != nil {
		return err
	}
	var decoded any
	if c.physical == format.Int32 {
		decoded, err = new(delta.BinaryPackedEncoding).DecodeInt32(nil, data[:size])
	} else {
		decoded, err = new(delta.BinaryPackedEncoding).DecodeInt64(nil, data[:size])
	}
	if err != nil {
		return err
	}
	if c.decoded, err = binary.Append(c.decoded[:0], binary.LittleEndian, decoded); err == nil && len(c.decoded) != count*c.width {
		return errShortPage
	}
	c.page.data = c.decoded
	return err
}

// decodeDeltaBytes decodes byte arrays stored as lengths and bytes, and in DELTA_BYTE_ARRAY the length of the start
// that each shares with the one before.
func (c *column) decodeDeltaBytes(encoding format.Encoding, data []byte, count int) (err error) {
	var shared []int32
	if encoding == format.DeltaByteArray {
		if shared, data, err = deltaLengths(data, count); err != nil {
			return err
		}
	}
	lengths, data, err := deltaLengths(data, count)
	if err != nil {
		return err
	}
	page, previous := values{data: c.decoded[:0], offsets: append(c.page.offsets[:0], 0)}, 0
	for i, length := range lengths {
		start, prefix := len(page.data), 0
		if shared != nil {
			prefix = int(shared[i])
		}
		if int(length) > len(data) || prefix > start-previous || c.width > 0 && prefix+int(length) != c.width {
			return errShortPage
		}
		if start > source.MaxBlockBytes {
			return source.BlockTooLarge("a Parquet page", smallerPages)
		}
		page.data = append(append(page.data, page.data[previous:previous+prefix]...), data[:length]...)
		page.offsets, data, previous = append(page.offsets, uint32(len(page.data))), data[length:], start
	}
	c.page, c.decoded = page, page.data
	return c.meter.Expand(len(page.data) / 8)
}

func decodeLevels(dst, data []byte, highest byte, count int) ([]byte, error) {
	if highest == 0 || count == 0 {
		return dst[:0], nil
	}
	levels, greatest, err := decodeRuns(dst, data, bits.Len8(highest), count)
	if err == nil && greatest > highest {
		err = errors.New("a value is nested deeper than its schema")
	}
	return levels, err
}

// decodeOldLevels decodes the BIT_PACKED levels of early files, which fill each byte from its highest bit.
func decodeOldLevels(dst, data []byte, highest byte, count int) (levels, rest []byte, err error) {
	width := bits.Len8(highest)
	size := (count*width + 7) / 8
	if size > len(data) {
		return nil, nil, errShortPage
	}
	levels = dst[:0]
	for i := range count {
		var level byte
		for bit := i * width; bit < (i+1)*width; bit++ {
			level = level<<1 | data[bit/8]>>(7-bit%8)&1
		}
		levels = append(levels, level)
	}
	return levels, data[size:], nil
}

// decodeRuns decodes count values of the hybrid of run-length encoding and bit packing, and never more, whatever a
// run claims.
func decodeRuns[T byte | uint32](dst []T, data []byte, width, count int) (_ []T, greatest T, _ error) {
	if width > 32 {
		return nil, 0, fmt.Errorf("values are packed in %d bits", width)
	}
	dst = batch.Resize(dst, count)
	for rest := dst; len(rest) > 0; {
		header, n := binary.Uvarint(data)
		if n <= 0 || header < 2 || header >= 1<<32 {
			return nil, 0, errShortPage
		}
		data = data[n:]
		length := int(header >> 1)
		if header&1 == 0 {
			var word [4]byte
			size := (width + 7) / 8
			if copy(word[:size], data) < size {
				return nil, 0, errShortPage
			}
			run := rest[:min(length, len(rest))]
			run[0] = T(binary.LittleEndian.Uint32(word[:]))
			for filled := 1; filled < len(run); filled *= 2 {
				copy(run[filled:], run[:filled])
			}
			rest, data, greatest = rest[len(run):], data[size:], max(greatest, run[0])
			continue
		}
		run := rest[:min(8*length, len(rest))]
		if (len(run)*width+7)/8 > len(data) {
			return nil, 0, errShortPage
		}
		greatest = max(greatest, unpack(run, data, width))
		rest, data = rest[len(run):], data[min(length*width, len(data)):]
	}
	return dst, greatest, nil
}

// unpack fills run with values of so many bits each, lowest bit first, which data holds.
func unpack[T byte | uint32](run []T, data []byte, width int) (greatest T) {
	mask := uint64(1)<<width - 1
	for i := range run {
		bit := i * width
		rest := data[bit>>3:]
		if len(rest) < 8 {
			var padded [8]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		run[i] = T(binary.LittleEndian.Uint64(rest) >> (bit & 7) & mask)
		greatest = max(greatest, run[i])
	}
	return greatest
}
