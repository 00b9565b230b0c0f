// Package filestore keeps uploads, rejected rows, segments and undo copies, in a folder or in a bucket. A file is there
// whole or not at all.
package filestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"decant/problem"
)

// Key names a stored file, as a path with slashes. It is made from ids, never from a name that a person gave.
type Key string

// UploadKey names an upload's content.
func UploadKey(uploadID string) Key { return Key("uploads/" + uploadID) }

// RejectsKey names a run's rejected rows.
func RejectsKey(runID string) Key { return Key("rejects/" + runID + ".jsonl") }

func (k Key) check() error {
	if !fs.ValidPath(string(k)) || k == "." {
		return fmt.Errorf("file key %q leaves the store", k)
	}
	return nil
}

// Backend is where a Store's files lie. It is safe for concurrent use, also by several processes.
type Backend interface {
	// Open returns problem.NotFound for a missing file.
	Open(ctx context.Context, key Key) (Content, error)
	// Put stores a scratch file, which it may move, and returns once that is durable.
	Put(ctx context.Context, key Key, file *os.File) error
	// Remove and RemoveAll succeed if there is nothing to remove.
	Remove(ctx context.Context, key Key) error
	RemoveAll(ctx context.Context, folder Key) error
}

// Content is a file as a Backend opens it.
type Content interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

const scratchFolder = "scratch"

// Store is a set of files that several processes may share, and a local folder for work in progress.
type Store struct {
	dir     string
	backend Backend
}

// Open returns the store in dir, which it makes if need be.
func Open(dir string) (*Store, error) { return OpenOn(folder(dir), dir) }

// OpenOn returns a store whose files lie in a backend, such as a bucket. Only work in progress goes into dir.
func OpenOn(backend Backend, dir string) (*Store, error) {
	s := &Store{dir: dir, backend: backend}
	if err := os.MkdirAll(s.ScratchDir(), 0o700); err != nil {
		return nil, problem.New(problem.Invalid, "Cannot write to the data folder (%s). Choose another with --data-dir.", err).Because(err)
	}
	return s, nil
}

// ScratchDir is a local folder for work in progress.
func (s *Store) ScratchDir() string { return filepath.Join(s.dir, scratchFolder) }

// SweepScratch removes what crashed processes left in ScratchDir before cutoff.
func (s *Store) SweepScratch(cutoff time.Time) error {
	entries, err := os.ReadDir(s.ScratchDir())
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && info.ModTime().Before(cutoff) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.ScratchDir(), entry.Name())))
		}
	}
	return err
}

// File is a stored file, open for reading.
type File struct {
	*io.SectionReader
	io.Closer
}

// Open opens a stored file, or returns problem.NotFound.
func (s *Store) Open(key Key) (*File, error) { return s.OpenContext(context.Background(), key) }

// OpenContext is Open for a file whose reads from a bucket end with ctx.
func (s *Store) OpenContext(ctx context.Context, key Key) (*File, error) {
	if err := key.check(); err != nil {
		return nil, err
	}
	content, err := s.backend.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	return &File{SectionReader: io.NewSectionReader(content, 0, content.Size()), Closer: content}, nil
}

// Fetch returns a local path at which a stored file can be read until release is called.
func (s *Store) Fetch(ctx context.Context, key Key) (path string, release func(), err error) {
	file, err := s.OpenContext(ctx, key)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	if local, ok := s.backend.(folder); ok {
		return local.path(key), func() {}, nil
	}
	copied, err := s.Create(key)
	if err != nil {
		return "", nil, err
	}
	if _, err := io.Copy(copied, file); err != nil {
		copied.Discard()
		return "", nil, err
	}
	return copied.file.Name(), copied.Discard, nil
}

// Remove deletes a file if it exists.
func (s *Store) Remove(key Key) error {
	if err := key.check(); err != nil {
		return err
	}
	return s.backend.Remove(context.Background(), key)
}

// RemoveAll deletes every file whose key starts with that of the folder and a slash.
func (s *Store) RemoveAll(folder Key) error {
	if err := folder.check(); err != nil {
		return err
	}
	return s.backend.RemoveAll(context.Background(), folder)
}

// Put stores all of content under key, durably.
func (s *Store) Put(key Key, content io.Reader) error {
	writer, err := s.Create(key)
	if err != nil {
		return err
	}
	defer writer.Discard()
	if _, err := io.Copy(writer, content); err != nil {
		return err
	}
	return writer.Commit()
}

// Move stores a file that lies under ScratchDir, durably, and removes it from there.
func (s *Store) Move(ctx context.Context, key Key, path string) error {
	if err := key.check(); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	writer := Writer{file: file, key: key, backend: s.backend}
	return writer.CommitContext(ctx)
}

// Writer writes a file aside. Nothing is stored until Commit.
type Writer struct {
	file    *os.File
	key     Key
	backend Backend
}

// Create starts a file that will replace whatever key holds. Defer Discard.
func (s *Store) Create(key Key) (*Writer, error) {
	if err := key.check(); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.ScratchDir(), "writing-*")
	if err != nil {
		return nil, explain(err)
	}
	return &Writer{file: file, key: key, backend: s.backend}, nil
}

func (w *Writer) Write(data []byte) (int, error) {
	n, err := w.file.Write(data)
	return n, explain(err)
}

// Commit makes the file durable and then visible.
func (w *Writer) Commit() error { return w.CommitContext(context.Background()) }

// CommitContext is Commit with an upload to a bucket that ends with ctx.
func (w *Writer) CommitContext(ctx context.Context) error {
	defer w.Discard()
	return w.backend.Put(ctx, w.key, w.file)
}

// Discard drops what was written. After Commit it does nothing.
func (w *Writer) Discard() {
	if !errors.Is(w.file.Close(), os.ErrClosed) {
		_ = os.Remove(w.file.Name())
	}
}

func explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return problem.New(problem.Unavailable, "The disk that holds Decant's data folder is full. Free some space and try again.").Because(err)
	}
	return err
}
