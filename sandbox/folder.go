package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"decant/problem"
)

// lockPatience lets the services of a killed process finish stopping before a new start gives up.
const lockPatience = 3 * time.Second

var specialCharacter = regexp.MustCompile(`[^\w./-]`)

// folder is one service's part of a data folder, locked against other processes.
type folder struct {
	path      string
	lock      *os.File
	temporary bool
	// alias, if set, is a link to path in a scratch folder of its own.
	alias string
}

// openFolder creates and locks dataDir/service. An empty dataDir gives a folder that close removes.
func openFolder(ctx context.Context, dataDir, service string) (*folder, error) {
	f := &folder{temporary: dataDir == ""}
	var err error
	if f.temporary {
		f.path, err = os.MkdirTemp("", "decant-"+service+"-")
	} else if f.path, err = filepath.Abs(filepath.Join(dataDir, service)); err == nil {
		err = os.MkdirAll(f.path, 0o700)
	}
	if err == nil {
		f.lock, err = os.OpenFile(f.join("lock"), os.O_CREATE|os.O_RDWR, 0o600)
	}
	if err != nil {
		return nil, problem.New(problem.Invalid, "Cannot use the data folder (%v): pass a --data-dir that you can write to.", err).Because(err)
	}
	for deadline := time.Now().Add(lockPatience); ; {
		err := syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case err == nil:
			return f, nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
			err = problem.New(problem.Invalid, "Cannot lock the data folder %s (%v): pass a --data-dir on a local disk.", dataDir, err).Because(err)
		case time.Now().After(deadline):
			err = problem.New(problem.Conflict, "Another Decant process is using the data folder %s: stop it, or pass another --data-dir.", dataDir)
		default:
			err = pause(ctx)
		}
		if err != nil {
			return nil, errors.Join(err, f.close())
		}
	}
}

func (f *folder) join(names ...string) string {
	return filepath.Join(append([]string{f.path}, names...)...)
}

// plainPath returns a path to the folder that holds no special characters, making a link if need be.
// Pinot reads a path as a URI and as a list: a space stops it, and after a comma it writes elsewhere.
func (f *folder) plainPath() (string, error) {
	if !specialCharacter.MatchString(f.path) {
		return f.path, nil
	}
	scratch, err := os.MkdirTemp("/tmp", "decant-link-")
	if err != nil {
		return "", err
	}
	f.alias = filepath.Join(scratch, "data")
	return f.alias, os.Symlink(f.path, f.alias)
}

// write replaces a file in the folder, so that a crash leaves the old content or the new.
func (f *folder) write(name string, content []byte) error {
	aside := f.join(name + ".new")
	if err := os.WriteFile(aside, content, 0o600); err != nil {
		return err
	}
	return os.Rename(aside, f.join(name))
}

func (f *folder) close() error {
	err := f.lock.Close()
	if f.alias != "" {
		err = errors.Join(err, os.RemoveAll(filepath.Dir(f.alias)))
	}
	if f.temporary {
		err = errors.Join(err, os.RemoveAll(f.path))
	}
	return err
}

// pause waits between two polls.
func pause(ctx context.Context) error {
	select {
	case <-time.After(50 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
