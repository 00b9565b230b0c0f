package syncs

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"decant/batch"
	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

// position is how far syncs have come: every row before Value is loaded, and of those at Value the ones in Seen.
type position struct {
	Column string `json:"column"`
	Value  string `json:"value"`
	// Seen has an 8-byte hash of Fields for each row. Rows that are alike each have their entry.
	Seen   []byte   `json:"seen"`
	Fields []string `json:"fields"`
}

// cursor returns where a reading goes on, or nil to read all rows.
func (p *position) cursor() *connectors.Cursor {
	if p == nil {
		return nil
	}
	return &connectors.Cursor{Column: p.Column, Value: p.Value}
}

// boundary watches one reading: it drops the rows that the last position has seen, and finds the next position.
type boundary struct {
	column string
	last   *position
	// unmet counts the rows of last.Seen that have not come by yet.
	unmet map[uint64]int
	// lostField is a field of the last position that the source no longer has.
	lostField string
	nulls     int64

	next                position
	lastValue, greatest *big.Rat
	value               big.Rat
	scratch             []byte
	kept                []int32
}

func newBoundary(column string, last *position) *boundary {
	b := &boundary{column: column, last: last, unmet: map[uint64]int{}, next: position{Column: column}}
	if last != nil {
		b.lastValue = new(big.Rat)
		parseCursor(last.Value, b.lastValue) // it was parsed before it was stored
		for hash := range slices.Chunk(last.Seen, 8) {
			b.unmet[binary.BigEndian.Uint64(hash)]++
		}
	}
	return b
}

// parseCursor reads a number, or a time as nanoseconds, exactly.
func parseCursor(text string, into *big.Rat) bool {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		_, ok := into.SetString(text)
		return ok
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999", time.DateOnly} {
		if instant, err := time.Parse(layout, text); err == nil {
			nanos := big.NewInt(instant.Unix())
			into.SetInt(nanos.Add(nanos.Mul(nanos, big.NewInt(int64(time.Second))), big.NewInt(int64(instant.Nanosecond()))))
			return true
		}
	}
	return false
}

// narrow drops the rows that the last position has reached.
func (b *boundary) narrow(records *batch.Records) error { return b.sift(records, true) }

// keepReached drops the others.
func (b *boundary) keepReached(records *batch.Records) error { return b.sift(records, false) }

func (b *boundary) sift(records *batch.Records, keepNew bool) error {
	b.next.Fields = b.next.Fields[:0]
	all := make([]int, len(records.Fields))
	for i, field := range records.Fields {
		b.next.Fields, all[i] = append(b.next.Fields, field.Name), i
	}
	cursor := slices.Index(b.next.Fields, b.column)
	if cursor < 0 {
		return problem.New(problem.Invalid, "The source has no column %s to be the cursor; it has %s.", b.column, wording.List(b.next.Fields)).At("sync.cursor")
	}
	earlier := b.placesOfLastFields()
	b.kept = b.kept[:0]
	for row, cell := range records.Columns[cursor] {
		if cell.Kind() == batch.NullCell {
			b.nulls++
			b.kept = append(b.kept, int32(row))
			continue
		}
		text := string(cell.In(records.Data))
		if (cell.Kind() != batch.NumberCell && cell.Kind() != batch.TimeCell) || !parseCursor(text, &b.value) {
			return problem.New(problem.Invalid, "The cursor %s holds %s, which is neither a number nor a time; choose another column.",
				b.column, wording.Value(text)).At("sync.cursor")
		}
		if b.greatest == nil || b.value.Cmp(b.greatest) > 0 {
			b.greatest, b.next.Value, b.next.Seen = new(big.Rat).Set(&b.value), text, b.next.Seen[:0]
		}
		if b.value.Cmp(b.greatest) == 0 {
			b.next.Seen = binary.BigEndian.AppendUint64(b.next.Seen, b.hash(records, row, all))
		}
		if b.isNew(records, row, earlier) == keepNew {
			b.kept = append(b.kept, int32(row))
		}
	}
	if len(b.kept) < records.Len() {
		records.Keep(b.kept)
	}
	return nil
}

// placesOfLastFields lets a row keep its hash when the source gains a column.
func (b *boundary) placesOfLastFields() []int {
	if b.last == nil {
		return nil
	}
	places := make([]int, len(b.last.Fields))
	for i, name := range b.last.Fields {
		if places[i] = slices.Index(b.next.Fields, name); places[i] < 0 {
			b.lostField = name
		}
	}
	return places
}

func (b *boundary) isNew(records *batch.Records, row int, earlier []int) bool {
	if b.last == nil {
		return true
	}
	if order := b.value.Cmp(b.lastValue); order != 0 || b.lostField != "" {
		return order > 0
	}
	hash := b.hash(records, row, earlier)
	b.unmet[hash]--
	return b.unmet[hash] < 0
}

func (b *boundary) hash(records *batch.Records, row int, columns []int) uint64 {
	b.scratch = b.scratch[:0]
	for _, i := range columns {
		cell := records.Columns[i][row]
		text := cell.In(records.Data)
		b.scratch = append(binary.AppendUvarint(append(b.scratch, byte(cell.Kind())), uint64(len(text))), text...)
	}
	return xxh3.Hash(b.scratch)
}

// position returns where this reading ends, or nil if no row has had a cursor value yet.
func (b *boundary) position() *position {
	if b.greatest == nil || (b.last != nil && b.greatest.Cmp(b.lastValue) < 0) {
		return b.last
	}
	return &b.next
}

func (b *boundary) warnings() []string {
	var warnings []string
	if b.nulls > 0 {
		warnings = append(warnings, fmt.Sprintf("%s no value in the cursor %s. They are loaded now, but later syncs will not see such rows.",
			wording.Count(b.nulls, "row has", "rows have"), b.column))
	}
	var changed int
	for _, count := range b.unmet {
		changed += max(count, 0)
	}
	if changed > 0 && b.lostField == "" {
		warnings = append(warnings, fmt.Sprintf("%s at the cursor value %s changed or went after it was loaded. The table keeps the old row beside "+
			"any new one; a full refresh follows updates.", wording.Count(changed, "row", "rows"), b.last.Value))
	}
	if b.lostField != "" {
		warnings = append(warnings, fmt.Sprintf("The source no longer has the column %s, so new rows at the cursor value %s "+
			"could not be told from old ones, and none of them was loaded.", b.lostField, b.last.Value))
	}
	return warnings
}
