package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"decant/sandbox/maven"
)

const duckDBVersion = "2.0.1"

//go:embed duckdb_copy.py
var copyScript string

// installDuckDB returns the folder that holds the Python package.
func installDuckDB(ctx context.Context) (string, error) {
	target, err := cachePath("duckdb-" + duckDBVersion)
	if err != nil {
		return "", err
	}
	return target, maven.BuildFolder(target, func(dir string) error {
		fmt.Fprintln(os.Stderr, "Installing", target)
		return runQuietly(exec.CommandContext(ctx, "python3", "-m", "pip", "install", "--quiet", "--only-binary", ":all:", "--target", dir, "duckdb=="+duckDBVersion))
	})
}

// writeParquet leaves Python's start out of the wall time, and returns the rows that the file holds.
func (s *session) writeParquet(ctx context.Context, columns, csv, parquet string) (m measurement, rows int, err error) {
	packages, err := s.duckDB()
	if err != nil {
		return m, 0, err
	}
	cmd := exec.CommandContext(ctx, "python3", "-c", copyScript, columns, csv, parquet)
	cmd.Env = append(os.Environ(), "PYTHONPATH="+packages)
	m, printed, err := timeCommand(cmd)
	if err != nil {
		return m, 0, err
	}
	var result struct {
		Seconds float64
		Rows    int
	}
	info, err := os.Stat(parquet)
	if err := errors.Join(err, json.Unmarshal(printed, &result)); err != nil {
		return m, 0, err
	}
	m.wall, m.outputBytes = time.Duration(result.Seconds*float64(time.Second)), info.Size()
	return m, result.Rows, nil
}

// copyWithDuckDB leaves the types, the threads and the compression to DuckDB.
func (s *session) copyWithDuckDB(ctx context.Context) (measurement, error) {
	out := s.newFolder() + ".parquet"
	defer os.Remove(out)
	m, rows, err := s.writeParquet(ctx, "*", s.csv.glob(), out)
	if err == nil && rows != s.rows {
		err = fmt.Errorf("the Parquet file holds %d rows, not %d", rows, s.rows)
	}
	return m, err
}

// parquetFiles has times in milliseconds, which Pinot reads with no transform.
func parquetFiles(ctx context.Context, s *session) (input, error) {
	return cached(input{dir: s.csv.dir + "-" + parquetFormat, format: parquetFormat, rows: s.rows}, func(dir string) error {
		for _, csv := range s.csv.files {
			parquet := filepath.Join(dir, strings.TrimSuffix(filepath.Base(csv), csvFormat)+parquetFormat)
			if _, _, err := s.writeParquet(ctx, "* REPLACE (event_time::TIMESTAMP::TIMESTAMP_MS AS event_time)", csv, parquet); err != nil {
				return err
			}
		}
		return nil
	})
}
