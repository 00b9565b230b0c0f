package service_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/filestore"
	"decant/jobs"
	"decant/pinot/pinottest"
	"decant/sandbox"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

const shortRetryDelay = 100 * time.Millisecond

func (u user) awaitNote(run service.Run, text string) {
	u.t.Helper()
	u.AwaitUntil(u.t, run.ID, func(run service.RunDetail) bool { return strings.Contains(run.Progress.Note, text) })
}

func TestARunWaitsForAControllerThatIsDown(t *testing.T) {
	t.Parallel()
	for _, suffix := range []string{"/v2/segments", "/endReplaceSegments"} {
		t.Run(path.Base(suffix), func(t *testing.T) {
			t.Parallel()
			table := testenv.TableName(t)
			u := start(t, servicetest.Options{NoWorker: true})
			run := u.approve(u.awaitingApproval(table))
			var down atomic.Bool
			u.throughProxy(func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
				if down.Load() {
					pinottest.LoseRequest(w, r, pinot)
				}
				pinot.ServeHTTP(w, r)
			}, pinottest.Once(t, http.MethodPost, suffix, func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
				down.Store(true)
				pinottest.LoseReply(w, r, pinot)
			}))
			u.StartWorker(t, jobs.WorkerOptions{RetryDelay: shortRetryDelay})
			u.awaitNote(run, " of 120)")
			assert.Contains(t, []string{"10 20 21", "10 25"}, idsIn(t, table))

			down.Store(false)
			backfill := u.succeed(run)
			assert.Equal(t, "10 25", idsIn(t, table))
			assertNothingLingers(t, table)
			u.undo(backfill)
			assert.Equal(t, "10 20 21", idsIn(t, table))
		})
	}
}

// smallDisk is a file store that refuses new files while it is full.
type smallDisk struct {
	files *filestore.Store
	full  atomic.Bool
}

func (d *smallDisk) Put(_ context.Context, key filestore.Key, file *os.File) error {
	if d.full.Load() {
		return &os.PathError{Op: "write", Path: file.Name(), Err: syscall.ENOSPC}
	}
	return d.files.Put(key, io.NewSectionReader(file, 0, 1<<30))
}

func (d *smallDisk) Open(ctx context.Context, key filestore.Key) (filestore.Content, error) {
	return d.files.OpenContext(ctx, key)
}

func (d *smallDisk) Remove(_ context.Context, key filestore.Key) error { return d.files.Remove(key) }

func (d *smallDisk) RemoveAll(_ context.Context, key filestore.Key) error {
	return d.files.RemoveAll(key)
}

func TestARunWaitsForRoomToKeepItsCopies(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u := start(t, servicetest.Options{NoWorker: true})
	run := u.approve(u.awaitingApproval(table))
	disk := &smallDisk{files: u.Files}
	disk.full.Store(true)
	var err error
	u.Files, err = filestore.OpenOn(disk, t.TempDir())
	require.NoError(t, err)
	u.StartWorker(t, jobs.WorkerOptions{RetryDelay: time.Second})
	u.awaitNote(run, "is full")
	assert.Equal(t, "10 20 21", idsIn(t, table), "nothing is replaced without its copy")

	disk.full.Store(false)
	u.undo(u.succeed(run))
	assert.Equal(t, "10 20 21", idsIn(t, table))
}

// ownPostgres is a server that a test may restart. It is reached through a relay, since its port changes each time.
type ownPostgres struct {
	t       *testing.T
	dir     string
	running atomic.Pointer[sandbox.Postgres]
}

func (p *ownPostgres) start() {
	server, err := sandbox.StartPostgres(p.t.Context(), sandbox.PostgresOptions{DataDir: p.dir})
	require.NoError(p.t, err)
	p.running.Store(server)
}

func (p *ownPostgres) stop() { assert.NoError(p.t, p.running.Load().Stop()) }

func (p *ownPostgres) address() *url.URL {
	address, err := url.Parse(p.running.Load().URL)
	assert.NoError(p.t, err)
	return address
}

func (p *ownPostgres) relay(client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", p.address().Host)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func startOwnPostgres(t *testing.T) (*ownPostgres, string) {
	t.Helper()
	p := &ownPostgres{t: t, dir: t.TempDir()}
	p.start()
	t.Cleanup(p.stop)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client)
		}
	}()
	address := p.address()
	address.Host = listener.Addr().String()
	return p, address.String()
}

func TestARunSurvivesARestartOfPostgres(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	postgres, databaseURL := startOwnPostgres(t)
	u := start(t, servicetest.Options{NoWorker: true, DatabaseURL: databaseURL, Log: io.Discard})
	run := u.approve(u.awaitingApproval(table))
	stopped := make(chan struct{})
	u.throughProxy(pinottest.Once(t, http.MethodPost, "/endReplaceSegments", pinottest.Before(func() {
		postgres.stop()
		close(stopped)
	})))
	u.StartWorker(t, jobs.WorkerOptions{Lease: 6 * time.Second})
	select {
	case <-stopped:
	case <-time.After(servicetest.Patience):
		t.Fatal("the run never came to its end")
	}
	time.Sleep(5 * time.Second) // longer than the worker goes on without renewing its lease
	postgres.start()
	require.Eventually(t, func() bool { return u.Service.Ready(t.Context()) == nil }, servicetest.Patience, 50*time.Millisecond)

	backfill := u.succeed(run)
	assert.Equal(t, "10 25", idsIn(t, table))
	assertNothingLingers(t, table)
	u.undo(backfill)
	assert.Equal(t, "10 20 21", idsIn(t, table))
}
