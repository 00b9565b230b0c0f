package ingest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
)

// files saves each content and returns inputs named a, b, c and so on.
func files(t testing.TB, contents ...string) []ingest.Input {
	t.Helper()
	dir := t.TempDir()
	inputs := make([]ingest.Input, len(contents))
	for i, content := range contents {
		name := string(rune('a' + i))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		var err error
		inputs[i], err = ingest.FileInput(filepath.Join(dir, name), name)
		require.NoError(t, err)
	}
	return inputs
}

func parseSpec(t testing.TB, document string) dataset.Spec {
	t.Helper()
	spec, err := dataset.Parse([]byte(document))
	require.NoError(t, err)
	return spec
}

// inspect also checks that the receipt adds up.
func inspect(t testing.TB, spec string, contents ...string) *ingest.Report {
	t.Helper()
	report, err := ingest.Inspect(t.Context(), files(t, contents...), parseSpec(t, spec), ingest.InspectOptions{Rows: 100})
	require.NoError(t, err)
	r := report.Receipt
	require.Equal(t, r.Read+r.Unnested, r.Loaded+r.Filtered+r.Rejected)
	return report
}

// lines returns a header and n rows.
func lines(header string, n int, row func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range n {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

// shape lists the columns as "name TYPE".
func shape(report *ingest.Report) string {
	var columns []string
	for _, c := range report.Columns {
		columns = append(columns, fmt.Sprintf("%s %s%s", c.Name, c.Type, map[bool]string{true: "[]"}[c.MultiValue]))
	}
	return strings.Join(columns, ", ")
}

func asJSON[T any](t testing.TB, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func warnings(report *ingest.Report) string { return strings.Join(report.Warnings, "\n") }
