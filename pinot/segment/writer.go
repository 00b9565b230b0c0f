// Package segment writes Pinot segments, in the v3 layout that releases 0.11 to 1.5 load.
//
// Pinot trusts a segment: most mistakes load cleanly and give wrong answers. Each index has a file here that opens
// with its byte layout, in which integers are big-endian unless marked LE.
package segment

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"decant/batch"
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
	// TimeColumn names one of the columns, or is empty. Unless it is a TIMESTAMP, AddEncoded must add it.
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
	columns     []*Encoded
	attachments []archived
	// failure makes Finish refuse a segment to which a column could not be added.
	failure error

	// encoder fills own, for the columns that come as vectors.
	encoder  Encoder
	own      []*Encoded
	archiver archiver
}

// Start begins a segment and drops any unfinished one.
func (w *Writer) Start(meta Meta) {
	w.meta, w.columns, w.attachments, w.failure = meta, w.columns[:0], nil, nil
}

// Attach stores a copy of data in the archive, where Pinot ignores it and Reader.Attachment finds it.
func (w *Writer) Attach(name string, data []byte) {
	if !isPlainName(name) && w.failure == nil {
		w.failure = fmt.Errorf("attachment %q needs a name of ASCII letters, digits and _ - . only", name)
	}
	w.attachments = append(w.attachments, archived{attachmentPrefix + name, slices.Clone(data)})
}

// Add stores one column. Every column has the same rows, in the same order, and there is at least one row. A column
// with a dictionary whose values never decrease is stored as a sorted one. Add neither changes nor keeps v.
func (w *Writer) Add(column Column, v *batch.Vector) error {
	if w.failure != nil {
		return w.failure
	}
	var instants *batch.Vector
	if column.Name == w.meta.TimeColumn {
		instants = v
	}
	for len(w.own) <= len(w.columns) {
		w.own = append(w.own, new(Encoded))
	}
	encoded := w.own[len(w.columns)]
	if w.failure = w.encoder.Encode(encoded, column, v, instants); w.failure != nil {
		return w.failure
	}
	return w.AddEncoded(encoded)
}

// AddEncoded is Add for a column that an Encoder has prepared. It must stay as it is until Finish.
func (w *Writer) AddEncoded(column *Encoded) error {
	switch {
	case w.failure != nil:
	case slices.ContainsFunc(w.columns, func(c *Encoded) bool { return c.metadata.Name == column.metadata.Name }):
		w.failure = fmt.Errorf("column %s was added twice", column.metadata.Name)
	case len(w.columns) > 0 && column.rows != w.rows():
		w.failure = fmt.Errorf("column %s has %d rows, and those before it %d", column.metadata.Name, column.rows, w.rows())
	default:
		w.columns = append(w.columns, column)
	}
	return w.failure
}

func (w *Writer) rows() int { return w.columns[0].rows }

// timeRange is zero if the time column has not been added.
func (w *Writer) timeRange() (start, end int64) {
	for _, column := range w.columns {
		if column.metadata.Name == w.meta.TimeColumn {
			return column.start, column.end
		}
	}
	return 0, 0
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
	w := Writer{meta: meta, columns: []*Encoded{{metadata: times, start: millis, end: millis}}}
	return w.finish(out)
}

func (w *Writer) finish(out io.Writer) (Summary, error) {
	properties, err := w.properties()
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Rows: int64(w.rows()), Nulls: make(map[string]int64, len(w.columns))}
	summary.StartTime, summary.EndTime = w.timeRange()
	for _, column := range w.columns {
		summary.Nulls[column.metadata.Name] = int64(column.metadata.nulls)
	}
	files := append([]archived{{metadataFile, properties}}, w.attachments...)
	summary.CRC = checksum(w.columns, files)
	if summary.Bytes, err = w.archiver.write(out, w.meta.Name, files, summary.CRC, w.columns); err != nil {
		return Summary{}, fmt.Errorf("write segment %s: %w", w.meta.Name, err)
	}
	return summary, nil
}
