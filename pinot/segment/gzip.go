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

// gzipWriter writes one gzip member (Pinot reads no more) that spends no time on what is already compressed:
// such data goes between the deflater's blocks as stored blocks.
type gzipWriter struct {
	// density describes the data of the next Write.
	density density

	out       *bufio.Writer
	counter   countingWriter
	deflater  *flate.Writer
	crc, size uint32
}

const (
	gzipHeader    = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	outputBuffer  = 256 << 10
	maxStoredSize = math.MaxUint16
)

func (g *gzipWriter) start(out io.Writer) (err error) {
	if g.deflater == nil {
		g.out = bufio.NewWriterSize(nil, outputBuffer)
		if g.deflater, err = flate.NewWriter(nil, flate.BestSpeed); err != nil {
			return err
		}
	}
	g.counter, g.crc, g.size, g.density = countingWriter{out: out}, 0, 0, compressible
	g.out.Reset(&g.counter)
	g.deflater.Reset(g.out)
	_, err = g.out.WriteString(gzipHeader)
	return err
}

func (g *gzipWriter) Write(data []byte) (int, error) {
	g.crc, g.size = crc32.Update(g.crc, crc32.IEEETable, data), g.size+uint32(len(data))
	if g.density == compressible {
		return g.deflater.Write(data)
	}
	// Flush ends on a byte boundary. Reset keeps later blocks from pointing back past bytes the deflater never saw.
	if err := g.deflater.Flush(); err != nil {
		return 0, err
	}
	g.deflater.Reset(g.out)
	for block := range slices.Chunk(data, maxStoredSize) {
		size := uint16(len(block))
		header := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(append(g.out.AvailableBuffer(), 0), size), ^size)
		if _, err := g.out.Write(header); err != nil {
			return 0, err
		}
		if _, err := g.out.Write(block); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// finish returns the size of the member.
func (g *gzipWriter) finish() (int64, error) {
	if err := g.deflater.Close(); err != nil {
		return 0, err
	}
	if _, err := g.out.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, g.crc), g.size)); err != nil {
		return 0, err
	}
	err := g.out.Flush()
	g.counter.out = nil
	return g.counter.count, err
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
