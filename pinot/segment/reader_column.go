package segment

import (
	"encoding/binary"
	"math"

	"github.com/klauspost/compress/zstd"

	"decant/batch"
)

// columnReader undoes the layouts that the other files describe. A read out of bounds gives zeros and sets damaged,
// which ends every loop.
type columnReader struct {
	*Reader
	name    string
	into    *batch.Vector
	nulls   []bool
	damaged bool
}

func (c *columnReader) cut(data []byte, from, size int) []byte {
	if from < 0 || size < 0 || from > len(data) || size > len(data)-from {
		c.damaged = true
		return nil
	}
	return data[from : from+size]
}

func (c *columnReader) int32At(data []byte, at int) int {
	if word := c.cut(data, at, 4); word != nil {
		return int(int32(binary.BigEndian.Uint32(word)))
	}
	return 0
}

func (c *columnReader) index(kind string) []byte {
	key := c.name + "." + kind
	return c.cut(c.files[indexesFile], c.number(key+".startOffset")+8, c.number(key+".size")-8)
}

func (c *columnReader) property(key string) int { return c.number("column." + c.name + "." + key) }

// reading reports whether rows remain. A small index can stand for a huge column, so the size is watched too.
func (c *columnReader) reading() bool {
	c.damaged = c.damaged || c.into.Size() > maxColumnBytes
	return !c.damaged && c.into.Rows() < c.rows
}

// skipNull adds the next row if it is null, in place of its stand-in.
func (c *columnReader) skipNull() bool {
	null := c.nulls[c.into.Rows()]
	if null {
		c.into.AddNullRow()
	}
	return null
}

func (c *columnReader) addSingle(stored []byte) {
	if !c.skipNull() {
		c.add(stored)
		c.into.EndRow()
	}
}

// add is the reverse of appendValue.
func (c *columnReader) add(stored []byte) {
	switch v := c.into; {
	case v.Type == batch.BigDecimal && len(stored) > 2 && stored[0] < 0x80:
		v.Text = appendDecimalText(v.Text, stored)
		v.EndText()
	case v.Type == batch.BigDecimal || v.Type.Storage() != batch.InText && len(stored) != widthOf(v.Type):
		c.damaged = true
	case v.Type.Storage() == batch.InText:
		v.AddText(stored)
	case v.Type == batch.Float:
		v.AddFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(stored))))
	case v.Type == batch.Double:
		v.AddFloat(math.Float64frombits(binary.BigEndian.Uint64(stored)))
	case len(stored) == 4:
		v.AddInt(int64(int32(binary.BigEndian.Uint32(stored))))
	default:
		v.AddInt(int64(binary.BigEndian.Uint64(stored)))
	}
}

func (c *columnReader) readNulls() {
	bitmap, le := c.index(nullVectorIndex), binary.LittleEndian
	word := func(at int) int {
		if data := c.cut(bitmap, at, 4); data != nil {
			return int(le.Uint32(data))
		}
		return 0
	}
	mark := func(row int) {
		if c.damaged = c.damaged || row >= c.rows; !c.damaged {
			c.nulls[row] = true
		}
	}
	for i, containers := 0, word(4); i < containers && !c.damaged; i++ {
		header, start := word(8+4*i), word(8+4*(containers+i))
		first, count := header&0xFFFF*rowsPerContainer, header>>16+1
		if count <= maxListedRows {
			for rows := c.cut(bitmap, start, 2*count); len(rows) > 0; rows = rows[2:] {
				mark(first + int(le.Uint16(rows)))
			}
			continue
		}
		bits := c.cut(bitmap, start, rowsPerContainer/8)
		for row := range 8 * len(bits) {
			if bits[row/8]>>(row%8)&1 != 0 {
				mark(first + row)
			}
		}
	}
}

