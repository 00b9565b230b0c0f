package lake

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"decant/batch"
)

// Deletes are the rows of a file that its table no longer has.
type Deletes struct {
	// Positions, which may be nil, count from 0.
	Positions *roaring.Bitmap
	Equal     []EqualRows
}

// EqualRows are the rows whose Columns have one of the Keys. A nested column is a struct of one member at each level.
type EqualRows struct {
	Columns Schema
	// Keys has the number of the last commit that deleted each, and only those past After count. So many files can share it.
	Keys  map[Key]int64
	After int64
}

// Key stands for the values of a row. It is a hash of 128 bits, so that two keys never meet by chance.
type Key = xxh3.Uint128

// AppendKeys appends the Key of each row of the columns of an EqualRows.
func AppendKeys(keys []Key, columns [][]batch.Cell, data []byte) []Key {
	var text []byte
	for row := range columns[0] {
		text = text[:0]
		for _, column := range columns {
			isNull, value := column[row].Kind() == batch.NullCell, column[row].In(data)
			if column[row].Kind() == batch.ObjectCell {
				isNull, value = innermost(value)
			}
			if isNull {
				text = append(text, 0)
			} else {
				text = append(binary.AppendUvarint(text, uint64(len(value)+1)), value...)
			}
		}
		keys = append(keys, xxh3.Hash128(text))
	}
	return keys
}

// innermost unwraps structs of one member, so that a null struct equals one whose member is null.
func innermost(object []byte) (isNull bool, text []byte) {
	value := gjson.ParseBytes(object)
	for value.IsObject() {
		outer := value
		value = gjson.Result{}
		outer.ForEach(func(_, member gjson.Result) bool {
			value = member
			return false
		})
	}
	return value.Type == gjson.Null, []byte(value.String())
}

// sieve takes the deleted rows out of a file's records.
type sieve struct {
	Deletes
	// keyColumns has those of each of Equal.
	keyColumns [][]column
	cells      [][]batch.Cell
	keys       []Key
	kept       []int32
}

func newSieve(file parquetFile, constants []Constant, deletes Deletes) (sieve, error) {
	s := sieve{Deletes: deletes}
	for _, equal := range deletes.Equal {
		columns, err := file.columns(equal.Columns, constants)
		if err != nil {
			return sieve{}, err
		}
		s.keyColumns = append(s.keyColumns, columns)
	}
	return s, nil
}

func (s *sieve) apply(stored *batch.Records) {
	if s.Positions != nil {
		isDeleted := func(line int64) bool { return line-1 <= math.MaxUint32 && s.Positions.Contains(uint32(line-1)) }
		stored.Faults = slices.DeleteFunc(stored.Faults, func(fault batch.Fault) bool { return isDeleted(fault.Line) })
		s.drop(stored, func(row int) bool { return isDeleted(stored.Lines[row]) })
	}
	for i, columns := range s.keyColumns {
		s.cells = slices.Grow(s.cells[:0], len(columns))[:len(columns)]
		for j, column := range columns {
			s.cells[j] = column.appendCells(s.cells[j][:0], stored)
		}
		s.keys = AppendKeys(s.keys[:0], s.cells, stored.Data)
		s.drop(stored, func(row int) bool {
			commit, found := s.Equal[i].Keys[s.keys[row]]
			return found && commit > s.Equal[i].After
		})
	}
}

func (s *sieve) drop(stored *batch.Records, isDeleted func(row int) bool) {
	s.kept = s.kept[:0]
	for row := range stored.Len() {
		if !isDeleted(row) {
			s.kept = append(s.kept, int32(row))
		}
	}
	if len(s.kept) < stored.Len() {
		stored.Keep(s.kept)
	}
}

// VectorFraming is the size of what a file has around a deletion vector: its length, and its checksum.
const VectorFraming = 8

// ParseFramedVector reads a deletion vector as it stands in a file of Delta Lake's or of Iceberg's.
func ParseFramedVector(framed []byte, rows int64) (*roaring.Bitmap, error) {
	if len(framed) < VectorFraming || int64(binary.BigEndian.Uint32(framed)) != int64(len(framed)-VectorFraming) {
		return nil, errors.New("a deletion vector does not have its stated length")
	}
	vector := framed[4 : len(framed)-4]
	if crc32.ChecksumIEEE(vector) != binary.BigEndian.Uint32(framed[len(framed)-4:]) {
		return nil, errors.New("a deletion vector does not match its checksum")
	}
	return ParseVector(vector, rows)
}

// ParseVector reads a deletion vector of so many rows: a magic number, and a 64-bit Roaring bitmap in the portable form.
func ParseVector(vector []byte, rows int64) (*roaring.Bitmap, error) {
	const magic, headBytes = 1681511377, 4 + 8
	if len(vector) < headBytes || binary.LittleEndian.Uint32(vector) != magic {
		return nil, errors.New("a deletion vector is not in the portable form")
	}
	positions := roaring.New()
	switch parts, rest := binary.LittleEndian.Uint64(vector[4:]), vector[headBytes:]; {
	case parts == 0:
	case parts > 1 || len(rest) < 4 || binary.LittleEndian.Uint32(rest) != 0:
		return nil, errors.New("a deletion vector names rows past the four billionth of a file")
	default:
		if _, err := positions.ReadFrom(bytes.NewReader(rest[4:])); err != nil {
			return nil, err
		}
		if err := positions.Validate(); err != nil {
			return nil, err
		}
	}
	if found := positions.GetCardinality(); found != uint64(rows) {
		return nil, fmt.Errorf("a deletion vector has %d rows, and the log says %d", found, rows)
	}
	return positions, nil
}
