// Package lakes has tables that the formats' own writers made, and stores to put them in. make-tables writes them.
package lakes

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed tables
var archives embed.FS

// Step is what a few statements did to a table.
type Step struct {
	Name    string
	Version string
	// Rows are what the writer's own reader found afterwards, in the order of their ids. Every scalar is text.
	Rows []json.RawMessage
	// Files are those that were written, and Deleted those that went, by their paths in the table's folder.
	Files   map[string][]byte
	Deleted []string
}

// IDs returns the id of each row.
func (s Step) IDs(t testing.TB) []string {
	ids := make([]string, len(s.Rows))
	for i, text := range s.Rows {
		var row struct{ ID string }
		require.NoError(t, json.Unmarshal(text, &row))
		ids[i] = row.ID
	}
	return ids
}

// Names returns the tables whose names start with a writer's, such as delta or hudi.
func Names(t testing.TB, writer string) []string {
	entries, err := archives.ReadDir("tables")
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), writer) {
			names = append(names, strings.TrimSuffix(entry.Name(), ".tar.gz"))
		}
	}
	require.NotEmpty(t, names)
	return names
}

// History returns the steps of a table, such as delta-orders.
func History(t testing.TB, name string) []Step {
	packed, err := archives.ReadFile("tables/" + name + ".tar.gz")
	require.NoError(t, err)
	expanded, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	var steps []Step
	files := map[string]map[string][]byte{}
	for archive := tar.NewReader(expanded); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		step, path, inStep := strings.Cut(entry.Name, "/")
		switch {
		case !inStep:
			require.NoError(t, json.Unmarshal(content, &steps))
		case files[step] == nil:
			files[step] = map[string][]byte{path: content}
		default:
			files[step][path] = content
		}
	}
	for i := range steps {
		steps[i].Files = files[strconv.Itoa(i)]
	}
	return steps
}