func (c *columnReader) readWithDictionary() {
	dictionary, forward, width := c.index(dictionaryIndex), c.index(forwardIndex), c.property("bitsPerElement")
	valueOf := func(id int) []byte {
		if t := c.into.Type; t.Storage() != batch.InText {
			return c.cut(dictionary, id*widthOf(t), widthOf(t))
		}
		start := c.int32At(dictionary, variableHeaderSize+4*id)
		return c.cut(dictionary, start, c.int32At(dictionary, variableHeaderSize+4*id+4)-start)
	}
	switch {
	case width < 1 || width > 31:
		c.damaged = true
	case c.into.MultiValue:
		c.readLists(forward, width, valueOf)
	case c.settings["column."+c.name+".isSorted"] == "true":
		for id := 0; c.reading(); id++ {
			for last, value := c.int32At(forward, 8*id+4), valueOf(id); c.reading() && c.into.Rows() <= last; {
				c.addSingle(value)
			}
		}
	default:
		for c.reading() {
			c.addSingle(valueOf(c.packedAt(forward, c.into.Rows(), width)))
		}
	}
}

func (c *columnReader) packedAt(packed []byte, i, width int) int {
	from, to := i*width, (i+1)*width
	var bits uint64
	for _, b := range c.cut(packed, from/8, (to+7)/8-from/8) {
		bits = bits<<8 | uint64(b)
	}
	return int(bits >> (-to & 7) & (1<<width - 1))
}

func (c *columnReader) readLists(forward []byte, width int, valueOf func(id int) []byte) {
	values := c.property("totalNumberOfEntries")
	if c.damaged = c.damaged || c.rows == 0 || values < c.rows || values > 8*len(forward); c.damaged {
		return
	}
	group := rowsPerGroup(values, c.rows)
	startsAt := 4 * ((c.rows + group - 1) / group)
	starts := c.cut(forward, startsAt, (values+7)/8)
	packed := c.cut(forward, startsAt+len(starts), len(forward)-startsAt-len(starts))
	for from, to := 0, 1; from < values && c.reading(); from, to = to, to+1 {
		for to < values && c.packedAt(starts, to, 1) == 0 {
			to++
		}
		if !c.skipNull() {
			for i := from; i < to && c.reading(); i++ {
				c.add(valueOf(c.packedAt(packed, i, width)))
			}
			c.into.EndRow()
		}
	}
}

func (c *columnReader) readRaw() {
	forward := c.index(forwardIndex)
	chunks, rowsPerChunk, codec := c.int32At(forward, 4), c.int32At(forward, 8), c.int32At(forward, 20)
	startOf := func(chunk int) int {
		if chunk == chunks {
			return len(forward)
		}
		return c.int32At(forward, rawHeaderSize+8*chunk+4) // No index reaches the high half of an offset.
	}
	var space []byte
	for i := 0; i < chunks && c.reading(); i++ {
		chunk := c.cut(forward, startOf(i), startOf(i+1)-startOf(i))
		if codec == zstandard {
			space = c.decompress(chunk, space[:0])
			chunk = space
		}
		for row := 0; row < rowsPerChunk && c.reading(); row++ {
			if t := c.into.Type; t.Storage() != batch.InText && !c.into.MultiValue {
				c.addSingle(c.cut(chunk, row*widthOf(t), widthOf(t)))
				continue
			}
			start, end := c.int32At(chunk, 4*row), len(chunk)
			if row+1 < rowsPerChunk && c.into.Rows()+1 < c.rows {
				end = c.int32At(chunk, 4*row+4)
			}
			if entry := c.cut(chunk, start, end-start); c.into.MultiValue {
				c.addRawList(entry)
			} else {
				c.addSingle(entry)
			}
		}
	}
}

func (c *columnReader) addRawList(entry []byte) {
	if c.skipNull() {
		return
	}
	count, at, isText := c.int32At(entry, 0), 4, c.into.Type.Storage() == batch.InText
	if isText {
		at += 4 * count
	}
	for i := 0; i < count && !c.damaged; i++ {
		size := widthOf(c.into.Type)
		if isText {
			size = c.int32At(entry, 4+4*i)
		}
		c.add(c.cut(entry, at, size))
		at += size
	}
	c.into.EndRow()
}

func (c *columnReader) decompress(chunk, dst []byte) []byte {
	var err error
	if c.zstd == nil {
		c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxColumnBytes))
	}
	if err == nil {
		dst, err = c.zstd.DecodeAll(chunk, dst)
	}
	c.damaged = c.damaged || err != nil
	return dst
}
