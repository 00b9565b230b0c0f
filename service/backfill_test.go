package service_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func TestABackfillIsPlannedAgainWhenItsTableHasChanged(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	id := u.succeed(u.launch(u.newTable(table, sales(10, 20, 21, 30)))).DatasetID
	b := u.backfillOfDay(service.BackfillTarget{DatasetID: id}, 2, sales(25, 35))
	days, err := u.Service.RowsPerDay(ctx, u.Admin, b.ID)
	require.NoError(t, err)
	assert.Equal(t, []ingest.DayRows{{Day: "2024-05-01", Rows: 1}, {Day: "2024-05-02", Rows: 2}, {Day: "2024-05-03", Rows: 1}}, days)

	stopped := u.planned(b)
	assertFault(t, stopped.Error, problem.Question, "filter_outside")
	_, err = u.Service.ApproveBackfill(ctx, u.Admin, b.ID, service.Approval{})
	assertFault(t, err, problem.Conflict, "")
	b = u.planned(u.editBackfill(b, func(s *service.BackfillSettings) { s.FilterOutside = true }))
	assert.EqualValues(t, 2, b.Plan.Removed)
	_, err = u.Service.ApproveBackfill(ctx, u.Admin, b.ID, service.Approval{Revision: stopped.Revision})
	assertFault(t, err, problem.Conflict, "revision")

	u.succeed(u.launch(u.draft(service.DraftInput{DatasetID: id}, sales(22))))
	overtaken := u.Await(t, u.approve(b).ID)
	require.True(t, overtaken.Replanned, "%v", overtaken.Error)
	assert.False(t, overtaken.CanRetry)
	assert.Equal(t, "10 20 21 22 30", idsIn(t, table))

	again, err := u.Service.Backfill(ctx, u.Admin, overtaken.NextBackfillID)
	require.NoError(t, err)
	assert.EqualValues(t, 3, again.Plan.Removed)
	run := u.approve(again)
	assert.Equal(t, run.ID, u.approve(again).ID)
	assert.Equal(t, ingest.Receipt{Read: 2, Loaded: 1, Filtered: 1}, u.succeed(run).Result.Receipt)
	assert.Equal(t, "10 25 30", idsIn(t, table))
	assert.EqualValues(t, 3, u.dataset(id).Rows)

	_, err = u.Service.DeleteDataset(ctx, u.Admin, id, service.DeleteOptions{})
	require.NoError(t, err)
	u.awaitStoredFiles(0)
}

func TestATableWithoutADatasetIsBackfilledAndNeverDropped(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	administerPinot(t, http.MethodPost, "/schemas", fmt.Appendf(nil, `{"schemaName": %q,
		"dimensionFieldSpecs": [{"name": "id", "dataType": "INT"}], "metricFieldSpecs": [{"name": "amount", "dataType": "LONG"}],
		"dateTimeFieldSpecs": [{"name": "sold_at", "dataType": "STRING", "format": "1:SECONDS:SIMPLE_DATE_FORMAT:yyyy-MM-dd HH:mm:ss", "granularity": "1:SECONDS"}]}`, table))
	administerPinot(t, http.MethodPost, "/tables", fmt.Appendf(nil, `{"tableName": %[1]q, "tableType": "OFFLINE", "tenants": {}, "metadata": {},
		"segmentsConfig": {"schemaName": %[1]q, "timeColumnName": "sold_at", "replication": "1"}, "tableIndexConfig": {"loadMode": "MMAP"}}`, table))
	draft := u.draft(service.DraftInput{}, sales(10, 20, 21))
	_, err := ingest.Load(ctx, pinotClient(t), u.Inputs(draft.Uploads), dataset.Spec{Name: table}, ingest.Options{})
	require.NoError(t, err)
	tables, err := u.Service.OfflineTables(ctx, u.Admin, draft.ClusterID)
	require.NoError(t, err)
	assert.Contains(t, tables, table)
	_, err = u.Service.CreateBackfill(ctx, u.Admin, service.BackfillTarget{ClusterID: draft.ClusterID, Table: table + "_absent"})
	assertFault(t, err, problem.Invalid, "table")

	emptied := u.succeed(u.approve(u.planned(u.backfillOfDay(service.BackfillTarget{ClusterID: draft.ClusterID, Table: table}, 2))))
	assert.Equal(t, "10", idsIn(t, table))
	filled := u.replaceDay(emptied.DatasetID, 2, sales(25))
	u.assertBlockedBy(emptied, filled)
	u.undo(filled)
	u.undo(emptied)
	assert.Equal(t, "10 20 21", idsIn(t, table))

	_, err = u.Service.DeleteDataset(ctx, u.Admin, emptied.DatasetID, service.DeleteOptions{})
	require.NoError(t, err)
	u.awaitGone(emptied.DatasetID)
	assert.Equal(t, "3", countRows(t, table))
}

