// Package corpus finds the public test files, which live in a folder named shared beside the checkout.
package corpus

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the path of a file or folder under shared/corpus.
func Path(t testing.TB, elements ...string) string {
	t.Helper()
	return Shared(t, append([]string{"corpus"}, elements...)...)
}

// Shared returns the path of a file or folder under shared. When it is missing the test is skipped, or in CI fails.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	path := filepath.Join(append([]string{filepath.Dir(thisFile), "..", "..", "..", "shared"}, elements...)...)
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("test data is missing: %v", err)
		}
		t.Skipf("needs the test data in ../shared: %v", err)
	}
	return path
}
