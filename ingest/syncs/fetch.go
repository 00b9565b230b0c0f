package syncs

import (
	"context"
	"io"

	"decant/batch"
	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/problem"
	"decant/wording"
)

// Fetch writes all the rows of a Spec's source to out, and returns the spooled input that they make, less the way to
// open it. report is told how many rows have come so far.
func Fetch(ctx context.Context, source connectors.RowSource, spec dataset.Spec, out io.Writer, report func(ingest.Progress)) (ingest.Input, error) {
	rows, err := source.Read(ctx, SelectionOf(spec), nil)
	if err != nil {
		return ingest.Input{}, err
	}
	var size byteCount
	fingerprint := ingest.NewFingerprint()
	_, err = copyRows(io.MultiWriter(out, fingerprint, &size), rows, func(_ *batch.Records, before int64) (bool, error) {
		report(fetching(before))
		return true, nil
	})
	return ingest.Input{Name: nameOf(spec), Size: int64(size), Fingerprint: fingerprint.String(), Spooled: true}, err
}

type byteCount int64

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}

func fetching(rows int64) ingest.Progress {
	return ingest.Progress{Stage: ingest.Reading, Rows: rows, Note: "Fetching the rows from the source."}
}

// List returns every file of a Spec's source as an input, whether or not a sync has loaded it.
func List(ctx context.Context, source connectors.FileSource, spec dataset.Spec) ([]ingest.Input, error) {
	var files []connectors.File
	for file, err := range source.Files(ctx, SelectionOf(spec)) {
		if err != nil {
			return nil, err
		}
		if files = append(files, file); len(files) > MaxFiles {
			return nil, tooManyFiles(spec)
		}
	}
	if _, versioned := source.(connectors.VersionedSource); versioned && len(files) == 0 {
		return nil, noRows(spec)
	}
	if len(files) == 0 {
		return nil, problem.New(problem.NotFound, "No file matches %s; check the path and the connection's rights.", spec.Source.Path).At("source.path")
	}
	return InputsOf(files), nil
}

func tooManyFiles(spec dataset.Spec) error {
	return problem.New(problem.Limit, "More than %s files match %s; narrow the path.", wording.Number(MaxFiles), spec.Source.Path).At("source.path")
}
