package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"decant/problem"
)

const postgresUser = "decant"

// PostgresOptions configures StartPostgres.
type PostgresOptions struct {
	// DataDir keeps the databases across restarts, in its subfolder "postgres".
	// If empty, Stop removes the data, and commits do not wait for the disk.
	DataDir string
	// Progress, if set, receives lines for a person to read.
	Progress io.Writer
	// Settings are more of the server's, such as wal_level=logical.
	Settings []string
}

// Postgres is a running Postgres server.
type Postgres struct {
	*Process
	// URL signs in as a superuser and holds the password. Its port changes from start to start.
	URL string
}

// StartPostgres returns once the server accepts connections. ctx bounds the start only; call Stop to end the server.
func StartPostgres(ctx context.Context, options PostgresOptions) (*Postgres, error) {
	dir, err := openFolder(ctx, options.DataDir, "postgres")
	if err != nil {
		return nil, err
	}
	postgres, err := launchPostgres(ctx, dir, options)
	if err != nil {
		return nil, errors.Join(err, dir.close())
	}
	err = postgres.await(ctx, func(ctx context.Context) bool {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		conn, err := pgconn.Connect(ctx, postgres.URL)
		return err == nil && conn.Close(ctx) == nil
	})
	if err != nil {
		return nil, err
	}
	report(options.Progress, "Postgres is ready")
	return postgres, nil
}

func launchPostgres(ctx context.Context, dir *folder, options PostgresOptions) (*Postgres, error) {
	account := postgresAccount()
	home, err := installPostgres(ctx, account, options.Progress)
	if err != nil {
		return nil, err
	}
	// The account owns only this inner folder, so it cannot tamper with the files that we write beside it.
	cluster, err := account.share(dir.join("cluster"))
	if err != nil {
		return nil, err
	}
	defer cluster.handle.Close()
	command := func(ctx context.Context, name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, filepath.Join(home, "bin", name), args...)
		cmd.Dir = "/"
		cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
		cmd.ExtraFiles = []*os.File{cluster.handle}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account.credential}
		return cmd
	}
	password, err := postgresPassword(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir.join("cluster", "data")); errors.Is(err, fs.ErrNotExist) {
		if err := initPostgres(ctx, command, account, cluster, password); err != nil {
			return nil, err
		}
	}
	// We hold the folder's lock, so a process id left by a crash can only name some other process.
	if err := os.RemoveAll(dir.join("cluster", "data", "postmaster.pid")); err != nil {
		return nil, err
	}
	port, err := freePort(ctx, nil)
	if err != nil {
		return nil, err
	}
	args := []string{
		"-D", filepath.Join(cluster.seenAs, "data"), "-p", strconv.Itoa(port),
		"--listen_addresses=" + loopback, "--unix_socket_directories=", "--max_connections=300",
	}
	if dir.temporary {
		args = append(args, "--fsync=off", "--full_page_writes=off")
	}
	for _, setting := range options.Settings {
		args = append(args, "--"+setting)
	}
	// SIGINT is Postgres's fast shutdown: it ends sessions and writes a checkpoint.
	process, err := startProcess("Postgres", command(context.WithoutCancel(ctx), "postgres", args...), dir, syscall.SIGINT)
	if err != nil {
		return nil, err
	}
	dsn := url.URL{Scheme: "postgres", User: url.UserPassword(postgresUser, password), Host: address(port), Path: "/postgres", RawQuery: "sslmode=disable"}
	return &Postgres{Process: process, URL: dsn.String()}, nil
}

// postgresPassword returns the folder's password, making one up the first time.
func postgresPassword(dir *folder) (string, error) {
	saved, err := os.ReadFile(dir.join("password"))
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(saved)), err
	}
	if _, err := os.Stat(dir.join("cluster", "data")); err == nil {
		return "", problem.New(problem.Invalid, "The local Postgres cannot be opened without %s: restore that file, or pass another --data-dir.", dir.join("password"))
	}
	password := rand.Text()
	return password, dir.write("password", []byte(password))
}

// initPostgres makes the "data" folder aside and renames it, so an interrupted first start leaves no half database.
func initPostgres(ctx context.Context, command func(context.Context, string, ...string) *exec.Cmd, account account, cluster sharedFolder, password string) error {
	const aside, passwordFile = "data.new", "password.new"
	root, err := os.OpenRoot(cluster.handle.Name())
	if err != nil {
		return err
	}
	defer root.Close()
	if err := errors.Join(root.RemoveAll(aside), root.WriteFile(passwordFile, []byte(password), 0o600), account.own(filepath.Join(root.Name(), passwordFile))); err != nil {
		return err
	}
	_, err = command(ctx, "initdb", "--pgdata", filepath.Join(cluster.seenAs, aside), "--username", postgresUser,
		"--pwfile", filepath.Join(cluster.seenAs, passwordFile), "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync").Output()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		reason := err.Error()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
			reason, _, _ = strings.Cut(string(exit.Stderr), "\n")
		}
		return problem.New(problem.Unavailable, "The local Postgres could not be set up (%s): pass --database-url to use a Postgres of your own.", reason).Because(err)
	}
	return errors.Join(root.Remove(passwordFile), root.Rename(aside, "data"))
}
