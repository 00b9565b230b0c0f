package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// session holds what several measures share. Each function does its work on the first call only.
type session struct {
	options
	// id keeps this session's tables and folders apart from any others.
	id      string
	names   int
	scratch string
	csv     input
	closers []func() error

	decant, duckDB func() (string, error)
	cluster        func() (*cluster, error)
	server         func() (*server, error)
	csvBuilds      func() (map[string]measurement, error)
	csvJob         func() (measurement, error)
	loads          func() (map[string]measurement, error)
	// ourTable and theirTable hold the rows after loads and csvJob.
	ourTable, theirTable string
}

func newSession(ctx context.Context, o options) (s *session, err error) {
	s = &session{options: o, id: strings.ToLower(rand.Text()[:8])}
	if s.csv, err = generate(ctx, o, csvFormat); err != nil {
		return nil, err
	}
	if s.scratch, err = os.MkdirTemp("", "decant-bench-"); err != nil {
		return nil, err
	}
	s.onClose(func() error { return os.RemoveAll(s.scratch) })
	s.decant, s.duckDB = once(ctx, s.compileDecant), once(ctx, installDuckDB)
	s.cluster, s.server = once(ctx, s.startCluster), once(ctx, s.startServer)
	s.csvBuilds, s.csvJob, s.loads = once(ctx, s.raceOnCSV), once(ctx, s.runJobOnCSV), once(ctx, s.raceLoads)
	return s, nil
}

func once[T any](ctx context.Context, work func(context.Context) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) { return work(ctx) })
}

// newName suits a table, a database or a folder.
func (s *session) newName() string {
	s.names++
	return "bench_" + s.id + "_" + strconv.Itoa(s.names)
}

// newFolder returns a scratch path that does not exist yet.
func (s *session) newFolder() string { return filepath.Join(s.scratch, s.newName()) }

func (s *session) onClose(closer func() error) { s.closers = append(s.closers, closer) }

func (s *session) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
