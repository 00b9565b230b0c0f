// Package formats turns a file's bytes into batches of records. It recognises compression, format, encoding and
// dialect by content, never by name, and hands the data to the subpackage for that format.
package formats

import (
	"errors"
	"io"
	"io/fs"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/problem"
)

type (
	// File is input that can be read at any offset.
	File = source.File
	// Reader yields the records of one file. It is for one goroutine.
	Reader = source.Reader
	// Info says how a file was read and what was left out.
	Info = source.Info
	// Dialect describes a CSV file, in values that Options accepts.
	Dialect = source.Dialect
	// SkippedLine is a line that holds no record.
	SkippedLine = source.SkippedLine
)

// The limits on input. Past one, reading stops with a problem.Limit error.
const (
	// MaxRecordBytes is the size of the longest record.
	MaxRecordBytes = source.MaxRecordBytes
	// MaxColumns is the number of columns, or of distinct top-level keys, in one file.
	MaxColumns = source.MaxColumns
	// MaxDepth is the number of levels of nesting, the record included.
	MaxDepth = source.MaxDepth
	// MaxExpansion is how many times its size compressed data may grow to, once it is past FreeExpansion bytes.
	MaxExpansion  = source.MaxExpansion
	FreeExpansion = source.FreeExpansion
	// MaxArchiveMembers is the number of files in a zip archive.
	MaxArchiveMembers = source.MaxArchiveMembers
	// MaxArchiveDepth is the number of layers of compression around the data.
	MaxArchiveDepth = source.MaxArchiveDepth
	// MaxBlockBytes is the expanded size of what is held whole: a Parquet page, an Avro block, a workbook's strings.
	MaxBlockBytes = source.MaxBlockBytes
	// MaxSkippedLines is the number of skipped lines that Info lists. Further ones are only counted.
	MaxSkippedLines = source.MaxSkippedLines
)

// Open returns a reader for file. name only appears in errors. A compressed Parquet, Excel or zip file is expanded
// into tempDir (the system's when empty) until Close, which leaves file itself open.
func Open(name string, file File, options Options, tempDir string) (Reader, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	o := &opener{options: options, tempDir: tempDir, meter: &source.Meter{File: file}}
	reader, err := o.open(content{stream: io.NewSectionReader(o.meter, 0, file.Size()), file: o.meter})
	if err != nil {
		return nil, inFile(name, err)
	}
	return &namedReader{Reader: reader, name: name}, nil
}

// namedReader puts the file's name in errors, and repeats the first one for ever.
type namedReader struct {
	Reader
	name string
	err  error
}

func (r *namedReader) Next(out *batch.Records) error {
	if r.err == nil {
		if r.err = r.Reader.Next(out); r.err == nil {
			return nil
		}
		if !errors.Is(r.err, io.EOF) || problem.All(r.err) != nil {
			r.err = inFile(r.name, r.err)
		}
	}
	out.Reset(out.Fields)
	return r.err
}

// inFile completes the message of a subpackage, which is written to follow the file's name.
func inFile(name string, err error) error {
	if e, ok := errors.AsType[*problem.Error](err); ok {
		return problem.New(e.Code, "%s: %s", name, e.Message).At(e.Field).Because(e.Cause)
	}
	reason := err
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		reason = e.Err // the path may be one of the server's own
	}
	return problem.New(problem.BadInput, "%s: it cannot be read (%v). Check the file and try again.", name, reason).Because(err)
}
