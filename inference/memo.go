package inference

import (
	"math/bits"

	"decant/batch"
	"decant/literal"
)

// memo remembers some of a field's values. Most columns repeat a few, and seeing one again needs no study, only counting.
type memo struct {
	slots []memoSlot
	// rest counts the batches to go without the memo, after one in which it seldom helped.
	rest int
}

type memoSlot struct {
	key   batch.Packed
	class repeatClass
}

// repeatClass says which counts a value adds to when it is seen again. Below repeatedWhole, it is a literal.Word.
type repeatClass uint8

const (
	repeatedText  = repeatClass(literal.NoWord)
	repeatedWhole = repeatClass(literal.WordCount)
	// unrepeatable values are studied each time.
	unrepeatable = repeatedWhole + 1
)

type repeatCounts [batch.ArrayCell + 1][unrepeatable]int32

// begin returns the slots for a batch of so many rows, or nil. A wide table has few rows in a batch, and gets few slots.
func (m *memo) begin(rows int) []memoSlot {
	if m.rest > 0 {
		m.rest--
		return nil
	}
	const mostSlots = 1024
	if size := min(1<<bits.Len(uint(rows)), mostSlots); size > len(m.slots) {
		m.slots = make([]memoSlot, size)
	}
	return m.slots
}

func (m *memo) end(hits, cells int64) {
	if hits < cells/2 {
		m.rest = 31
	}
}

func slotOf(slots []memoSlot, key batch.Packed) *memoSlot {
	const odd = 0x9E3779B97F4A7C15
	return &slots[int((key.Head*odd^key.Tail)*odd>>54)&(len(slots)-1)]
}

// addRepeats returns their total.
func (v *values) addRepeats(repeats *repeatCounts) (total int64) {
	for kind := range repeats {
		for class, n := range &repeats[kind] {
			if n == 0 {
				continue
			}
			count := int64(n)
			total += count
			v.countKind(batch.Kind(kind), count)
			switch repeatClass(class) {
			case repeatedText:
				v.text.count += count
			case repeatedWhole:
				v.numbers.count += count
				v.numbers.plain.count += count
			default:
				v.words[class] += count
			}
		}
	}
	return total
}
