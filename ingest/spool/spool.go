// Package spool keeps records in a file. A run reads its input more than once, and a warehouse would bill for each
// reading and might answer differently.
package spool

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"

	"decant/batch"
	"decant/formats"
	"decant/problem"
)

// Format is how a report names spooled input.
const Format = "table"

// frame is one batch. Cells has, column after column, each cell's kind, its size as a varint, and its text.
type frame struct {
	Fields []batch.Field
	Lines  []int64
	Faults []batch.Fault
	Cells  []byte
}

// Writer writes a spool.
type Writer struct {
	compressor *s2.Writer
	encoder    *gob.Encoder
	cells      []byte
}

// NewWriter returns a Writer, which must be closed.
func NewWriter(out io.Writer) *Writer {
	compressor := s2.NewWriter(out, s2.WriterConcurrency(1))
	return &Writer{compressor: compressor, encoder: gob.NewEncoder(compressor)}
}

// Add appends a batch.
func (w *Writer) Add(records *batch.Records) error {
	w.cells = w.cells[:0]
	for _, column := range records.Columns {
		for _, cell := range column {
			text := cell.In(records.Data)
			w.cells = append(binary.AppendUvarint(append(w.cells, byte(cell.Kind())), uint64(len(text))), text...)
		}
	}
	return w.encoder.Encode(frame{Fields: records.Fields, Lines: records.Lines, Faults: records.Faults, Cells: w.cells})
}

// Close completes the spool, and leaves the writer under it open.
func (w *Writer) Close() error { return w.compressor.Close() }

type reader struct{ decoder *gob.Decoder }

// NewReader reads what a Writer wrote.
func NewReader(in io.Reader) formats.Reader { return reader{decoder: gob.NewDecoder(s2.NewReader(in))} }

func (r reader) Next(records *batch.Records) error {
	f := frame{Cells: records.Data[:0], Lines: records.Lines[:0]}
	if err := r.decoder.Decode(&f); errors.Is(err, io.EOF) {
		return io.EOF
	} else if err != nil {
		return damaged().Because(err)
	}
	records.Reset(f.Fields)
	records.Data, records.Lines, records.Faults = f.Cells, f.Lines, f.Faults
	at := 0
	for i := range records.Columns {
		for range f.Lines {
			size, width := binary.Uvarint(f.Cells[min(at+1, len(f.Cells)):])
			start := at + 1 + width
			if width <= 0 || size > uint64(len(f.Cells)-start) {
				return damaged()
			}
			records.Columns[i] = append(records.Columns[i], batch.NewCell(batch.Kind(f.Cells[at]), start, start+int(size)))
			at = start + int(size)
		}
	}
	return nil
}

func damaged() *problem.Error {
	return problem.New(problem.Unavailable, "The local copy of the source's rows is damaged; check the disk and run the sync again.")
}

func (reader) Info() formats.Info { return formats.Info{Format: Format} }

func (reader) Close() error { return nil }
