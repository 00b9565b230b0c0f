package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/source"
)

const smallerPages = "Write the file with smaller pages."

// chunk is where a column stands in the current row group.
type chunk struct {
	*pageSource
	codec       format.CompressionCodec
	offset      int64
	entriesLeft int64
	// held is the column's share of pageSource.held.
	held int64
}

// pageSource is what all columns share to read pages.
type pageSource struct {
	file       source.File
	meter      *source.Meter
	codecs     codecs
	headers    *bufio.Reader
	compressed []byte
	// allHeld estimates the memory that the columns' current pages take.
	allHeld int64
}

func (c *column) startChunk(pages *pageSource, meta *format.ColumnMetaData) {
	c.pageSource, c.codec, c.entriesLeft = pages, meta.Codec, meta.NumValues
	c.offset = meta.DataPageOffset
	if d := meta.DictionaryPageOffset; d > 0 && (d < c.offset || c.offset == 0) {
		c.offset = d
	}
	c.entries, c.entry, c.dictionaryKinds = 0, 0, c.dictionaryKinds[:0]
}

// nextPage returns the header and the stored bytes of the page at c.offset, which last until any column's next page.
func (c *column) nextPage() (*format.PageHeader, []byte, error) {
	if c.offset < 0 || c.offset >= c.file.Size() {
		return nil, nil, errors.New("a page lies outside the file")
	}
	section := io.NewSectionReader(c.file, c.offset, c.file.Size()-c.offset)
	c.headers.Reset(section)
	header := new(format.PageHeader)
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(c.headers)).Decode(header); err != nil {
		return nil, nil, fmt.Errorf("page header: %w", err)
	}
	read, err := section.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, nil, err
	}
	size := int(header.CompressedPageSize)
	c.offset += read - int64(c.headers.Buffered()) + int64(size)
	switch {
	case size < 0 || header.UncompressedPageSize < 0 || c.offset > c.file.Size():
		return nil, nil, errors.New("a page runs past the end of the file")
	case max(size, int(header.UncompressedPageSize)) > source.MaxBlockBytes:
		return nil, nil, source.BlockTooLarge("a Parquet page", smallerPages)
	}
	c.compressed = batch.Resize(c.compressed, size)
	if _, err := io.ReadFull(c.headers, c.compressed); err != nil {
		return nil, nil, err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(c.compressed) {
		return nil, nil, errors.New("a page does not match its checksum")
	}
	return header, c.compressed, c.meter.Expand(int(header.UncompressedPageSize))
}

func (c *column) readPage() error {
	header, stored, err := c.nextPage()
	if err != nil {
		return err
	}
	size := int(header.UncompressedPageSize)
	switch {
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
		if c.buffer, err = c.codecs.expand(c.codec, c.buffer, stored, size); err != nil {
			return err
		}
		return c.readDictionary(int(header.DictionaryPageHeader.V.NumValues))
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return c.readPageV1(&header.DataPageHeader.V, stored, size)
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return c.readPageV2(&header.DataPageHeaderV2.V, stored, size)
	case header.Type == format.IndexPage:
		return nil
	}
	return fmt.Errorf("a page has the type %d", header.Type)
}

// mostShortWords bounds the memory that a dictionary of tiny values can take.
const mostShortWords = 1 << 17

// readDictionary spells each value once, so that rows only copy text.
func (c *column) readDictionary(count int) error {
	if err := c.decodePlain(c.buffer, count); err != nil {
		return err
	}
	d := values{data: c.dictionary.data[:0], offsets: append(c.dictionary.offsets[:0], 0)}
	c.dictionaryKinds = batch.Resize(c.dictionaryKinds, count)
	c.dictionaryIsShort, c.shortWords = !c.document, c.shortWords[:0]
	for i := range count {
		if d.data, c.dictionaryKinds[i] = c.append(d.data, c.page.at(i, c.width)); len(d.data)+4*i > source.MaxBlockBytes {
			return source.BlockTooLarge("a Parquet dictionary", smallerPages)
		}
		d.offsets = append(d.offsets, uint32(len(d.data)))
		word := d.at(i, 0)
		if c.dictionaryIsShort = c.dictionaryIsShort && len(word) <= longestShortWord && i < mostShortWords && utf8.Valid(word); c.dictionaryIsShort {
			short := shortWord{longestShortWord: byte(len(word))}
			copy(short[:], word)
			c.shortWords = append(c.shortWords, short)
		}
	}
	c.dictionary = d
	return nil
}

// startPage accounts for a data page before anything is allocated for it.
func (c *column) startPage(entries int32, size int) error {
	if entries < 0 || int64(entries) > c.entriesLeft {
		return errors.New("a page has more values than its column")
	}
	c.entries, c.entry, c.value = int(entries), 0, 0
	c.entriesLeft -= int64(entries)
	needed := int64(size) + 6*int64(entries)
	if int64(entries)*6 > source.MaxBlockBytes {
		return source.BlockTooLarge("a Parquet page", smallerPages)
	}
	if needed > c.held {
		c.allHeld, c.held = c.allHeld+needed-c.held, needed
	}
	if c.allHeld > max(source.MaxBlockBytes, source.ExpansionAllowed(c.file.Size())) {
		return source.TooCompressed()
	}
	return nil
}

func (c *column) readPageV1(header *format.DataPageHeader, stored []byte, size int) (err error) {
	if err := c.startPage(header.NumValues, size); err != nil {
		return err
	}
	if c.buffer, err = c.codecs.expand(c.codec, c.buffer, stored, size); err != nil {
		return err
	}
	data := c.buffer
	if c.repeats, data, err = levelsV1(c.repeats, data, header.RepetitionLevelEncoding, c.maxRepeats, c.entries); err != nil {
		return err
	}
	if c.defined, data, err = levelsV1(c.defined, data, header.DefinitionLevelEncoding, c.maxDefined, c.entries); err != nil {
		return err
	}
	return c.decodeValues(header.Encoding, data)
}

func levelsV1(dst, data []byte, encoding format.Encoding, highest byte, count int) (levels, rest []byte, err error) {
	if highest == 0 {
		return dst, data, nil
	}
	if encoding == format.BitPacked {
		return decodeOldLevels(dst, data, highest, count)
	}
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	levels, err = decodeLevels(dst, data[4:end], highest, count)
	return levels, data[end:], err
}

func (c *column) readPageV2(header *format.DataPageHeaderV2, stored []byte, size int) (err error) {
	if err := c.startPage(header.NumValues, size); err != nil {
		return err
	}
	repeatsEnd := int(header.RepetitionLevelsByteLength)
	levelsEnd := repeatsEnd + int(header.DefinitionLevelsByteLength)
	if repeatsEnd < 0 || levelsEnd < repeatsEnd || levelsEnd > min(len(stored), size) {
		return errShortPage
	}
	if c.repeats, err = decodeLevels(c.repeats, stored[:repeatsEnd], c.maxRepeats, c.entries); err != nil {
		return err
	}
	if c.defined, err = decodeLevels(c.defined, stored[repeatsEnd:levelsEnd], c.maxDefined, c.entries); err != nil {
		return err
	}
	codec := c.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		codec = format.Uncompressed
	}
	if c.buffer, err = c.codecs.expand(codec, c.buffer, stored[levelsEnd:], size-levelsEnd); err != nil {
		return err
	}
	return c.decodeValues(header.Encoding, c.buffer)
}
