package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"decant/sandbox/maven"
)

const table = "events"

// data is the generated input.
type data struct {
	dir    string
	files  []string
	rows   int
	bytes  int64
	schema string
}

// generate returns the input from the cache folder, running the generator the first time.
func generate(ctx context.Context, o options) (data, error) {
	generator := filepath.Join(o.source, "gen.go")
	source, err := os.ReadFile(generator)
	if err != nil {
		return data{}, fmt.Errorf("%w: pass -source, the folder that holds the generator", err)
	}
	repository, err := maven.FromEnvironment()
	if err != nil {
		return data{}, err
	}
	version := sha256.Sum256(source)
	d := data{
		dir:    filepath.Join(repository.CacheDir, "bench", fmt.Sprintf("%d-rows-%d-files-%x", o.rows, o.files, version[:4])),
		rows:   o.rows,
		schema: filepath.Join(o.source, "schema.json"),
	}
	err = maven.BuildFolder(d.dir, func(dir string) error {
		fmt.Fprintln(os.Stderr, "Generating", d.dir)
		return runQuietly(exec.CommandContext(ctx, "go", "run", generator, "-rows", strconv.Itoa(o.rows), "-files", strconv.Itoa(o.files), "-format", "csv", "-out", dir))
	})
	if err != nil {
		return data{}, err
	}
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return data{}, err
	}
	for _, entry := range entries {
		if path := filepath.Join(d.dir, entry.Name()); filepath.Ext(path) == ".csv" {
			size, err := warm(path)
			if err != nil {
				return data{}, err
			}
			d.files, d.bytes = append(d.files, path), d.bytes+size
		}
	}
	return d, nil
}

// warm reads a file, so that whoever goes first does not pay for the disk.
func warm(path string) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(io.Discard, file)
}
