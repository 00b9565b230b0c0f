// Package warehouses starts emulators of BigQuery and Snowflake on loopback, each behind a front that checks
// credentials. Starting one takes seconds, so share it among subtests.
//
// Where an emulator is not installed, a test that asks for it is skipped, or fails if CI is "true".
package warehouses

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/testenv/emulator"
)

//go:embed prelude.py
var prelude string

// Warehouse is a running emulator, which stops when the test ends.
type Warehouse struct {
	// Values connect to it. WrongValues differ only in a credential that it refuses.
	Values, WrongValues connectors.Values
	// Schema is the path of an empty dataset or schema. Followed by a dot and a name, it names a table both in a
	// Selection and in SQL.
	Schema string

	exec    func(testing.TB, string)
	refused atomic.Int64
}

// Exec runs one SQL statement, in the warehouse's own dialect.
func (w *Warehouse) Exec(t testing.TB, statement string) {
	t.Helper()
	w.exec(t, statement)
}

// Refused returns how many sign-ins have been refused.
func (w *Warehouse) Refused() int { return int(w.refused.Load()) }

// python returns the interpreter of an environment that .ci/install-warehouses made.
func python(t testing.TB, environment string) string {
	t.Helper()
	cache := os.Getenv("DECANT_CACHE_DIR")
	if cache == "" {
		userCache, err := os.UserCacheDir()
		require.NoError(t, err)
		cache = filepath.Join(userCache, "decant")
	}
	folder := filepath.Join(cache, "emulators", environment)
	if _, err := os.Stat(filepath.Join(folder, ".installed")); err != nil {
		message := environment + " is not installed: run `make emulators`"
		if os.Getenv("CI") == "true" {
			t.Fatal(message)
		}
		t.Skip(message)
	}
	if testing.Short() {
		t.Skip("an emulator takes too long to start for -short")
	}
	return filepath.Join(folder, "bin", "python")
}

// launch runs a launcher with some free ports as its arguments, and returns their addresses once all are open.
func launch(t testing.TB, environment, launcher string, ports int) (addresses []string) {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	cmd := exec.CommandContext(ctx, python(t, environment), "-c", prelude+launcher)
	for _, port := range emulator.FreePorts(t, ports)[:ports] {
		addresses, cmd.Args = append(addresses, "127.0.0.1:"+port), append(cmd.Args, port)
	}
	var log bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &log, &log
	cmd.Env = []string{"HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "TZ=UTC", "SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true"}
	_, err := cmd.StdinPipe() // The launcher exits when this closes, even if the test is killed.
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		stop()
		<-exited
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", environment, log.Bytes()[max(0, log.Len()-3000):])
		}
	})
	deadline := time.After(5 * time.Minute)
	for waiting := addresses; len(waiting) > 0; {
		select {
		case <-exited:
			t.Fatalf("%s exited while starting", environment)
		case <-deadline:
			t.Fatalf("%s did not start", environment)
		case <-time.After(50 * time.Millisecond):
		}
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", waiting[0]); err == nil {
			require.NoError(t, conn.Close())
			waiting = waiting[1:]
		}
	}
	return addresses
}

// direct keeps no connection open, so that tests can count goroutines.
func direct() *http.Transport { return &http.Transport{DisableKeepAlives: true} }

func proxyTo(address string) *httputil.ReverseProxy {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.Transport = direct()
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return proxy
}

// post sends JSON straight to an emulator and decodes its reply.
func post(t testing.TB, address, authorization string, body, reply any) {
	t.Helper()
	text, err := json.Marshal(body)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, bytes.NewReader(text))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", authorization)
	response, err := direct().RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err = io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", text)
	require.NoError(t, json.Unmarshal(text, reply))
}

func answer(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
