package lake

import (
	"errors"
	"io"
	"slices"

	"decant/batch"
	"decant/formats"
	"decant/formats/parquet"
	"decant/problem"
)

// column makes the cells of one of a table's columns from a file's.
type column struct {
	// index is the stored column's, or -1 if every row has the constant.
	index    int
	constant Value
	convert  conversion
}

func (c column) appendCells(cells []batch.Cell, stored *batch.Records) []batch.Cell {
	switch {
	case c.index < 0:
		cell := stored.Store(c.constant.Kind, []byte(c.constant.Text))
		for range stored.Len() {
			cells = append(cells, cell)
		}
	case c.convert == nil:
		cells = append(cells, stored.Columns[c.index]...)
	default:
		for _, cell := range stored.Columns[c.index] {
			if cell.Kind() != batch.NullCell {
				start := len(stored.Data)
				data, kind := c.convert(stored.Data, cell.Kind(), cell.In(stored.Data))
				stored.Data, cell = data, batch.NewCell(kind, start, len(data))
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

// parquetFile is a file whose columns can be looked up.
type parquetFile struct {
	formats.Reader
	name    string
	outline []parquet.Outline
}

func openParquet(name string, file formats.File) (parquetFile, error) {
	reader, err := formats.Open(name, file, formats.Options{Format: formats.Parquet}, "")
	if err != nil {
		return parquetFile{}, err
	}
	outline, err := parquet.ReadOutline(file)
	if err != nil {
		return parquetFile{}, errors.Join(err, reader.Close())
	}
	return parquetFile{Reader: reader, name: name, outline: outline}, nil
}

func (f parquetFile) columns(schema Schema, constants []Constant) ([]column, error) {
	m := matcher{byID: schema.ByID && slices.ContainsFunc(f.outline, func(o parquet.Outline) bool { return o.HasID })}
	columns := make([]column, len(schema.Fields))
	for i, field := range schema.Fields {
		c := column{index: m.find(field, f.outline), constant: field.Default}
		var err error
		switch at := slices.IndexFunc(constants, func(c Constant) bool { return c.Column == field.Name }); {
		case at >= 0 && (c.index < 0 || !constants[at].Fallback):
			c.index, c.constant = -1, constants[at].Value
		case field.Type.Kind == Void:
			c.index = -1
		case c.index >= 0:
			c.convert, err = m.conversion(field.Type, f.outline[c.index])
		}
		if err != nil {
			return nil, Damaged(f.name, err)
		}
		columns[i] = c
	}
	if !m.byID && !slices.ContainsFunc(schema.Fields, func(field Field) bool { return len(field.Stored) > 0 }) {
		return nil, problem.New(problem.BadInput, "%s has no field ids, and the table has no name mapping for such files. Rewrite the table's data files.", f.name)
	}
	return columns, nil
}

// reader gives a file's rows as its table has them. Each keeps its number in the file.
type reader struct {
	parquetFile
	fields  []batch.Field
	made    []column
	sieve   sieve
	stored  batch.Records
	started bool
}

func newReader(name string, content formats.File, schema Schema, constants []Constant, deletes Deletes) (*reader, error) {
	file, err := openParquet(name, content)
	if err != nil {
		return nil, err
	}
	r := &reader{parquetFile: file}
	for _, field := range schema.Fields {
		r.fields = append(r.fields, batch.Field{Name: field.Name, Type: field.Type.declared()})
	}
	if r.made, err = file.columns(schema, constants); err == nil {
		r.sieve, err = newSieve(file, constants, deletes)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// Next lends the caller's buffer of text to the file's reader, so that cells which need no change are not copied.
func (r *reader) Next(out *batch.Records) error {
	out.Reset(r.fields)
	stored := &r.stored
	stored.Data = out.Data
	defer func() { out.Data, stored.Data = stored.Data, nil }()
	for {
		if err := r.Reader.Next(stored); errors.Is(err, io.EOF) && !r.started {
			r.started = true
			return nil // Even a file with no rows left tells its Fields.
		} else if err != nil {
			return err
		}
		if r.sieve.apply(stored); stored.Len()+len(stored.Faults) > 0 {
			break
		}
	}
	r.started = true
	for i, column := range r.made {
		out.Columns[i] = column.appendCells(out.Columns[i], stored)
	}
	out.Lines, out.Faults = append(out.Lines, stored.Lines...), append(out.Faults, stored.Faults...)
	return nil
}

// Scan shows visit the given columns of all the rows of a file that must have them, such as a file of deletes.
func Scan(name string, content formats.File, schema Schema, visit func(*batch.Records) error) error {
	opened, err := newReader(name, content, schema, nil, Deletes{})
	if err != nil {
		return err
	}
	defer opened.Close()
	if i := slices.IndexFunc(opened.made, func(c column) bool { return c.index < 0 }); i >= 0 {
		return Damaged(name, errors.New("it lacks the column "+schema.Fields[i].Name))
	}
	return eachBatch(name, opened, visit)
}
