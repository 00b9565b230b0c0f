package filestore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"decant/problem"
)

// folder is the Backend on a local or shared disk, which also holds the scratch files.
type folder string

func (f folder) path(key Key) string {
	return filepath.Join(string(f), filepath.FromSlash(string(key)))
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

func (f folder) Open(_ context.Context, key Key) (Content, error) {
	file, err := os.Open(f.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.NotFound,
			"A stored file is missing from the data folder. Check that the server and every worker share one data folder, or one bucket.").Because(err)
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return localFile{File: file, size: info.Size()}, nil
}

func (f folder) Put(_ context.Context, key Key, file *os.File) error {
	parent := filepath.Dir(f.path(key))
	if err := errors.Join(file.Sync(), os.MkdirAll(parent, 0o700)); err != nil {
		return explain(err)
	}
	if err := os.Rename(file.Name(), f.path(key)); err != nil {
		return explain(err)
	}
	// A folder that was made just now is durable only once the one above it is.
	for inside := filepath.FromSlash(string(key)); inside != "."; {
		inside = filepath.Dir(inside)
		dir, err := os.Open(filepath.Join(string(f), inside))
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return explain(err)
		}
	}
	return nil
}

func (f folder) Remove(_ context.Context, key Key) error {
	if err := os.Remove(f.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) RemoveAll(_ context.Context, key Key) error { return os.RemoveAll(f.path(key)) }
