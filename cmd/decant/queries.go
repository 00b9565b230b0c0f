package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"decant/dataset"
	"decant/inference/advice"
	"decant/inference/workload"
	"decant/ingest"
	"decant/problem"
	"decant/wording"
)

// addQueries has the statements of a file shape the table, and finds their faults before any row is read.
func addQueries(spec *dataset.Spec, path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Open(path)
	var script []byte
	if err == nil {
		script, err = io.ReadAll(io.LimitReader(file, dataset.MaxQueryBytes+1))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return problem.New(problem.Invalid, "The queries cannot be read: %s.", err).Because(err)
	}
	if len(script) > dataset.MaxQueryBytes {
		return problem.New(problem.Limit, "%s is larger than %d KB; keep one query of each shape.", path, dataset.MaxQueryBytes>>10)
	}
	statements := workload.Split(string(script))
	if len(statements) == 0 {
		return problem.New(problem.Invalid, "%s holds no query; write SELECT statements, each ending in a semicolon.", path)
	}
	given := &spec.Table.Advice
	given.Queries, given.Settled = append(given.Queries, statements...), false
	_, err = workload.ParseAll(given.Queries)
	return cmp.Or(given.Validate(), err)
}

// warnOfUnusedQueries is for a load into a table that was there before.
func warnOfUnusedQueries(result *ingest.Result, path string) {
	if path != "" && result.Advice == nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("Table %s exists and keeps its indexes, so the queries changed nothing.", result.Table))
	}
}

func printAdvice(out io.Writer, report *advice.Report) {
	if report == nil {
		return
	}
	for _, s := range report.Suggestions {
		// A column without a dictionary is no news.
		if !s.Enabled || (s.Bytes <= 0 && len(s.Queries) == 0) {
			continue
		}
		var numbers []string
		for _, number := range s.Queries {
			numbers = append(numbers, strconv.Itoa(number))
		}
		line := fmt.Sprintf("%s (%+d KB)", s.Title, s.Bytes/1000)
		if len(numbers) > 0 {
			line += ", for query " + wording.List(numbers)
		}
		fmt.Fprintln(out, printable(line+". "+s.Reason))
	}
	for i, query := range report.Queries {
		for _, note := range query.Notes {
			fmt.Fprintln(out, printable(fmt.Sprintf("Query %d: %s", i+1, note)))
		}
	}
}
