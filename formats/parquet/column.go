package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/source"
)

// column walks the entries of one stored column, holding a page at a time. An entry is a value or a null.
// Its methods panic with an error on damage; Reader.Next recovers.
type column struct {
	scalar
	physical format.Type
	// width is the size of a value, or 0 for byte arrays.
	width                  int
	maxDefined, maxRepeats byte

	chunk
	buffers
	// dictionaryIsShort says that each of its values is valid text of its kind, and among the shortWords.
	dictionaryIsShort bool

	// The current page. Its values are either indexes into the dictionary or in page.
	entries, entry, value int
	indexed               bool
}

// values is a run of values: each of one width, or else between two offsets, after a gap.
type values struct {
	data    []byte
	offsets []uint32
	gap     uint32
}

func (v *values) at(i, width int) []byte {
	if width > 0 {
		return v.data[i*width : (i+1)*width]
	}
	return v.data[v.offsets[i]+v.gap : v.offsets[i+1]]
}

func newColumn(e *format.SchemaElement, n *node) (*column, error) {
	s, err := scalarOf(e)
	c := &column{scalar: s, physical: e.Type.V, maxDefined: n.defined, maxRepeats: n.repeats}
	switch c.physical {
	case format.Boolean:
		c.width = 1
	case format.Int32, format.Float:
		c.width = 4
	case format.Int64, format.Double:
		c.width = 8
	case format.Int96:
		c.width = 12
	case format.FixedLenByteArray:
		if c.width = int(e.TypeLength.V); c.width <= 0 || c.width > source.MaxRecordBytes {
			return nil, fmt.Errorf("a column has the width %d", c.width)
		}
	}
	return c, err
}

// more reports whether the row group has another entry, and loads its page.
func (c *column) more() bool {
	for c.entry == c.entries {
		if c.entriesLeft <= 0 {
			return false
		}
		if err := c.readPage(); err != nil {
			panic(err)
		}
	}
	return true
}

// levels returns the definition and repetition levels of the next entry, which must exist.
func (c *column) levels() (defined, repeats byte) {
	if !c.more() {
		panic(errors.New("a column has fewer values than the file has rows"))
	}
	if c.maxDefined > 0 {
		defined = c.defined[c.entry]
	}
	if c.maxRepeats > 0 {
		repeats = c.repeats[c.entry]
	}
	return defined, repeats
}

// continues reports whether the next entry adds to the list at the given repetition level.
func (c *column) continues(level byte) bool { return c.more() && c.repeats[c.entry] == level }

// appendNext appends the text of the next entry, whose page is loaded.
func (c *column) appendNext(dst []byte) ([]byte, batch.Kind) {
	c.entry++
	if c.maxDefined > 0 && c.defined[c.entry-1] != c.maxDefined {
		return dst, batch.NullCell
	}
	c.value++
	if c.indexed {
		i := c.indexes[c.value-1]
		return append(dst, c.dictionary.at(int(i), 0)...), c.dictionaryKinds[i]
	}
	return c.append(dst, c.page.at(c.value-1, c.width))
}

// appendFlat appends the cells of a flat column for the next rows, and reports whether all their text is UTF-8.
func (c *column) appendFlat(out *batch.Records, field, rows int) (valid bool) {
	valid = true
	for rows > 0 {
		c.levels()
		run := min(rows, c.entries-c.entry)
		switch {
		case c.indexed && c.dictionaryIsShort:
			c.appendShortWords(out, field, run)
		case !c.indexed && c.spell != nil && !c.bounded:
			c.appendSpelled(out, field, run)
		case !c.appendStretch(out, field, run):
			valid = c.appendRun(out, field, run) && valid
		}
		rows -= run
	}
	return valid
}

// appendRun is appendFlat within one page.
func (c *column) appendRun(out *batch.Records, field, rows int) (valid bool) {
	data, cells := out.Data, out.Columns[field]
	first, whole := len(data), true
	for range rows {
		start := len(data)
		var kind batch.Kind
		data, kind = c.appendNext(data)
		if len(data) > start {
			whole = whole && utf8.RuneStart(data[start])
			if len(data)-start > source.MaxRecordBytes || len(data) > source.MaxBlockBytes {
				panic(source.RecordTooLong(out.Lines[len(cells)]))
			}
		}
		cells = append(cells, batch.NewCell(kind, start, len(data)))
	}
	out.Data, out.Columns[field] = data, cells
	return c.kind != batch.StringCell || whole && utf8.Valid(data[first:])
}

