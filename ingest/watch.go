package ingest

import (
	"slices"
	"strings"

	"decant/batch"
	"decant/dataset"
	"decant/inference/advice"
	"decant/mapping"
)

// maxDimensionRows is about what fits the 200 MB that Pinot allows a dimension table.
const maxDimensionRows = 5_000_000

// watch sees the rows that one lane loads. It keeps a sample for advice and, for a dimension table, every key.
type watch struct {
	sampler advice.Sampler
	// keyColumns are the places of a dimension table's key among the stored columns.
	keyColumns []int
	keys       []keyedRow
	counted    map[int]int64
	// superseded rows are filtered out, since a later row has their key.
	superseded map[rowPlace]bool
}

// rowPlace numbers a row among those that its input loads.
type rowPlace struct {
	input int
	row   int64
}

type keyedRow struct {
	rowPlace
	key, file string
	line      int64
}

// keySeparator joins the values of a key. Pinot stores no text that holds it.
const keySeparator = "\x00"

func newWatch(spec dataset.Spec) *watch {
	w := &watch{sampler: advice.Sampler{Scale: advice.ScaleFor(spec.Table)}, counted: map[int]int64{}}
	for i, column := range spec.Mapping.Stored() {
		if spec.Table.Dimension && slices.Contains(spec.Table.PrimaryKey, column.Name) && !column.MultiValue {
			w.keyColumns = append(w.keyColumns, i)
		}
	}
	return w
}

// see returns the output without its superseded rows.
func (w *watch) see(p *parcel, output *mapping.Output) *mapping.Output {
	if len(w.keyColumns) > 0 {
		output = w.noteKeys(p, output)
	}
	w.sampler.Add(p.input, output.Vectors)
	return output
}

func (w *watch) noteKeys(p *parcel, output *mapping.Output) *mapping.Output {
	var kept []int32
	cells := make([]Cell, len(w.keyColumns))
	for row := range output.Rows() {
		place := rowPlace{p.input, w.counted[p.input]}
		if w.counted[p.input]++; w.superseded[place] {
			continue
		}
		for i, column := range w.keyColumns {
			if cells[i] = (Cell{}); !output.Vectors[column].Nulls[row] {
				cells[i].Values = []string{output.Vectors[column].Format(row)}
			}
		}
		if kept = append(kept, int32(row)); len(w.keys) <= maxDimensionRows {
			line, _ := batch.SplitKey(p.Lines[output.Kept[row]])
			w.keys = append(w.keys, keyedRow{rowPlace: place, key: keyOf(cells), file: p.file, line: line})
		}
	}
	if len(kept) == output.Rows() {
		return output
	}
	sifted := &mapping.Output{Filtered: output.Filtered + output.Rows() - len(kept), Rejects: output.Rejects}
	for _, vector := range output.Vectors {
		rest := &batch.Vector{Type: vector.Type, MultiValue: vector.MultiValue}
		rest.Gather(vector, kept)
		sifted.Vectors = append(sifted.Vectors, rest)
	}
	return sifted
}

func keyOf(cells []Cell) string {
	values := make([]string, len(cells))
	for i, cell := range cells {
		if values[i] = "null"; len(cell.Values) > 0 {
			values[i] = cell.Values[0]
		}
	}
	return strings.Join(values, keySeparator)
}