func TestR44RowsThatRetentionWouldDeleteMustBeConfirmed(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u := start(t, servicetest.Options{})
	id := u.succeed(u.launch(u.newTable(table, sales(10, 20)))).DatasetID
	setRetention(t, table, 7)
	stopped := u.Await(t, u.launch(u.draft(service.DraftInput{DatasetID: id}, sales(30))).ID)
	assertFault(t, stopped.Error, problem.Question, "accept_expiry")
	assert.Contains(t, stopped.Error.Message, "100%")
	accepted, err := u.Service.AcceptExpiry(t.Context(), u.Admin, stopped.ID)
	require.NoError(t, err)
	u.succeed(accepted)

	b := u.planned(u.backfillOfDay(service.BackfillTarget{DatasetID: id}, 2, sales(25, 26)))
	assert.EqualValues(t, 2, b.Plan.Expiring)
	_, err = u.Service.ApproveBackfill(t.Context(), u.Admin, b.ID, service.Approval{})
	assertFault(t, err, problem.Invalid, "accept_expiry")
	run, err := u.Service.ApproveBackfill(t.Context(), u.Admin, b.ID, service.Approval{AcceptExpiry: true})
	require.NoError(t, err)
	u.succeed(run)
}

func TestABackfillChecksItsSettingsAndItsActor(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{}), t.Context()
	load := u.succeed(u.launch(u.newTable(testenv.TableName(t), sales(10, 20))))
	target := service.BackfillTarget{DatasetID: load.DatasetID}
	b, err := u.Service.CreateBackfill(ctx, u.Admin, target)
	require.NoError(t, err)
	_, err = u.Service.PlanBackfill(ctx, u.Admin, b.ID)
	assertFault(t, err, problem.Invalid, "from")
	assertFault(t, err, problem.Invalid, "file")
	assert.Equal(t, b.ID, u.backfillOfDay(target, 2, "not,the,columns\n1,2,3\n").ID, "an untouched backfill is used again")
	assert.NotNil(t, u.planned(b).Error)

	viewer, stranger := u.Admin, u.Admin
	viewer.Role, stranger.TeamID = service.Viewer, "other"
	for code, actor := range map[problem.Code]service.Actor{problem.Forbidden: viewer, problem.NotFound: stranger} {
		_, creating := u.Service.CreateBackfill(ctx, actor, target)
		_, planning := u.Service.PlanBackfill(ctx, actor, b.ID)
		_, approving := u.Service.ApproveBackfill(ctx, actor, b.ID, service.Approval{})
		_, undoing := u.Service.UndoRun(ctx, actor, load.ID)
		for _, err := range []error{creating, planning, approving, undoing, u.Service.DeleteBackfill(ctx, actor, b.ID)} {
			assertFault(t, err, code, "")
		}
	}
	require.NoError(t, u.Service.DeleteBackfill(ctx, u.Admin, b.ID))
	u.awaitStoredFiles(1)
}

func TestAFileSyncDoesNotBringBackfilledRowsBack(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, source, connection := startWithFolder(t, servicetest.Options{})
	source.put("a.csv", sales(10, 20, 21))
	id := u.succeed(u.launch(u.syncedTable(connection, table, dataset.Sync{}))).DatasetID
	backfill := u.replaceDay(id, 2, sales(25))
	assert.True(t, u.succeed(u.syncNow(id)).Result.Sync.UpToDate)

	source.put("a.csv", sales(10, 11, 20, 21))
	changed := u.succeed(u.syncNow(id))
	assert.Equal(t, "10 11 25", idsIn(t, table))
	u.assertBlockedBy(backfill, changed)

	b := u.editBackfill(u.backfillOfDay(service.BackfillTarget{DatasetID: id}, 2), func(s *service.BackfillSettings) {
		s.Input, s.FilterOutside = service.FromConnection, true
	})
	u.succeed(u.approve(u.planned(b)))
	assert.Equal(t, "10 11 20 21", idsIn(t, table), "a backfill from the connection reads files that were synced")
}

func TestAWarehouseSyncDoesNotBringBackfilledRowsBack(t *testing.T) {
	t.Parallel()
	for name, cursor := range map[string]string{"by cursor": "id", "in full": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table := testenv.TableName(t)
			u, source, draft := startWithSales(t, table, dataset.Sync{Cursor: cursor}, 10, 20, 21)
			id := u.succeed(u.launch(draft)).DatasetID
			u.replaceDay(id, 2, "id,sold_at\n25,2024-05-02T10:00:00Z\n")
			source.set(10, 20, 21, 30)
			u.succeed(u.syncNow(id))
			assert.Equal(t, "10 25 30", idsIn(t, table))
		})
	}
}

func TestABackfillLoadsTheWarehouseRowsThatItsPlanSaw(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, source, draft := startWithSales(t, table, dataset.Sync{Cursor: "id"}, 10, 20)
	id := u.succeed(u.launch(draft)).DatasetID
	source.set(25, 26)
	b := u.planned(u.editBackfill(u.backfillOfDay(service.BackfillTarget{DatasetID: id}, 2), func(s *service.BackfillSettings) { s.Input = service.FromConnection }))
	source.set(27)
	u.succeed(u.approve(b))
	assert.Equal(t, "10 25 26", idsIn(t, table))
}
