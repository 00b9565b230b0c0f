package segment

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"decant/batch"
	"decant/problem"
)

// Encoded is one column of a segment: its indexes, compressed as the archive will hold them. The zero value is ready
// to be filled, and its buffer is reused.
type Encoded struct {
	metadata columnMetadata
	rows     int
	// start and end bound a time column.
	start, end int64
	indexes    []index
	data       []byte
}

// Encoder does nearly all the work of writing a segment, so that several can share one by its columns. The zero value
// is ready. It keeps its buffers from one column to the next, and is not safe for concurrent use.
type Encoder struct {
	cleaner    cleaner
	dictionary dictionary
	raw        rawEncoder
	deflater   deflater
	// plain is an index before it is deflated.
	plain []byte
}

// Encode replaces the content of into with a column, as Writer.Add takes it. Only the time column has instants: the
// TIMESTAMP that each of its values stands for.
func (e *Encoder) Encode(into *Encoded, column Column, v, instants *batch.Vector) error {
	if err := admit(column, v); err != nil {
		return err
	}
	stored, err := e.cleaner.clean(column, v)
	if err != nil {
		return err
	}
	*into = Encoded{metadata: describe(column, stored), rows: v.Rows(), indexes: into.indexes[:0], data: into.data[:0]}
	if instants != nil {
		if into.start, into.end, err = timeRangeOf(column.Name, instants); err != nil {
			return err
		}
	}
	if column.Raw {
		err = e.addRaw(into, stored)
	} else {
		err = e.addWithDictionary(into, stored)
	}
	if err == nil && stored != v && stored.HasNulls() {
		e.plain, into.metadata.nulls = appendNullVector(e.begin(0), stored.Nulls)
		e.deflate(into, nullVectorIndex)
	}
	return err
}

// maxColumnBytes keeps every offset within the 32 bits that Pinot gives it.
const maxColumnBytes = 1 << 30

func admit(column Column, v *batch.Vector) error {
	switch {
	case !isPlainName(column.Name):
		return problem.New(problem.Invalid, "Pinot cannot load a column named %q. Keep to ASCII letters, digits and underscores.", column.Name)
	case v.Rows() == 0:
		return fmt.Errorf("column %s has no rows", column.Name)
	case !v.MultiValue && v.Values() != v.Rows():
		return fmt.Errorf("column %s has %d values in %d rows", column.Name, v.Values(), v.Rows())
	case v.Size() > maxColumnBytes:
		return problem.New(problem.Limit, "Column %s has more than %d MB in one segment. Make segments smaller.", column.Name, maxColumnBytes>>20)
	}
	return Check(column, v.Type, v.MultiValue)
}

// timeRangeOf leaves nulls out, since their stand-in, the year 1970, would have Pinot refuse the segment.
func timeRangeOf(name string, v *batch.Vector) (start, end int64, err error) {
	if v.Type != batch.Timestamp {
		return 0, 0, problem.New(problem.Invalid, "The time column %s must be a TIMESTAMP. Change its type, or choose another.", name)
	}
	start, end = math.MaxInt64, math.MinInt64
	for row, at := range v.Ints {
		if !v.Nulls[row] {
			start, end = min(start, at), max(end, at)
		}
	}
	if start > end {
		return 0, 0, problem.New(problem.BadInput, "The time column %s is empty in every row of a segment. Give it a default, or choose another.", name)
	}
	for _, at := range []int64{start, end} {
		if at < MinTime || at > MaxTime {
			return 0, 0, problem.New(problem.BadInput, "The time column %s holds %s, and Pinot takes only 1971 to 2070 there. Choose another time column, or none.",
				name, time.UnixMilli(at).UTC().Format(time.DateOnly))
		}
	}
	return start, end, nil
}

// begin returns the start of an index of about the given size, which the caller completes and leaves in e.plain.
func (e *Encoder) begin(size int) []byte {
	return binary.BigEndian.AppendUint64(batch.Resize(e.plain, 8+size)[:0], indexMarker)
}

// deflate adds the index in e.plain.
func (e *Encoder) deflate(into *Encoded, kind string) {
	var deflated bool
	if into.data, deflated = e.deflater.append(slices.Grow(into.data, len(e.plain)/2), e.plain); !deflated {
		into.data = append(into.data, e.plain...)
	}
	into.indexes = append(into.indexes, index{kind: kind, size: len(e.plain), crc: crc32.ChecksumIEEE(e.plain), end: len(into.data), deflated: deflated})
}

func (e *Encoder) addWithDictionary(into *Encoded, v *batch.Vector) error {
	d, column := &e.dictionary, &into.metadata
	d.build(v)
	if !d.isValidText(v) {
		return fmt.Errorf("column %s holds text that is not UTF-8", column.Name)
	}
	column.cardinality = len(d.examples)
	column.setBounds(v, int(d.examples[0]), int(d.examples[len(d.examples)-1]))
	e.plain, column.entrySize = d.appendTo(e.begin(d.sizeOf(v)), v)
	e.deflate(into, dictionaryIndex)

	switch width := bitsPerID(column.cardinality); {
	case v.MultiValue:
		e.plain = appendMultiValue(e.begin(0), d.ids, v.RowEnds, width)
	case slices.IsSorted(d.ids):
		e.plain, column.sorted = appendSorted(e.begin(8*column.cardinality), d.ids), true
	default:
		e.plain = appendPacked(e.begin(len(d.ids)*width/8), d.ids, width)
	}
	e.deflate(into, forwardIndex)
	return nil
}

func (e *Encoder) addRaw(into *Encoded, v *batch.Vector) (err error) {
	column := &into.metadata
	// Without bounds a range index on numbers fails the load. Text is not worth a pass to find them.
	if v.Type.Storage() != batch.InText || v.Type == batch.BigDecimal {
		least, greatest := extremes(v)
		column.setBounds(v, least, greatest)
	}
	var known bool
	if e.raw.codec, known = codecOf(cmp.Or(column.Codec, Codec(v.Type, v.MultiValue))); !known {
		return fmt.Errorf("column %s has the unknown codec %s", column.Name, column.Codec)
	}
	if e.raw.codec != zstandard {
		if e.plain, err = e.raw.append(e.begin(v.Size()), v); err == nil {
			e.deflate(into, forwardIndex)
		}
		return err
	}
	into.data, err = e.raw.append(binary.BigEndian.AppendUint64(batch.Resize(into.data, v.Size()/2)[:0], indexMarker), v)
	into.indexes = append(into.indexes, index{kind: forwardIndex, size: len(into.data), crc: crc32.ChecksumIEEE(into.data), end: len(into.data)})
	return err
}
