package segment

import (
	"math"

	"decant/batch"
)

// A range of integers gets a slot for each of them if it is at most this wide, or four times the count of values.
const directRange = 1 << 12

func (d *dictionary) buildFromInts(values []int64) {
	least, greatest := extremesOf(values)
	if span := uint64(values[greatest] - values[least]); span < uint64(max(directRange, 4*len(values))) {
		d.buildDirectly(values, values[least], int(span)+1)
	} else {
		d.buildByHashing(values)
	}
}

// buildDirectly needs neither hashing nor sorting: it marks the values present and counts them off in order.
func (d *dictionary) buildDirectly(values []int64, least int64, span int) {
	d.direct = batch.Resize(d.direct, span)
	slots, ids := d.direct, d.ids[:len(values)]
	clear(slots)
	for position, value := range values {
		slots[value-least] = uint32(position) + 1
	}
	for i, next := range slots {
		if next != 0 {
			slots[i] = uint32(len(d.examples))
			d.examples = append(d.examples, next-1)
		}
	}
	for position, value := range values {
		ids[position] = slots[value-least]
	}
}

func (d *dictionary) buildByHashing(values []int64) {
	t, ids := &d.numbers, d.ids[:len(values)]
	t.reset()
	for position, value := range values {
		key := uint64(value) ^ 1<<63 // Unsigned order is then signed order.
		hash, mask := mix(key^d.seed, goldenRatio), uint32(len(t.slots)-1)
		for at := hash & mask; ; at = (at + 1) & mask {
			s := &t.slots[at]
			if s.next == 0 {
				ids[position] = t.put(at, key, hash)
				d.distinct = append(d.distinct, keyed{key, uint32(position)})
				break
			}
			if s.key == key {
				ids[position] = s.next - 1
				break
			}
		}
	}
	d.sortSpace = batch.Resize(d.sortSpace, len(d.distinct))
	sortByKey(d.distinct, d.sortSpace)
	d.renumber()
}

func (d *dictionary) buildFromFloats(values []float64) {
	d.floatKeys = batch.Resize(d.floatKeys, len(values))
	for i, value := range values {
		// With all but the sign flipped in a negative number, the bits order as integers just as the floats do.
		bits := int64(math.Float64bits(value))
		d.floatKeys[i] = bits ^ bits>>63&math.MaxInt64
	}
	d.buildByHashing(d.floatKeys)
}
