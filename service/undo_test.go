package service_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/jobs"
	"decant/pinot/pinottest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

// administerPinot calls the controller as its operator would.
func administerPinot(t *testing.T, method, path string, body []byte) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, testenv.Pinot(t).Controller+path, bytes.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", reply)
	return reply
}

func setRetention(t *testing.T, table string, days int) {
	t.Helper()
	var halves map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(administerPinot(t, http.MethodGet, "/tables/"+table, nil), &halves))
	compact, err := json.Marshal(halves["OFFLINE"])
	require.NoError(t, err)
	const section = `"segmentsConfig":{`
	retention := fmt.Appendf(nil, section+`"retentionTimeUnit":"DAYS","retentionTimeValue":"%d",`, days)
	administerPinot(t, http.MethodPut, "/tables/"+table, bytes.Replace(compact, []byte(section), retention, 1))
}

// runRetention has Pinot's retention task run on a table until it has deleted the segment.
func runRetention(t *testing.T, table, segment string) {
	t.Helper()
	client := pinotClient(t)
	for deadline := time.Now().Add(servicetest.Patience); ; time.Sleep(500 * time.Millisecond) {
		administerPinot(t, http.MethodGet, "/periodictask/run?taskname=RetentionManager&type=OFFLINE&tableName="+table, nil)
		stored, err := client.SegmentMetadata(t.Context(), table, []string{segment})
		require.NoError(t, err)
		if len(stored) == 0 {
			return
		}
		require.True(t, time.Now().Before(deadline), "retention leaves segment %s", segment)
	}
}

func TestR49UndoWorksAfterRetentionUntilItsDeadline(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	var ahead atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	u, ctx := start(t, servicetest.Options{NoWorker: true, Service: service.Options{Now: now}}), t.Context()
	u.StartWorker(t, jobs.WorkerOptions{Now: now, UndoWindow: 2 * time.Hour, Lease: 12 * time.Second})
	load := u.succeed(u.launch(u.newTable(table, sales(10, 20, 21, 30))))
	backfill := u.replaceDay(load.DatasetID, 2, sales(25))
	assert.WithinDuration(t, now().Add(2*time.Hour), *backfill.UndoUntil, 10*time.Minute)
	runRetention(t, table, backfill.Result.Replaced[0])
	assert.Equal(t, "10 25 30", idsIn(t, table))

	undo := u.undo(backfill)
	assert.Equal(t, "10 20 21 30", idsIn(t, table))
	assert.False(t, slices.Contains(undo.Result.Segments, backfill.Result.Replaced[0]), "names are fresh")
	assert.EqualValues(t, 4, u.dataset(load.DatasetID).Rows)
	assert.Equal(t, undo.ID, u.undo(backfill).ID)
	assert.False(t, undo.CanUndo)

	late := u.replaceDay(load.DatasetID, 3, sales(35))
	copies := func() []string {
		found, _ := filepath.Glob(filepath.Join(u.DataDir, "undo", "*", "*"))
		return found
	}
	require.NotEmpty(t, copies())
	ahead.Store(int64(3 * time.Hour))
	assert.False(t, u.Await(t, late.ID).CanUndo)
	_, err := u.Service.UndoRun(ctx, u.Admin, late.ID)
	require.ErrorContains(t, err, "ended on")
	assert.Eventually(t, func() bool { return len(copies()) == 0 }, servicetest.Patience, 50*time.Millisecond)
}

func TestRunsAreUndoneFromTheLatestThatOverlaps(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u := start(t, servicetest.Options{})
	first := u.succeed(u.launch(u.newTable(table, sales(10, 20))))
	apart := u.succeed(u.launch(u.draft(service.DraftInput{DatasetID: first.DatasetID}, sales(90))))
	backfill := u.replaceDay(first.DatasetID, 2, sales(25))
	u.assertBlockedBy(first, backfill)
	u.undo(apart)
	assert.Equal(t, "10 25", idsIn(t, table))

	u.undo(backfill)
	second := u.replaceDay(first.DatasetID, 1, sales(15))
	u.assertBlockedBy(first, second)
	u.undo(second)
	u.undo(first)
	assert.Empty(t, idsIn(t, table))

	again := u.succeed(u.launch(u.draft(service.DraftInput{DatasetID: first.DatasetID}, sales(10, 20))))
	assert.Equal(t, "10 20", idsIn(t, table), "an undone file can be loaded again")
	require.NoError(t, pinotClient(t).DeleteSegments(t.Context(), table, again.Result.Segments))
	_, err := u.Service.UndoRun(t.Context(), u.Admin, again.ID)
	assert.ErrorContains(t, err, "outside this server")
}

