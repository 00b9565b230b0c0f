package staging

import (
	"bufio"
	"bytes"
	"cmp"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"

	"decant/batch"
)

// Block is rows of one input, day and partition, compressed, in a file that other processes can read. An export has its
// blocks in the order of partitions and days, so that what one segment needs of it lies together.
type Block struct {
	file           string
	offset, length int64
	checksum       uint32

	input          int
	day, partition int64
	rows           int
	bytes          int64
}

// sectionWords is how many numbers describe one column at the end of a block.
const sectionWords = 5

// exporter writes blocks to one file.
type exporter struct {
	out     io.Writer
	file    string
	written int64
	// columns have the types of the staged ones.
	columns     []batch.Vector
	raw         bytes.Buffer
	buffer      *bufio.Writer
	compression []byte
}

func newExporter(out io.Writer, file string, columns []batch.Vector) *exporter {
	e := &exporter{out: out, file: file, columns: columns}
	e.buffer = bufio.NewWriter(&e.raw)
	return e
}

// Export writes a finished Lane's rows to out, which will be known by the name file. The columns are empty vectors of
// the staged types.
func (l *Lane) Export(out io.Writer, file string, columns []batch.Vector) ([]Block, error) {
	pieces := slices.Clone(l.pieces)
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.day, b.day)) })
	e := newExporter(out, file, columns)
	var blocks []Block
	for len(pieces) > 0 {
		first, end := pieces[0], 1
		for size := first.bytes; end < len(pieces) && size < runBytes; end++ {
			p := pieces[end]
			if size += p.bytes; p.input != first.input || p.day != first.day || p.partition != first.partition {
				break
			}
		}
		block, err := e.write(pieces[:end])
		if err != nil {
			return nil, err
		}
		blocks, pieces = append(blocks, block), pieces[end:]
	}
	return blocks, nil
}

// write lays the pieces out as one run, followed by its sections.
func (e *exporter) write(pieces []piece) (Block, error) {
	block := Block{file: e.file, offset: e.written, input: pieces[0].input, day: pieces[0].day, partition: pieces[0].partition}
	for _, p := range pieces {
		block.rows, block.bytes = block.rows+p.to-p.from, block.bytes+p.bytes
	}
	e.raw.Reset()
	cut, lane := Cut{Rows: int64(block.rows), pieces: pieces}, Lane{out: e.buffer}
	sections := make([]int64, 0, sectionWords*len(e.columns))
	for i := range e.columns {
		v := &e.columns[i]
		v.Reset(v.Type, v.MultiValue)
		if err := cut.Read(i, v); err != nil {
			return Block{}, err
		}
		s := lane.writeColumn(v)
		sections = append(sections, s.nulls, s.rowEnds, s.ends, s.values, s.textBytes)
	}
	lane.write(bytesOf(sections))
	_ = e.buffer.Flush() // into memory
	e.compression = snappy.Encode(e.compression[:cap(e.compression)], e.raw.Bytes())
	block.length, block.checksum = int64(len(e.compression)), crc32.ChecksumIEEE(e.compression)
	e.written += block.length
	_, err := e.out.Write(e.compression)
	return block, err
}

// Import returns a Lane of exported rows. Plan takes it like any other, but a Cut
// with such rows cannot be read: it is exported, and its Order fetched.
func Import(blocks []Block) *Lane {
	l := &Lane{pieces: make([]piece, len(blocks))}
	for i := range blocks {
		b := &blocks[i]
		r := &run{rows: b.rows, start: b.offset, block: b}
		l.pieces[i] = piece{run: r, input: b.input, day: b.day, partition: b.partition, to: b.rows, bytes: b.bytes}
	}
	return l
}

// Order is a Cut in plain values, with all its rows in exports.
type Order struct {
	rows, bytes       int64
	firstDay, lastDay int64
	inputs            []InputRows
	stretches         []stretch
}

type stretch struct {
	block    Block
	from, to int
}

// IsLocal reports whether this process holds any of the Cut's rows.
func (c *Cut) IsLocal() bool {
	return slices.ContainsFunc(c.pieces, func(p piece) bool { return p.run.block == nil })
}

// IsImported reports whether any of the Cut's rows are in another process's export.
func (c *Cut) IsImported() bool {
	return slices.ContainsFunc(c.pieces, func(p piece) bool { return p.run.block != nil })
}

// Export is Lane.Export for those of the Cut's rows that this process holds. It writes nothing unless IsLocal.
func (c *Cut) Export(out io.Writer, file string, columns []batch.Vector) (Order, error) {
	order := Order{rows: c.Rows, bytes: c.Bytes, firstDay: c.FirstDay, lastDay: c.LastDay, inputs: c.Inputs}
	e := newExporter(out, file, columns)
	for _, p := range c.pieces {
		if p.run.block != nil {
			order.stretches = append(order.stretches, stretch{block: *p.run.block, from: p.from, to: p.to})
			continue
		}
		block, err := e.write([]piece{p})
		if err != nil {
			return Order{}, err
		}
		order.stretches = append(order.stretches, stretch{block: block, to: block.rows})
	}
	return order, nil
}
