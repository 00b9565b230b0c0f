// Package segment writes Pinot segments, in the v3 layout that releases 0.11 to 1.5 load.
//
// Pinot trusts a segment: most mistakes load cleanly and give wrong answers. Each index has a file here that opens
// with its byte layout, in which integers are big-endian unless marked LE.
package segment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"decant/batch"
	"decant/problem"
)

// Pinot refuses a segment whose time column leaves [MinTime, MaxTime], in epoch milliseconds: 1971 to 2071.
const (
	MinTime int64 = 31_536_000_000
	MaxTime int64 = 3_187_296_000_000
)

// Meta describes a segment as a whole.
type Meta struct {
	// Name, Table and the keys of Custom hold only ASCII letters, digits and _ - .
	Name, Table string
	// TimeColumn names one of the columns, or is empty. Unless it is a TIMESTAMP, AddTimes must add it.
	TimeColumn string
	// Custom appears in the controller's record of the segment. Its values must not hold a comma, backslash,
	// dollar sign or control character, nor start or end with a space.
	Custom map[string]string
}

// Summary describes a finished segment.
type Summary struct {
	Rows int64
	// Bytes is the size of the archive.
	Bytes int64
	// CRC follows the content. Pinot ignores an upload whose name and CRC it already has.
	CRC int64
	// StartTime and EndTime bound the time column's values, inclusively, in epoch milliseconds.
	StartTime, EndTime int64
	// Nulls counts each column's null rows, including those that held only NaN.
	Nulls map[string]int64
}

// Writer builds one segment at a time, a column at a time. The zero value is ready. It keeps its buffers from one
// segment to the next, and is not safe for concurrent use.
type Writer struct {
	meta        Meta
	rows        int
	columns     []columnMetadata
	start, end  int64
	attachments []archived
	// failure makes Finish refuse a segment to which a column could not be added.
	failure error

	indexes    indexFile
	cleaner    cleaner
	dictionary dictionary
	raw        rawEncoder
	archiver   archiver
}

// Start begins a segment and drops any unfinished one.
func (w *Writer) Start(meta Meta) {
	w.meta, w.rows, w.columns, w.start, w.end, w.failure = meta, 0, w.columns[:0], 0, 0, nil
	w.attachments = nil
	w.indexes.reset()
}

// Attach stores a copy of data in the archive, where Pinot ignores it and Reader.Attachment finds it.
func (w *Writer) Attach(name string, data []byte) {
	if !isPlainName(name) && w.failure == nil {
		w.failure = fmt.Errorf("attachment %q needs a name of ASCII letters, digits and _ - . only", name)
	}
	w.attachments = append(w.attachments, archived{attachmentPrefix + name, slices.Clone(data)})
}

// Reserve makes room for indexes of about this size, which spares copying them as they grow.
func (w *Writer) Reserve(bytes int) { w.indexes.reserve(bytes) }

// Add stores one column. Every column has the same rows, in the same order, and there is at least one row. A column
// with a dictionary whose values never decrease is stored as a sorted one. Add neither changes nor keeps v.
func (w *Writer) Add(column Column, v *batch.Vector) error {
	return w.AddTimes(column, v, v)
}

// AddTimes is Add for a time column in any format, with the TIMESTAMP that each of its values stands for.
func (w *Writer) AddTimes(column Column, v, instants *batch.Vector) error {
	if w.failure == nil {
		w.failure = w.add(column, v, instants)
	}
	return w.failure
}

func (w *Writer) add(column Column, v, instants *batch.Vector) error {
	if err := w.admit(column, v); err != nil {
		return err
	}
	stored, err := w.cleaner.clean(column, v)
	if err != nil {
		return err
	}
	if column.Name == w.meta.TimeColumn {
		if err := w.setTimeRange(instants); err != nil {
			return err
		}
	}
	described := describe(column, stored)
	w.indexes.reserve(stored.Size() / 2)
	if column.Raw {
		err = w.addRaw(&described, stored)
	} else {
		err = w.addWithDictionary(&described, stored)
	}
	if err != nil {
		return err
	}
	if stored != v && slices.Contains(stored.Nulls, true) {
		w.indexes.begin(column.Name, nullVectorIndex, compressible)
		w.indexes.data, described.nulls = appendNullVector(w.indexes.data, stored.Nulls)
	}
	w.rows, w.columns = v.Rows(), append(w.columns, described)
	return nil
}

// maxColumnBytes keeps every offset within the 32 bits that Pinot gives it.
const maxColumnBytes = 1 << 30

func (w *Writer) admit(column Column, v *batch.Vector) error {
	switch {
	case !isPlainName(column.Name):
		return problem.New(problem.Invalid, "Pinot cannot load a column named %q. Keep to ASCII letters, digits and underscores.", column.Name)
	case slices.ContainsFunc(w.columns, func(c columnMetadata) bool { return c.Name == column.Name }):
		return fmt.Errorf("column %s was added twice", column.Name)
	case v.Rows() == 0:
		return fmt.Errorf("column %s has no rows", column.Name)
	case len(w.columns) > 0 && v.Rows() != w.rows:
		return fmt.Errorf("column %s has %d rows, and those before it %d", column.Name, v.Rows(), w.rows)
	case !v.MultiValue && v.Values() != v.Rows():
		return fmt.Errorf("column %s has %d values in %d rows", column.Name, v.Values(), v.Rows())
	case v.Size() > maxColumnBytes:
		return problem.New(problem.Limit, "Column %s has more than %d MB in one segment. Make segments smaller.", column.Name, maxColumnBytes>>20)
	}
	return Check(column, v.Type, v.MultiValue)
}

