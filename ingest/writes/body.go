package writes

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"strings"
	"sync"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/problem"
)

// Body is the content of one write.
type Body struct {
	Data []byte
	// MediaType is as in a Content-Type header. If it names no format, the content decides.
	MediaType string
}

var spareRecords = sync.Pool{New: func() any { return new(batch.Records) }}

// Read maps a body by a resolved Spec. It fails if the body cannot be read to its end. tempDir is as for formats.Open.
func Read(spec dataset.Spec, body Body, now time.Time, tempDir string) (*Rows, error) {
	if len(bytes.TrimSpace(body.Data)) == 0 {
		return nil, problem.New(problem.BadInput, "The body is empty. Send rows as JSON, JSON Lines or CSV.")
	}
	rows, err := NewRows(spec, now)
	if err != nil {
		return nil, err
	}
	reader, err := formats.Open("The body", bytes.NewReader(body.Data), body.options(spec.Reader), tempDir)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	records := spareRecords.Get().(*batch.Records)
	defer spareRecords.Put(records)
	for text := 0; ; {
		if err := reader.Next(records); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if text += len(records.Data); text > len(body.Data)+2*MaxValueBytes {
			return nil, tooManyValues()
		}
		if err := rows.Add(records); err != nil {
			return nil, err
		}
	}
	return rows, rows.accountFor(reader.Info())
}

// options leaves less to guessing than a file's do: a few rows are thin evidence, and each request must be read alike.
func (b Body) options(chosen dataset.Reader) formats.Options {
	mediaType, parameters, _ := mime.ParseMediaType(b.MediaType)
	options := formats.Options{
		Delimiter: chosen.Delimiter, Quote: cmp.Or(chosen.Quote, `"`), Escape: cmp.Or(chosen.Escape, chosen.Quote, `"`),
		Comment: cmp.Or(chosen.Comment, formats.None), Encoding: cmp.Or(parameters["charset"], "utf-8"),
		Header: cmp.Or(chosen.Header, new(true)), SkipLines: new(0),
	}
	switch _, subtype, _ := strings.Cut(mediaType, "/"); strings.TrimPrefix(subtype, "x-") {
	case "json":
		options.Format = formats.JSON
	case "ndjson", "jsonl", "jsonlines":
		options.Format = formats.JSONLines
	case "tab-separated-values":
		options.Format, options.Delimiter = formats.CSV, "\t"
	case "csv":
		options.Format, options.Encoding = formats.CSV, cmp.Or(parameters["charset"], chosen.Encoding, "utf-8")
	}
	return options
}

// accountFor rejects the lines that a reader passed over as a file's trimmings, since the sender may have meant them as rows.
func (r *Rows) accountFor(info formats.Info) error {
	if info.SkippedCount > int64(len(info.Skipped)) && info.Dialect != nil {
		return problem.New(problem.Limit, "The body has more than %d lines that are not rows. Leave out empty lines, notes and repeated headers.", formats.MaxSkippedLines)
	}
	for _, line := range info.Skipped {
		if line.Reason != "empty" && line.Reason != "comment" {
			r.Receipt.Read++
			r.reject(Reject{Line: line.Line, Record: line.Text, Reason: "The line does not look like a row (" + line.Reason + "). If it is one, send it as JSON."})
		}
	}
	r.Warnings = append(r.Warnings, info.Warnings...)
	return nil
}
