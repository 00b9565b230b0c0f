package inference

import (
	"github.com/zeebo/xxh3"

	"decant/batch"
	"decant/dataset"
	"decant/literal"
)

// observeRepeats returns how many cells the memo knew.
func (f *field) observeRepeats(s *scanner, cells []batch.Cell, data []byte, slots []memoSlot) int64 {
	var repeats repeatCounts
	for row, cell := range cells {
		kind, text := cell.Kind(), cell.In(data)
		if kind == batch.NullCell {
			continue
		}
		// The key is the text itself if that is short, and otherwise its hash. No key is zero, since no kind is.
		var key batch.Packed
		if len(text) <= batch.MaxPacked {
			key = batch.Pack(text)
		} else {
			key = batch.Packed{Head: xxh3.Hash(text), Tail: uint64(len(text))}
		}
		key.Tail |= uint64(kind) << 60
		if slot := slotOf(slots, key); slot.key == key {
			repeats[kind][slot.class]++
		} else if class := f.study(s, row, kind, text); class != unrepeatable {
			*slot = memoSlot{key, class}
		}
	}
	return f.scalars.addRepeats(&repeats)
}

// observeNumbers is for a field whose numbers are known not to be times.
func (f *field) observeNumbers(s *scanner, cells []batch.Cell, data []byte) {
	for row, cell := range cells {
		kind, text := cell.Kind(), cell.In(data)
		short, ok := literal.ScanShort(text)
		if ok = ok && kind < batch.BinaryCell; ok {
			_, ok = f.scalars.numbers.observeShort(kind, short)
		}
		if !ok {
			f.study(s, row, kind, text)
			continue
		}
		f.distinct.add(xxh3.Hash(text))
		f.scalars.countKind(kind, 1)
	}
}

func (f *field) observeTimes(s *scanner, cells []batch.Cell, data []byte) {
	var iso literal.ISOReader
	for row, cell := range cells {
		kind, text := cell.Kind(), cell.In(data)
		if millis, _, ok := iso.Read(text); !ok || kind >= batch.BinaryCell || !dataset.FitsTimeColumn(millis) {
			f.study(s, row, kind, text)
			continue
		}
		f.distinct.add(xxh3.Hash(text))
		f.scalars.countKind(kind, 1)
		f.scalars.times.dates++
		f.scalars.times.clocks++
	}
}
