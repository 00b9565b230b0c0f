package segment

import (
	"math/bits"

	"decant/batch"
)

// table is an open-addressed hash table from keys to ids. Its callers probe slots themselves, so that each loop
// is compiled for its own key.
type table[K any] struct {
	slots, spare []slot[K]
	used         int
}

type slot[K any] struct {
	key  K
	hash uint32
	// next is the id plus one; zero marks a free slot.
	next uint32
}

// firstSlots is few enough to stay in the processor's nearest cache.
const firstSlots = 512

func (t *table[K]) reset() {
	t.slots, t.used = batch.Resize(t.slots, firstSlots), 0
	clear(t.slots)
}

// put fills the free slot at which a probe ended. It may replace t.slots.
func (t *table[K]) put(at uint32, key K, hash uint32) (id uint32) {
	t.used++
	t.slots[at] = slot[K]{key, hash, uint32(t.used)}
	if 2*t.used > len(t.slots) {
		t.grow()
	}
	return uint32(t.used - 1)
}

// grow copies the old slots aside and keeps the larger array for the new ones, so that only one is ever full size.
func (t *table[K]) grow() {
	t.spare = batch.Resize(t.spare, t.used)[:0]
	for _, s := range t.slots {
		if s.next != 0 {
			t.spare = append(t.spare, s)
		}
	}
	if size := 2 * len(t.slots); cap(t.slots) < size {
		t.slots = make([]slot[K], size)
	} else {
		t.slots = t.slots[:size]
		clear(t.slots)
	}
	mask := uint32(len(t.slots) - 1)
	for _, s := range t.spare {
		at := s.hash & mask
		for t.slots[at].next != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = s
	}
}

const goldenRatio = 0x9E3779B97F4A7C15

func mix(a, b uint64) uint32 {
	high, low := bits.Mul64(a, b)
	return uint32((high ^ low) * goldenRatio >> 32)
}
