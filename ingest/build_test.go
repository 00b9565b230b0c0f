package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/problem"
)

func namesIn(t *testing.T, dir string) []string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	names := []string{}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestBuildingAgainReplacesTheEarlierSegments(t *testing.T) {
	out, inputs := t.TempDir(), files(t, "id,n\n1,2\n")
	for range 2 {
		result, err := ingest.Build(t.Context(), inputs, dataset.Spec{Name: "t"}, out, ingest.Options{})
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{result.Segments[0] + ".tar.gz", "schema.json", "table.json"}, namesIn(t, out))
	}
	other, err := ingest.Build(t.Context(), files(t, "id,n\n3,4\n"), dataset.Spec{Name: "t"}, out, ingest.Options{})
	require.NoError(t, err)
	assert.Len(t, namesIn(t, out), 4)
	assert.Contains(t, other.Warnings[0], "1 segment from other input")
}

func TestAFailedBuildWritesNothing(t *testing.T) {
	for content, code := range map[string]problem.Code{
		"d,n\n03/04/2023,1\n": problem.Question,
		"d,n\n":               problem.BadInput,
		"d,n\nx,y\n":          problem.OverBudget,
	} {
		out := t.TempDir()
		spec := parseSpec(t, "{name: t, reader: {header: true}, mapping: {add_fields: true, columns: [{name: n, type: INT}]}}")
		_, err := ingest.Build(t.Context(), files(t, content), spec, out, ingest.Options{})
		assert.Equal(t, code, problem.CodeOf(err), content)
		assert.Empty(t, namesIn(t, out))
	}
}

func TestAFileThatChangesIsNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "growing.csv")
	require.NoError(t, os.WriteFile(path, []byte("id,n\n1,2\n"), 0o600))
	inputs, err := ingest.FindFiles([]string{path})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("id,n\n1,2\n3,4\n"), 0o600))
	_, err = ingest.Build(t.Context(), inputs, dataset.Spec{Name: "t"}, t.TempDir(), ingest.Options{})
	assert.ErrorContains(t, err, "changed while it was being read")
}

func TestFindFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a[1].csv", "sub/b.csv", "sub/_SUCCESS", ".hidden/c.csv", "_temporary/d.csv"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "sub", "circle")))
	inputs, err := ingest.FindFiles([]string{filepath.Join(dir, "a[1].csv"), filepath.Join(dir, "*"), dir})
	require.NoError(t, err)
	require.Len(t, inputs, 2)
	assert.Equal(t, filepath.Join(dir, "sub", "b.csv"), inputs[1].Name)

	_, err = ingest.FindFiles([]string{filepath.Join(dir, "*.parquet")})
	assert.ErrorContains(t, err, "No file matches")
}

// BenchmarkBuild is for profiling: it builds the files that $DECANT_BENCH_FILES names, a folder or a glob.
func BenchmarkBuild(b *testing.B) {
	pattern := os.Getenv("DECANT_BENCH_FILES")
	if pattern == "" {
		b.Skip("set DECANT_BENCH_FILES")
	}
	inputs, err := ingest.FindFiles([]string{pattern})
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		_, err := ingest.Build(b.Context(), inputs, dataset.Spec{Name: "events"}, b.TempDir(), ingest.Options{})
		require.NoError(b, err)
	}
}
