package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"decant/problem"
)

// nobody is the conventional id of the account that owns nothing.
const nobody = 65534

// account is who Postgres runs as. Postgres refuses to run as root, so root lends it an unprivileged id.
type account struct {
	credential *syscall.Credential // nil for the current user
}

func postgresAccount() account {
	if os.Geteuid() != 0 {
		return account{}
	}
	return account{credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}

func (a account) own(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Lchown(path, nobody, nobody)
}

// reaches reports whether the account may enter dir and every folder above it.
func (a account) reaches(dir string) bool {
	if a.credential == nil {
		return true
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && openToAll(dir) && openToAll(resolved)
}

func openToAll(dir string) bool {
	for {
		info, err := os.Stat(dir)
		if err != nil || info.Mode()&0o001 == 0 {
			return false
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return true
		}
		dir = parent
	}
}

// sharedFolder is a folder that the account owns and can use.
type sharedFolder struct {
	// handle must be the first of a command's ExtraFiles.
	handle *os.File
	// seenAs is the path by which that command reaches the folder.
	seenAs string
}

// share creates path and gives it to the account, without opening any folder above it to other users.
func (a account) share(path string) (sharedFolder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return sharedFolder{}, err
	}
	seenAs := path
	if a.credential != nil {
		if runtime.GOOS != "linux" {
			return sharedFolder{}, problem.New(problem.Invalid, "On this system the local Postgres cannot be started by root: run Decant without sudo, or pass --database-url.")
		}
		// A path through an inherited descriptor skips the permission checks on the folders above it.
		seenAs = "/proc/self/fd/3"
		// An ordinary user may have made the data, or root may have copied it.
		err := filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return a.own(path)
		})
		if err != nil {
			return sharedFolder{}, problem.New(problem.Invalid, "Cannot give the database folder to an unprivileged user (%v): run Decant as an ordinary user, or pass another --data-dir.", err).Because(err)
		}
	}
	handle, err := os.Open(path)
	return sharedFolder{handle: handle, seenAs: seenAs}, err
}
