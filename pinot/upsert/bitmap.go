package upsert

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2"

	"decant/problem"
	"decant/wording"
)

const (
	// maxDocIDs is far more than a segment holds. Without it, a few bytes of runs could stand for billions.
	maxDocIDs = 100_000_000
	listedIDs = 100
	idBatch   = 256
)

// IDs is a set of doc ids, of which only the lowest are listed.
type IDs struct {
	Count  int64    `json:"count"`
	DocIDs []uint32 `json:"doc_ids"`
}

func idsOf(bitmap *roaring.Bitmap) IDs {
	first := make([]uint32, min(bitmap.GetCardinality(), listedIDs))
	bitmap.ManyIterator().NextMany(first)
	return IDs{Count: int64(bitmap.GetCardinality()), DocIDs: first}
}

// Fingerprint is Pinot's docIdsCrc: the CRC-32 (IEEE) of the ascending doc ids, four big-endian bytes each.
func Fingerprint(bitmap *roaring.Bitmap) (crc uint32) {
	var ids [idBatch]uint32
	var spelt [4 * idBatch]byte
	all := bitmap.ManyIterator()
	for n := all.NextMany(ids[:]); n > 0; n = all.NextMany(ids[:]) {
		for i, id := range ids[:n] {
			binary.BigEndian.PutUint32(spelt[4*i:], id)
		}
		crc = crc32.Update(crc, crc32.IEEETable, spelt[:4*n])
	}
	return crc
}

// readBitmap reads portable Roaring from the start of data, and returns what follows it.
//
// The library trusts its input, and its Validate refuses the wasteful runs that Java leaves after removals. So the
// ids of what it refuses are checked one by one as they are copied. The bitmap may share memory with data.
func readBitmap(data []byte) (bitmap *roaring.Bitmap, rest []byte, err error) {
	damaged := func() error {
		return problem.New(problem.BadInput, "It does not start with a whole Roaring bitmap.")
	}
	defer func() {
		if recover() != nil {
			bitmap, rest, err = nil, nil, damaged()
		}
	}()
	raw := roaring.New()
	size, err := raw.FromUnsafeBytes(data)
	if err != nil {
		return nil, nil, damaged()
	}
	stated := raw.GetCardinality()
	if stated > maxDocIDs {
		return nil, nil, problem.New(problem.Limit, "It holds more than the limit of %s doc ids.", wording.Number(maxDocIDs))
	}
	if raw.Validate() == nil {
		return raw, data[size:], nil
	}
	bitmap = roaring.New()
	var ids [idBatch]uint32
	all, previous := raw.ManyIterator(), int64(-1)
	for n := all.NextMany(ids[:]); n > 0; n = all.NextMany(ids[:]) {
		for _, id := range ids[:n] {
			if int64(id) <= previous {
				return nil, nil, damaged()
			}
			previous = int64(id)
		}
		bitmap.AddMany(ids[:n])
	}
	if bitmap.GetCardinality() != stated {
		return nil, nil, damaged()
	}
	return bitmap, data[size:], nil
}
