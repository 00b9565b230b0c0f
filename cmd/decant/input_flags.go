package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/ingest"
	"decant/problem"
)

// inputFlags are shared by the commands that read files. Each setting overrides that of --spec.
type inputFlags struct {
	specFile  string
	json      bool
	tempDir   string
	overrides dataset.Spec
	header    bool
	skipLines int
	// Each of these is COLUMN=VALUE.
	types, timeFormats []string
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags, reader, mapping := cmd.Flags(), &f.overrides.Reader, &f.overrides.Mapping
	flags.SortFlags = false
	flags.BoolVar(&f.json, "json", false, "print one JSON document")
	flags.StringVar(&f.specFile, "spec", "", "a Spec `file`, YAML or JSON; what it leaves out is inferred")
	flags.StringVar(&mapping.MaxRejected, "max-rejected", "", "the error budget, `N` rows or P% (default: the larger of 1% and 10 rows)")
	flags.StringVar(&reader.Format, "format", "", "csv, jsonl, json, parquet, avro or xlsx (default: detected)")
	flags.StringVar(&reader.Delimiter, "delimiter", "", "the CSV delimiter, or tab or none (default: detected)")
	flags.StringVar(&reader.Encoding, "encoding", "", "the text encoding, such as windows-1252 (default: detected)")
	flags.BoolVar(&f.header, "header", false, "the first row holds names; --header=false says it is data (default: detected)")
	flags.IntVar(&f.skipLines, "skip-lines", 0, "the `number` of lines above the header (default: detected)")
	flags.StringVar(&reader.Sheet, "sheet", "", "the Excel sheet's `name` or number")
	flags.StringSliceVar(&mapping.Flatten, "flatten", nil, "`fields` whose objects become columns, or * for all")
	flags.StringSliceVar(&mapping.Unnest, "unnest", nil, "`fields` whose lists become rows")
	flags.StringArrayVar(&f.types, "type", nil, "a column's type, as `COLUMN=TYPE`; may be repeated")
	flags.StringArrayVar(&f.timeFormats, "time-format", nil, "a column's time format, as `COLUMN=FORMAT`; may be repeated")
	flags.StringVar(&f.overrides.Table.TimeColumn, "time-column", "", "the table's time `column`, or - for none (default: chosen)")
	flags.StringVar(&mapping.TimeZone, "time-zone", "", "the `zone` of times without an offset (default UTC)")
	flags.StringVar((*string)(&mapping.DateOrder), "date-order", "", "dmy, mdy or ymd, where the dates leave it open")
	flags.StringVar(&mapping.DecimalMark, "decimal-mark", "", "a point or a comma, where the numbers leave it open")
	flags.StringVar(&f.tempDir, "temp-dir", "", "the `folder` for working files")
	allowVariables(flags, "temp-dir")
	addMemoryFlag(flags)
}

// resolve returns the files and the draft that the command line asks for.
func (f *inputFlags) resolve(cmd *cobra.Command, paths []string) ([]ingest.Input, dataset.Spec, error) {
	if cmd.Flags().Changed("header") {
		f.overrides.Reader.Header = &f.header
	}
	if cmd.Flags().Changed("skip-lines") {
		f.overrides.Reader.SkipLines = &f.skipLines
	}
	// Checked apart from the file, since a fault here is one of usage.
	var alone dataset.Spec
	if err := cmp.Or(f.applyTo(&alone), alone.Validate(), formats.Options(alone.Reader).Validate()); err != nil {
		return nil, dataset.Spec{}, problem.New(problem.Usage, "%s", err)
	}
	spec, err := readSpec(f.specFile)
	if err == nil {
		err = f.applyTo(&spec)
	}
	if err != nil || len(paths) == 0 {
		return nil, spec, err
	}
	inputs, err := ingest.FindFiles(paths)
	return inputs, spec, err
}

func readSpec(path string) (dataset.Spec, error) {
	if path == "" {
		return dataset.Spec{}, nil
	}
	file, err := os.Open(path)
	var document []byte
	if err == nil {
		document, err = io.ReadAll(io.LimitReader(file, dataset.MaxDocumentBytes+1))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return dataset.Spec{}, problem.New(problem.Invalid, "The Spec cannot be read: %s.", err).Because(err)
	}
	return dataset.Parse(document)
}

func (f *inputFlags) applyTo(spec *dataset.Spec) error {
	given, mapping := f.overrides, &spec.Mapping
	spec.Name, spec.Reader = cmp.Or(given.Name, spec.Name), given.Reader.Over(spec.Reader)
	spec.Table.TimeColumn = cmp.Or(given.Table.TimeColumn, spec.Table.TimeColumn)
	spec.Table.Replication = cmp.Or(given.Table.Replication, spec.Table.Replication)
	mapping.MaxRejected = cmp.Or(given.Mapping.MaxRejected, mapping.MaxRejected)
	mapping.SetLocale(given.Mapping)
	mapping.Flatten, mapping.Unnest = append(mapping.Flatten, given.Mapping.Flatten...), append(mapping.Unnest, given.Mapping.Unnest...)
	return cmp.Or(
		setColumns(mapping, "--type", f.types, func(c *dataset.Column, value string) { c.Type = batch.Type(strings.ToUpper(value)) }),
		setColumns(mapping, "--time-format", f.timeFormats, func(c *dataset.Column, value string) { c.TimeFormat = value }),
	)
}

func setColumns(mapping *dataset.Mapping, flag string, settings []string, set func(*dataset.Column, string)) error {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if name == "" || value == "" {
			return problem.New(problem.Usage, "Write %s as COLUMN=VALUE, not %q.", flag, setting)
		}
		i := slices.IndexFunc(mapping.Columns, func(c dataset.Column) bool { return c.Name == name || c.Source == name })
		if i < 0 {
			i = len(mapping.Columns)
			mapping.Set(dataset.Column{Source: name})
		}
		set(&mapping.Columns[i], value)
	}
	return nil
}

func needPaths(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name at least one file, folder or glob")
	}
	return nil
}
