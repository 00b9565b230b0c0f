package syncs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/spool"
	"decant/problem"
)

// sampleRows is the most that a preview takes from a table.
const sampleRows = 2000

// Sample returns inputs for a preview of a Spec's source. Those of a table are in memory and may be kept; those of
// files can be read for as long as the explorer is open.
func Sample(ctx context.Context, source connectors.DataSourceExplorer, spec dataset.Spec) ([]ingest.Input, error) {
	sample, err := source.Sample(ctx, SelectionOf(spec))
	if _, versioned := source.(connectors.VersionedSource); versioned && err == nil && len(sample.Files) == 0 {
		return nil, noRows(spec)
	}
	if err != nil || sample.Rows == nil {
		return InputsOf(sample.Files), err
	}
	var content bytes.Buffer
	if _, err := copyRows(&content, sample.Rows, func(_ *batch.Records, before int64) (bool, error) { return before < sampleRows, nil }); err != nil {
		return nil, err
	}
	return []ingest.Input{{
		Name: nameOf(spec), Size: int64(content.Len()), Spooled: true,
		Open: func(context.Context) (ingest.File, error) { return memoryFile{bytes.NewReader(content.Bytes())}, nil },
	}}, nil
}

func nameOf(spec dataset.Spec) string { return cmp.Or(spec.Source.Path, "the query") }

// copyRows spools rows and closes them. It shows each batch to visit, which may narrow it, or return false to stop.
func copyRows(out io.Writer, rows connectors.Rows, visit func(records *batch.Records, before int64) (bool, error)) (count int64, err error) {
	writer := spool.NewWriter(out)
	defer func() { err = cmp.Or(err, rows.Close(), localProblem(writer.Close())) }()
	var records batch.Records
	for {
		if err := rows.Next(&records); errors.Is(err, io.EOF) {
			return count, nil
		} else if err != nil {
			return count, err
		}
		if goOn, err := visit(&records, count); err != nil || !goOn {
			return count, err
		}
		count += int64(records.Len() + len(records.Faults))
		if err := writer.Add(&records); err != nil {
			return count, localProblem(err)
		}
	}
}

func localProblem(err error) error {
	if err == nil {
		return nil
	}
	return problem.New(problem.Unavailable, "The source's rows cannot be written to the working folder; make room there.").Because(err)
}

// extract is a source's rows in a temporary file.
type extract struct {
	ingest.Input
	rows int64
	file *os.File
}

// read copies the selection to disk. The caller closes the extract's file.
func (r *Request) read(ctx context.Context, source connectors.RowSource, from *connectors.Cursor, narrow func(*batch.Records) error) (*extract, error) {
	file, err := os.CreateTemp(r.Options.TempDir, "decant-extract-")
	if err != nil {
		return nil, localProblem(err)
	}
	e, fingerprint := &extract{file: file}, ingest.NewFingerprint()
	rows, err := source.Read(ctx, SelectionOf(r.Spec), from)
	if err == nil {
		e.rows, err = copyRows(io.MultiWriter(file, fingerprint), rows, func(records *batch.Records, before int64) (bool, error) {
			r.report(fetching(before))
			return true, narrow(records)
		})
	}
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err := cmp.Or(err, seekErr, os.Remove(file.Name())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	e.Input = ingest.Input{
		Name: nameOf(r.Spec), Size: size, Fingerprint: fingerprint.String(), Spooled: true,
		Open: func(context.Context) (ingest.File, error) { return sharedFile{io.NewSectionReader(file, 0, size)}, nil },
	}
	return e, nil
}

type sharedFile struct{ *io.SectionReader }

func (sharedFile) Close() error { return nil }

// refresh swaps all of the table's rows for the source's.
func (r *Request) refresh(ctx context.Context, source connectors.RowSource) (*Result, error) {
	e, err := r.read(ctx, source, nil, func(*batch.Records) error { return nil })
	if err != nil {
		return nil, err
	}
	defer e.file.Close()
	if err := r.forgetPosition(ctx); err != nil {
		return nil, err
	}
	// The same rows under a mended Mapping are a change too.
	e.Fingerprint = fingerprintOf(e.Fingerprint, string(dataset.Spec{Mapping: r.Spec.Mapping}.JSON()))
	result, err := r.load(ctx, []ingest.Input{e.Input}, ingest.Follow{RemoveOthers: true})
	if err == nil {
		result.UpToDate = len(result.AlreadyLoaded) > 0 && len(result.Replaced) == 0
	}
	return result, err
}
