package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/secrets"
	"decant/service"
	"decant/testenv"
	"decant/testenv/s3server"
)

const (
	sharedFiles, sharedRows = 12, 12_000
	fleetPatience           = 3 * time.Minute
)

// sharedFile is just under a MiB, and so one part. Each has a broken row, and one a fraction that no sample sees.
func sharedFile(n int) string {
	var text strings.Builder
	text.WriteString("id,at,amount,note\n")
	for row := range sharedRows {
		amount := fmt.Sprint(row % 100)
		if n == sharedFiles-2 && row == sharedRows-1 {
			amount += ".5"
		}
		fmt.Fprintf(&text, "%d,2023-04-%02dT10:00:00Z,%s,a note that only makes this row longer\n", n*sharedRows+row, 1+row%28, amount)
	}
	return text.String() + "1,2,3,4,too many\n"
}

// fleet is a server and three workers that share nothing but Postgres and a bucket.
type fleet struct {
	t             *testing.T
	db            *pgxpool.Pool
	web           *childProcess
	workers       []*fleetWorker
	bucket, table string
	// endpoint is the S3 server's, behind a gate that holds reads of the input back once two parts are done.
	endpoint string
	held     sync.Map
	open     chan struct{}
}

type fleetWorker struct {
	*exec.Cmd
	leads atomic.Bool
}

func (w *fleetWorker) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(`"run started"`)) {
		w.leads.Store(true)
	}
	return len(line), nil
}

func startFleet(t *testing.T, server *s3server.Server) *fleet {
	cluster, databaseURL := testenv.Pinot(t), testenv.Database(t)
	f := &fleet{t: t, bucket: server.NewBucket(t), table: testenv.TableName(t), open: make(chan struct{})}
	var err error
	f.db, err = pgxpool.New(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(f.db.Close)
	f.startGate(server)
	variables := []string{
		"DECANT_DATABASE_URL=" + databaseURL, "DECANT_FILE_STORE=s3://" + f.bucket + "/store", "DECANT_FILE_STORE_ENDPOINT=" + f.endpoint,
		storeKeyIDVariable + "=" + server.Keys.ID, storeSecretVariable + "=" + server.Keys.Secret, secretKeyVariable + "=" + secrets.NewKey(),
		adminTokenVariable + "=" + testAdminToken, "AWS_EC2_METADATA_DISABLED=true",
		"GOMAXPROCS=1", // so that a worker takes one part at a time
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildProcess$")
		cmd.Env = append(append(os.Environ(), variables...), childVariable+"="+strings.Join(append(args, "--data-dir", t.TempDir()), "\n"))
		cmd.Stderr = t.Output()
		t.Cleanup(func() { _ = cmd.Wait() })
		return cmd
	}
	f.web = &childProcess{t: t, Cmd: command("serve", "--listen", "127.0.0.1:0", "--controller", cluster.Controller, "--broker", cluster.Broker)}
	stdout, err := f.web.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, f.web.Start())
	f.web.output = bufio.NewScanner(stdout)
	f.web.url = f.web.awaitLine("Decant is running at ")
	for range 3 {
		worker := &fleetWorker{Cmd: command("worker", "--part-mb", "1")}
		worker.Stderr = io.MultiWriter(t.Output(), worker)
		require.NoError(t, worker.Start())
		f.workers = append(f.workers, worker)
	}
	f.await("three workers", func() bool { return f.count("SELECT count(*) FROM part_workers") == 3 })
	return f
}

