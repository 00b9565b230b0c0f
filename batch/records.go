package batch

import (
	"math"
	"strconv"
)

// Kind is what the source itself says about one cell. Every cell is text, whatever its format.
type Kind uint8

// The kinds, each with the spelling of its text.
const (
	NullCell   Kind = iota // absent, null, or an empty CSV field (quoted or not); no text
	TextCell               // untyped, as in CSV: anything may be inferred from it
	StringCell             // the source calls it a string; unescaped, possibly empty
	NumberCell             // a JSON number, or NaN, Infinity, -Infinity
	BoolCell               // true or false
	TimeCell               // 2006-01-02, or that with T15:04:05.999999999 and, if the source knows the zone, Z
	BinaryCell             // the bytes themselves
	ObjectCell             // a valid JSON object
	ArrayCell              // a valid JSON array
)

const (
	kindBits = 4
	// MaxCellBytes is the size of the largest cell that can be represented.
	MaxCellBytes = 1<<(32-kindBits) - 1
)

// Cell locates one value in Records.Data. The zero Cell is null.
type Cell struct {
	start       uint32
	sizeAndKind uint32
}

// NewCell returns the cell for Data[start:end].
func NewCell(kind Kind, start, end int) Cell {
	return Cell{start: uint32(start), sizeAndKind: uint32(end-start)<<kindBits | uint32(kind)}
}

// Kind returns what the source said about the cell.
func (c Cell) Kind() Kind { return Kind(c.sizeAndKind & (1<<kindBits - 1)) }

// Size returns the length of the cell's text.
func (c Cell) Size() int { return int(c.sizeAndKind >> kindBits) }

// In returns the cell's text within data, which must be its Records' Data.
func (c Cell) In(data []byte) []byte { return data[c.start : c.start+c.sizeAndKind>>kindBits] }

// Field is one column of a source.
type Field struct {
	// Name is the source's own, neither empty nor repeated: a reader names the third column "column_3" when it
	// has no name, and a second "id" "id_2".
	Name string
	// Type is set when the source's schema declares one (for a list of scalars, the elements' type).
	Type Type
	// Unnamed marks a column of a file without a header, which can only be matched by position.
	Unnamed bool
}

// Fault is a record that could not be read. It counts as read and rejected.
type Fault struct {
	Line int64
	// Cause is the same for all faults of a kind ("more fields than the header"); Reason describes this one.
	Cause, Reason string
	// Text is the record as it stood in the file, in UTF-8.
	Text string
}

// Records is a run of consecutive records from one file. All text is valid UTF-8, except in a BinaryCell.
// Whoever passes Records to a reader owns them: the reader keeps no reference, so that one batch can be mapped
// while the next is read.
type Records struct {
	// Member is the file's name within an archive, or empty.
	Member string
	// Fields may differ from one batch to the next: JSON gains keys, and an archive has several files.
	// The slice is never changed in place below its length.
	Fields []Field
	// Columns has one slice per field, each with one cell per record.
	Columns [][]Cell
	Data    []byte
	// Lines has the line, from 1, on which each record starts; in a format without lines, its number. See Key.
	Lines  []int64
	Faults []Fault
}

// Len returns the number of records, faults aside.
func (r *Records) Len() int { return len(r.Lines) }

// Reset empties r for the given fields and keeps its buffers.
func (r *Records) Reset(fields []Field) {
	r.Member, r.Fields = "", fields
	r.Columns, r.Data, r.Lines, r.Faults = r.Columns[:0], r.Data[:0], r.Lines[:0], r.Faults[:0]
	for range fields {
		r.addColumn()
	}
}

// Widen sets the fields to a longer list that starts with the present ones. Earlier records are null in the new ones.
func (r *Records) Widen(fields []Field) {
	r.Fields = fields
	for len(r.Columns) < len(fields) {
		r.addColumn()
	}
}

func (r *Records) addColumn() {
	n := len(r.Columns)
	if n < cap(r.Columns) {
		r.Columns = r.Columns[:n+1]
	} else {
		r.Columns = append(r.Columns, nil)
	}
	r.Columns[n] = append(r.Columns[n][:0], make([]Cell, r.Len())...)
}

// Store copies text to the end of Data and returns its cell.
func (r *Records) Store(kind Kind, text []byte) Cell {
	start := len(r.Data)
	r.Data = append(r.Data, text...)
	return NewCell(kind, start, len(r.Data))
}

// AppendFloat appends the text of a NumberCell: the shortest that gives f back at the given size, 32 or 64 bits.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	format := byte('f')
	switch size := math.Abs(f); {
	case bits == 64 && size >= 1e-4 && size < 1e11 && math.RoundToEven(size*1e4)/1e4 == size:
		return appendShortFloat(dst, f)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, bits)
}

// appendShortFloat spells a number of at most 15 digits, 4 of them decimals. No other such decimal gives the same
// float64, so there is no shorter one to search for.
func appendShortFloat(dst []byte, f float64) []byte {
	if f < 0 {
		dst, f = append(dst, '-'), -f
	}
	units := uint64(math.RoundToEven(f * 1e4))
	dst = strconv.AppendUint(dst, units/1e4, 10)
	part := uint32(units % 1e4)
	dst = append(dst, '.', '0'+byte(part/1000), '0'+byte(part/100%10), '0'+byte(part/10%10), '0'+byte(part%10))
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	if part == 0 {
		return dst[:len(dst)-1]
	}
	return dst
}
