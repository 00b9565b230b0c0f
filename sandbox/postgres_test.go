package sandbox_test

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
	"decant/sandbox"
	"decant/testenv"
)

// ownerVariable makes the test binary start Postgres on that data folder, print its process id and wait to be killed.
const ownerVariable = "SANDBOX_TEST_OWN_POSTGRES"

func TestMain(m *testing.M) {
	if dataDir := os.Getenv(ownerVariable); dataDir != "" {
		postgres, err := sandbox.StartPostgres(context.Background(), sandbox.PostgresOptions{DataDir: dataDir})
		if err != nil {
			panic(err)
		}
		fmt.Println(postgres.PID())
		<-postgres.Done()
		return
	}
	m.Run()
}

// privateDataDir returns an awkward data folder: under one closed to other users, with special characters in its name.
func privateDataDir(t *testing.T) string {
	testenv.Pinot(t) // Where there is a Pinot, Java and downloads are expected too.
	parent := t.TempDir()
	require.NoError(t, os.Chmod(parent, 0o700))
	return filepath.Join(parent, "Zoë's data, 100% $new")
}

func startPostgres(t *testing.T, dataDir string) *sandbox.Postgres {
	t.Helper()
	postgres, err := sandbox.StartPostgres(t.Context(), sandbox.PostgresOptions{DataDir: dataDir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, postgres.Stop()) })
	return postgres
}

func connect(t *testing.T, postgres *sandbox.Postgres) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), postgres.URL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func TestPostgresKeepsItsDataInAPrivateFolder(t *testing.T) {
	dataDir := privateDataDir(t)
	first := startPostgres(t, dataDir)
	_, err := connect(t, first).Exec(t.Context(), "CREATE TABLE notes AS SELECT 'kept' AS note")
	require.NoError(t, err)

	_, err = sandbox.StartPostgres(t.Context(), sandbox.PostgresOptions{DataDir: dataDir})
	require.ErrorContains(t, err, "Another Decant process is using the data folder")
	assert.Equal(t, problem.Conflict, problem.CodeOf(err))

	require.NoError(t, first.Stop())
	require.NoError(t, first.Err())
	assert.ErrorIs(t, syscall.Kill(first.PID(), 0), syscall.ESRCH)

	moved := dataDir + " moved"
	require.NoError(t, os.Rename(dataDir, moved))
	var note string
	require.NoError(t, connect(t, startPostgres(t, moved)).QueryRow(t.Context(), "SELECT note FROM notes").Scan(&note))
	assert.Equal(t, "kept", note)
	parent, err := os.Stat(filepath.Dir(dataDir))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), parent.Mode().Perm())
}

func TestTemporaryPostgresNeedsItsPasswordAndLeavesNoFiles(t *testing.T) {
	testenv.Pinot(t)
	postgres := startPostgres(t, "")
	guess, err := url.Parse(postgres.URL)
	require.NoError(t, err)
	guess.User = url.UserPassword(guess.User.Username(), "postgres")
	_, err = pgx.Connect(t.Context(), guess.String())
	require.ErrorContains(t, err, "password authentication failed")

	require.NoError(t, postgres.Stop())
	assert.NoDirExists(t, filepath.Dir(postgres.LogFile))
}

func TestPostgresReportsItsDeathAndRecovers(t *testing.T) {
	dataDir := privateDataDir(t)
	postgres := startPostgres(t, dataDir)
	require.NoError(t, postgres.Err())
	require.NoError(t, syscall.Kill(postgres.PID(), syscall.SIGKILL))
	<-postgres.Done()
	require.NoError(t, postgres.Stop())
	require.ErrorContains(t, postgres.Err(), postgres.LogFile)
	require.NoError(t, connect(t, startPostgres(t, dataDir)).Ping(t.Context()))
}

func TestServiceEndsWhenItsOwnerIsKilled(t *testing.T) {
	dataDir := privateDataDir(t)
	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env = append(os.Environ(), ownerVariable+"="+dataDir)
	owner.Stderr = os.Stderr
	stdout, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	var pid int
	_, err = fmt.Fscan(bufio.NewReader(stdout), &pid)
	require.NoError(t, err)
	pidFile := filepath.Join(dataDir, "postgres", "cluster", "data", "postmaster.pid")
	require.FileExists(t, pidFile)

	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	// Postgres removes this file as the last step of a clean shutdown.
	require.Eventually(t, func() bool {
		_, err := os.Stat(pidFile)
		return os.IsNotExist(err)
	}, time.Minute, 20*time.Millisecond, "Postgres %d is still running", pid)
	require.NoError(t, connect(t, startPostgres(t, dataDir)).Ping(t.Context()))
}
