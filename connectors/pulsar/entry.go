package pulsar

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"decant/connectors"
)

// The fields of MessageMetadata, and of the SingleMessageMetadata before each message of a batch.
const (
	metaPublishTime      = 3
	metaCompression      = 8
	metaUncompressedSize = 9
	metaBatchSize        = 11
	metaEncryptionKeys   = 13
	metaSchemaVersion    = 16
	metaMarker           = 20
	metaChunkUUID        = 26
	metaChunkCount       = 27
	metaChunkID          = 29

	singleSize         = 3
	singleCompactedOut = 4
)

var (
	checksumMagic = []byte{0x0e, 0x01}
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
	errDamaged    = errors.New("it is damaged")
	errTooLarge   = fmt.Errorf("it is larger than the limit of %d MiB", connectors.MaxMessageBytes>>20)
	zstdDecoder   = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(connectors.MaxMessageBytes))
	})
)

// entry is what a broker stores, delivers and has acknowledged as one: a message, a batch of them, or a chunk of one.
type entry struct {
	position
	partition int
	metadata  fields
	payload   []byte
	// fault is set if the payload cannot be trusted.
	fault error
}

func parseEntry(partition int, received frame) entry {
	e := entry{position: positionOf(received.body.bytes(2)), partition: partition}
	content := received.entry
	if checked, found := bytes.CutPrefix(content, checksumMagic); found && len(checked) >= 4 {
		if content = checked[4:]; crc32.Checksum(content, castagnoli) != binary.BigEndian.Uint32(checked) {
			e.fault = errors.New("its checksum is wrong")
		}
	}
	var whole bool
	if e.metadata, e.payload, whole = cutSized(content); !whole {
		e.fault = errDamaged
	}
	return e
}

func (e entry) published() time.Time {
	return time.UnixMilli(int64(e.metadata.number(metaPublishTime)))
}

// permits is how many of the messages that the broker was allowed the entry has used.
func (e entry) permits() int { return int(min(max(e.metadata.number(metaBatchSize), 1), 1<<24)) }

// id is written as Pulsar's own tools do.
func (e entry) id() string { return fmt.Sprintf("%d:%d:%d", e.ledger, e.entry, e.partition) }

// messages opens an entry, under an id that is the same whenever it is delivered. One that cannot be opened gives one
// message that says why.
func (e entry) messages(id string) []connectors.Message {
	whole := connectors.Message{ID: id, Partition: e.partition, Time: e.published()}
	payload, err := e.expand()
	if whole.Value = payload; err == nil && !e.metadata.has(metaBatchSize) {
		return []connectors.Message{whole}
	}
	var batch []connectors.Message
	for i := uint64(0); err == nil && i < e.metadata.number(metaBatchSize); i++ {
		single, rest, found := cutSized(payload)
		size := fields(single).number(singleSize)
		if !found || !fields(single).has(singleSize) || size > uint64(len(rest)) {
			err = errDamaged
			break
		}
		if payload = rest[size:]; fields(single).number(singleCompactedOut) == 0 {
			batch = append(batch, connectors.Message{ID: fmt.Sprint(id, ":", i), Partition: e.partition, Time: whole.Time, Value: rest[:size:size]})
		}
	}
	if err != nil {
		whole.Value, whole.Unreadable = nil, fmt.Sprintf("Pulsar's entry cannot be read, because %s. Check its producer.", err)
		return []connectors.Message{whole}
	}
	return batch
}

func (e entry) expand() (plain []byte, err error) {
	const none, byLZ4, byZlib, byZstd, bySnappy = 0, 1, 2, 3, 4
	codec, size := e.metadata.number(metaCompression), e.metadata.number(metaUncompressedSize)
	switch {
	case e.fault != nil:
		return nil, e.fault
	case e.metadata.has(metaEncryptionKeys):
		return nil, errors.New("it is encrypted end to end, and Decant has no key")
	case codec == none:
		return e.payload, nil
	case size > connectors.MaxMessageBytes:
		return nil, errTooLarge
	}
	plain = make([]byte, size)
	switch codec {
	case byLZ4:
		var written int
		written, err = lz4.UncompressBlock(e.payload, plain)
		plain = plain[:max(written, 0)]
	case byZlib:
		var reader io.Reader
		if reader, err = zlib.NewReader(bytes.NewReader(e.payload)); err == nil {
			_, err = io.ReadFull(reader, plain)
		}
	case byZstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			plain, err = decoder.DecodeAll(e.payload, plain[:0])
		}
	case bySnappy:
		if claimed, _ := snappy.DecodedLen(e.payload); claimed != len(plain) {
			return nil, errDamaged
		}
		plain, err = snappy.Decode(plain, e.payload)
	default:
		return nil, errors.New("it is compressed in a way that Decant does not know")
	}
	if err != nil || uint64(len(plain)) != size {
		return nil, errDamaged
	}
	return plain, nil
}
