package serverquery

// This file reads Pinot's DataTableImplV3 (0.11) and DataTableImplV4 (1.x). Numbers are big-endian, and a text is its
// length and its UTF-8.
//
//	header      version, rows, columns, then the start and length of each part below
//	exceptions  count, then a code and a text each
//	strings     V3: count of columns, then each one's name, count, and pairs of id and text; V4: count, then texts
//	schema      count, the names, the types
//	fixed       row after row: a number, a string's id, or a start and length in the variable part
//	variable    lists, decimals and bytes

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// Table is a server's answer to a selection. Without rows it may have no columns either.
type Table struct {
	Columns []string
	Rows    int

	version, rowSize int
	types            []string
	offsets          []int
	fixed, variable  []byte
	// strings maps ids to texts by column name; V4 has one dictionary, under "".
	strings map[string]map[int]string
}

// refusalError is an exception that the server put in its answer.
type refusalError string

func (e refusalError) Error() string { return string(e) }

var errDamaged = errors.New("it is cut short or damaged")

// cursor reads on past the end, giving zeros, and remembers that it did.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) take(size int) []byte {
	if size < 0 || size > len(c.rest) {
		c.rest, c.failed = nil, true
		return nil
	}
	taken := c.rest[:size]
	c.rest = c.rest[size:]
	return taken
}

func (c *cursor) int() int {
	if b := c.take(4); len(b) == 4 {
		return int(int32(binary.BigEndian.Uint32(b)))
	}
	return 0
}

func (c *cursor) long() int64 { return int64(c.int())<<32 | int64(uint32(c.int())) }

func (c *cursor) text() string { return string(c.take(c.int())) }

// count reads how many items follow, each of four bytes or more.
func (c *cursor) count() int {
	n := c.int()
	if n < 0 || n > len(c.rest)/4 {
		c.rest, c.failed = nil, true
		return 0
	}
	return n
}

// Decode reads a DataTable, which goes on using data.
func Decode(data []byte) (*Table, error) {
	header := cursor{rest: data}
	t := &Table{version: header.int(), Rows: header.int(), strings: map[string]map[int]string{}}
	if t.version != 3 && t.version != 4 {
		return nil, fmt.Errorf("it has version %d, not 3 or 4", t.version)
	}
	header.int()
	part := func() *cursor {
		whole := cursor{rest: data}
		whole.take(header.int())
		content := whole.take(header.int())
		header.failed = header.failed || whole.failed
		return &cursor{rest: content}
	}
	exceptions, dictionary, schema := part(), part(), part()
	t.fixed, t.variable = part().rest, part().rest
	if len(exceptions.rest) > 0 && exceptions.count() > 0 {
		exceptions.int()
		return nil, refusalError(exceptions.text())
	}
	if len(dictionary.rest) > 0 {
		t.readStrings(dictionary)
	}
	if len(schema.rest) > 0 {
		t.readSchema(schema)
	}
	if header.failed || exceptions.failed || dictionary.failed || schema.failed || t.Rows < 0 || t.Rows > 0 && t.rowSize == 0 || t.Rows*t.rowSize > len(t.fixed) {
		return nil, errDamaged
	}
	return t, nil
}

func (t *Table) readStrings(c *cursor) {
	if t.version == 4 {
		t.strings[""] = map[int]string{}
		for id := range c.count() {
			t.strings[""][id] = c.text()
		}
		return
	}
	for range c.count() {
		column, texts := c.text(), map[int]string{}
		for range c.count() {
			id := c.int()
			texts[id] = c.text()
		}
		t.strings[column] = texts
	}
}

func (t *Table) readSchema(c *cursor) {
	for range c.count() {
		t.Columns = append(t.Columns, c.text())
	}
	for range t.Columns {
		kind, size := c.text(), 8
		if kind == "INT" || kind == "BOOLEAN" || kind == "STRING" || kind == "JSON" || kind == "FLOAT" && t.version == 4 {
			size = 4
		}
		t.types, t.offsets, t.rowSize = append(t.types, kind), append(t.offsets, t.rowSize), t.rowSize+size
	}
}

func (t *Table) cell(row, column int) cursor {
	return cursor{rest: t.fixed[row*t.rowSize+t.offsets[column]:]}
}

// Int returns a cell of an INT column.
func (t *Table) Int(row, column int) int {
	c := t.cell(row, column)
	return c.int()
}

// Text spells a cell: a TIMESTAMP in RFC 3339, BYTES in hex, a list in brackets. What cannot be read is "?".
func (t *Table) Text(row, column int) string {
	c := t.cell(row, column)
	kind, isList := strings.CutSuffix(t.types[column], "_ARRAY")
	if !isList && kind != "BIG_DECIMAL" && (kind != "BYTES" || t.version == 3) {
		return t.scalar(&c, kind, column)
	}
	content := cursor{rest: t.variable}
	content.take(c.int())
	switch length := c.int(); {
	case isList:
		var items []string
		for i := 0; i < length && len(content.rest) > 0; i++ {
			items = append(items, t.scalar(&content, kind, column))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case kind == "BYTES":
		return hex.EncodeToString(content.take(length))
	default:
		return decimal(content.take(length))
	}
}

func (t *Table) scalar(c *cursor, kind string, column int) string {
	switch kind {
	case "INT":
		return strconv.Itoa(c.int())
	case "BOOLEAN":
		return strconv.FormatBool(c.int() != 0)
	case "LONG":
		return strconv.FormatInt(c.long(), 10)
	case "TIMESTAMP":
		return time.UnixMilli(c.long()).UTC().Format(time.RFC3339Nano)
	case "FLOAT":
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(c.int()))), 'g', -1, 32)
	case "DOUBLE":
		return strconv.FormatFloat(math.Float64frombits(uint64(c.long())), 'g', -1, 64)
	case "STRING", "JSON", "BYTES":
		if t.version == 3 {
			return t.strings[t.Columns[column]][c.int()]
		}
		return t.strings[""][c.int()]
	default:
		c.int()
		return "?"
	}
}

// decimal reads two bytes of scale and the unscaled value in two's complement.
func decimal(data []byte) string {
	if len(data) < 3 {
		return "?"
	}
	scale, digits := int(int16(binary.BigEndian.Uint16(data))), data[2:]
	unscaled := new(big.Int).SetBytes(digits)
	if digits[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	if scale < 0 {
		return unscaled.String() + "E+" + strconv.Itoa(-scale)
	}
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
