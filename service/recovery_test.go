package service_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/filestore"
	"decant/jobs"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/secrets"
	"decant/service"
	"decant/service/servicetest"
	"decant/store"
	"decant/testenv"
)

// The variables that make a test's own binary a worker.
const (
	workerDatabaseVariable = "DECANT_TEST_KILLED_DATABASE"
	workerDataVariable     = "DECANT_TEST_KILLED_DATA"
)

// workIfAsked never returns in a process that doomWorker started.
func workIfAsked(t *testing.T) {
	t.Helper()
	url := os.Getenv(workerDatabaseVariable)
	if url == "" {
		return
	}
	app := servicetest.App{}
	var err error
	app.Store, err = store.Open(t.Context(), url)
	require.NoError(t, err)
	app.Files, err = filestore.Open(os.Getenv(workerDataVariable))
	require.NoError(t, err)
	app.Keys, err = secrets.ParseKeys(secrets.NewKey())
	require.NoError(t, err)
	app.Logger = slog.New(slog.DiscardHandler)
	app.StartWorker(t, jobs.WorkerOptions{})
	time.Sleep(servicetest.Patience)
	t.Fatal("nobody killed this worker")
}

// doomWorker runs a worker in a process of its own, and returns once that has been killed, just after Pinot carried out
// its first POST to a path with this suffix.
func (u user) doomWorker(suffix string) {
	u.t.Helper()
	ctx, kill := context.WithCancel(u.t.Context())
	defer kill()
	gone := make(chan struct{})
	u.throughProxy(pinottest.Once(u.t, http.MethodPost, suffix, func(_ http.ResponseWriter, r *http.Request, pinot http.Handler) {
		pinot.ServeHTTP(httptest.NewRecorder(), r)
		kill()
		<-gone
	}))
	test, _, _ := strings.Cut(u.t.Name(), "/")
	worker := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+test+"$")
	worker.Env = append(os.Environ(), workerDatabaseVariable+"="+u.DatabaseURL, workerDataVariable+"="+u.DataDir)
	output, err := worker.CombinedOutput()
	close(gone)
	require.ErrorContains(u.t, err, "killed", "%s", output)
}

func (u user) throughProxy(faults ...pinottest.Fault) {
	u.t.Helper()
	cluster := testenv.Pinot(u.t)
	require.NoError(u.t, u.Service.EnsureDefaultCluster(u.t.Context(), "Faulty", pinottest.Proxy(u.t, cluster.Controller, faults...), cluster.Broker))
}

// assertNothingLingers waits until a table has no unfinished lineage entry, and no segment of a reverted one.
func assertNothingLingers(t *testing.T, table string) {
	t.Helper()
	client := pinotClient(t)
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		lineage, err := client.Lineage(t.Context(), table)
		require.NoError(c, err)
		for _, entry := range lineage {
			assert.NotEqual(c, pinot.InProgress, entry.State)
			if entry.State == pinot.Reverted {
				stored, err := client.SegmentMetadata(t.Context(), table, entry.To)
				require.NoError(c, err)
				assert.Empty(c, stored)
			}
		}
	}, servicetest.Patience, 100*time.Millisecond)
}

// awaitingApproval returns a planned backfill that would turn "10 20 21" into "10 25", and no running worker.
func (u user) awaitingApproval(table string) service.Backfill {
	u.t.Helper()
	defer u.StartWorker(u.t, jobs.WorkerOptions{})()
	id := u.succeed(u.launch(u.newTable(table, sales(10, 20, 21)))).DatasetID
	return u.planned(u.backfillOfDay(service.BackfillTarget{DatasetID: id}, 2, sales(25)))
}

