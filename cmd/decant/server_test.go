package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot/pinottest"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

const (
	childVariable  = "DECANT_TEST_CHILD_ARGUMENTS"
	testAdminToken = "token-for-server-tests"
)

// TestChildProcess is the program itself, for tests that must signal it.
func TestChildProcess(t *testing.T) {
	arguments := os.Getenv(childVariable)
	if arguments == "" {
		t.Skip("only other tests start this one")
	}
	os.Args = append([]string{"decant"}, strings.Split(arguments, "\n")...)
	main()
}

type childProcess struct {
	*exec.Cmd
	t      testing.TB
	output *bufio.Scanner
	url    string
}

func startChild(t testing.TB, args ...string) *childProcess {
	t.Helper()
	child := &childProcess{t: t, Cmd: exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildProcess$")}
	child.Env = append(os.Environ(), childVariable+"="+strings.Join(args, "\n"), adminTokenVariable+"="+testAdminToken)
	child.Stderr = t.Output()
	stdout, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	t.Cleanup(func() { _ = child.Wait() })
	child.output = bufio.NewScanner(stdout)
	if args[0] != "worker" {
		child.url = child.awaitLine("Decant is running at ")
	}
	return child
}

// awaitLine returns what follows marker in the next line that has it.
func (c *childProcess) awaitLine(marker string) string {
	c.t.Helper()
	for c.output.Scan() {
		if _, rest, found := strings.Cut(c.output.Text(), marker); found {
			return rest
		}
	}
	require.FailNow(c.t, "the process ended without printing "+marker)
	return ""
}

func (c *childProcess) interrupt() {
	c.t.Helper()
	require.NoError(c.t, c.Process.Signal(os.Interrupt))
	require.NoError(c.t, c.Wait())
}

func askServer[T any](c *childProcess, method, path, body string) T {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+"/api/v1/"+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Authorization", "Bearer "+testAdminToken)
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	require.Less(c.t, response.StatusCode, 300, "%s", text)
	var reply T
	require.NoError(c.t, json.Unmarshal(text, &reply))
	return reply
}

func (c *childProcess) launch(table string) string {
	draft := "drafts/" + askServer[service.Draft](c, http.MethodPost, "drafts", "").ID
	askServer[service.Page[service.Upload]](c, http.MethodPost, draft+"/uploads?name=a.csv", "name,n\nAda,1\nGrace,2\nEdsger,3,too many\n")
	askServer[service.Draft](c, http.MethodPatch, draft, fmt.Sprintf(`{"revision":2,"spec":{"name":%q}}`, table))
	return askServer[service.Run](c, http.MethodPost, draft+"/launch", `{"again":true}`).ID
}

func (c *childProcess) awaitSuccess(runID string) service.Run {
	c.t.Helper()
	for deadline := time.Now().Add(servicetest.Patience); ; time.Sleep(100 * time.Millisecond) {
		if run := askServer[service.Run](c, http.MethodGet, "runs/"+runID, ""); run.State.Finished() || time.Now().After(deadline) {
			require.Equal(c.t, service.Succeeded, run.State, "%v", run.Error)
			return run
		}
	}
}

func TestAKilledWorkersRunIsPickedUpAndDoublesNothing(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"/v2/segments", "/endReplaceSegments"} {
		t.Run(filepath.Base(step), func(t *testing.T) {
			t.Parallel()
			cluster, table := testenv.Pinot(t), testenv.TableName(t)
			shared := []string{"--database-url", testenv.Database(t), "--data-dir", t.TempDir()}
			doomed := startChild(t, append([]string{"worker"}, shared...)...)
			killed := make(chan struct{})
			controller := pinottest.Proxy(t, cluster.Controller, pinottest.Once(t, http.MethodPost, step, pinottest.After(func() {
				assert.NoError(t, doomed.Process.Kill())
				close(killed)
			})))
			web := startChild(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--controller", controller, "--broker", cluster.Broker}, shared...)...)
			id := web.launch(table)
			<-killed

			worker := startChild(t, append([]string{"worker"}, shared...)...)
			run := web.awaitSuccess(id)
			assert.Equal(t, 2, run.Attempt)
			assert.EqualValues(t, 2, run.Result.Receipt.Loaded)
			assert.EqualValues(t, 1, run.Result.StoredRejects)
			assert.Len(t, askServer[service.Rows](web, http.MethodGet, "runs/"+id+"/rows", "").Rows, 2)
			worker.interrupt()
			web.interrupt()
		})
	}
}

func TestUpKeepsItsDataAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	cluster, table, dir := testenv.Pinot(t), testenv.TableName(t), t.TempDir()
	args := []string{"up", "--listen", "127.0.0.1:0", "--data-dir", dir, "--controller", cluster.Controller, "--broker", cluster.Broker}
	first := startChild(t, args...)
	token := first.awaitLine(first.url + "/setup?token=")
	askServer[service.Session](first, http.MethodPost, "setup", fmt.Sprintf(`{"token":%q,"name":"Ann","email":"ann@example.com","password":"long enough"}`, token))
	first.awaitSuccess(first.launch(table))
	pidFile, err := os.ReadFile(filepath.Join(dir, "postgres", "cluster", "data", "postmaster.pid"))
	require.NoError(t, err)
	var postgres int
	_, err = fmt.Sscan(string(pidFile), &postgres)
	require.NoError(t, err)
	first.interrupt()
	assert.ErrorIs(t, syscall.Kill(postgres, 0), syscall.ESRCH)

	require.Zero(t, runCommand(t, "rotate-key", "--data-dir", dir).status)
	second := startChild(t, args...)
	assert.EqualValues(t, 2, askServer[service.Page[service.Dataset]](second, http.MethodGet, "datasets", "").Items[0].Rows)
	askServer[service.Session](second, http.MethodPost, "sessions", `{"email":"ann@example.com","password":"long enough"}`)
	second.interrupt()
}

