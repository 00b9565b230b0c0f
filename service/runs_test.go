package service_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/jobs"
	"decant/pinot/pinottest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/store"
	"decant/testenv"
)

// gate holds back one kind of request to the controller until it is opened. A request whose sender gives up is dropped.
func (u user) gate(method, suffix string) (reached <-chan struct{}, open func()) {
	arrived, opened := make(chan struct{}), make(chan struct{})
	arrive, open := sync.OnceFunc(func() { close(arrived) }), sync.OnceFunc(func() { close(opened) })
	cluster := testenv.Pinot(u.t)
	controller := pinottest.Proxy(u.t, cluster.Controller, pinottest.Every(method, suffix, func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		select {
		case <-opened:
			pinot.ServeHTTP(w, r)
			return
		default:
		}
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a sender leaving
		arrive()
		select {
		case <-opened:
			pinot.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	u.t.Cleanup(open)
	require.NoError(u.t, u.Service.EnsureDefaultCluster(u.t.Context(), "Gated", controller, cluster.Broker))
	return arrived, open
}

func TestR57CreatingANameAtOnceWaitsForItsDeletion(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	old := u.succeed(u.launch(u.newTable(table, orders(1, 10))))
	reached, open := u.gate(http.MethodDelete, "/tables/"+table)
	deletion, err := u.Service.DeleteDataset(ctx, u.Admin, old.DatasetID, service.DeleteOptions{})
	require.NoError(t, err)
	<-reached
	twice, err := u.Service.DeleteDataset(ctx, u.Admin, old.DatasetID, service.DeleteOptions{})
	require.NoError(t, err)
	assert.Equal(t, deletion.ID, twice.ID)

	draft := u.newTable(table, "name\nAda\nGrace\nEdsger\n")
	review := u.review(draft)
	require.True(t, review.Ready, "%v", review.Problems)
	assert.Contains(t, review.Notes[0], "still being deleted")
	run := u.launch(draft)
	assert.Contains(t, run.Progress.Note, "to be deleted")
	require.Never(t, func() bool {
		current, err := u.Service.Run(ctx, u.Admin, run.ID)
		return err != nil || current.State != service.Queued
	}, 1500*time.Millisecond, 100*time.Millisecond)

	open()
	u.succeed(run)
	u.awaitGone(old.DatasetID)
	assert.Equal(t, "3", countRows(t, table))
}

func TestATableThatAnotherMadeIsNeitherFilledNorDropped(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{NoWorker: true}), t.Context()
	draft := u.newTable(table, orders(1, 10))
	run := u.launch(draft)
	_, err := ingest.Load(ctx, pinotClient(t), u.Inputs(draft.Uploads), dataset.Spec{Name: table}, ingest.Options{})
	require.NoError(t, err)

	u.StartWorker(t, jobs.WorkerOptions{})
	assertFault(t, u.Await(t, run.ID).Error, problem.Conflict, "name")
	_, err = u.Service.DeleteDataset(ctx, u.Admin, run.DatasetID, service.DeleteOptions{})
	require.NoError(t, err)
	u.awaitGone(run.DatasetID)
	assert.Equal(t, "10", countRows(t, table))
}

func TestCancelStopsAQueuedAndARunningRun(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	id := u.succeed(u.launch(u.newTable(table, orders(1, 10)))).DatasetID
	reached, open := u.gate(http.MethodPost, "/v2/segments")
	running := u.launch(u.draft(service.DraftInput{DatasetID: id}, orders(11, 5)))
	<-reached
	live := u.AwaitUntil(t, running.ID, func(run service.RunDetail) bool { return run.Progress.Stage == ingest.Uploading })
	assert.EqualValues(t, 5, live.Progress.Rows)

	queued := u.launch(u.draft(service.DraftInput{DatasetID: id}, orders(21, 5)))
	assert.Equal(t, "Waiting for run 2 of this dataset to finish.", queued.Progress.Note)
	queued, err := u.Service.CancelRun(ctx, u.Admin, queued.ID)
	require.NoError(t, err)
	assert.Equal(t, service.Canceled, queued.State)
	_, err = u.Service.CancelRun(ctx, u.Admin, running.ID)
	require.NoError(t, err)
	require.Equal(t, service.Canceled, u.Await(t, running.ID).State)
	assert.Equal(t, "10", countRows(t, table))

	open()
	retry, err := u.Service.RetryRun(ctx, u.Admin, running.ID)
	require.NoError(t, err)
	u.succeed(retry)
	assert.Equal(t, "15", countRows(t, table))
	back, err := u.Service.ReopenRun(ctx, u.Admin, queued.ID)
	require.NoError(t, err)
	assert.Equal(t, service.AppendDraft, back.Kind)
	assert.True(t, u.review(back).Ready)
}

func TestAStoppedWorkerHandsItsRunBack(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u := start(t, servicetest.Options{NoWorker: true})
	reached, open := u.gate(http.MethodPost, "/v2/segments")
	stop := u.StartWorker(t, jobs.WorkerOptions{})
	run := u.launch(u.newTable(table, orders(1, 10)))
	<-reached
	stop()
	handedBack, err := u.Service.Run(t.Context(), u.Admin, run.ID)
	require.NoError(t, err)
	assert.Equal(t, service.Queued, handedBack.State)

	open()
	u.StartWorker(t, jobs.WorkerOptions{})
	assert.Equal(t, 2, u.succeed(run).Attempt)
	assert.Equal(t, "10", countRows(t, table))
}

func TestARunCanceledAfterItsWorkerDiedDoesNotClaimToBeUnpublished(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true}), t.Context()
	run := u.launch(u.newTable(testenv.TableName(t), orders(1, 10)))
	require.NoError(t, u.Store.InTx(ctx, func(tx store.Tx) error {
		_, err := tx.StartRun(ctx, run.ID)
		return err
	}))
	_, err := u.Service.CancelRun(ctx, u.Admin, run.ID)
	require.NoError(t, err)
	u.StartWorker(t, jobs.WorkerOptions{Lease: time.Second})
	ended := u.Await(t, run.ID)
	require.Equal(t, service.Failed, ended.State)
	assert.Equal(t, problem.Unverified, ended.Error.Code)
}

