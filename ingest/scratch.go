package ingest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const scratchPrefix = "decant-run-"

// scratch is a run's folder for built segments. Its process holds a lock on it, so that a later run can tell the
// folders of killed processes, and remove them.
type scratch struct {
	path string
	lock *os.File
}

func newScratch(parent string) (*scratch, error) {
	path, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return nil, diskProblem(err)
	}
	lock, err := os.Open(path)
	if err != nil {
		return nil, diskProblem(errors.Join(err, os.Remove(path)))
	}
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // on a file system without locks, no run gets one and none sweeps
	return &scratch{path: path, lock: lock}, nil
}

func (s *scratch) remove() {
	_ = os.RemoveAll(s.path) // the next run sweeps up
	_ = s.lock.Close()
}

// sweepScratch removes the folders that killed processes have left.
func sweepScratch(parent string) {
	parent = cmp.Or(parent, os.TempDir())
	entries, _ := os.ReadDir(parent) // creating the folder reports what is wrong
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		if folder, err := os.Open(filepath.Join(parent, entry.Name())); err == nil {
			if isAbandoned(folder) {
				_ = os.RemoveAll(folder.Name()) // it may be another user's
			}
			_ = folder.Close()
		}
	}
}

func isAbandoned(folder *os.File) bool {
	if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false
	}
	// A new, empty folder may be about to be locked.
	names, _ := folder.Readdirnames(1)
	info, err := folder.Stat()
	return len(names) > 0 || (err == nil && time.Since(info.ModTime()) > time.Minute)
}
