// Package parquet reads Parquet files a page at a time. parquet-go decodes the metadata; pages are walked here, so
// that every size is checked before it is allocated and dictionaries are spelled once.
package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
	"decant/problem"
)

const (
	formatName = "Parquet"
	// maxStride is how many rows are taken from one column before turning to the next.
	maxStride = 256
	// valuesPerByte scales the limit on expansion to values, which runs store in no space at all.
	valuesPerByte = 4
)

// Reader reads the records of a Parquet file.
type Reader struct {
	pages     pageSource
	root      *node
	fields    []batch.Field
	info      source.Info
	assembler assembler

	groups   []format.RowGroup
	rowsLeft int64
	line     int64
	started  bool
}

// NewReader reads the file's footer.
func NewReader(file source.File, meter *source.Meter) (_ source.Reader, err error) {
	defer wordFailure(&err)
	meta, err := readFooter(file)
	if err != nil {
		return nil, err
	}
	builder := schemaBuilder{elements: meta.Schema}
	root, err := builder.node(nil, 0)
	switch {
	case err != nil:
		return nil, err
	case len(root.children) == 0:
		return nil, problem.New(problem.BadInput, "it has no columns. Check that the export finished.")
	case len(root.children) > source.MaxColumns:
		return nil, source.TooManyColumns()
	case root.nesting() > source.MaxDepth:
		return nil, source.TooDeep("the schema")
	}
	r := &Reader{
		pages: pageSource{file: file, meter: meter, headers: bufio.NewReaderSize(nil, 1024)},
		root:  root, groups: meta.RowGroups, info: source.Info{Format: "parquet"},
	}
	names := make([]string, len(root.children))
	for i, child := range root.children {
		names[i] = child.name
	}
	r.fields = source.SchemaFields(names)
	for i, child := range root.children {
		r.fields[i].Type = child.declaredType()
	}
	if builder.variants {
		r.info.Warn("VARIANT values are read as their stored parts, in hex. Cast them to JSON when you export the file.")
	}
	r.borrowBuffers()
	return r, r.checkGroups(meta.NumRows)
}

// wordFailure makes an error fit to show out of any failure, including the panics with which columns report damage
// and those that damage may cause in a decoder.
func wordFailure(err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = source.Damaged(formatName, cause)
	default:
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil {
		*err = source.Damaged(formatName, *err)
	}
}

func readFooter(file source.File) (*format.FileMetaData, error) {
	var tail [8]byte
	if _, err := io.ReadFull(io.NewSectionReader(file, max(file.Size()-8, 0), 8), tail[:]); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch magic := string(tail[4:]); {
	case magic == "PARE":
		return nil, encrypted()
	case magic != "PAR1" || size > file.Size()-12:
		return nil, errors.New("the footer is missing")
	case size > source.MaxBlockBytes:
		return nil, source.BlockTooLarge("the Parquet footer", "Write the file with fewer row groups.")
	}
	footer := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(file, file.Size()-8-size, size), footer); err != nil {
		return nil, err
	}
	meta := new(format.FileMetaData)
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(meta); err != nil {
		return nil, fmt.Errorf("footer: %w", err)
	}
	if meta.EncryptionAlgorithm.Value != nil {
		return nil, encrypted()
	}
	return meta, nil
}

func encrypted() error {
	return problem.New(problem.BadInput, "it is an encrypted Parquet file, which Decant does not read. Export it without encryption.")
}

func (r *Reader) checkGroups(statedRows int64) error {
	var rows int64
	valuesLeft := valuesPerByte * source.ExpansionAllowed(r.pages.file.Size())
	for _, group := range r.groups {
		if group.NumRows < 0 || len(group.Columns) != len(r.root.leaves) {
			return errors.New("a row group does not match the schema")
		}
		rows += group.NumRows
		for i := range group.Columns {
			chunk := &group.Columns[i]
			if chunk.FilePath != "" {
				return problem.New(problem.BadInput, "it only describes other Parquet files. Load those instead.")
			}
			if chunk.MetaData.NumValues < group.NumRows || chunk.MetaData.Type != r.root.leaves[i].physical {
				return errors.New("a column does not match its row group")
			}
			if valuesLeft -= chunk.MetaData.NumValues; valuesLeft < 0 {
				return source.TooCompressed()
			}
		}
	}
	// Some writers leave the total at zero.
	if statedRows > rows {
		return fmt.Errorf("it states %d rows and holds %d", statedRows, rows)
	}
	return nil
}

// Info implements source.Reader.
func (r *Reader) Info() source.Info { return r.info.Clone() }

// Close implements source.Reader.
func (r *Reader) Close() error {
	r.pages.codecs.close()
	r.giveBackBuffers()
	return nil
}

// Next implements source.Reader.
func (r *Reader) Next(out *batch.Records) error {
	out.Reset(r.fields)
	if err := r.fill(out); err != nil {
		return err
	}
	if r.started && out.Len()+len(out.Faults) == 0 {
		return io.EOF
	}
	r.started = true
	return nil
}

func (r *Reader) fill(out *batch.Records) (err error) {
	defer wordFailure(&err)
	valid := true
	maxRows := source.BatchRows(len(r.fields))
	// The stride starts small and doubles, so that huge values end a batch before they fill the memory.
	for stride := 1; len(out.Data) < source.BatchBytes(len(r.fields)) && out.Len() < maxRows && r.hasRows(); stride = min(2*stride, maxStride) {
		rows := int(min(int64(min(stride, maxRows-out.Len())), r.rowsLeft))
		for range rows {
			r.line++
			out.Lines = append(out.Lines, r.line)
		}
		for i, field := range r.root.children {
			if field.isFlat() {
				valid = field.leaves[0].appendFlat(out, i, rows) && valid
				continue
			}
			start := len(out.Data)
			for _, line := range out.Lines[out.Len()-rows:] {
				if out.Columns[i] = append(out.Columns[i], r.assembler.cell(out, field, line)); len(out.Data) > source.MaxBlockBytes {
					return source.RecordTooLong(line)
				}
			}
			valid = valid && utf8.Valid(out.Data[start:])
		}
		if r.rowsLeft -= int64(rows); r.rowsLeft == 0 {
			for _, leaf := range r.root.leaves {
				if leaf.more() {
					return errors.New("a column has more values than the file has rows")
				}
			}
		}
	}
	if !valid {
		value.RejectDamagedText(out)
	}
	// A dictionary repeats long values for a few bits each.
	return r.pages.meter.Expand(len(out.Data) / 8)
}

// hasRows moves to the next row group when the current one is used up.
func (r *Reader) hasRows() bool {
	for r.rowsLeft == 0 && len(r.groups) > 0 {
		group := &r.groups[0]
		r.groups, r.rowsLeft = r.groups[1:], group.NumRows
		for i, leaf := range r.root.leaves {
			leaf.startChunk(&r.pages, &group.Columns[i].MetaData)
		}
	}
	return r.rowsLeft > 0
}
