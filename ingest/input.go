// Package ingest carries out one run: it reads the input, settles the Spec, builds segments, publishes them and
// verifies the result.
package ingest

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"decant/dataset"
	"decant/filestore"
	"decant/formats"
	"decant/ingest/spool"
	"decant/mapping"
)

// Input is one file to read, wherever it lives.
type Input struct {
	Name string
	Size int64
	// Fingerprint changes whenever the content does. When it is empty, Build and Load compute it.
	Fingerprint string
	Open        func(context.Context) (File, error)
	// Decode, if set, gives the content's records in place of the reader for its format.
	Decode func(context.Context, formats.File) (formats.Reader, error)
	// Spooled says that the content is a table's rows, as package spool writes them.
	Spooled bool
	// Stored or Version lets another worker read the input: its key in the file store, or its version in the run's source.
	Stored  filestore.Key
	Version string
}

func (in Input) reader(ctx context.Context, file File, options dataset.Reader, tempDir string) (formats.Reader, error) {
	if in.Decode != nil {
		return in.Decode(ctx, file)
	}
	if in.Spooled {
		return spool.NewReader(io.NewSectionReader(file, 0, file.Size())), nil
	}
	return formats.Open(in.Name, file, formats.Options(options), tempDir)
}

// File is an open Input. Close fails if the content changed meanwhile.
type File interface {
	formats.File
	io.Closer
}

// Fingerprint identifies content that is written to it. It guards against slips, not against forgery.
type Fingerprint struct{ hash *xxh3.Hasher }

// NewFingerprint returns the Fingerprint of nothing.
func NewFingerprint() *Fingerprint { return &Fingerprint{hash: xxh3.New()} }

func (f *Fingerprint) Write(data []byte) (int, error) { return f.hash.Write(data) }

func (f *Fingerprint) String() string {
	sum := f.hash.Sum128().Bytes()
	return hex.EncodeToString(sum[:])
}

// maxWorkers bounds memory on large machines: each worker holds a column of a segment and its compressed whole.
const maxWorkers = 8

func workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// withFingerprints returns a copy of inputs in which each has its fingerprint.
func withFingerprints(ctx context.Context, inputs []Input) ([]Input, error) {
	inputs = slices.Clone(inputs)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers())
	for i := range inputs {
		if inputs[i].Fingerprint == "" {
			group.Go(func() (err error) {
				inputs[i].Fingerprint, err = fingerprintOf(ctx, inputs[i])
				return err
			})
		}
	}
	return inputs, group.Wait()
}

func fingerprintOf(ctx context.Context, input Input) (string, error) {
	file, err := input.Open(ctx)
	if err != nil {
		return "", err
	}
	fingerprint := NewFingerprint()
	watched := &watchedFile{File: file, ctx: ctx, report: func(int64) {}}
	_, err = io.CopyBuffer(fingerprint, io.NewSectionReader(watched, 0, file.Size()), make([]byte, min(file.Size()+1, 256<<10)))
	return fingerprint.String(), errors.Join(err, file.Close())
}

// identify returns inputs whose fingerprints also cover what else decides their rows: the values that columns take
// from the path, and the records that are picked out. The content's own fingerprint stays in front of a dash.
func identify(inputs []Input, spec dataset.Spec, only map[string][]int64) []Input {
	var patterns []*regexp.Regexp
	for _, column := range spec.Mapping.Stored() {
		if pattern, err := regexp.Compile(column.FromPath); err == nil && column.FromPath != "" {
			patterns = append(patterns, pattern)
		}
	}
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		partitions := partitionsOf(input.Name)
		if len(patterns)+len(partitions) == 0 && only == nil {
			continue
		}
		fingerprint := NewFingerprint()
		fmt.Fprintf(fingerprint, "%v %q", only, partitions) // fmt orders a map by its keys
		for _, pattern := range patterns {
			fmt.Fprintf(fingerprint, "%q", mapping.PathValue(pattern, input.Name))
		}
		inputs[i].Fingerprint += "-" + fingerprint.String()[:16]
	}
	return inputs
}

// watchedFile stops with its context, and reports how much of the file has been read.
type watchedFile struct {
	File
	ctx    context.Context //nolint:containedctx // io.ReaderAt takes none
	report func(bytes int64)
}

func (f *watchedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.File.ReadAt(buffer, offset)
	f.report(int64(n))
	return n, err
}
