package main

import (
	"context"
	"fmt"
	"os"
)

// measure is one comparison, which gives one or more figures.
type measure struct {
	name string
	// input makes what it reads, if that is not the CSV files.
	input func(context.Context, *session) (input, error)
	take  func(context.Context, *session) ([]figure, error)
}

func measures() []measure {
	return []measure{
		{"csv", nil, csvAgainstPinot},
		{"duckdb", nil, csvAgainstDuckDB},
		{"one-file", oneFile, oneFileAgainstSeveral},
		{"load", nil, loadAgainstPush},
		{"browser", nil, browserAgainstLoad},
		{"queries", nil, queriesAgainstPinot},
		{"preview", nil, largePreviewAgainstSmall},
		{"jsonl", jsonLines, formatAgainstPinot("JSON Lines", jsonLines, 10)},
		{"parquet", parquetFiles, formatAgainstPinot("Parquet", parquetFiles, 16)},
		{"wide", wideFile, memoryAgainstBudget("1,000 columns", wideFile)},
		{"small-files", smallFiles, memoryAgainstBudget("10,000 small files", smallFiles)},
		{"tenfold", tenfoldFiles, tenfoldAgainstOnce},
	}
}

func measureNames() (names []string) {
	for _, m := range measures() {
		names = append(names, m.name)
	}
	return names
}

func (m measure) prepare(ctx context.Context, s *session) (err error) {
	switch {
	case m.name == "duckdb":
		_, err = s.duckDB()
	case m.input != nil:
		var in input
		if in, err = m.input(ctx, s); err == nil && s.prepare {
			fmt.Fprintf(os.Stderr, "%s: %s\n", m.name, in.dir)
		}
	}
	return err
}

// The names of the contenders that several measures look up.
const (
	csvBuild     = "decant build, CSV"
	oneFileBuild = "decant build, one file"
	duckDBCopy   = "DuckDB, CSV to Parquet"
	commandLoad  = "decant load"
	browserLoad  = "the web server's load"
)

const pinotsJob = "Pinot's job"

// raceOnCSV runs everyone who is compared with the build of the CSV files.
func (s *session) raceOnCSV(ctx context.Context) (map[string]measurement, error) {
	// Pinot's job will then run beside the idle cluster, so the build must too. A failure is the loads' to report.
	if s.pushes() {
		_, _ = s.loads()
	}
	contenders := []contender{s.builder(csvBuild, s.csv)}
	if s.wants("duckdb") {
		contenders = append(contenders, contender{duckDBCopy, s.copyWithDuckDB})
	}
	if s.wants("one-file") {
		in, err := oneFile(ctx, s)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, s.builder(oneFileBuild, in))
	}
	return race(ctx, s.runs, contenders...)
}

func (s *session) raceLoads(ctx context.Context) (_ map[string]measurement, err error) {
	// The first load does not count, since it meets a cold cluster. Its table stays for the queries.
	if _, s.ourTable, err = s.loadIntoNewTable(ctx); err != nil {
		return nil, err
	}
	contenders := []contender{{commandLoad, s.loadByCommand}}
	if s.wants("browser") {
		contenders = append(contenders, contender{browserLoad, s.loadByServer})
	}
	return race(ctx, s.runs, contenders...)
}

func csvAgainstPinot(_ context.Context, s *session) ([]figure, error) {
	builds, err := s.csvBuilds()
	if err != nil {
		return nil, err
	}
	ours := builds[csvBuild]
	theirs, err := s.csvJob()
	return judgeCSV(ours, theirs), err
}

func judgeCSV(ours, theirs measurement) []figure {
	return []figure{
		faster("CSV to segments", pinotsJob, ours.wall, theirs.wall, 16),
		atMost("CSV to segments: bytes", pinotsJob, megabytes(ours.outputBytes), megabytes(theirs.outputBytes), 1.1),
		atMost("CSV to segments: peak memory", "a limit", mebibytes(ours.peakMemory), mebibytes(768*mebibyte), 1),
	}
}

func csvAgainstDuckDB(_ context.Context, s *session) ([]figure, error) {
	builds, err := s.csvBuilds()
	return []figure{faster("CSV to segments", "DuckDB "+duckDBVersion+" writing Parquet", builds[csvBuild].wall, builds[duckDBCopy].wall, 1)}, err
}

func oneFileAgainstSeveral(_ context.Context, s *session) ([]figure, error) {
	builds, err := s.csvBuilds()
	return []figure{atMost("One large file", fmt.Sprintf("%d files", s.files), elapsed(builds[oneFileBuild].wall), elapsed(builds[csvBuild].wall), 1.15)}, err
}

func loadAgainstPush(_ context.Context, s *session) ([]figure, error) {
	loads, err := s.loads()
	if err != nil {
		return nil, err
	}
	theirs, err := s.csvJob()
	return []figure{faster("File to verified, queryable rows", pinotsJob+" with push", loads[commandLoad].wall, theirs.untilQueryable, 5)}, err
}

func browserAgainstLoad(_ context.Context, s *session) ([]figure, error) {
	loads, err := s.loads()
	return []figure{atMost("The same load through the web server", "`decant load`", elapsed(loads[browserLoad].wall), elapsed(loads[commandLoad].wall), 1.2)}, err
}

func formatAgainstPinot(label string, files func(context.Context, *session) (input, error), least float64) func(context.Context, *session) ([]figure, error) {
	return func(ctx context.Context, s *session) ([]figure, error) {
		in, err := files(ctx, s)
		if err != nil {
			return nil, err
		}
		ours, err := s.builder("decant build, "+label, in).median(ctx, s.runs)
		if err != nil {
			return nil, err
		}
		job := contender{pinotsJob + ", " + label, func(ctx context.Context) (measurement, error) { return s.runJob(ctx, in, nil) }}
		theirs, err := job.median(ctx, 1)
		return []figure{faster(label+" to segments", pinotsJob, ours.wall, theirs.wall, least)}, err
	}
}

func memoryAgainstBudget(label string, files func(context.Context, *session) (input, error)) func(context.Context, *session) ([]figure, error) {
	return func(ctx context.Context, s *session) ([]figure, error) {
		in, err := files(ctx, s)
		if err != nil {
			return nil, err
		}
		ours, err := s.builder("decant build, "+label, in, fmt.Sprintf("--memory-mb=%d", s.memoryMB)).median(ctx, 1)
		return []figure{atMost(label+": peak memory", "the budget", mebibytes(ours.peakMemory), mebibytes(int64(s.memoryMB)*mebibyte), 1)}, err
	}
}

func tenfoldAgainstOnce(ctx context.Context, s *session) ([]figure, error) {
	builds, err := s.csvBuilds()
	if err != nil {
		return nil, err
	}
	in, err := tenfoldFiles(ctx, s)
	if err != nil {
		return nil, err
	}
	small := builds[csvBuild]
	large, err := s.builder("decant build, ten times the rows", in).median(ctx, 1)
	return []figure{
		atMost("Ten times the rows: time", "the rows once", elapsed(large.wall), elapsed(small.wall), 11),
		atMost("Ten times the rows: peak memory", "the rows once", mebibytes(large.peakMemory), mebibytes(small.peakMemory), 1.2),
	}, err
}
