package writes

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/klauspost/compress/snappy"

	"decant/batch"
	"decant/dataset"
	"decant/problem"
)

// A pack is a gob of packedColumns, compressed with Snappy. Packs wait in Postgres across upgrades, so fields may be
// added here but never renamed.
type packedColumn struct {
	Name, Type    string
	MultiValue    bool
	Ints          []int64
	Floats        []float64
	Text          []byte
	Ends, RowEnds []uint32
	Nulls         []bool
}

// Pack returns the accepted rows in the form that Segment takes, or nil if there are none, and the size of their values.
func (r *Rows) Pack() (pack []byte, valueBytes int64, err error) {
	if r.Receipt.Loaded == 0 {
		return nil, 0, nil
	}
	columns := make([]packedColumn, len(r.vectors))
	for i, v := range r.vectors {
		columns[i] = packedColumn{
			Name: r.columns[i].Name, Type: string(v.Type), MultiValue: v.MultiValue,
			Ints: v.Ints, Floats: v.Floats, Text: v.Text, Ends: v.Ends, RowEnds: v.RowEnds, Nulls: v.Nulls,
		}
	}
	plain := bytes.NewBuffer(make([]byte, 0, r.bytes))
	if err := gob.NewEncoder(plain).Encode(columns); err != nil {
		return nil, 0, err
	}
	return snappy.Encode(nil, plain.Bytes()), r.bytes, nil
}

// unpack adds a pack's rows to the vectors of the table's present columns. Those that joined it since hold null.
func unpack(pack []byte, columns []dataset.Column, vectors []batch.Vector) error {
	var packed []packedColumn
	plain, err := snappy.Decode(nil, pack)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(plain)).Decode(&packed)
	}
	if err != nil {
		return fmt.Errorf("unpack written rows: %w", err)
	}
	rows := len(packed[0].Nulls)
	for i, column := range columns {
		at := slices.IndexFunc(packed, func(c packedColumn) bool { return c.Name == column.Name })
		if at < 0 {
			for range rows {
				vectors[i].AddNullRow()
			}
			continue
		}
		c := packed[at]
		if !widens(batch.Type(c.Type), column.Type) || c.MultiValue != column.MultiValue {
			return problem.New(problem.Conflict, "Rows that wait hold column %s as %s, and it is now %s. Change it back until they are published.", c.Name, c.Type, column.Type)
		}
		vectors[i].AppendRows(&batch.Vector{Ints: c.Ints, Floats: c.Floats, Text: c.Text, Ends: c.Ends, RowEnds: c.RowEnds, Nulls: c.Nulls}, 0, rows)
	}
	return nil
}

func widens(from, to batch.Type) bool {
	return from == to || from == batch.Int && to == batch.Long || from == batch.Float && to == batch.Double
}