func TestABackfillAndItsUndoSurviveAKilledServer(t *testing.T) {
	workIfAsked(t)
	t.Parallel()
	for suffix, published := range map[string]bool{"/startReplaceSegments": false, "/v2/segments": false, "/endReplaceSegments": true} {
		t.Run(path.Base(suffix), func(t *testing.T) {
			t.Parallel()
			table := testenv.TableName(t)
			u := start(t, servicetest.Options{NoWorker: true})
			survive := func(run service.Run, before, after string) service.RunDetail {
				u.doomWorker(suffix)
				if !published {
					assert.Equal(t, before, idsIn(t, table))
				}
				u.ageLease(run, time.Minute)
				defer u.StartWorker(t, jobs.WorkerOptions{})()
				finished := u.succeed(run)
				assert.Equal(t, 2, finished.Attempt)
				assert.Equal(t, after, idsIn(t, table))
				assertNothingLingers(t, table)
				return finished
			}
			backfill := survive(u.approve(u.awaitingApproval(table)), "10 20 21", "10 25")
			assert.Equal(t, []int64{1, 2}, []int64{backfill.Result.Receipt.Loaded, backfill.Result.Removed})
			undo, err := u.Service.UndoRun(t.Context(), u.Admin, backfill.ID)
			require.NoError(t, err)
			survive(undo, "10 25", "10 20 21")
			assert.Equal(t, undo.ID, u.Await(t, backfill.ID).UndoneByID)
		})
	}
}

// ageLease stands for the time that passes after a run's last heartbeat.
func (u user) ageLease(run service.Run, by time.Duration) {
	u.t.Helper()
	_, err := u.Store.Pool.Exec(u.t.Context(), `UPDATE runs SET heartbeat_at = heartbeat_at - $2::interval WHERE id = $1`, run.ID, by)
	require.NoError(u.t, err)
}

func TestARestartedServerPicksItsRunUpWithinAMinute(t *testing.T) {
	workIfAsked(t)
	t.Parallel()
	table := testenv.TableName(t)
	u := start(t, servicetest.Options{NoWorker: true})
	run := u.launch(u.newTable(table, sales(10, 20)))
	u.doomWorker("/endReplaceSegments")
	died := time.Now()
	u.StartWorker(t, jobs.WorkerOptions{})
	u.AwaitUntil(t, run.ID, func(run service.RunDetail) bool { return run.Attempt == 2 })
	t.Logf("picked up after %s", time.Since(died))
	assert.Less(t, time.Since(died), time.Minute)

	load := u.succeed(run)
	assert.Equal(t, "10 20", idsIn(t, table))
	assert.NotEmpty(t, load.Result.Segments)
	u.undo(load)
	assert.Empty(t, idsIn(t, table))
}

func TestARunThatIsGivenUpLeavesNoLineageEntry(t *testing.T) {
	workIfAsked(t)
	t.Parallel()
	table := testenv.TableName(t)
	u := start(t, servicetest.Options{NoWorker: true})
	run := u.approve(u.awaitingApproval(table))
	u.doomWorker("/v2/segments")
	lineage, err := pinotClient(t).Lineage(t.Context(), table)
	require.NoError(t, err)
	require.True(t, slices.ContainsFunc(lineage, func(entry pinot.LineageEntry) bool { return entry.State == pinot.InProgress }))

	_, err = u.Service.CancelRun(t.Context(), u.Admin, run.ID)
	require.NoError(t, err)
	u.StartWorker(t, jobs.WorkerOptions{Lease: 2 * time.Second})
	assert.Equal(t, service.Failed, u.Await(t, run.ID).State)
	assertNothingLingers(t, table)
	assert.Equal(t, "10 20 21", idsIn(t, table))

	reopened, err := u.Service.CreateBackfill(t.Context(), u.Admin, service.BackfillTarget{RunID: run.ID})
	require.NoError(t, err)
	assert.Len(t, reopened.Uploads, 1)
}

func TestAPlanWhoseWorkerDiedIsMadeByAnother(t *testing.T) {
	t.Parallel()
	u := start(t, servicetest.Options{NoWorker: true})
	b, err := u.Service.PlanBackfill(t.Context(), u.Admin, u.awaitingApproval(testenv.TableName(t)).ID)
	require.NoError(t, err)
	_, err = u.Store.Pool.Exec(t.Context(), `WITH taken AS (UPDATE river_job SET state = 'running', attempted_at = now() WHERE id = $1)
		UPDATE backfills SET heartbeat_at = now() - interval '1 minute'`, b.JobID)
	require.NoError(t, err)
	u.StartWorker(t, jobs.WorkerOptions{})
	assert.EqualValues(t, 2, u.planned(b).Plan.Removed)
}
