package ingest

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/minion"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
)

// fileStart is the first records of an input.
type fileStart struct {
	input   Input
	file    minion.File
	records batch.Records
	// isAll says that the input has no more.
	isAll bool
}

// minionFile is an input that a minion reads as Decant does, as far as its start shows.
type minionFile struct {
	Input
	minion.Reading
	config pinot.TableConfig
	// rows is what its segment must hold, or -1 if that is not known.
	rows        int64
	translation *mapping.Translation
}

func readStart(ctx context.Context, input Input, options dataset.Reader, tempDir string) (_ *fileStart, err error) {
	file, err := input.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(file.Close(), err) }()
	reader, err := input.reader(ctx, file, options, tempDir)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	start := &fileStart{input: input, file: minion.File{Name: input.Name}}
	if err = reader.Next(&start.records); err == nil {
		err = reader.Next(&batch.Records{})
	}
	if start.isAll = errors.Is(err, io.EOF); err != nil && !start.isAll {
		return nil, err
	}
	start.file.Info = reader.Info()
	for _, field := range start.records.Fields {
		start.file.Fields = append(start.file.Fields, field.Name)
	}
	var content io.Reader = io.NewSectionReader(file, 0, file.Size())
	if start.file.Info.Compression == "gzip" {
		if content, err = gzip.NewReader(content); err != nil {
			return nil, err
		}
	}
	start.file.Head, err = io.ReadAll(io.LimitReader(content, minion.HeadBytes))
	return start, err
}

func cloneRecords(records *batch.Records) batch.Records {
	clone := *records
	clone.Fields, clone.Data, clone.Lines = slices.Clone(records.Fields), slices.Clone(records.Data), slices.Clone(records.Lines)
	clone.Faults, clone.Columns = slices.Clone(records.Faults), slices.Clone(records.Columns)
	for i := range clone.Columns {
		clone.Columns[i] = slices.Clone(clone.Columns[i])
	}
	return clone
}

// examine returns the file, or what stands in the way of handing it to a minion.
func (s *fileStart) examine(spec dataset.Spec, release pinot.Capabilities) (*minionFile, problem.List) {
	name := s.input.Name
	refuse := func(obstacle string) (*minionFile, problem.List) {
		return nil, problem.List{problem.New(problem.Invalid, "%s %s. Use the direct engine, or write the file another way.", name, obstacle).At(dataset.EngineField)}
	}
	reading, obstacle := minion.ReadingOf(s.file, spec.Mapping, release)
	if s.records.Member != "" {
		obstacle = "is an archive, which Pinot does not open"
	}
	if obstacle != "" {
		return refuse(obstacle)
	}
	translation, err := minion.Translate(spec, name, s.fromFolders(), release)
	if err != nil {
		return nil, problem.All(err)
	}
	if faults := problem.All(translation.Check(new(cloneRecords(&s.records)))); len(faults) > 0 {
		for _, fault := range faults {
			fault.Message = "In " + name + ": " + fault.Message
		}
		return nil, faults
	}
	output, err := s.mapRows(spec)
	if err != nil {
		return nil, problem.All(err)
	}
	if len(output.Rejects) > 0 {
		return refuse("has a row that cannot be loaded, and Pinot's minions cannot set one aside (" + describeReject(output.Rejects[0]) + ")")
	}
	file := &minionFile{Input: s.input, Reading: reading, config: spec.TableConfig(), rows: -1, translation: translation}
	file.config.Metadata = pinot.Metadata{} // the Spec would swell each task
	if translation.Apply(file.config.Ingestion); s.isAll {
		file.rows = int64(output.Rows())
	}
	return file, nil
}

// fromFolders has the partitions of the file's path that are not among its own fields, by their MatchKey.
func (s *fileStart) fromFolders() map[string]string {
	values := map[string]string{}
	for _, p := range partitionsOf(s.input.Name) {
		if !slices.ContainsFunc(s.file.Fields, func(field string) bool { return strings.EqualFold(field, p.key) }) {
			values[dataset.MatchKey(p.key)] = p.value
		}
	}
	return values
}

// mapRows maps the records as the direct engine would, which changes them.
func (s *fileStart) mapRows(spec dataset.Spec) (*mapping.Output, error) {
	mapper, err := mapping.New(spec, time.Now())
	if err != nil {
		return nil, err
	}
	new(fileOutcome).assignKeys(&parcel{Records: s.records, dialect: s.file.Info.Dialect})
	if _, err := mapping.NewReshaper(&spec.Mapping).Apply(&s.records); err != nil {
		return nil, err
	}
	addPartitions(&s.records, s.input.Name)
	return mapper.Apply(s.input.Name, &s.records), nil
}
