package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"decant/problem"
)

// FileInput returns the Input for a local file, to be shown under name.
func FileInput(path, name string) (Input, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Input{}, unreadable(name, err)
	}
	if !info.Mode().IsRegular() {
		return Input{}, problem.New(problem.BadInput, "%s is not a regular file, and Decant reads its input more than once; save it to a file first.", name)
	}
	return Input{Name: name, Size: info.Size(), Open: func(context.Context) (File, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable(name, err)
		}
		return &localFile{File: file, name: name, info: info}, nil
	}}, nil
}

func unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return problem.New(problem.NotFound, "%s does not exist; check the path.", name).Because(err)
	}
	reason := err
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		reason = pathError.Err
	}
	return problem.New(problem.BadInput, "%s cannot be read: %s.", name, reason).Because(err)
}

type localFile struct {
	*os.File
	name string
	info fs.FileInfo
}

func (f *localFile) Size() int64 { return f.info.Size() }

func (f *localFile) Close() error {
	now, err := f.Stat()
	if err == nil && (!os.SameFile(now, f.info) || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime())) {
		err = problem.New(problem.BadInput, "%s changed while it was being read; try again once it is complete.", f.name)
	}
	return errors.Join(err, f.File.Close())
}

// FindFiles turns files, folders and globs into inputs, each file once. Within a folder it passes over what is
// hidden or starts with an underscore, such as _SUCCESS and _temporary, as Hadoop and Spark do.
func FindFiles(paths []string) ([]Input, error) {
	finder := fileFinder{seen: map[string]bool{}}
	for _, path := range paths {
		matches := []string{path}
		if _, err := os.Lstat(path); err != nil && strings.ContainsAny(path, "*?[") {
			if matches, err = filepath.Glob(path); err != nil || len(matches) == 0 {
				return nil, problem.New(problem.NotFound, "No file matches %s; check the pattern.", path)
			}
		}
		for _, match := range matches {
			if match != path && isAuxiliary(filepath.Base(match)) && !isAuxiliary(filepath.Base(path)) {
				continue
			}
			if err := finder.add(filepath.Clean(match)); err != nil {
				return nil, err
			}
		}
	}
	if len(finder.inputs) == 0 {
		return nil, problem.New(problem.NotFound, "There are no files in %s; check the path.", strings.Join(paths, ", "))
	}
	return finder.inputs, nil
}

// isAuxiliary also knows the lock file that Excel leaves beside an open workbook.
func isAuxiliary(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.HasPrefix(name, "~$")
}

type fileFinder struct {
	inputs []Input
	// seen has resolved paths, which also ends a circle of links.
	seen map[string]bool
}

func (f *fileFinder) add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return unreadable(path, err)
	}
	resolved, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(resolved); err == nil {
		resolved = target
	}
	if f.seen[resolved] {
		return nil
	}
	f.seen[resolved] = true
	if !info.IsDir() {
		input, err := FileInput(path, filepath.ToSlash(path))
		f.inputs = append(f.inputs, input)
		return err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return unreadable(path, err)
	}
	for _, entry := range entries {
		if !isAuxiliary(entry.Name()) {
			if err := f.add(filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