// setTimeRange leaves nulls out, since their stand-in, the year 1970, would have Pinot refuse the segment.
func (w *Writer) setTimeRange(v *batch.Vector) error {
	if v.Type != batch.Timestamp {
		return problem.New(problem.Invalid, "The time column %s must be a TIMESTAMP. Change its type, or choose another.", w.meta.TimeColumn)
	}
	w.start, w.end = math.MaxInt64, math.MinInt64
	for row, at := range v.Ints {
		if !v.Nulls[row] {
			w.start, w.end = min(w.start, at), max(w.end, at)
		}
	}
	if w.start > w.end {
		return problem.New(problem.BadInput, "The time column %s is empty in every row of a segment. Give it a default, or choose another.", w.meta.TimeColumn)
	}
	for _, at := range []int64{w.start, w.end} {
		if at < MinTime || at > MaxTime {
			return problem.New(problem.BadInput, "The time column %s holds %s, and Pinot takes only 1971 to 2070 there. Choose another time column, or none.",
				w.meta.TimeColumn, time.UnixMilli(at).UTC().Format(time.DateOnly))
		}
	}
	return nil
}

func (w *Writer) addWithDictionary(column *columnMetadata, v *batch.Vector) error {
	d, file := &w.dictionary, &w.indexes
	d.build(v)
	if !d.isValidText(v) {
		return fmt.Errorf("column %s holds text that is not UTF-8", column.Name)
	}
	column.cardinality = len(d.examples)
	column.setBounds(v, int(d.examples[0]), int(d.examples[len(d.examples)-1]))
	file.begin(column.Name, dictionaryIndex, compressible)
	file.data, column.entrySize = d.appendTo(file.data, v)

	file.begin(column.Name, forwardIndex, compressible)
	switch {
	case v.MultiValue:
		file.data = appendMultiValue(file.data, d.ids, v.RowEnds, bitsPerID(column.cardinality))
	case slices.IsSorted(d.ids):
		column.sorted = true
		file.data = appendSorted(file.data, d.ids)
	default:
		file.data = appendPacked(file.data, d.ids, bitsPerID(column.cardinality))
	}
	return nil
}

func (w *Writer) addRaw(column *columnMetadata, v *batch.Vector) (err error) {
	file := &w.indexes
	// Without bounds a range index on numbers fails the load. Text is not worth a pass to find them.
	if v.Type.Storage() != batch.InText || v.Type == batch.BigDecimal {
		least, greatest := extremes(v)
		column.setBounds(v, least, greatest)
	}
	codec, known := codecOf(cmp.Or(column.Codec, Codec(v.Type, v.MultiValue)))
	if !known {
		return fmt.Errorf("column %s has the unknown codec %s", column.Name, column.Codec)
	}
	if w.raw.codec = codec; codec == zstandard {
		file.begin(column.Name, forwardIndex, compressed)
	} else {
		file.begin(column.Name, forwardIndex, compressible)
	}
	if v.Type.Storage() != batch.InText && !v.MultiValue {
		file.data, err = w.raw.appendNumbers(file.data, v)
	} else {
		file.data, err = w.raw.appendChunks(file.data, v)
	}
	return err
}

// Finish writes the segment to out as a gzipped tar, ready to upload.
func (w *Writer) Finish(out io.Writer) (Summary, error) {
	if w.failure != nil {
		return Summary{}, w.failure
	}
	if len(w.columns) == 0 {
		return Summary{}, errors.New("a segment needs a column")
	}
	return w.finish(out)
}

// WriteEmpty writes a segment without rows, which any table takes. Its time range is the earliest instant allowed,
// so that it moves no hybrid table's time boundary.
func WriteEmpty(out io.Writer, meta Meta) (Summary, error) { return WriteEmptyAt(out, meta, MinTime) }

// WriteEmptyAt is WriteEmpty for a segment that retention is to keep as long as a row of that instant.
func WriteEmptyAt(out io.Writer, meta Meta, millis int64) (Summary, error) {
	millis = min(max(millis, MinTime), MaxTime)
	// Pinot 1.5 takes a time range only with a time column, but does not compare that with the table's.
	meta.TimeColumn = "time"
	times := columnMetadata{Column: Column{Name: meta.TimeColumn, Role: DateTime, Raw: true}, dataType: batch.Timestamp}
	w := Writer{meta: meta, start: millis, end: millis, columns: []columnMetadata{times}}
	return w.finish(out)
}

func (w *Writer) finish(out io.Writer) (Summary, error) {
	properties, err := w.properties()
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Rows: int64(w.rows), StartTime: w.start, EndTime: w.end, Nulls: make(map[string]int64, len(w.columns))}
	for _, column := range w.columns {
		summary.Nulls[column.Name] = int64(column.nulls)
	}
	files := append([]archived{{metadataFile, properties}}, w.attachments...)
	summary.CRC = checksum(w.indexes.data, files)
	if summary.Bytes, err = w.archiver.write(out, w.meta.Name, files, summary.CRC, &w.indexes); err != nil {
		return Summary{}, fmt.Errorf("write segment %s: %w", w.meta.Name, err)
	}
	return summary, nil
}
