package segment

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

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
	// space holds the raw chunk that is being read.
	space []byte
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
	var bitmap roaring.Bitmap
	if bitmap.UnmarshalBinary(c.index(nullVectorIndex)) != nil || bitmap.Validate() != nil {
		c.damaged = true
		return
	}
	bitmap.Iterate(func(row uint32) bool {
		if c.damaged = c.damaged || int(row) >= c.rows; !c.damaged {
			c.nulls[row] = true
		}
		return !c.damaged
	})
}

// dictionary returns the way from an id to its stored value.
func (c *columnReader) dictionary() func(id int) []byte {
	dictionary, t := c.index(dictionaryIndex), c.into.Type
	if t.Storage() != batch.InText {
		return func(id int) []byte { return c.cut(dictionary, id*widthOf(t), widthOf(t)) }
	}
	if bytes.HasPrefix(dictionary, []byte(".vl;\x00\x00\x00\x01")) {
		offsets := c.int32At(dictionary, 12)
		return func(id int) []byte {
			start := c.int32At(dictionary, offsets+4*id)
			return c.cut(dictionary, start, c.int32At(dictionary, offsets+4*id+4)-start)
		}
	}
	// Pinot pads text to one width. Its earliest releases did so with %, which cannot be told from a value's own.
	width, isText := c.property("lengthOfEachEntry"), t == batch.String || t == batch.JSON
	c.damaged = c.damaged || width > len(dictionary) || isText && !strings.HasSuffix(c.settings["segment.padding.character"], `\u0000`)
	return func(id int) []byte {
		value := c.cut(dictionary, id*width, width)
		if isText {
			value, _, _ = bytes.Cut(value, []byte{0})
		}
		return value
	}
}

func (c *columnReader) readWithDictionary() {
	valueOf, forward, width := c.dictionary(), c.index(forwardIndex), c.property("bitsPerElement")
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
	// Pinot 1.x has a second layout, which does not start with 0.
	if c.damaged = c.damaged || c.int32At(forward, 0) != 0 || c.rows == 0 || values < c.rows || values > 8*len(forward); c.damaged {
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
