// Package filestore keeps uploads and rejected rows in a folder. A file is there whole or not at all.
package filestore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"decant/problem"
)

// Key names a stored file. It is made from an id, never from a name that a person gave.
type Key string

// UploadKey names an upload's content.
func UploadKey(uploadID string) Key { return Key("uploads/" + uploadID) }

// RejectsKey names a run's rejected rows.
func RejectsKey(runID string) Key { return Key("rejects/" + runID + ".jsonl") }

const scratchFolder = "scratch"

// Store is a folder of files. Several processes may share it.
type Store struct{ dir string }

// Open returns the store in dir, which it makes if need be.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	if err := os.MkdirAll(s.ScratchDir(), 0o700); err != nil {
		return nil, problem.New(problem.Invalid, "Cannot write to the data folder (%s). Choose another with --data-dir.", err).Because(err)
	}
	return s, nil
}

func (s *Store) path(key Key) (string, error) {
	if !filepath.IsLocal(string(key)) {
		return "", fmt.Errorf("file key %q leaves the store", key)
	}
	return filepath.Join(s.dir, string(key)), nil
}

// ScratchDir is a folder for work in progress, on the same disk as the stored files.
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
	*os.File
	size int64
}

// Size returns the file's length in bytes.
func (f *File) Size() int64 { return f.size }

// Open opens a stored file, or returns problem.NotFound.
func (s *Store) Open(key Key) (*File, error) {
	path, err := s.path(key)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.NotFound,
			"A stored file is missing from the data folder. Check that the server and every worker share one --data-dir.").Because(err)
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{File: file, size: info.Size()}, nil
}

// Remove deletes a file if it exists.
func (s *Store) Remove(key Key) error {
	path, err := s.path(key)
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Writer writes a file aside. Nothing is stored until Commit.
type Writer struct {
	file *os.File
	path string
}

// Create starts a file that will replace whatever key holds. Defer Discard.
func (s *Store) Create(key Key) (*Writer, error) {
	path, err := s.path(key)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.ScratchDir(), "writing-*")
	if err != nil {
		return nil, explain(err)
	}
	return &Writer{file: file, path: path}, nil
}

func (w *Writer) Write(data []byte) (int, error) {
	n, err := w.file.Write(data)
	return n, explain(err)
}

// Commit makes the file durable and then visible.
func (w *Writer) Commit() error {
	folder := filepath.Dir(w.path)
	if err := errors.Join(w.file.Sync(), w.file.Close(), os.MkdirAll(folder, 0o700)); err != nil {
		return explain(err)
	}
	if err := os.Rename(w.file.Name(), w.path); err != nil {
		return explain(err)
	}
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Discard drops what was written. After Commit it does nothing.
func (w *Writer) Discard() {
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}

func explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return problem.New(problem.Unavailable, "The disk that holds Decant's data folder is full. Free some space and try again.").Because(err)
	}
	return err
}
