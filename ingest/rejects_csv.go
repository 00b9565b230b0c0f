package ingest

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"decant/batch"
	"decant/problem"
	"decant/wording"
)

// Without a byte order mark, Excel takes UTF-8 for the local code page.
var rejectsHeader = []string{"\ufefffile", "line", "column", "reason", "record", "place"}

// RejectsCSV writes rejects as a file that is safe to open in a spreadsheet.
type RejectsCSV struct{ writer *csv.Writer }

// NewRejectsCSV starts the file. An error in writing shows in Add or Close.
func NewRejectsCSV(out io.Writer) *RejectsCSV {
	writer := csv.NewWriter(out)
	_ = writer.Write(rejectsHeader)
	return &RejectsCSV{writer: writer}
}

// Add writes one row.
func (c *RejectsCSV) Add(r Reject) error {
	return c.writer.Write([]string{wording.Inert(r.File), strconv.FormatInt(r.Line, 10), wording.Inert(r.Column), wording.Inert(r.Reason), wording.Inert(r.Record), strconv.FormatInt(r.Place, 10)})
}

// Close completes the file, and leaves the writer under it open.
func (c *RejectsCSV) Close() error {
	c.writer.Flush()
	return c.writer.Error()
}

// WriteRejectsCSV writes a whole RejectsCSV.
func WriteRejectsCSV(out io.Writer, rejects iter.Seq2[Reject, error]) error {
	file := NewRejectsCSV(out)
	for reject, err := range rejects {
		if err == nil {
			err = file.Add(reject)
		}
		if err != nil {
			return err
		}
	}
	return file.Close()
}

// ReadRejectsCSV returns the records that such a file lists, for Options.Only.
func ReadRejectsCSV(in io.Reader) (map[string][]int64, error) {
	reader := csv.NewReader(in)
	reader.FieldsPerRecord = len(rejectsHeader)
	header, err := reader.Read()
	only := map[string][]int64{}
	for err == nil && slices.Equal(header[1:], rejectsHeader[1:]) {
		var row []string
		if row, err = reader.Read(); errors.Is(err, io.EOF) {
			return only, nil
		} else if err != nil {
			break
		}
		line, lineErr := strconv.ParseInt(row[1], 10, 64)
		place, placeErr := strconv.ParseInt(row[5], 10, 64)
		file := row[0]
		if plain := strings.TrimPrefix(file, "'"); wording.Inert(plain) == file {
			file = plain
		}
		only[file], err = append(only[file], batch.Key(line, place)), cmp.Or(lineErr, placeErr)
	}
	return nil, problem.New(problem.BadInput, "The list of rejected rows is not as Decant wrote it; give the file from --rejects unchanged.").Because(err)
}
