package staging

import (
	"errors"
	"slices"

	"decant/batch"
)

// Read appends the Cut's rows of the numbered column to v, which has that column's type. Several goroutines may read at once.
func (c *Cut) Read(column int, v *batch.Vector) error {
	if c.IsImported() {
		return errors.New("the rows of this segment are in another process's export")
	}
	c.makeRoom(column, v)
	for _, p := range c.pieces {
		r := reader{file: p.run.file}
		s, from, to := p.run.columns[column], p.from, p.to
		if s.nulls < 0 {
			v.Nulls = append(v.Nulls, make([]bool, to-from)...)
		} else {
			v.Nulls = readRange(&r, v.Nulls, s.nulls, from, to)
		}
		if v.MultiValue {
			v.RowEnds, from, to = r.readEnds(v.RowEnds, s.rowEnds, from, to, v.Values())
		}
		switch v.Type.Storage() {
		case batch.InInts:
			v.Ints = readRange(&r, v.Ints, s.values, from, to)
		case batch.InFloats:
			v.Floats = readRange(&r, v.Floats, s.values, from, to)
		case batch.InText:
			v.Ends, from, to = r.readEnds(v.Ends, s.ends, from, to, len(v.Text))
			v.Text = readRange(&r, v.Text, s.values, from, to)
		}
		if r.err != nil {
			return r.err
		}
	}
	return nil
}

// makeRoom sizes v's buffers at once, since touching fresh memory costs more than reading the rows does.
func (c *Cut) makeRoom(column int, v *batch.Vector) {
	rows := int(c.Rows) + 1
	v.Nulls = slices.Grow(v.Nulls, rows)
	switch v.Type.Storage() {
	case batch.InInts:
		v.Ints = slices.Grow(v.Ints, rows)
	case batch.InFloats:
		v.Floats = slices.Grow(v.Floats, rows)
	case batch.InText:
		size := c.TextBytes(column)
		v.Ends, v.Text = slices.Grow(v.Ends, rows), slices.Grow(v.Text, int(size+size/16))
	}
}

// TextBytes returns about how much text the numbered column has in the Cut's rows.
func (c *Cut) TextBytes(column int) (size int64) {
	for _, p := range c.pieces {
		size += p.run.columns[column].textBytes * int64(p.to-p.from) / int64(p.run.rows)
	}
	return size
}

// reader keeps its first error, after which it reads nothing.
type reader struct {
	file *rowFile
	err  error
}

// readRange appends elements [from, to) of the slice that was written at offset.
func readRange[T plain](r *reader, dst []T, offset int64, from, to int) []T {
	if r.err != nil {
		return dst
	}
	n := len(dst)
	if n+to-from > cap(dst) {
		dst = slices.Grow(dst, max(to-from, n)) // doubling copies far less than append's growth would
	}
	dst = dst[:n+to-from]
	_, r.err = r.file.ReadAt(bytesOf(dst[n:]), offset+int64(from*sizeOf[T]()))
	return dst
}

// readEnds appends ends [from, to), moved to follow on from base, and returns the range that they cover.
func (r *reader) readEnds(dst []uint32, offset int64, from, to, base int) (ends []uint32, first, last int) {
	if from == to {
		return dst, 0, 0
	}
	n := len(dst)
	if from == 0 {
		dst = readRange(r, append(dst, 0), offset, from, to)
	} else {
		dst = readRange(r, dst, offset, from-1, to)
	}
	if r.err != nil {
		return dst, 0, 0
	}
	start, end := dst[n], dst[len(dst)-1]
	for i := n; i < len(dst)-1; i++ {
		dst[i] = dst[i+1] - start + uint32(base)
	}
	return dst[:len(dst)-1], int(start), int(end)
}
