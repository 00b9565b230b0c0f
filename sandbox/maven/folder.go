package maven

import (
	"os"
	"path/filepath"

	"decant/problem"
)

// BuildFolder makes the cached folder target, unless it exists, by having fill write into a scratch folder
// beside it. Other processes see all of the folder or none of it.
func BuildFolder(target string, fill func(dir string) error) error {
	if _, err := os.Stat(target); err == nil {
		return nil
	}
	parent := filepath.Dir(target)
	var scratch string
	err := os.MkdirAll(parent, 0o755)
	if err == nil {
		scratch, err = os.MkdirTemp(parent, ".building-")
	}
	if err != nil {
		return problem.New(problem.Invalid, "Cannot write to the cache folder %s: set DECANT_CACHE_DIR to a folder you can write to.", parent).Because(err)
	}
	defer os.RemoveAll(scratch)
	if err := fill(scratch); err != nil {
		return err
	}
	if err := os.Chmod(scratch, 0o755); err != nil {
		return err
	}
	if err := os.Rename(scratch, target); err != nil {
		if _, raced := os.Stat(target); raced != nil {
			return err
		}
	}
	return nil
}
