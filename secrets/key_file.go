package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"decant/problem"
)

// LoadKeyFile returns the Keyring in a file, which it reads again at each use so as to follow AddKey. If there is no
// file, it makes one that only its owner can read.
func LoadKeyFile(path string) (*Keyring, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// A link fails if the file exists, so processes that start together agree on one key.
		if err = writeKeys(path, NewKey()+"\n", os.Link); err == nil || errors.Is(err, fs.ErrExist) {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read the secret key: %w", err)
	}
	ring, err := ParseKeys(string(text))
	if err != nil {
		return nil, problem.New(problem.Invalid, "%s does not hold a secret key. Restore it from a backup, or remove it and enter each secret again.", path)
	}
	ring.path = path
	return ring, nil
}

// AddKey puts a new key at the head of a key file. The older ones stay, for what they sealed, backups included.
func AddKey(path string) error {
	// Two at once would lose a key that one of them may already have used.
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	older, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return writeKeys(path, NewKey()+"\n"+string(older), os.Rename)
}

// writeKeys makes a whole, durable file appear at path by means of place.
func writeKeys(path, keys string, place func(from, to string) error) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	file, err := os.CreateTemp(folder.Name(), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	// When root rotates a service's key, the service must still be able to read it.
	if info, err := os.Stat(path); err == nil && os.Geteuid() == 0 {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(owner.Uid), int(owner.Gid)) // some file systems have no owners
		}
	}
	_, err = file.WriteString(keys)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := place(file.Name(), path); err != nil {
		return err
	}
	return folder.Sync()
}

// latest returns the keys as their file now has them, or as they were loaded if it cannot be read.
func (k *Keyring) latest() *Keyring {
	if k.path == "" {
		return k
	}
	text, _ := os.ReadFile(k.path)
	if ring, err := ParseKeys(string(text)); err == nil {
		return ring
	}
	return k
}