func (f *fleet) startGate(server *s3server.Server) {
	target, err := url.Parse(server.Endpoint)
	require.NoError(f.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isInput := strings.Contains(r.URL.Path, "/input/") || strings.Contains(r.URL.Path, "/uploads/")
		if r.Method == http.MethodGet && isInput && f.count("SELECT count(*) FROM run_parts WHERE state = 'done'") >= 2 {
			f.held.Store(r.URL.Path, true)
			select {
			case <-f.open:
			case <-r.Context().Done():
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	f.t.Cleanup(gate.Close)
	f.endpoint = gate.URL
}

// count returns -1 if the query fails, as it does before the first process has migrated the database.
func (f *fleet) count(sql string) int {
	count := -1
	_ = f.db.QueryRow(f.t.Context(), sql).Scan(&count)
	return count
}

func (f *fleet) await(what string, reached func() bool) {
	f.t.Helper()
	require.Eventually(f.t, reached, fleetPatience, 100*time.Millisecond, what)
}

// killOne waits until each worker is in the middle of a part, and kills the one that leads the run, or another.
func (f *fleet) killOne(runID string, leader bool) {
	f.await("a part held in each worker", func() bool {
		held := 0
		for range f.held.Range {
			held++
		}
		return held == len(f.workers)
	})
	f.await("progress that tells of them", func() bool {
		progress := askServer[service.Run](f.web, http.MethodGet, "runs/"+runID, "").Progress
		return progress.Rows >= 2*sharedRows && strings.Contains(progress.Note, "of 12 parts done, 3 workers at work")
	})
	for _, worker := range f.workers {
		if worker.leads.Load() == leader {
			require.NoError(f.t, worker.Process.Kill())
			break
		}
	}
	close(f.open)
}

// requireSameAsOneProcess holds the run and its table against what one process makes of the same files.
func (f *fleet) requireSameAsOneProcess(run service.Run, draft dataset.Spec) {
	t, dir := f.t, f.t.TempDir()
	for n := range sharedFiles {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d.csv", n)), []byte(sharedFile(n)), 0o600))
	}
	alone := decodeOutput[ingest.Report](t, 0, runCommand(t, "inspect", dir, "--spec", saveFile(t, "spec.json", string(draft.JSON())), "--json"))
	assert.Equal(t, alone.Receipt, run.Result.Receipt)
	assert.EqualValues(t, sharedFiles, run.Result.StoredRejects)

	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	defer client.Close()
	table, err := client.Table(t.Context(), f.table)
	require.NoError(t, err)
	stored, err := dataset.FromTable(table)
	require.NoError(t, err)
	assert.Equal(t, alone.Spec.Mapping, stored.Mapping)
	answer, err := client.Query(t.Context(), "SELECT COUNT(*), DISTINCTCOUNT(id), SUM(amount) FROM "+pinot.Quote(f.table))
	require.NoError(t, err)
	assert.Equal(t, []string{"144000", "144000", "7128000.5"}, []string{answer.Rows[0][0].Text, answer.Rows[0][1].Text, answer.Rows[0][2].Text})
	lineage, err := client.Lineage(t.Context(), f.table)
	require.NoError(t, err)
	require.Len(t, lineage, 1)
	assert.ElementsMatch(t, run.Result.Segments, lineage[0].To)
}

func TestThreeWorkersFinishALoadWhileOneIsKilled(t *testing.T) {
	t.Parallel()
	server := s3server.Start(t)
	for victim, leader := range map[string]bool{"a helper, with files from S3": false, "the leader, with uploads": true} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			f := startFleet(t, server)
			draft := "drafts/" + askServer[service.Draft](f.web, http.MethodPost, "drafts", "").ID
			spec := dataset.Spec{Name: f.table, Table: dataset.Table{SegmentRows: 40_000}}
			for n := range sharedFiles {
				if name := fmt.Sprintf("%02d.csv", n); leader {
					askServer[service.Page[service.Upload]](f.web, http.MethodPost, draft+"/uploads?name="+name, sharedFile(n))
				} else {
					server.Put(t, f.bucket, "input/"+name, []byte(sharedFile(n)))
				}
			}
			if !leader {
				connection := askServer[service.Connection](f.web, http.MethodPost, "connections", fmt.Sprintf(
					`{"kind":"s3","name":"Input","settings":{"access_key_id":%q,"secret_access_key":%q,"endpoint":%q}}`, server.Keys.ID, server.Keys.Secret, f.endpoint))
				spec.Source = dataset.Source{Connection: connection.ID, Path: f.bucket + "/input/"}
			}
			revision := askServer[service.Draft](f.web, http.MethodGet, draft, "").Revision
			askServer[service.Draft](f.web, http.MethodPatch, draft, fmt.Sprintf(`{"revision":%d,"spec":%s}`, revision, spec.JSON()))
			id := askServer[service.Run](f.web, http.MethodPost, draft+"/launch", "{}").ID

			f.killOne(id, leader)
			f.await("the part taken over", func() bool { return f.count("SELECT count(*) FROM run_parts WHERE try > 1") > 0 })
			run := f.web.awaitSuccess(id)
			assert.Equal(t, leader, run.Attempt > 1)
			f.requireSameAsOneProcess(run, spec)
			f.await("the parts' files removed", func() bool { return f.count("SELECT count(*) FROM shared_runs") == 0 })
			left, err := server.Client.ListObjectsV2(t.Context(), &awss3.ListObjectsV2Input{Bucket: &f.bucket, Prefix: new("store/parts/")})
			require.NoError(t, err)
			assert.Empty(t, left.Contents)
		})
	}
}
