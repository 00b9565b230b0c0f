package segment

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"decant/batch"
	"decant/problem"
)

// Reader gives back the columns of a segment in the v3 layout, whether a Writer or Pinot made it. It holds the unpacked
// archive in memory, and is not safe for concurrent use.
type Reader struct {
	files map[string][]byte
	// settings holds the lines of both metadata.properties and index_map.
	settings map[string]string
	rows     int
	zstd     *zstd.Decoder
}

var errDamaged = errors.New("an index does not fit its metadata")

func unreadable(cause error) error {
	return problem.New(problem.BadInput, "A segment is damaged, or has a layout that Decant does not read. Delete it and load its files again.").Because(cause)
}

// Open reads a segment's archive to its end.
func Open(archive io.Reader) (*Reader, error) {
	files, err := unpack(archive)
	if err != nil {
		return nil, unreadable(err)
	}
	return newReader(files)
}

func newReader(files map[string][]byte) (*Reader, error) {
	r := &Reader{files: files, settings: map[string]string{}}
	for line := range strings.Lines(string(files[metadataFile]) + string(files[indexMapFile])) {
		key, value := splitSetting(line)
		r.settings[key] = value
	}
	if r.rows = r.number("segment.total.docs"); r.rows < 0 || r.rows > maxColumnBytes/4 {
		return nil, unreadable(errDamaged)
	}
	return r, nil
}

// Rows returns the number of rows.
func (r *Reader) Rows() int { return r.rows }

// Attachment returns what Writer.Attach stored under that name, or nil.
func (r *Reader) Attachment(name string) []byte { return r.files[attachmentPrefix+name] }

// Column resets into to the column's type and fills it with the stored values, nulls as nulls.
func (r *Reader) Column(name string, into *batch.Vector) (found bool, err error) {
	return r.read(name, into, true)
}

// Stored is Column with each null row as the value that stands in for it.
func (r *Reader) Stored(name string, into *batch.Vector) (found bool, err error) {
	return r.read(name, into, false)
}

func (r *Reader) read(name string, into *batch.Vector, withNulls bool) (found bool, err error) {
	key := "column." + name + "."
	t, found := r.settings[key+"dataType"]
	if !found {
		return false, nil
	}
	into.Reset(batch.Type(t), r.settings[key+"isSingleValues"] == "false")
	c := &columnReader{Reader: r, name: name, into: into, nulls: make([]bool, r.rows)}
	if _, ok := r.settings[name+"."+nullVectorIndex+".size"]; ok && withNulls {
		c.readNulls()
	}
	switch {
	case !isType(into.Type):
		c.damaged = true
	case r.settings[key+"hasDictionary"] == "true":
		c.readWithDictionary()
	default:
		c.readRaw()
	}
	if c.damaged || into.Rows() != r.rows {
		return true, unreadable(fmt.Errorf("column %s: %w", name, errDamaged))
	}
	return true, nil
}

// number returns -1 for a setting that is not one.
func (r *Reader) number(key string) int {
	n, err := strconv.Atoi(r.settings[key])
	if err != nil {
		return -1
	}
	return n
}
