package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/testenv"
	"decant/testenv/corpus"
)

type commandOutput struct {
	status         int
	stdout, stderr string
}

func runCommand(t *testing.T, args ...string) commandOutput {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), args, &stdout, &stderr)
	return commandOutput{status: status, stdout: stdout.String(), stderr: stderr.String()}
}

// decodeOutput requires standard output to be one JSON document.
func decodeOutput[T any](t *testing.T, status int, output commandOutput) T {
	t.Helper()
	require.Equal(t, status, output.status, output.stderr)
	var document T
	require.NoError(t, json.Unmarshal([]byte(output.stdout), &document), output.stdout)
	return document
}

func saveFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestInspectKeepsItsJSONContract(t *testing.T) {
	path := saveFile(t, "a.csv", "ZIP code;created_at;n\n01234;2023-04-26;1\n75001;2023-04-27;\n1;2;3;4\n")
	report := decodeOutput[map[string]json.RawMessage](t, 0, runCommand(t, "inspect", path, "--json", "--rows", "2"))
	for key, want := range map[string]string{
		"format":      `"csv"`,
		"dialect":     `{"delimiter":";","quote":"\"","escape":"\"","encoding":"utf-8","header":true,"skipped_lines":0}`,
		"time_column": `"created_at"`,
		"receipt":     `{"read":3,"unnested":0,"loaded":2,"filtered":0,"rejected":1}`,
		"rows":        `[["01234","2023-04-26T00:00:00Z","1"],["75001","2023-04-27T00:00:00Z",null]]`,
		"warnings":    `[]`,
		"questions":   `[]`,
	} {
		assert.JSONEq(t, want, string(report[key]), key)
	}
	assert.Contains(t, string(report["columns"]), `{"name":"ZIP_code","source":"ZIP code","type":"STRING","role":"dimension","multi_value":false,"nulls":0,"reason":"1 value`)
	assert.Contains(t, string(report["rejects"]), fmt.Sprintf(`{"file":%q,"line":4,"column":"","reason":"`, path))
}

func TestFailuresHaveAStatusACodeAndOneLine(t *testing.T) {
	good, out := saveFile(t, "a.csv", "d,n\n03/04/2023,1\n"), t.TempDir()
	for _, c := range []struct {
		args    []string
		status  int
		code    problem.Code
		message string
	}{
		{[]string{"inspect"}, 2, problem.Usage, "at least one file"},
		{[]string{"inspect", good, "--nope"}, 2, problem.Usage, "--nope"},
		{[]string{"inspect", good, "--max-rejected", "x"}, 2, problem.Usage, "error budget"},
		{[]string{"build", good, "--table", "t"}, 2, problem.Usage, "needs --out;"},
		{[]string{"lod", good}, 2, problem.Usage, "Did you mean `decant load`?"},
		{[]string{"build", good, "--out", out}, 2, problem.Usage, "--table"},
		{[]string{"build", good, "--out", out, "--table", "a.b"}, 2, problem.Usage, "try a_b"},
		{[]string{"build", good, "--out", out, "--table", "t", "--rejects", good}, 2, problem.Usage, "overwrite"},
		{[]string{"inspect", good + "x"}, 1, problem.NotFound, "does not exist"},
		{[]string{"inspect", good, "--spec", saveFile(t, "s.yaml", "maping: {}")}, 1, problem.Invalid, `unknown field "maping"`},
		{[]string{"build", good, "--out", out, "--table", "t"}, 1, problem.Question, "--date-order dmy"},
		{[]string{"build", good, "--out", out, "--table", "t", "--date-order", "dmy", "--type", "nn=int"}, 1, problem.Invalid, "Perhaps nn is n"},
		{[]string{"build", good, "--out", out, "--table", "t", "--date-order", "dmy", "--unnest", "x"}, 1, problem.Invalid, `no field "x"`},
		{[]string{"build", good, "--out", out, "--table", "t", "--type", "d=int"}, 1, problem.OverBudget, "line 2"},
	} {
		output := runCommand(t, append(c.args, "--json")...)
		failure := decodeOutput[struct{ Error problem.Error }](t, c.status, output).Error
		assert.Equal(t, c.code, failure.Code, c.args)
		assert.Contains(t, failure.Message, c.message)
		assert.Equal(t, "decant: "+failure.Message+"\n", output.stderr)
	}
}

func TestAPrintedSpecGivesTheSameResult(t *testing.T) {
	path := saveFile(t, "a.csv", "Tag;Preis;x\n03/04/2023;1.234,5;NULL\n04/05/2023;2;1\n")
	spec := saveFile(t, "spec.yaml", runCommand(t, "inspect", path, "--print-spec", "--date-order", "dmy").stdout)
	report := decodeOutput[ingest.Report](t, 0, runCommand(t, "inspect", path, "--spec", spec, "--json"))
	assert.Equal(t, []ingest.Cell{{Values: []string{"2023-04-03T00:00:00Z"}}, {Values: []string{"1234.5"}}, {}}, report.Rows[0])
}

