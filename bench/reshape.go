package main

// These inputs are the CSV files' own records in other arrangements, which is far quicker than generating them.

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

const (
	// wideCopies of the 20 columns make 1,000.
	wideCopies     = 50
	smallFileCount = 10_000
	tenfold        = 10
)

func oneFile(_ context.Context, s *session) (input, error) { return deal(s.csv, "one-file", 1) }

func smallFiles(_ context.Context, s *session) (input, error) {
	return deal(s.csv, "small-files", smallFileCount)
}

func wideFile(_ context.Context, s *session) (input, error) { return widen(s.csv) }

func tenfoldFiles(_ context.Context, s *session) (input, error) { return repeatYearly(s.csv) }

// deal divides the records, in order, among a number of files.
func deal(from input, name string, files int) (input, error) {
	if from.rows < files {
		return input{}, fmt.Errorf("the measure %s needs at least %d rows", name, files)
	}
	return reshape(from, name, from.rows, func(records *recordReader, dir string) error {
		for i := range files {
			err := writeCSV(dir, i, records.header, from.rows*(i+1)/files-from.rows*i/files, records.next)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// widen lays records side by side, and so keeps the number of cells.
func widen(from input) (input, error) {
	rows := from.rows / wideCopies
	return reshape(from, "wide", rows, func(records *recordReader, dir string) error {
		var names [][]byte
		for n := range wideCopies {
			for name := range bytes.SplitSeq(records.header, []byte(",")) {
				names = append(names, fmt.Appendf(nil, "%s_%d", name, n))
			}
		}
		var row []byte
		return writeCSV(dir, 0, bytes.Join(names, []byte(",")), rows, func() ([]byte, error) {
			row = row[:0]
			for range wideCopies {
				record, err := records.next()
				if err != nil {
					return nil, err
				}
				row = append(append(row, record...), ',')
			}
			return row[:len(row)-1], nil
		})
	})
}

// repeatYearly dates each copy of the files a year earlier. So no segment holds a value more often than in the original.
func repeatYearly(from input) (input, error) {
	return reshape(from, "tenfold", from.rows*tenfold, func(records *recordReader, dir string) error {
		files := len(from.files)
		for n := range tenfold * files {
			i, yearsBack := n%files, tenfold-1-n/files
			err := writeCSV(dir, n, records.header, from.rows*(i+1)/files-from.rows*i/files, func() ([]byte, error) {
				record, err := records.next()
				if err != nil {
					return nil, err
				}
				year, err := strconv.Atoi(string(record[:min(len("2025"), len(record))]))
				copy(record, strconv.Itoa(year-yearsBack))
				return record, err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func reshape(from input, name string, rows int, write func(records *recordReader, dir string) error) (input, error) {
	return cached(input{dir: from.dir + "-" + name, format: csvFormat, rows: rows}, func(dir string) error {
		records, err := readRecords(from)
		if err != nil {
			return err
		}
		defer records.close()
		return write(records, dir)
	})
}

func writeCSV(dir string, n int, header []byte, rows int, next func() ([]byte, error)) error {
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("events-%05d.csv", n)))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	writeLine := func(line []byte) {
		_, _ = out.Write(line) // Flush reports a failure
		_ = out.WriteByte('\n')
	}
	writeLine(header)
	for i := 0; i < rows && err == nil; i++ {
		var record []byte
		record, err = next()
		writeLine(record)
	}
	return errors.Join(err, out.Flush(), file.Close())
}

// recordReader goes round and round the records of some CSV files that have the same header.
type recordReader struct {
	header []byte
	paths  []string
	opened int
	file   *os.File
	lines  *bufio.Reader
	record []byte
}

func readRecords(from input) (*recordReader, error) {
	r := &recordReader{paths: from.files}
	return r, r.openNext()
}

func (r *recordReader) openNext() (err error) {
	r.close()
	if r.file, err = os.Open(r.paths[r.opened%len(r.paths)]); err != nil {
		return err
	}
	r.opened++
	r.lines = bufio.NewReaderSize(r.file, 256<<10)
	header, err := r.lines.ReadBytes('\n')
	r.header = bytes.TrimSuffix(header, []byte("\n"))
	return err
}

// next returns a record without its line end, valid until the next call.
func (r *recordReader) next() ([]byte, error) {
	r.record = r.record[:0]
	for len(r.record) == 0 || bytes.Count(r.record, []byte(`"`))%2 == 1 {
		line, err := r.lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			err = r.openNext()
		}
		if err != nil {
			return nil, err
		}
		r.record = append(r.record, line...)
	}
	return r.record[:len(r.record)-1], nil
}

func (r *recordReader) close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}
