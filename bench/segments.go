package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

var totalDocs = regexp.MustCompile(`(?m)^segment\.total\.docs *= *(\d+)`)

// countSegments adds the segments under out to m, and returns when the last was written. They must hold that many rows.
func (m *measurement) countSegments(out string, rows int) (last time.Time, err error) {
	written := 0
	err = filepath.Walk(out, func(file string, info fs.FileInfo, err error) error {
		if err != nil || !strings.HasSuffix(file, ".tar.gz") {
			return err
		}
		held, err := segmentRows(file)
		written += held
		m.outputBytes += info.Size()
		m.segments++
		if info.ModTime().After(last) {
			last = info.ModTime()
		}
		return err
	})
	if err == nil && written != rows {
		err = fmt.Errorf("the segments hold %d rows, not %d", written, rows)
	}
	return last, err
}

// segmentRows reads a segment's row count from its metadata.
func segmentRows(segment string) (int, error) {
	file, err := os.Open(segment)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", segment, err)
	}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if err != nil {
			return 0, fmt.Errorf("find the metadata of %s: %w", segment, err)
		}
		if path.Base(header.Name) != "metadata.properties" {
			continue
		}
		metadata, err := io.ReadAll(archive)
		match := totalDocs.FindSubmatch(metadata)
		if match == nil {
			return 0, errors.Join(fmt.Errorf("%s states no row count", segment), err)
		}
		return strconv.Atoi(string(match[1]))
	}
}