func TestReviewWarnsOfAnotherVersionOfALoadedFile(t *testing.T) {
	t.Parallel()
	u := start(t, servicetest.Options{})
	first := u.succeed(u.launch(u.newTable(testenv.TableName(t), orders(1, 10))))
	draft := u.draft(service.DraftInput{DatasetID: first.DatasetID})
	_, err := u.Service.AddUpload(t.Context(), u.Admin, draft.ID, first.Uploads[0].Name, strings.NewReader(orders(1, 11)))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(u.review(draft).Notes, " "), "replaces none")
}

func TestARunThatKeepsKillingItsWorkerFails(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true}), t.Context()
	run := u.launch(u.newTable(testenv.TableName(t), orders(1, 10)))
	require.NoError(t, u.Store.InTx(ctx, func(tx store.Tx) error {
		for range 2 {
			if _, err := tx.CountCrash(ctx, run.ID); err != nil {
				return err
			}
		}
		_, err := tx.StartRun(ctx, run.ID)
		return err
	}))
	u.StartWorker(t, jobs.WorkerOptions{Lease: time.Second})
	failed := u.Await(t, run.ID)
	require.Equal(t, service.Failed, failed.State)
	assert.Contains(t, failed.Error.Message, "stopped 3 times")
}

func TestADatasetOnALostClusterCanStillBeDeleted(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true}), t.Context()
	run := u.launch(u.newTable(testenv.TableName(t), orders(1, 10)))
	cluster := testenv.Pinot(t)
	refusing := pinottest.Proxy(t, cluster.Controller, pinottest.Reply(http.StatusForbidden, ""))
	require.NoError(t, u.Service.EnsureDefaultCluster(ctx, "Lost", refusing, cluster.Broker))
	deletion, err := u.Service.DeleteDataset(ctx, u.Admin, run.DatasetID, service.DeleteOptions{})
	require.NoError(t, err)
	u.StartWorker(t, jobs.WorkerOptions{})
	require.True(t, u.Await(t, deletion.ID).CanRetry)
	assert.Equal(t, service.Canceled, u.Await(t, run.ID).State)

	_, err = u.Service.DeleteDataset(ctx, u.Admin, run.DatasetID, service.DeleteOptions{KeepTable: true})
	require.NoError(t, err)
	u.awaitGone(run.DatasetID)
}

func TestTheSuggestedNameIsFree(t *testing.T) {
	t.Parallel()
	u, cluster := start(t, servicetest.Options{NoWorker: true}), testenv.Pinot(t)
	controller := pinottest.Proxy(t, cluster.Controller, pinottest.Every(http.MethodGet, "/tables", pinottest.Reply(http.StatusOK, `{"tables":["Orders"]}`)))
	require.NoError(t, u.Service.EnsureDefaultCluster(t.Context(), "Busy", controller, cluster.Broker))
	first := u.draft(service.DraftInput{}, orders(1, 2))
	assert.Equal(t, "orders_2", first.Spec.Name)
	u.launch(first)
	second := u.draft(service.DraftInput{}, orders(1, 2))
	assert.Equal(t, "orders_3", second.Spec.Name)
	require.NoError(t, u.Service.RemoveUpload(t.Context(), u.Admin, second.ID, second.Uploads[0].ID))
	assert.Empty(t, u.reload(second).Spec.Name)
}
