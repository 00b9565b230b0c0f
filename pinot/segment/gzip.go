package segment

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/flate"
)

// deflater compresses parts of a deflate stream that can follow one another in any order: none points back before its
// start, and each ends on a byte boundary.
type deflater struct {
	// searcher looks for repeats. coder only has Huffman codes, and is several times as fast.
	searcher, coder *flate.Writer
	out             appender
}

// trialBytes of a long text decide how all of it is compressed.
const trialBytes = 16 << 10

// append reports false, and adds nothing, if data is long and would shrink by less than a tenth.
func (d *deflater) append(dst, data []byte) (_ []byte, deflated bool) {
	if len(data) < 8*trialBytes {
		return d.search(dst, data), true
	}
	if d.coder == nil {
		d.coder, _ = flate.NewWriter(nil, flate.HuffmanOnly) // the level is valid
	}
	var searched, coded int
	for _, start := range []int{len(data) / 4, len(data) / 4 * 3} {
		trial := data[start : start+trialBytes/2]
		searched, coded = searched+len(d.search(dst, trial))-len(dst), coded+len(d.run(d.coder, dst, trial))-len(dst)
	}
	switch {
	case 10*min(searched, coded) > 9*trialBytes:
		return dst, false
	case 5*searched < 4*coded:
		return d.search(dst, data), true
	default:
		return d.run(d.coder, dst, data), true
	}
}

func (d *deflater) search(dst, data []byte) []byte {
	if d.searcher == nil {
		d.searcher, _ = flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	}
	return d.run(d.searcher, dst, data)
}

func (d *deflater) run(writer *flate.Writer, dst, data []byte) []byte {
	d.out = dst
	writer.Reset(&d.out)
	_, _ = writer.Write(data) // into memory
	_ = writer.Flush()
	dst, d.out = d.out, nil
	return dst
}

// gzipWriter joins such parts into one gzip member (Pinot reads no more). What would not shrink goes between them
// as stored blocks. An error is kept by the buffer until finish.
type gzipWriter struct {
	out       *bufio.Writer
	counter   countingWriter
	deflater  deflater
	crc, size uint32
}

const (
	gzipHeader    = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	lastBlock     = "\x01\x00\x00\xff\xff"
	outputBuffer  = 256 << 10
	maxStoredSize = math.MaxUint16
)

func (g *gzipWriter) start(out io.Writer) {
	if g.out == nil {
		g.out = bufio.NewWriterSize(nil, outputBuffer)
	}
	g.counter, g.crc, g.size = countingWriter{out: out}, 0, 0
	g.out.Reset(&g.counter)
	_, _ = g.out.WriteString(gzipHeader)
}

func (g *gzipWriter) add(data []byte) {
	g.crc, g.size = crc32.Update(g.crc, crc32.IEEETable, data), g.size+uint32(len(data))
	_, _ = g.out.Write(g.deflater.search(g.out.AvailableBuffer(), data))
}

func (g *gzipWriter) addIndex(index index, data []byte) {
	g.crc, g.size = joinCRCs(g.crc, index.crc, index.size), g.size+uint32(index.size)
	if index.deflated {
		_, _ = g.out.Write(data)
		return
	}
	for block := range slices.Chunk(data, maxStoredSize) {
		size := uint16(len(block))
		_, _ = g.out.Write(binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(append(g.out.AvailableBuffer(), 0), size), ^size))
		_, _ = g.out.Write(block)
	}
}

// finish returns the size of the member.
func (g *gzipWriter) finish() (int64, error) {
	_, _ = g.out.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte(lastBlock), g.crc), g.size))
	err := g.out.Flush()
	g.counter.out = nil
	return g.counter.count, err
}

// joinCRCs returns the CRC-32 of two texts, one after the other: the first's, times x for each bit of the second, plus
// the second's. A polynomial has x⁰ in its highest bit.
func joinCRCs(first, second uint32, secondSize int) uint32 {
	for power := uint32(1) << (31 - 8); secondSize > 0; secondSize, power = secondSize>>1, multiplyCRCs(power, power) {
		if secondSize&1 == 1 {
			first = multiplyCRCs(first, power)
		}
	}
	return first ^ second
}

func multiplyCRCs(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.IEEE*(b&1)
	}
	return product
}

type countingWriter struct {
	out   io.Writer
	count int64
}

func (w *countingWriter) Write(data []byte) (int, error) {
	n, err := w.out.Write(data)
	w.count += int64(n)
	return n, err
}
