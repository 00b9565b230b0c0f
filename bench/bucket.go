package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const bucketName = "benchmark"

// bucket serves CSV objects by S3's API without storing them: each repeats the same megabyte of records. It checks no
// signature.
type bucket struct {
	header, block []byte
	sizes         map[string]int64
}

// newBucket rounds each size to whole blocks, so that an object ends with a record.
func newBucket(from input, sizes map[string]int64) (*bucket, error) {
	records, err := readRecords(from)
	if err != nil {
		return nil, err
	}
	defer records.close()
	b := &bucket{header: append(bytes.Clone(records.header), '\n'), sizes: map[string]int64{}}
	for len(b.block) < megabyte {
		record, err := records.next()
		if err != nil {
			return nil, err
		}
		b.block = append(append(b.block, record...), '\n')
	}
	for key, size := range sizes {
		b.sizes[key] = int64(len(b.header)) + size/megabyte*int64(len(b.block))
	}
	return b, nil
}

// ReadAt reads an object that never ends.
func (b *bucket) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		if at := offset + int64(n); at < int64(len(b.header)) {
			n += copy(p[n:], b.header[at:])
		} else {
			n += copy(p[n:], b.block[(at-int64(len(b.header)))%int64(len(b.block)):])
		}
	}
	return n, nil
}

func (b *bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/"+bucketName), "/")
	switch size, found := b.sizes[key]; {
	case found:
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, key, time.Time{}, io.NewSectionReader(b, 0, size))
	case key == "":
		b.list(w, r.URL.Query().Get("prefix"))
	default:
		http.NotFound(w, r)
	}
}

func (b *bucket) list(out io.Writer, prefix string) {
	fmt.Fprintf(out, "<ListBucketResult><Name>%s</Name><IsTruncated>false</IsTruncated>", bucketName)
	for _, key := range slices.Sorted(maps.Keys(b.sizes)) {
		if strings.HasPrefix(key, prefix) {
			fmt.Fprintf(out, `<Contents><Key>%s</Key><ETag>"1"</ETag><Size>%d</Size></Contents>`, key, b.sizes[key])
		}
	}
	fmt.Fprint(out, "</ListBucketResult>")
}
