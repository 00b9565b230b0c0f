package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/jobs"
	"decant/pinot/upsert/upserttest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/store"
)

func TestATableIsNotKeptWithoutItsAcceptedRows(t *testing.T) {
	w := startWriter(t, service.WriteLimits{})
	require.Equal(t, http.StatusOK, w.post("", strings.NewReader(`[{"n":1},{"n":2}]`)).status)
	refusal := call[failure](w.client, http.StatusConflict, "DELETE "+w.path+"?keep_table=true", "").Error
	assert.Contains(t, refusal.Message, "without 2 rows")

	stop := w.StartWorker(t, jobs.WorkerOptions{})
	require.Eventually(t, func() bool { return w.report().Published == 2 }, servicetest.Patience, 100*time.Millisecond)
	stop()

	// This write is admitted before the deletion, and its body ends after it.
	body, sender := io.Pipe()
	late := make(chan error)
	go func() {
		_, err := w.Service.WriteRows(t.Context(), w.Admin, strings.TrimPrefix(w.path, "datasets/"), service.WriteInput{Body: body})
		late <- err
	}()
	fmt.Fprint(sender, `{"n":3}`)
	w.send(http.StatusAccepted, "DELETE "+w.path+"?keep_table=true", "")
	require.NoError(t, sender.Close())
	assert.Equal(t, problem.Conflict, problem.CodeOf(<-late))
}

func TestWaitingRowsCanBeDiscarded(t *testing.T) {
	w := startWriter(t, service.WriteLimits{})
	require.Equal(t, http.StatusOK, w.post("", strings.NewReader(`{"n":1}`)).status)
	assert.True(t, call[service.Run](w.client, http.StatusAccepted, "DELETE "+w.path+"?keep_table=true&discard_waiting=true", "").KeepTable)
}

func TestAClusterIsNotDeletedWhileAnExactCheckHasATablePaused(t *testing.T) {
	t.Parallel()
	mock, ctx := upserttest.NewMock(t, 2), t.Context()
	c := start(t, servicetest.Options{NoCluster: true, NoWorker: true})
	cluster := "clusters/" + call[service.Cluster](c, http.StatusCreated, "POST clusters", fmt.Sprintf(`{"name":"Mock","controller":%q,"broker":%q}`, mock.URL, mock.URL)).ID
	id := call[service.ReplicaCheck](c, http.StatusAccepted, "POST "+cluster+"/upsert-tables/"+upserttest.Table+"/checks", `{"exact":true}`).ID
	check, err := c.Store.ClaimReplicaCheck(ctx, id)
	require.NoError(t, err)
	_, err = c.Store.OweResume(ctx, id)
	require.NoError(t, err)
	assert.Contains(t, call[failure](c, http.StatusConflict, "DELETE "+cluster, "").Error.Message, "paused "+upserttest.Table)

	check.State = store.Failed
	require.NoError(t, c.Store.InTx(ctx, func(tx store.Tx) error {
		_, err := tx.FinishReplicaCheck(ctx, check, nil)
		return err
	}))
	c.send(http.StatusConflict, "DELETE "+cluster, "")

	db, err := pgx.Connect(ctx, c.DatabaseURL)
	require.NoError(t, err)
	defer db.Close(ctx)
	_, err = db.Exec(ctx, `UPDATE replica_checks SET finished_at = now() - interval '61 minutes'`)
	require.NoError(t, err)
	c.send(http.StatusNoContent, "DELETE "+cluster, "")
}