func TestAnUndoneFileSyncIsForgottenAndItsSchedulePaused(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, source, connection := startWithFolder(t, servicetest.Options{})
	source.put("a.csv", sales(10))
	source.put("b.csv", sales(20))
	id := u.succeed(u.launch(u.syncedTable(connection, table, dataset.Sync{Schedule: "0 0 29 2 *", OnDelete: dataset.RemoveRows}))).DatasetID
	source.put("a.csv", sales(11))
	source.put("b.csv", "")
	source.put("c.csv", sales(30))
	u.undo(u.succeed(u.syncNow(id)))
	assert.Equal(t, "10 20", idsIn(t, table))
	assert.True(t, u.dataset(id).Paused)
	assert.Nil(t, u.dataset(id).NextSyncAt)

	source.put("a.csv", sales(10))
	assert.Equal(t, &service.SyncSummary{NewFiles: 1, DeletedFiles: 1}, u.succeed(u.syncNow(id)).Result.Sync)
	assert.Equal(t, "10 30", idsIn(t, table))
}

func TestARemovalThatWasPlannedTwiceIsUndoneOnce(t *testing.T) {
	t.Parallel()
	table, cluster, client := testenv.TableName(t), testenv.Pinot(t), pinotClient(t)
	u, source, connection := startWithFolder(t, servicetest.Options{})
	expiring := make(chan []string, 1)
	controller := pinottest.Proxy(t, cluster.Controller, pinottest.Every(http.MethodPost, "/startReplaceSegments", pinottest.Before(func() {
		if len(expiring) > 0 {
			assert.NoError(t, client.DeleteSegments(t.Context(), table, <-expiring))
		}
	})))
	require.NoError(t, u.Service.EnsureDefaultCluster(t.Context(), "Changing", controller, cluster.Broker))
	source.put("a.csv", sales(10))
	first := u.succeed(u.launch(u.syncedTable(connection, table, dataset.Sync{OnDelete: dataset.RemoveRows})))
	for _, id := range []int{20, 30} {
		source.put(fmt.Sprint(id, ".csv"), sales(id))
		u.succeed(u.syncNow(first.DatasetID))
	}

	source.put("a.csv", "")
	source.put("20.csv", "")
	expiring <- first.Result.Segments
	removal := u.succeed(u.syncNow(first.DatasetID))
	require.Equal(t, "30", idsIn(t, table))
	u.undo(removal)
	assert.Equal(t, "20 30", idsIn(t, table))
}

func TestAnUndoneCursorSyncIsReadAgain(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, source, draft := startWithSales(t, table, dataset.Sync{Cursor: "id"}, 10)
	id := u.succeed(u.launch(draft)).DatasetID
	source.set(10, 20)
	second := u.succeed(u.syncNow(id))
	source.set(10, 20, 30)
	third := u.succeed(u.syncNow(id))
	u.assertBlockedBy(second, third)
	u.undo(third)
	u.undo(second)
	assert.Equal(t, "10", idsIn(t, table))

	source.set(10, 21, 30)
	u.succeed(u.syncNow(id))
	assert.Equal(t, "10 21 30", idsIn(t, table))
}

func TestAnAnsweredDateOrderHoldsForLaterSyncs(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, source, connection := startWithFolder(t, servicetest.Options{})
	source.put("a.csv", "id,due\n1,25/03/2023\n")
	id := u.succeed(u.launch(u.syncedTable(connection, table, dataset.Sync{}))).DatasetID
	source.put("b.csv", "id,due\n2,03/25/2023\n")
	require.Equal(t, problem.Question, u.Await(t, u.syncNow(id).ID).Error.Code)
	_, err := u.Service.UpdateSync(t.Context(), u.Admin, id, service.SyncSettings{DateOrder: dataset.MonthFirst})
	require.NoError(t, err)
	u.succeed(u.syncNow(id))
	assert.Equal(t, dataset.MonthFirst, u.dataset(id).Spec.Mapping.Columns[1].DateOrder)

	source.put("c.csv", "id,due\n3,03/04/2023\n")
	u.succeed(u.syncNow(id))
	result, err := pinotClient(t).Query(t.Context(), fmt.Sprintf("SELECT id FROM %s WHERE due = %d", table, time.Date(2023, 3, 4, 0, 0, 0, 0, time.UTC).UnixMilli()))
	require.NoError(t, err)
	assert.Len(t, result.Rows, 1, "the 4th of March")
}
