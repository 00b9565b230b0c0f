package service_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/dataset"
	"decant/jobs"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func TestConnectionSecretsAreKeptRotatedAndTiedToTheirAddress(t *testing.T) {
	t.Parallel()
	u, _, connection := startWithFolder(t, servicetest.Options{NoWorker: true})
	ctx, id := t.Context(), connection.ID
	assert.Equal(t, map[string]string{"host": "here"}, connection.Settings)
	assert.Equal(t, []string{"key"}, connection.SecretKeys)
	explore := func() error {
		_, err := u.Service.Explore(ctx, u.Admin, id, "", "")
		return err
	}
	_, err := u.Service.UpdateConnection(ctx, u.Admin, id, service.ConnectionInput{Name: "Renamed", Settings: connectors.Values{"host": "here"}})
	require.NoError(t, err)
	assert.NoError(t, explore())
	_, err = u.Service.UpdateConnection(ctx, u.Admin, id, service.ConnectionInput{Settings: connectors.Values{"host": "here"}, Revision: connection.Revision})
	assertFault(t, err, problem.Conflict, "revision")
	_, err = u.Service.TestConnectionInput(ctx, u.Admin, id, service.ConnectionInput{Settings: connectors.Values{"host": "there"}}, connectors.Selection{})
	assertFault(t, err, problem.Invalid, connectors.Field("key"))

	u.launch(u.syncedTable(connection, testenv.TableName(t), dataset.Sync{}))
	users, err := u.Service.ConnectionDatasets(ctx, u.Admin, id, service.Paging{})
	require.NoError(t, err)
	assert.Equal(t, "Renamed", users.Items[0].ConnectionName)
	assertFault(t, u.Service.DeleteConnection(ctx, u.Admin, id), problem.Conflict, "")

	rotated, err := u.Service.RotateSecrets(ctx, u.Admin, id, connectors.Values{"key": "wrong"})
	require.NoError(t, err)
	assert.Equal(t, connection.Settings, rotated.Settings)
	assertFault(t, explore(), problem.Invalid, "")
}

func TestADraftFollowsItsSource(t *testing.T) {
	t.Parallel()
	u, source, connection := startWithFolder(t, servicetest.Options{NoWorker: true})
	ctx, draft := t.Context(), u.draft(service.DraftInput{ConnectionID: connection.ID})
	assertFault(t, u.review(draft).Problems, problem.Invalid, "source.path")
	assert.Equal(t, "trips", u.edit(draft, func(s *dataset.Spec) { s.Source.Path = "lake/trips/year=2024/*.csv" }).Spec.Name)
	assert.Equal(t, "fares", u.edit(draft, func(s *dataset.Spec) { s.Source.Path = "lake/fares/" }).Spec.Name)
	source.fail(problem.Forbidden)
	assertFault(t, u.review(draft).Problems, problem.Invalid, "")
	assert.True(t, u.review(draft).Report.Sampled)
	assertFault(t, u.review(u.edit(draft, func(s *dataset.Spec) { s.Sync.Cursor = "id" })).Problems, problem.Invalid, "sync.cursor")

	viewer := u.Admin
	viewer.Role = service.Viewer
	_, err := u.Service.Preview(ctx, viewer, draft.ID, service.PreviewInput{Spec: &dataset.Spec{Source: dataset.Source{Connection: connection.ID, Path: "other"}}})
	assertFault(t, err, problem.Forbidden, "")

	require.NoError(t, u.Service.DeleteConnection(ctx, u.Admin, connection.ID))
	assertFault(t, u.review(draft).Problems, problem.Invalid, "source.connection")
	_, err = u.Service.AddUpload(ctx, u.Admin, draft.ID, "bottles.csv", strings.NewReader(orders(1, 2)))
	require.NoError(t, err)
	assert.True(t, u.review(draft).Ready)
	assert.Equal(t, "bottles", u.reload(draft).Spec.Name)
}

