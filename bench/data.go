package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"decant/sandbox/maven"
)

// The formats, which are also the endings of their files' names.
const (
	csvFormat     = "csv"
	jsonlFormat   = "jsonl"
	parquetFormat = "parquet"
)

// input is a set of files in the cache folder.
type input struct {
	dir, format string
	files       []string
	rows        int
	bytes       int64
}

func cachePath(name string) (string, error) {
	repository, err := maven.FromEnvironment()
	if err != nil {
		return "", err
	}
	return filepath.Join(repository.CacheDir, "bench", name), nil
}

// generate returns the benchmark's rows in a format that the generator writes.
func generate(ctx context.Context, o options, format string) (input, error) {
	generator := filepath.Join(o.source, "gen.go")
	source, err := os.ReadFile(generator)
	if err != nil {
		return input{}, fmt.Errorf("%w: pass -source, the folder that holds the generator", err)
	}
	version := sha256.Sum256(source)
	dir, err := cachePath(fmt.Sprintf("%d-rows-%d-files-%x", o.rows, o.files, version[:4]))
	if err != nil {
		return input{}, err
	}
	if format != csvFormat {
		dir += "-" + format
	}
	return cached(input{dir: dir, format: format, rows: o.rows}, func(dir string) error {
		return runQuietly(exec.CommandContext(ctx, "go", "run", generator, "-rows", strconv.Itoa(o.rows), "-files", strconv.Itoa(o.files), "-format", format, "-out", dir))
	})
}

func jsonLines(ctx context.Context, s *session) (input, error) {
	return generate(ctx, s.options, jsonlFormat)
}

// cached lists the input's files, after having them written if its folder is not there.
func cached(in input, write func(dir string) error) (input, error) {
	err := maven.BuildFolder(in.dir, func(dir string) error {
		fmt.Fprintln(os.Stderr, "Generating", in.dir)
		return write(dir)
	})
	if err != nil {
		return input{}, err
	}
	entries, err := os.ReadDir(in.dir)
	if err != nil {
		return input{}, err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return input{}, err
		}
		if filepath.Ext(entry.Name()) == "."+in.format {
			in.files, in.bytes = append(in.files, filepath.Join(in.dir, entry.Name())), in.bytes+info.Size()
		}
	}
	return in, nil
}

// glob selects the files. Thousands of paths would not fit on a command line.
func (in input) glob() string { return filepath.Join(in.dir, "*."+in.format) }

// warm reads the files, so that nobody pays for the disk.
func (in input) warm() error {
	for _, path := range in.files {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
