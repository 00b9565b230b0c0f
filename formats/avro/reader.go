// Package avro reads Avro object container files. Values go from the binary encoding straight to cells, with no Go
// values between, so that decimals stay exact and fields keep their order.
package avro

import (
	"bufio"
	"errors"
	"io"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
	"decant/problem"
)

const formatName = "Avro"

// Reader reads the records of an Avro file.
type Reader struct {
	container container
	decoder   decoder
	// root is the schema and columns the type of each field. When root is not a record, it is the only field.
	root    *node
	columns []*node
	fields  []batch.Field

	recordsLeft int64
	started     bool
}

// NewReader reads the file's header.
func NewReader(stream io.Reader, meter *source.Meter) (source.Reader, error) {
	r := &Reader{container: container{stream: bufio.NewReaderSize(stream, 64<<10), meter: meter}}
	err := r.container.readHeader()
	if err == nil {
		r.root, err = parseSchema(r.container.schema)
	}
	if err != nil {
		return nil, source.Damaged(formatName, err)
	}
	r.columns, r.fields = []*node{r.root}, source.Fields([]string{"value"})
	if record := r.root.required(); record.base == "record" {
		r.columns, r.fields = record.children, source.Fields(record.names)
	}
	switch {
	case len(r.fields) == 0:
		return nil, problem.New(problem.BadInput, "it has no columns. Check that the export finished.")
	case len(r.fields) > source.MaxColumns:
		return nil, source.TooManyColumns()
	}
	for i, column := range r.columns {
		r.fields[i].Type = column.declaredType()
	}
	return r, nil
}

// Info implements source.Reader.
func (r *Reader) Info() source.Info { return source.Info{Format: "avro"} }

// Close implements source.Reader.
func (r *Reader) Close() error {
	if r.container.zstd != nil {
		r.container.zstd.Close()
	}
	return nil
}

// Next implements source.Reader.
func (r *Reader) Next(out *batch.Records) error {
	out.Reset(r.fields)
	if err := r.fill(out); err != nil {
		return source.Damaged(formatName, err)
	}
	if r.decoder.damagedText {
		r.decoder.damagedText = false
		value.RejectDamagedText(out)
	}
	if r.started && out.Len()+len(out.Faults) == 0 {
		return io.EOF
	}
	r.started = true
	return nil
}

func (r *Reader) fill(out *batch.Records) (err error) {
	d := &r.decoder
	for maxRows := source.BatchRows(len(r.fields)); len(out.Data) < source.BatchBytes(len(r.fields)) && out.Len() < maxRows; {
		switch {
		case r.recordsLeft > 0:
			r.recordsLeft--
			if r.readRecord(out); d.err != nil {
				return d.err
			}
		case len(d.data) > 0:
			return errors.New("a block has more data than its records")
		case r.container.atEnd():
			return nil
		default:
			if r.recordsLeft, d.data, err = r.container.nextBlock(); err != nil {
				return err
			}
		}
	}
	// Nulls and empty records inside arrays make text out of no bytes.
	return r.container.meter.Expand(len(out.Data) / 8)
}

func (r *Reader) readRecord(out *batch.Records) {
	d := &r.decoder
	d.line, d.limit = d.line+1, len(out.Data)+source.MaxRecordBytes
	present := true
	if r.columns[0] != r.root || r.root.base == "record" {
		record := d.branch(r.root)
		present = record != nil && record.base == "record"
	}
	for i, column := range r.columns {
		start, kind := len(out.Data), batch.NullCell
		if present {
			out.Data, kind = d.cell(out.Data, column, 1)
		}
		if len(out.Data) > d.limit {
			d.fail(source.RecordTooLong(d.line))
		}
		out.Columns[i] = append(out.Columns[i], batch.NewCell(kind, start, len(out.Data)))
	}
	out.Lines = append(out.Lines, d.line)
}
