package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"decant/dataset"
	"decant/ingest"
	"decant/problem"
)

// runFlags are shared by the commands that build segments.
type runFlags struct {
	inputFlags
	rejectsFile, onlyFile, queriesFile string
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.overrides.Name, "table", "", "the table's `name` (default: the Spec's)")
	flags.IntVar(&f.overrides.Table.Replication, "replication", 0, "the `number` of copies of each segment in a new table (default 1)")
	flags.StringVar(&f.queriesFile, "queries", "", "a `file` of SQL statements, each ending in ;, that shape a new table's indexes")
	flags.StringVar(&f.rejectsFile, "rejects", "", "write every rejected row to this CSV `file`")
	flags.StringVar(&f.onlyFile, "only-rejects", "", "read only the rows that this `file`, from an earlier --rejects, lists")
	f.inputFlags.register(cmd)
}

// runner is ingest.Build or ingest.Load, with the rest of its arguments bound.
type runner func([]ingest.Input, dataset.Spec, ingest.Options) (*ingest.Result, error)

// execute does the work and prints its result, closing with the sentence that summary gives.
func (f *runFlags) execute(cmd *cobra.Command, paths []string, work runner, summary func(*ingest.Result) string) error {
	if f.overrides.Name == "" && f.specFile == "" {
		return problem.New(problem.Usage, "Name the table with --table.")
	}
	inputs, spec, err := f.resolve(cmd, paths)
	if err != nil {
		return err
	}
	if spec.Name == "" {
		return problem.New(problem.Usage, "Name the table with --table, or with name in the Spec.")
	}
	if err := addQueries(&spec, f.queriesFile); err != nil {
		return err
	}
	bar := newProgressBar(cmd.ErrOrStderr(), true)
	options := ingest.Options{TempDir: f.tempDir, Progress: bar.update, Strict: true}
	if options.Only, err = f.readOnly(inputs); err != nil {
		return err
	}
	closeRejects, err := f.openRejects(&options, inputs)
	if err != nil {
		return err
	}
	result, err := work(inputs, spec, options)
	bar.clear()
	if err := cmp.Or(err, closeRejects()); err != nil {
		return err
	}
	warnOfUnusedQueries(result, f.queriesFile)
	out := cmd.OutOrStdout()
	if f.json {
		printWarnings(cmd.ErrOrStderr(), result.Warnings)
		fmt.Fprintln(cmd.ErrOrStderr(), printable(summary(result)))
		return printJSON(out, result)
	}
	printAdvice(out, result.Advice)
	printReceipt(out, result.Receipt, result.RejectCauses)
	printWarnings(out, result.Warnings)
	fmt.Fprintln(out, printable(summary(result)))
	return nil
}

func (f *runFlags) readOnly(inputs []ingest.Input) (map[string][]int64, error) {
	if f.onlyFile == "" {
		return nil, nil
	}
	content, err := os.ReadFile(f.onlyFile)
	if err != nil {
		return nil, problem.New(problem.Invalid, "The list of rejected rows cannot be read: %s.", err).Because(err)
	}
	only, err := ingest.ReadRejectsCSV(bytes.NewReader(content))
	for file := range only {
		if !slices.ContainsFunc(inputs, func(input ingest.Input) bool { return strings.HasPrefix(file+"/", input.Name+"/") }) {
			return nil, problem.New(problem.Invalid, "%s lists rows of %s, which is not among the files; name them as that run did.", f.onlyFile, file)
		}
	}
	return only, err
}

// openRejects creates the file at once, so that a wrong path shows before anything is loaded.
func (f *runFlags) openRejects(options *ingest.Options, inputs []ingest.Input) (closeFile func() error, err error) {
	if f.rejectsFile == "" {
		return func() error { return nil }, nil
	}
	if target, err := os.Stat(f.rejectsFile); err == nil {
		for _, input := range inputs {
			if source, err := os.Stat(input.Name); err == nil && os.SameFile(source, target) {
				return nil, problem.New(problem.Usage, "--rejects would overwrite the input %s; name another file.", input.Name)
			}
		}
	}
	file, err := os.Create(f.rejectsFile)
	if err != nil {
		return nil, problem.New(problem.Invalid, "The file for rejected rows cannot be written: %s.", err).Because(err)
	}
	rejects := ingest.NewRejectsCSV(file)
	options.Rejects = rejects.Add
	return func() error { return errors.Join(rejects.Close(), file.Close()) }, nil
}
