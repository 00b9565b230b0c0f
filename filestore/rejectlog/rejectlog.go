// Package rejectlog keeps a run's rejected rows in the file store, one JSON document a line.
package rejectlog

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"decant/filestore"
	"decant/ingest"
	"decant/problem"
)

// Writer collects the rejects of one attempt. Defer Discard.
type Writer struct {
	file    *filestore.Writer
	buffer  *bufio.Writer
	encoder *json.Encoder
	count   int64
}

// Create starts a run's log, which replaces any earlier one at Commit.
func Create(files *filestore.Store, runID string) (*Writer, error) {
	file, err := files.Create(filestore.RejectsKey(runID))
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriter(file)
	return &Writer{file: file, buffer: buffer, encoder: json.NewEncoder(buffer)}, nil
}

// Add appends one reject.
func (w *Writer) Add(reject ingest.Reject) error {
	w.count++
	return w.encoder.Encode(reject)
}

// Commit stores the log, unless it is empty, and returns the number of rejects.
func (w *Writer) Commit() (int64, error) {
	if w.count == 0 {
		return 0, nil
	}
	if err := w.buffer.Flush(); err != nil {
		return 0, err
	}
	return w.count, w.file.Commit()
}

// Discard drops a log that was not committed.
func (w *Writer) Discard() { w.file.Discard() }

// Reader reads a log. Close it.
type Reader struct {
	file *filestore.File
	// offset is where the reject that was last yielded starts.
	offset int64
}

// Open opens a run's log at an offset that Reader.Offset gave, or at 0.
func Open(files *filestore.Store, runID string, offset int64) (*Reader, error) {
	file, err := files.Open(filestore.RejectsKey(runID))
	if err != nil {
		return nil, err
	}
	var before [1]byte
	if offset != 0 {
		if _, err := file.ReadAt(before[:], offset-1); err != nil || before[0] != '\n' {
			return nil, errors.Join(problem.New(problem.Invalid, "The cursor is not one that this list gave. Start again without it.").At("cursor"), file.Close())
		}
	}
	return &Reader{file: file, offset: offset}, nil
}

// Offset returns the position of the reject that All yielded last.
func (r *Reader) Offset() int64 { return r.offset }

// Close releases the file.
func (r *Reader) Close() error { return r.file.Close() }

// All yields the rejects that keep accepts, in order, and ends after any error.
func (r *Reader) All(keep func(ingest.Reject) bool) iter.Seq2[ingest.Reject, error] {
	return func(yield func(ingest.Reject, error) bool) {
		lines := bufio.NewReader(io.NewSectionReader(r.file, r.offset, r.file.Size()-r.offset))
		for r.offset < r.file.Size() {
			var reject ingest.Reject
			line, err := lines.ReadBytes('\n')
			if err == nil {
				err = json.Unmarshal(line, &reject)
			}
			if err != nil {
				yield(ingest.Reject{}, fmt.Errorf("read the rejected rows at byte %d: %w", r.offset, err))
				return
			}
			if keep(reject) && !yield(reject, nil) {
				return
			}
			r.offset += int64(len(line))
		}
	}
}

// Lines returns the rejected lines of each file, as ingest.Options.Only takes them.
func Lines(files *filestore.Store, runID string) (map[string][]int64, error) {
	log, err := Open(files, runID, 0)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	lines := map[string][]int64{}
	for reject, err := range log.All(func(ingest.Reject) bool { return true }) {
		if err != nil {
			return nil, err
		}
		if known := lines[reject.File]; len(known) == 0 || known[len(known)-1] != reject.Key() {
			lines[reject.File] = append(known, reject.Key())
		}
	}
	return lines, nil
}
