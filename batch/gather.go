package batch

import "slices"

// Gather adds the given rows of src, in that order. src has v's storage and is another vector.
func (v *Vector) Gather(src *Vector, rows []int32) {
	// Copying a stretch at once pays from about this length.
	const longStretch = 16
	for start := 0; start < len(rows); {
		end := start + 1
		for end < len(rows) && rows[end] == rows[end-1]+1 {
			end++
		}
		if v.MultiValue || end-start >= longStretch {
			v.AppendRows(src, int(rows[start]), int(rows[end-1])+1)
		} else {
			end = min(start+4*longStretch, len(rows))
			v.gatherSingly(src, rows[start:end])
		}
		start = end
	}
}

func (v *Vector) gatherSingly(src *Vector, rows []int32) {
	v.Nulls = appendAt(v.Nulls, src.Nulls, rows)
	switch v.Type.Storage() {
	case InInts:
		v.Ints = appendAt(v.Ints, src.Ints, rows)
	case InFloats:
		v.Floats = appendAt(v.Floats, src.Floats, rows)
	case InText:
		for _, row := range rows {
			v.AddText(src.TextAt(int(row)))
		}
	}
}

// Keep leaves only the given records, in that order; one may be given several times.
func (r *Records) Keep(rows []int32) {
	var spare []Cell
	for i, column := range r.Columns {
		r.Columns[i], spare = appendAt(spare[:0], column, rows), column
	}
	r.Lines = appendAt(nil, r.Lines, rows)
}

func appendAt[T any](dst, src []T, rows []int32) []T {
	dst = slices.Grow(dst, len(rows))
	for _, row := range rows {
		dst = append(dst, src[row])
	}
	return dst
}