// appendStretch is appendRun for plain strings. It copies them in one piece, with the lengths that stand between
// them. It declines unless they are UTF-8 and so short that each length is ASCII, which lets one check do for all.
func (c *column) appendStretch(out *batch.Records, field, rows int) bool {
	if c.indexed || c.page.gap == 0 || c.kind != batch.StringCell || c.spell != nil || c.document {
		return false
	}
	defined := c.definedAmong(rows)
	count := rows - bytes.Count(defined, []byte{0})
	offsets := c.page.offsets[c.value : c.value+count+1]
	stretch := c.page.data[offsets[0]:offsets[count]]
	if len(out.Data)+len(stretch) > source.MaxBlockBytes {
		return false
	}
	cells, shift, next := out.Columns[field], len(out.Data)-int(offsets[0]), 0
	var sizes int
	for row := range rows {
		if defined != nil && defined[row] == 0 {
			cells = append(cells, batch.Cell{})
			continue
		}
		start, end := shift+int(offsets[next]+lengthSize), shift+int(offsets[next+1])
		cells, sizes, next = append(cells, batch.NewCell(batch.StringCell, start, end)), sizes|(end-start), next+1
	}
	if sizes >= utf8.RuneSelf || !utf8.Valid(stretch) {
		return false
	}
	c.entry, c.value = c.entry+rows, c.value+count
	out.Data, out.Columns[field] = append(out.Data, stretch...), cells
	return true
}

// shortWord holds a value of a short dictionary, with its size in the last byte, so that a row costs one look at memory.
type shortWord [16]byte

const longestShortWord = len(shortWord{}) - 1

// appendShortWords is appendRun for a short dictionary. It copies as much for each value, and lets the next overwrite
// what is to spare.
func (c *column) appendShortWords(out *batch.Records, field, rows int) {
	const room = len(shortWord{})
	end, first := len(out.Data), len(out.Columns[field])
	data := slices.Grow(out.Data, rows*room)[:end+rows*room]
	out.Columns[field] = slices.Grow(out.Columns[field], rows)[:first+rows]
	cells, indexes, words, kind := out.Columns[field][first:], c.indexes[c.value:], c.shortWords, c.kind
	defined, next := c.definedAmong(rows), 0
	for row := range cells {
		if defined != nil && defined[row] == 0 {
			cells[row] = batch.Cell{}
			continue
		}
		word := &words[indexes[next]]
		*(*shortWord)(data[end : end+room]) = *word
		size := int(word[longestShortWord])
		cells[row] = batch.NewCell(kind, end, end+size)
		end, next = end+size, next+1
	}
	c.entry, c.value, out.Data = c.entry+rows, c.value+next, data[:end]
}

// definedAmong returns the levels of a flat column's next rows, of which 0 is a null, or nil if none is.
func (c *column) definedAmong(rows int) []byte {
	if c.maxDefined == 0 || bytes.IndexByte(c.defined[c.entry:c.entry+rows], 0) < 0 {
		return nil
	}
	return c.defined[c.entry : c.entry+rows]
}

// appendSpelled is appendRun for numbers and times, whose text is short and valid.
func (c *column) appendSpelled(out *batch.Records, field, rows int) {
	data, cells, raw := out.Data, out.Columns[field], c.page.data[c.value*c.width:]
	defined, width, next := c.definedAmong(rows), c.width, 0
	for row := range rows {
		if defined != nil && defined[row] == 0 {
			cells = append(cells, batch.Cell{})
			continue
		}
		start := len(data)
		data, next = c.spell(data, raw[next*width:][:width]), next+1
		cells = append(cells, batch.NewCell(c.kind, start, len(data)))
	}
	c.entry, c.value, out.Data, out.Columns[field] = c.entry+rows, c.value+next, data, cells
}