func TestMendedRejectsLoadFromTheCommandLine(t *testing.T) {
	cluster, rejects := testenv.Pinot(t), filepath.Join(t.TempDir(), "rejects.csv")
	path := saveFile(t, "a.csv", "id,n\n1,1\n2,two\n3,3\n")
	load := func(more ...string) commandOutput {
		return runCommand(t, append([]string{"load", path, "--controller", cluster.Controller, "--broker", cluster.Broker, "--json"}, more...)...)
	}
	table := testenv.TableName(t)
	first := decodeOutput[ingest.Result](t, 0, load("--table", table, "--type", "n=INT", "--max-rejected", "100%", "--rejects", rejects))
	require.Equal(t, ingest.Receipt{Read: 3, Loaded: 2, Rejected: 1}, first.Receipt)

	require.NoError(t, os.WriteFile(path, []byte("id,n\n1,1\n2,2\n3,3\n"), 0o600))
	mended := decodeOutput[ingest.Result](t, 0, load("--table", table, "--only-rejects", rejects))
	assert.Equal(t, ingest.Receipt{Read: 1, Loaded: 1}, mended.Receipt)

	require.NoError(t, os.WriteFile(path, []byte("id,n\n4,4\n"+strings.Repeat("5,five\n", 11)), 0o600))
	assert.Contains(t, load("--table", table).stderr, "error budget", "the first load's budget was its own")
}

func TestTextFromAFileCannotSteerTheTerminal(t *testing.T) {
	output := runCommand(t, "inspect", saveFile(t, "a.jsonl", `{"\u001b[2Ja":"\u001b]0;title\u0007"}`))
	require.Contains(t, output.stdout, "title")
	assert.NotContains(t, output.stdout, "\x1b")
}

func TestProgressLine(t *testing.T) {
	line := describeProgress(ingest.Progress{Stage: ingest.Reading, Done: 25, Total: 100, Rows: 4000}, 2*time.Second)
	assert.Equal(t, "reading    ██████░░░░░░░░░░░░░░░░░░  25%  4,000 rows, 2,000/s, 6s left", line)
}

// benchmarkAnswers is the expected.json that the benchmark's generator writes.
type benchmarkAnswers struct {
	Rows, MinTimeMillis, MaxTimeMillis int64
	Sums, Nulls, Distinct              map[string]int64
}

// $DECANT_TEST_BENCH_ROWS=2000000 runs this at the benchmark's full size.
func TestTheBenchmarkDataGivesEveryAnswer(t *testing.T) {
	rows := os.Getenv("DECANT_TEST_BENCH_ROWS")
	if rows == "" {
		rows = "100000"
	}
	for _, format := range []string{"csv", "jsonl"} {
		t.Run(format, func(t *testing.T) {
			cluster, table, dir := testenv.Pinot(t), testenv.TableName(t), t.TempDir()
			generate := exec.CommandContext(t.Context(), "go", "run", corpus.Shared(t, "bench", "gen.go"), "-rows", rows, "-format", format, "-out", dir)
			output, err := generate.CombinedOutput()
			require.NoError(t, err, string(output))
			expected, err := os.ReadFile(filepath.Join(dir, "expected.json"))
			require.NoError(t, err)
			var want benchmarkAnswers
			require.NoError(t, json.Unmarshal(expected, &want))

			load := []string{"load", filepath.Join(dir, "*."+format), "--table", table, "--controller", cluster.Controller, "--broker", cluster.Broker, "--json"}
			result := decodeOutput[ingest.Result](t, 0, runCommand(t, load...))
			assert.Equal(t, ingest.Receipt{Read: want.Rows, Loaded: want.Rows}, result.Receipt)
			assert.True(t, result.Verified)
			assert.Contains(t, runCommand(t, load...).stderr, "Nothing to do")
			requireAnswers(t, cluster, table, want)
		})
	}
}

func requireAnswers(t *testing.T, cluster testenv.Cluster, table string, want benchmarkAnswers) {
	t.Helper()
	from := " FROM " + pinot.Quote(table)
	questions := map[string]int64{"COUNT(*)" + from: want.Rows, "MIN(event_time)" + from: want.MinTimeMillis, "MAX(event_time)" + from: want.MaxTimeMillis}
	for column, sum := range want.Sums {
		questions["SUM("+pinot.Quote(column)+")"+from] = sum
	}
	for column, nulls := range want.Nulls {
		questions["COUNT(*)"+from+" WHERE "+pinot.Quote(column)+" IS NULL"] = nulls
	}
	for column, distinct := range want.Distinct {
		questions["DISTINCTCOUNT("+pinot.Quote(column)+")"+from] = distinct
	}
	require.Len(t, questions, 14)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	defer client.Close()
	for question, answer := range questions {
		result, err := client.QueryWith(t.Context(), "SELECT "+question, pinot.QueryOptions{Timeout: time.Minute})
		require.NoError(t, err)
		got, err := strconv.ParseFloat(result.Rows[0][0].Text, 64)
		require.NoError(t, err)
		assert.Equal(t, answer, int64(got), question)
	}
}
