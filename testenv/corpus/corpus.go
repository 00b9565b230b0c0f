// Package corpus finds the public test files, which live in a folder named shared beside the checkout.
package corpus

import (
	"os"
	"path/filepath"
	"strings"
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
	path := filepath.Join(append([]string{checkout, "..", "shared"}, elements...)...)
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("test data is missing: %v", err)
		}
		t.Skipf("needs the test data in ../shared: %v", err)
	}
	return path
}

// checkout is the module's folder, found from the package under test before any test can change the working folder.
var checkout = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Table reads one of the corpus's files of labels, tab-separated with a header, as a map for each line.
func Table(t testing.TB, elements ...string) []map[string]string {
	t.Helper()
	content, err := os.ReadFile(Path(t, elements...))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimRight(string(content), "\n"), "\n")
	names := strings.Split(lines[0], "\t")
	rows := make([]map[string]string, len(lines)-1)
	for i, line := range lines[1:] {
		rows[i] = map[string]string{}
		for j, cell := range strings.Split(line, "\t") {
			rows[i][names[j]] = cell
		}
	}
	return rows
}
