package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQueriesShapeTheTableThatBuildWrites(t *testing.T) {
	rows := "city,n\n"
	for i := range 200 {
		rows += fmt.Sprintf("c%d,%d\n", i*7%10, i)
	}
	data, out := saveFile(t, "a.csv", rows), t.TempDir()
	build := func(script string) commandOutput {
		return runCommand(t, "build", data, "--table", "t", "--out", out, "--queries", saveFile(t, "q.sql", script))
	}
	output := build("SELECT city, SUM(n) FROM t GROUP BY city;\nSELECT n FROM t WHERE city = 'c3';")
	require.Zero(t, output.status, output.stderr)
	assert.Regexp(t, `Sort by city .*, for query 2\.`, output.stdout)
	config, err := os.ReadFile(filepath.Join(out, "table.json"))
	require.NoError(t, err)
	assert.Contains(t, string(config), `"SUM__n"`)

	for script, want := range map[string]string{
		"SELECT 1 FROM t; SELEC n FROM t;":         "Query 2",
		"-- nothing":                               "holds no query",
		strings.Repeat("SELECT n FROM t;", 300):    "up to 200 queries",
		strings.Repeat("SELECT n FROM t;", 10_000): "larger than 128 KB",
	} {
		output := build(script)
		assert.Equal(t, 1, output.status)
		assert.Contains(t, output.stderr, want)
	}
}
