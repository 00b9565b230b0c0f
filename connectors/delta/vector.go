package delta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"decant/connectors/internal/lake"
	"decant/wording"
)

// vector says where a file's deletion vector is.
type vector struct {
	Storage     string `json:"storageType"`
	Place       string `json:"pathOrInlineDv"`
	Offset      int64  `json:"offset"`
	Size        int64  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

func (v vector) id() string {
	if v.Storage == "" {
		return ""
	}
	return fmt.Sprint(v.Storage, v.Place, "@", v.Offset)
}

func (t table) readVector(ctx context.Context, v vector) (*roaring.Bitmap, error) {
	name := t.storage.Name(t.folder.Join(logFolder))
	if v.Storage == "i" {
		positions, err := v.inline()
		if err != nil {
			return nil, lake.Damaged(name, err)
		}
		return positions, nil
	}
	location, err := t.locateVector(v)
	if err != nil {
		return nil, lake.Damaged(name, err)
	}
	object, err := t.storage.Find(ctx, location)
	if err != nil {
		return nil, err
	}
	// A file of vectors starts with one byte for the version of its format.
	framed, err := t.storage.ReadRange(ctx, object, max(v.Offset, 1), v.Size+lake.VectorFraming)
	if err != nil {
		return nil, err
	}
	positions, err := lake.ParseFramedVector(framed, v.Cardinality)
	if err != nil {
		return nil, lake.Damaged(t.storage.Name(location), err)
	}
	return positions, nil
}

func (v vector) inline() (*roaring.Bitmap, error) {
	padded, err := decodeZ85(v.Place)
	if err != nil {
		return nil, err
	}
	if v.Size < 0 || v.Size > int64(len(padded)) {
		return nil, errors.New("a deletion vector does not have its stated length")
	}
	return lake.ParseVector(padded[:v.Size], v.Cardinality)
}

func (t table) locateVector(v vector) (lake.Location, error) {
	const uuidLength = 20
	switch {
	case v.Storage == "p":
		return t.locate(t.folder, v.Place)
	case v.Storage != "u":
		return lake.Location{}, lake.Unsupported("deletion vectors of the storage type "+wording.Value(v.Storage), "Purge them with REORG TABLE.")
	case len(v.Place) < uuidLength:
		return lake.Location{}, errors.New("a deletion vector has no name")
	}
	folder := v.Place[:len(v.Place)-uuidLength]
	uuid, err := decodeZ85(v.Place[len(folder):])
	if err != nil {
		return lake.Location{}, err
	}
	if folder != "" {
		folder += "/"
	}
	return t.folder.Join(folder + "deletion_vector_" + lake.SpellUUID(uuid) + ".bin"), nil
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 turns every five characters into four bytes.
func decodeZ85(text string) ([]byte, error) {
	invalid := errors.New("a deletion vector is not in Z85")
	if len(text)%5 != 0 {
		return nil, invalid
	}
	var data []byte
	for ; text != ""; text = text[5:] {
		var word uint64
		for i := range 5 {
			digit := strings.IndexByte(z85Digits, text[i])
			if word = word*85 + uint64(digit); digit < 0 || word > math.MaxUint32 {
				return nil, invalid
			}
		}
		data = binary.BigEndian.AppendUint32(data, uint32(word))
	}
	return data, nil
}
