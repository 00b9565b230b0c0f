package segment

import (
	"cmp"
	"slices"

	"decant/batch"
)

// SortOrder returns the stable order of rows in which a single-value dimension is a sorted column. Nulls sort as
// their stand-ins do. It does not change v.
func SortOrder(v *batch.Vector) []int32 { return Column{Role: Dimension}.SortOrder(v) }

// SortOrder is the function SortOrder for a column of any role: a metric's nulls sort as zero.
func (c Column) SortOrder(v *batch.Vector) []int32 {
	order := make([]int32, v.Rows())
	stored, err := new(cleaner).clean(c, v)
	if err != nil || v.MultiValue || v.Rows() == 0 {
		// There is no order to give, and Writer.Add reports a faulty value.
		for row := range order {
			order[row] = int32(row)
		}
		return order
	}
	var d dictionary
	d.build(stored)
	next := make([]int32, len(d.examples)+1)
	for _, id := range d.ids {
		next[id+1]++
	}
	for id := range d.examples {
		next[id+1] += next[id]
	}
	for row, id := range d.ids {
		order[next[id]] = int32(row)
		next[id]++
	}
	return order
}

// keyed is a distinct value: its position in the vector, and as much of its order as fits in a word.
type keyed struct {
	key      uint64
	position uint32
}

// Below this many values, comparing them beats counting their bytes.
const fewValues = 48

// sortByKey is a radix sort that skips the bytes in which no keys differ. It overwrites space, which is as long as values.
func sortByKey(values, space []keyed) {
	if len(values) < fewValues {
		slices.SortFunc(values, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
		return
	}
	var differing uint64
	for _, value := range values {
		differing |= value.key ^ values[0].key
	}
	from, to := values, space
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [256]uint32
		for _, value := range from {
			next[byte(value.key>>shift)]++
		}
		var total uint32
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, value := range from {
			digit := byte(value.key >> shift)
			to[next[digit]] = value
			next[digit]++
		}
		from, to = to, from
	}
	if &from[0] != &values[0] {
		copy(values, from)
	}
}

// textOrder sorts text as Java compares it, by UTF-16 units, and bytes as unsigned.
type textOrder struct {
	v     *batch.Vector
	ranks [256]byte
}

func newTextOrder(v *batch.Vector) textOrder {
	order := textOrder{v: v}
	for b := range order.ranks {
		order.ranks[b] = byte(b)
	}
	if v.Type != batch.Bytes {
		// UTF-16 spells what lies beyond U+FFFF (lead bytes F0 to F4) with units below U+E000 (lead bytes EE and EF).
		order.ranks[0xEE], order.ranks[0xEF] = 0xF5, 0xF6
	}
	return order
}

const (
	// A key holds this many bytes of a value, and then how many remain, up to one more than that.
	prefixBytes = 7
	// Values alike for longer than this are compared whole, which bounds the recursion.
	maxPrefixDepth = 256
)

// sort orders values that share their first depth bytes: by a key made of the next few, then each tie likewise.
func (o *textOrder) sort(values, space []keyed, depth int) {
	if depth > maxPrefixDepth {
		slices.SortFunc(values, func(a, b keyed) int { return o.compare(o.v.TextAt(int(a.position)), o.v.TextAt(int(b.position))) })
		return
	}
	for i := range values {
		rest := o.v.TextAt(int(values[i].position))[depth:]
		key := uint64(min(len(rest), prefixBytes+1))
		for j, b := range rest[:min(len(rest), prefixBytes)] {
			key |= uint64(o.ranks[b]) << (56 - 8*j)
		}
		values[i].key = key
	}
	sortByKey(values, space)
	for from, to := 0, 1; from < len(values); from, to = to, to+1 {
		for to < len(values) && values[to].key == values[from].key {
			to++
		}
		if to-from > 1 && byte(values[from].key) > prefixBytes {
			o.sort(values[from:to], space[from:to], depth+prefixBytes)
		}
	}
}

func (o *textOrder) compare(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(o.ranks[a[i]], o.ranks[b[i]])
		}
	}
	return cmp.Compare(len(a), len(b))
}
