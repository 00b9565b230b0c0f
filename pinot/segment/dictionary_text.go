package segment

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"decant/batch"
)

// textKey holds a short value itself, with its length in the last byte, so that a lookup touches nothing but the
// slot. For a longer value it holds the hash, and longMark with the position of the first such value.
type textKey struct{ head, tail uint64 }

const (
	shortText = 15
	longMark  = 0xFF << 56
)

func (d *dictionary) buildFromText(v *batch.Vector) {
	t, ids, text := &d.texts, d.ids[:len(v.Ends)], v.Text
	t.reset()
	var start uint32
	for position, end := range v.Ends {
		if end-start > shortText {
			ids[position] = d.idOfLong(v, text[start:end], position)
			start = end
			continue
		}
		window := text[start:]
		if len(window) <= shortText {
			var padded [shortText + 1]byte
			copy(padded[:], window)
			window = padded[:]
		}
		size := uint64(end - start)
		key := textKey{
			head: binary.LittleEndian.Uint64(window) & (1<<(8*size) - 1),
			tail: binary.LittleEndian.Uint64(window[8:])&(1<<(8*(max(size, 8)-8))-1) | size<<56,
		}
		hash, mask := mix(key.head^d.seed, key.tail^goldenRatio), uint32(len(t.slots)-1)
		for at := hash & mask; ; at = (at + 1) & mask {
			s := &t.slots[at]
			if s.next == 0 {
				ids[position] = t.put(at, key, hash)
				d.distinct = append(d.distinct, keyed{position: uint32(position)})
				break
			}
			if s.key == key {
				ids[position] = s.next - 1
				break
			}
		}
		start = end
	}
	d.sortText(v)
	d.renumber()
}

func (d *dictionary) idOfLong(v *batch.Vector, value []byte, position int) uint32 {
	t, hash := &d.texts, xxh3.HashSeed(value, d.seed)
	mask := uint32(len(t.slots) - 1)
	for at := uint32(hash) & mask; ; at = (at + 1) & mask {
		s := &t.slots[at]
		if s.next == 0 {
			d.distinct = append(d.distinct, keyed{position: uint32(position)})
			return t.put(at, textKey{hash, longMark | uint64(position)}, uint32(hash))
		}
		if s.key.head == hash && s.key.tail >= longMark && bytes.Equal(value, v.TextAt(int(uint32(s.key.tail)))) {
			return s.next - 1
		}
	}
}

func (d *dictionary) sortText(v *batch.Vector) {
	if v.Type == batch.BigDecimal {
		slices.SortFunc(d.distinct, func(a, b keyed) int { return compareDecimals(v.TextAt(int(a.position)), v.TextAt(int(b.position))) })
		return
	}
	d.sortSpace = batch.Resize(d.sortSpace, len(d.distinct))
	order := newTextOrder(v)
	order.sort(d.distinct, d.sortSpace, 0)
}
