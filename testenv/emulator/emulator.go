// Package emulator runs the servers that `make emulators` installs, each for the length of one test.
package emulator

import (
	"context"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const startTime = 3 * time.Minute

// Program returns the path of what a script in .ci installed. Without it the test is skipped, or fails in CI.
func Program(t testing.TB, folder, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip(name + " is not started with -short")
	}
	cache := os.Getenv("DECANT_CACHE_DIR")
	if cache == "" {
		userCache, err := os.UserCacheDir()
		require.NoError(t, err)
		cache = filepath.Join(userCache, "decant")
	}
	root, err := filepath.Abs(filepath.Join(cache, "emulators", folder))
	require.NoError(t, err)
	if _, err := os.Stat(filepath.Join(root, ".installed")); err != nil {
		message := folder + " is not installed: run `make emulators`"
		if os.Getenv("CI") == "true" {
			t.Fatal(message)
		}
		t.Skip(message)
	}
	return filepath.Join(root, "bin", name)
}

// FreePorts returns pairs of loopback ports that were free a moment ago, below those given to outgoing connections.
// The second of a pair is 10,000 above the first, which is where SeaweedFS expects a service's gRPC port.
func FreePorts(t testing.TB, pairs int) []string {
	var ports []string
	for attempt := 0; len(ports) < 2*pairs; attempt++ {
		require.Less(t, attempt, 1000, "no loopback port is free")
		first := 11_000 + rand.N(10_000)
		var pair []string
		for _, port := range []string{strconv.Itoa(first), strconv.Itoa(first + 10_000)} {
			if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+port); err == nil {
				defer listener.Close()
				pair = append(pair, port)
			}
		}
		if len(pair) == 2 {
			ports = append(ports, pair...)
		}
	}
	return ports
}

// Launch runs a server in dir, with none of this process's environment, until the test ends. It returns once ready does
// without an error.
func Launch(t testing.TB, dir string, ready func(context.Context) error, env []string, command ...string) {
	t.Helper()
	// The shell kills its own process group when its input closes, which happens even if the test binary is killed.
	const script = `("$@" </dev/null; kill -KILL 0) & read -r _; kill -KILL 0`
	logPath := filepath.Join(dir, "log.txt")
	log, err := os.Create(logPath)
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.CommandContext(context.Background(), "/bin/sh", append([]string{"-c", script, "emulator"}, command...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = append([]string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_EC2_METADATA_DISABLED=true"}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	alive, exited := context.WithCancel(context.Background())
	go func() {
		_ = cmd.Wait() // It always ends by a signal.
		exited()
	}()
	t.Cleanup(func() {
		_ = lifeline.Close()
		<-alive.Done()
		if output, _ := os.ReadFile(logPath); t.Failed() {
			t.Logf("the log of %s ends:\n%s", command[0], output[max(0, len(output)-4000):])
		}
	})

	starting, cancel := context.WithTimeout(alive, startTime)
	defer cancel()
	for err = ready(starting); err != nil; err = ready(starting) {
		if starting.Err() != nil {
			t.Fatalf("%s did not start: %v", command[0], err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