func TestServersSayAtOnceWhatIsWrong(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer busy.Close()
	t.Setenv("PATH", t.TempDir())
	t.Setenv("JAVA_HOME", "")
	t.Setenv("DECANT_DATA_DIR", t.TempDir())
	for line, want := range map[string]commandOutput{
		"up --listen " + busy.Addr().String():     {status: exitFailed, stderr: "already in use"},
		"up --listen 127.0.0.1:0":                 {status: exitFailed, stderr: "Java"},
		"up --listen 8080":                        {status: exitUsage, stderr: "not an address"},
		"up --controller http://pinot.invalid":    {status: exitUsage, stderr: "broker"},
		"up --log-level loud":                     {status: exitUsage, stderr: "--log-level"},
		"serve":                                   {status: exitUsage, stderr: "--database-url"},
		"worker --database-url x --concurrency 0": {status: exitUsage, stderr: "--concurrency"},
	} {
		output := runCommand(t, strings.Fields(line)...)
		assert.Equal(t, want.status, output.status, line)
		assert.Contains(t, output.stderr, want.stderr, line)
		assert.Equal(t, 1, strings.Count(output.stderr, "\n"), output.stderr)
	}
}

func TestRotateKeyWhileAServerRuns(t *testing.T) {
	t.Parallel()
	cluster, dir := testenv.Pinot(t), t.TempDir()
	shared := []string{"--database-url", testenv.Database(t), "--data-dir", dir}
	web := startChild(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, shared...)...)
	id := askServer[service.Cluster](web, http.MethodPost, "clusters",
		fmt.Sprintf(`{"name":"Main","controller":%q,"broker":%q,"token":"a-token"}`, cluster.Controller, cluster.Broker)).ID
	askServer[service.Connection](web, http.MethodPost, "connections",
		`{"kind":"s3","name":"Lake","settings":{"endpoint":"http://127.0.0.1:1","access_key_id":"id","secret_access_key":"a-secret"}}`)

	output := runCommand(t, append([]string{"rotate-key"}, shared...)...)
	require.Contains(t, output.stdout, "2 clusters, connections", output.stderr)
	keyFile := filepath.Join(dir, "secret.key")
	text, err := os.ReadFile(keyFile)
	require.NoError(t, err)
	keys := strings.Fields(string(text))
	require.Len(t, keys, 2)
	require.NoError(t, os.WriteFile(keyFile, []byte(keys[0]), 0o600))
	assert.True(t, askServer[service.ClusterStatus](web, http.MethodPost, "clusters/"+id+"/test", "").OK, "the new key alone opens the secrets")

	require.NoError(t, os.WriteFile(keyFile, []byte(keys[1]), 0o600))
	assert.Contains(t, runCommand(t, append([]string{"rotate-key"}, shared...)...).stderr, "Nothing was encrypted anew")
	web.interrupt()
}