func TestAScheduleFiresOnceForManyWorkersAndMissedTimes(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	var ahead atomic.Int64
	began := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	now := func() time.Time { return began.Add(time.Duration(ahead.Load())) }
	u, source, connection := startWithFolder(t, servicetest.Options{NoWorker: true, Service: service.Options{Now: now}})
	for range 3 {
		u.StartWorker(t, jobs.WorkerOptions{Now: now, Lease: 12 * time.Second})
	}
	ctx := t.Context()
	id := u.succeed(u.launch(u.syncedTable(connection, table, dataset.Sync{Schedule: "30 2 * * *", TimeZone: "Asia/Tokyo"}))).DatasetID
	assert.Equal(t, new(time.Date(2030, 1, 1, 17, 30, 0, 0, time.UTC)), u.dataset(id).NextSyncAt)
	afterDays := func(days int64, number int) service.RunDetail {
		ahead.Add(days * int64(24*time.Hour))
		require.Eventually(t, func() bool { return u.dataset(id).LastRun.Number >= number }, servicetest.Patience, 50*time.Millisecond)
		return u.succeed(*u.dataset(id).LastRun)
	}
	source.put("b.csv", orders(11, 5))
	assert.Equal(t, &service.SyncSummary{NewFiles: 1}, afterDays(5, 2).Result.Sync)
	assert.True(t, afterDays(1, 3).Result.Sync.UpToDate)
	assert.True(t, afterDays(1, 4).Scheduled)
	runs, err := u.Service.Runs(ctx, u.Admin, id, service.Paging{})
	require.NoError(t, err)
	require.Len(t, runs.Items, 3, "only the last run that found nothing is kept")
	assert.Equal(t, []int{4, 2}, []int{runs.Items[0].Number, runs.Items[1].Number})
	assert.Equal(t, "15", countRows(t, table))

	paused, err := u.Service.PauseSync(ctx, u.Admin, id)
	require.NoError(t, err)
	assert.Nil(t, paused.NextSyncAt)
	_, err = u.Service.UpdateSync(ctx, u.Admin, id, service.SyncSettings{Sync: dataset.Sync{Schedule: "often"}})
	assertFault(t, err, problem.Invalid, "sync.schedule")
	_, err = u.Service.UpdateSync(ctx, u.Admin, id, service.SyncSettings{Sync: dataset.Sync{Schedule: "@hourly", OnDelete: dataset.RemoveRows}})
	require.NoError(t, err)
	source.put("a.csv", "")
	assert.EqualValues(t, 10, u.succeed(u.syncNow(id)).Result.Removed)
	assert.EqualValues(t, 5, u.dataset(id).Rows)
	assert.Nil(t, u.dataset(id).NextSyncAt)
	resumed, err := u.Service.ResumeSync(ctx, u.Admin, id)
	require.NoError(t, err)
	assert.Equal(t, new(now().Add(time.Hour)), resumed.NextSyncAt)
	_, err = u.Service.CreateDraft(ctx, u.Admin, service.DraftInput{DatasetID: id})
	assertFault(t, err, problem.Conflict, "")
}

func TestASyncsQuestionIsAnsweredInItsSettings(t *testing.T) {
	t.Parallel()
	u, source, connection := startWithFolder(t, servicetest.Options{})
	source.put("a.csv", "id,n\n1,1\n")
	settings := service.SyncSettings{Sync: dataset.Sync{OnDrift: dataset.AddColumns}, Path: "in/*.csv", DateOrder: dataset.DayFirst}
	id := u.succeed(u.launch(u.syncedTable(connection, testenv.TableName(t), settings.Sync))).DatasetID
	source.put("b.csv", "id,due\n2,03/04/2023\n")
	assert.Equal(t, problem.Question, u.Await(t, u.syncNow(id).ID).Error.Code)

	updated, err := u.Service.UpdateSync(t.Context(), u.Admin, id, settings)
	require.NoError(t, err)
	assert.Equal(t, "in/*.csv", updated.Spec.Source.Path)
	u.succeed(u.syncNow(id))
	assert.EqualValues(t, 2, u.dataset(id).Rows)
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	t.Parallel()
	u, source, connection := startWithFolder(t, servicetest.Options{NoWorker: true})
	first := u.launch(u.syncedTable(connection, testenv.TableName(t), dataset.Sync{}))
	assert.Equal(t, first.ID, u.syncNow(first.DatasetID).ID, "a sync that is under way is not queued twice")
	source.fail(problem.Unavailable)
	u.StartWorker(t, jobs.WorkerOptions{RetryDelay: 5 * time.Second}) // the note shows only this long
	u.AwaitUntil(t, first.ID, func(run service.RunDetail) bool { return strings.Contains(run.Progress.Note, "retry 1 of 4") })
	assert.Equal(t, 2, u.succeed(first).Attempt)

	source.fail(problem.Unauthorized)
	refused := u.Await(t, u.syncNow(first.DatasetID).ID)
	assert.Equal(t, service.Failed, refused.State)
	assert.Equal(t, 1, refused.Attempt)
	assert.True(t, refused.CanRetry)
	assert.False(t, refused.CanReopen)
}

func TestDriftStopsTheScheduleUntilItIsAnswered(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, source, connection := startWithFolder(t, servicetest.Options{})
	id := u.succeed(u.launch(u.syncedTable(connection, table, dataset.Sync{Schedule: "0 0 29 2 *"}))).DatasetID
	drift := func(name, header, row, field string, choice dataset.DriftPolicy) {
		source.put(name, "id,placed,amount,"+header+"\n99,2024-05-01 10:00:00,1,"+row+"\n")
		require.Equal(t, problem.Drift, problem.CodeOf(u.Await(t, u.syncNow(id).ID).Error))
		assert.Equal(t, []string{field}, u.dataset(id).NewFields)
		assert.Nil(t, u.dataset(id).NextSyncAt)
		run, err := u.Service.AnswerDrift(t.Context(), u.Admin, id, service.DriftAnswer{Choice: choice})
		require.NoError(t, err)
		u.succeed(run)
		assert.NotNil(t, u.dataset(id).NextSyncAt)
	}
	drift("b.csv", "Gift Note", "hello", "Gift Note", dataset.IgnoreFields)
	drift("c.csv", "Gift Note,region", "hello,north", "region", dataset.AddColumns)

	spec := u.dataset(id).Spec
	assert.Empty(t, spec.Sync.OnDrift, "an answer holds for those fields alone")
	stored := spec.Mapping.Stored()
	require.Len(t, stored, 4)
	assert.Equal(t, "region", stored[3].Name)
	source.put("d.csv", "id,placed,amount,Gift Note,region\n100,2024-05-01 10:00:00,1,hi,south\n")
	u.succeed(u.syncNow(id))
	assert.Equal(t, "13", countRows(t, table))
}
