package mapping

import (
	"cmp"
	"slices"

	"decant/batch"
)

// Reject is a row that cannot be stored.
type Reject struct {
	// Key is as batch.Key gives it.
	Key    int64
	Column string
	// Cause is the same for all rejects of a kind; Reason describes this one.
	Cause, Reason string
	Record        string

	row int
}

// verdicts tracks which rows of a batch are filtered or rejected. The first verdict on a row stands.
type verdicts struct {
	gone     []bool
	filtered int
	rejects  []Reject
	kept     []int32
}

func (v *verdicts) reset(rows int) {
	v.gone, v.filtered, v.rejects = append(v.gone[:0], make([]bool, rows)...), 0, v.rejects[:0]
}

func (v *verdicts) filter(row int) {
	if !v.gone[row] {
		v.gone[row] = true
		v.filtered++
	}
}

func (v *verdicts) reject(row int, column, cause string, reason func() string) {
	if !v.gone[row] {
		v.gone[row] = true
		v.rejects = append(v.rejects, Reject{row: row, Column: column, Cause: cause, Reason: reason()})
	}
}

// spreadOverRecords rejects all rows of an unnested record when one is rejected, so that loading the mended record
// later doubles nothing.
func (v *verdicts) spreadOverRecords(lines []int64) {
	if len(v.rejects) == 0 {
		return
	}
	spoiled := map[int64]bool{}
	for _, reject := range v.rejects {
		spoiled[lines[reject.row]] = true
	}
	for row, line := range lines {
		if spoiled[line] {
			v.reject(row, "", "part of a rejected record", func() string { return "Another row unnested from the same record was rejected." })
		}
	}
}

func (v *verdicts) keptRows() []int32 {
	v.kept = v.kept[:0]
	for row, gone := range v.gone {
		if !gone {
			v.kept = append(v.kept, int32(row))
		}
	}
	return v.kept
}

func (v *verdicts) rejectsOf(records *batch.Records) []Reject {
	for i := range v.rejects {
		reject := &v.rejects[i]
		reject.Key, reject.Record = records.Lines[reject.row], recordText(records, reject.row)
	}
	for _, fault := range records.Faults {
		v.rejects = append(v.rejects, Reject{Key: fault.Line, Cause: fault.Cause, Reason: fault.Reason, Record: fault.Text})
	}
	slices.SortStableFunc(v.rejects, func(a, b Reject) int {
		lineA, _ := batch.SplitKey(a.Key)
		lineB, _ := batch.SplitKey(b.Key)
		return cmp.Or(cmp.Compare(lineA, lineB), cmp.Compare(a.Key, b.Key))
	})
	return v.rejects
}
