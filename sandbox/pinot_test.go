package sandbox_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/sandbox"
)

func startPinot(t *testing.T, options sandbox.PinotOptions) *sandbox.Pinot {
	t.Helper()
	pinot, err := sandbox.StartPinot(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pinot.Stop()) })
	return pinot
}

func post(t require.TestingT, address, contentType, body string) string {
	response, err := http.Post(address, contentType, strings.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, string(answer))
	return string(answer)
}

// loadNumbers has Pinot build a table of 40 and 2, on two replicas.
func loadNumbers(t *testing.T, controller string) {
	post(t, controller+"/schemas", "application/json", `{"schemaName": "numbers", "dimensionFieldSpecs": [{"name": "n", "dataType": "INT"}]}`)
	post(t, controller+"/tables", "application/json", `{"tableName": "numbers", "tableType": "OFFLINE",
		"segmentsConfig": {"replication": "2"}, "tenants": {}, "tableIndexConfig": {}, "metadata": {}}`)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", "numbers.csv")
	require.NoError(t, err)
	fmt.Fprint(file, "n\n40\n2\n")
	require.NoError(t, form.Close())
	query := url.Values{"tableNameWithType": {"numbers_OFFLINE"}, "batchConfigMapStr": {`{"inputFormat": "csv"}`}}
	post(t, controller+"/ingestFromFile?"+query.Encode(), form.FormDataContentType(), body.String())
}

func requireSum(t require.TestingT, broker string) {
	require.Contains(t, post(t, broker+"/query/sql", "application/json", `{"sql": "SELECT SUM(n) FROM numbers"}`), `"rows":[[42.0]]`)
}

// listeners returns the local addresses, as Linux prints them, on which a process accepts TCP connections.
func listeners(t *testing.T, pid int) []string {
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	require.NoError(t, err)
	open := map[string]bool{}
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil {
			open[target] = true
		}
	}
	var addresses []string
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table) // A machine without IPv6 has no second table.
		for line := range strings.Lines(string(text)) {
			const listening = "0A"
			if fields := strings.Fields(line); fields[3] == listening && open["socket:["+fields[9]+"]"] {
				addresses = append(addresses, fields[1])
			}
		}
	}
	return addresses
}

func TestPinotKeepsItsTablesAndAddresses(t *testing.T) {
	dataDir := privateDataDir(t)
	first := startPinot(t, sandbox.PinotOptions{DataDir: dataDir, Servers: 2})
	loadNumbers(t, first.Controller)
	require.EventuallyWithT(t, func(t *assert.CollectT) { requireSum(t, first.Broker) }, 2*time.Minute, 100*time.Millisecond)

	if runtime.GOOS == "linux" {
		addresses := listeners(t, first.PID())
		assert.GreaterOrEqual(t, len(addresses), 8)
		for _, address := range addresses {
			assert.Regexp(t, "^0100007F:", address, "not on loopback")
		}
	}
	_, err := sandbox.StartPinot(t.Context(), sandbox.PinotOptions{DataDir: dataDir})
	require.ErrorContains(t, err, "Another Decant process is using the data folder")

	require.NoError(t, first.Stop())
	assert.ErrorIs(t, syscall.Kill(first.PID(), 0), syscall.ESRCH)
	siblings, err := os.ReadDir(filepath.Dir(dataDir))
	require.NoError(t, err)
	assert.Len(t, siblings, 1, "Pinot wrote outside its data folder")

	squatter, err := net.Listen("tcp", strings.TrimPrefix(first.Broker, "http://"))
	require.NoError(t, err)
	_, err = sandbox.StartPinot(t.Context(), sandbox.PinotOptions{DataDir: dataDir})
	require.ErrorContains(t, err, fmt.Sprintf("Port %d is in use", squatter.Addr().(*net.TCPAddr).Port))
	require.NoError(t, squatter.Close())

	var progress bytes.Buffer
	second := startPinot(t, sandbox.PinotOptions{DataDir: dataDir, Progress: &progress})
	assert.Contains(t, progress.String(), "Keeping the 2 Pinot servers")
	assert.Equal(t, first.Controller, second.Controller)
	assert.Equal(t, first.Broker, second.Broker)
	requireSum(t, second.Broker) // Ready means that the tables answer.
}

// cancelOnWrite cancels when a line of progress holds its text.
type cancelOnWrite struct {
	text   string
	cancel context.CancelFunc
}

func (c cancelOnWrite) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(c.text)) {
		c.cancel()
	}
	return len(line), nil
}

func TestCanceledStartFreesTheFolder(t *testing.T) {
	dataDir := privateDataDir(t)
	for range 2 {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := sandbox.StartPinot(ctx, sandbox.PinotOptions{DataDir: dataDir, Progress: cancelOnWrite{"Starting Pinot", cancel}})
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestPinotHomeMustHoldPinot(t *testing.T) {
	options := sandbox.PinotOptions{DataDir: privateDataDir(t)}
	home := t.TempDir()
	t.Setenv("DECANT_PINOT_HOME", home)
	_, err := sandbox.StartPinot(t.Context(), options)
	require.ErrorContains(t, err, "where no jars could be read")

	require.NoError(t, os.WriteFile(filepath.Join(home, "other.jar"), nil, 0o644))
	_, err = sandbox.StartPinot(t.Context(), options)
	require.ErrorContains(t, err, "do not make a whole Pinot")
}

func TestServerCountIsBounded(t *testing.T) {
	for _, servers := range []int{-1, sandbox.MaxServers + 1} {
		_, err := sandbox.StartPinot(t.Context(), sandbox.PinotOptions{Servers: servers})
		require.ErrorContains(t, err, "runs 1 to 8 servers")
	}
}
