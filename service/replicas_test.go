package service_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/jobs"
	"decant/pinot/upsert/upserttest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/store"
)

// replicaFixture is a service without a worker whose cluster is a mock, with one segment on which its servers agree.
type replicaFixture struct {
	*servicetest.App
	t                *testing.T
	mock             *upserttest.Mock
	cluster, segment string
}

func newReplicaFixture(t *testing.T) replicaFixture {
	t.Parallel()
	f := replicaFixture{App: servicetest.StartWith(t, servicetest.Options{NoWorker: true, NoCluster: true}), t: t, mock: upserttest.NewMock(t, 2)}
	f.segment = f.mock.Seal(0, upserttest.Copy{Live: []uint32{1}}, upserttest.Copy{Live: []uint32{1}})
	cluster, err := f.Service.CreateCluster(t.Context(), f.Admin, service.ClusterInput{
		Name: "Mock", Controller: f.mock.URL, Broker: f.mock.URL, Auth: service.BearerAuth, Token: "dummy-token",
	})
	require.NoError(t, err)
	f.cluster = cluster.ID
	return f
}

func (f replicaFixture) ask(request service.CheckRequest) service.ReplicaCheck {
	f.t.Helper()
	check, err := f.Service.CheckReplicas(f.t.Context(), f.Admin, f.cluster, upserttest.Table, request)
	require.NoError(f.t, err)
	return check
}

func (f replicaFixture) await(id string) (check service.ReplicaCheckDetail) {
	f.t.Helper()
	require.Eventually(f.t, func() bool {
		var err error
		check, err = f.Service.ReplicaCheck(f.t.Context(), f.Admin, id)
		return err == nil && !check.Open()
	}, servicetest.Patience, 20*time.Millisecond)
	return check
}

func (f replicaFixture) table() service.UpsertTable {
	f.t.Helper()
	tables, err := f.Service.UpsertTables(f.t.Context(), f.Admin, f.cluster)
	require.NoError(f.t, err)
	require.Len(f.t, tables, 1)
	return tables[0]
}

func TestHistoryShowsWhenADifferenceBeganAndAReloadEndsIt(t *testing.T) {
	f := newReplicaFixture(t)
	assert.Nil(t, f.table().Latest)
	first := f.ask(service.CheckRequest{})
	assert.Equal(t, first.ID, f.ask(service.CheckRequest{}).ID)
	_, err := f.Service.CheckReplicas(t.Context(), f.Admin, f.cluster, upserttest.Table, service.CheckRequest{Exact: true})
	assert.Equal(t, problem.Conflict, problem.CodeOf(err))
	f.StartWorker(t, jobs.WorkerOptions{})
	assert.Equal(t, "consistent", f.await(first.ID).Verdict)

	second := f.mock.Servers[1]
	f.mock.Change(func() { second.Copies[f.segment].Live = []uint32{2} })
	found := f.await(f.ask(service.CheckRequest{}).ID)
	assert.Equal(t, []string{"key-2"}, found.Report.Segments[0].Replicas[1].Only.Rows[0].Key)
	assert.Equal(t, 1, found.Began)

	f.mock.Change(func() { second.AdminPort = -1 })
	assert.Equal(t, "unknown", f.await(f.ask(service.CheckRequest{}).ID).Verdict)
	addresses := service.ServerAddresses{Servers: map[string]service.ServerAddress{second.ID: {Admin: second.AdminURL}}}
	_, err = f.Service.SetServerAddresses(t.Context(), f.Admin, f.cluster, addresses)
	assert.Equal(t, "secret", problem.All(err)[0].Field)
	addresses.Secret = "dummy-token"
	_, err = f.Service.SetServerAddresses(t.Context(), f.Admin, f.cluster, addresses)
	require.NoError(t, err)
	again := f.await(f.ask(service.CheckRequest{}).ID)
	assert.Equal(t, "diverged", again.Verdict)
	assert.Zero(t, again.Began, "a check that could not tell does not end a difference")
	assert.Equal(t, map[string]service.Onset{f.segment: {CheckID: found.ID, SeenAt: found.CreatedAt, AgreedAt: &first.CreatedAt}}, f.table().Onsets)

	f.mock.Change(func() { f.mock.OnReload = func() { second.Copies[f.segment].Live = []uint32{1} } })
	assert.Equal(t, "consistent", f.await(f.ask(service.CheckRequest{ReloadSegment: f.segment}).ID).Verdict)
	assert.Empty(t, f.table().Onsets)
	assert.NotContains(t, f.Dump(t), "dummy-token")

	for range 20 {
		f.await(f.ask(service.CheckRequest{}).ID)
	}
	assert.Nil(t, f.await(first.ID).Report)
	assert.NotNil(t, f.await(found.ID).Report, "the check at which a difference began keeps its report")
}

func TestScheduledChecks(t *testing.T) {
	f := newReplicaFixture(t)
	_, err := f.Service.ScheduleReplicaChecks(t.Context(), f.Admin, f.cluster, upserttest.Table, service.CheckSchedule{Schedule: "often"})
	assert.Equal(t, "schedule", problem.All(err)[0].Field)
	table, err := f.Service.ScheduleReplicaChecks(t.Context(), f.Admin, f.cluster, upserttest.Table+"_REALTIME", service.CheckSchedule{Schedule: "@hourly"})
	require.NoError(t, err)
	later := table.NextCheckAt.Add(5 * time.Hour)
	for range 2 {
		f.StartWorker(t, jobs.WorkerOptions{Now: func() time.Time { return later }})
	}
	require.Eventually(t, func() bool { return f.table().Latest != nil }, servicetest.Patience, 20*time.Millisecond)
	history, err := f.Service.ReplicaChecks(t.Context(), f.Admin, f.cluster, upserttest.Table, service.Paging{})
	require.NoError(t, err)
	require.Len(t, history.Items, 1, "one check, however many times and workers it fell due for")
	assert.Equal(t, "Schedule", history.Items[0].CreatedBy)
	assert.Equal(t, later.Add(time.Hour), *f.table().NextCheckAt)
}

func TestExactCheckRecordsItsDebtBeforeItPauses(t *testing.T) {
	f := newReplicaFixture(t)
	check := f.ask(service.CheckRequest{Exact: true})
	var owed atomic.Bool
	f.mock.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/pauseConsumption") {
			stored, err := f.Store.ReplicaCheck(r.Context(), f.Admin.TeamID, check.ID)
			owed.Store(err == nil && stored.ResumeOwed)
		}
		return false
	}
	f.StartWorker(t, jobs.WorkerOptions{})
	assert.True(t, f.await(check.ID).Report.Exact)
	assert.True(t, owed.Load())
	assert.False(t, f.mock.IsPaused())
}

func TestAnotherWorkerResumesAfterACrash(t *testing.T) {
	f := newReplicaFixture(t)
	// This is what a worker leaves when it is killed in the pause.
	check := f.ask(service.CheckRequest{Exact: true})
	_, err := f.Store.ClaimReplicaCheck(t.Context(), check.ID)
	require.NoError(t, err)
	_, err = f.Store.OweResume(t.Context(), check.ID)
	require.NoError(t, err)
	var tries atomic.Int64
	f.mock.Paused, f.mock.Intercept = true, func(w http.ResponseWriter, r *http.Request) bool {
		refuses := strings.HasSuffix(r.URL.Path, "/resumeConsumption") && tries.Add(1) == 1
		if refuses {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return refuses
	}
	f.StartWorker(t, jobs.WorkerOptions{Lease: time.Second})
	ended := f.await(check.ID)
	assert.Equal(t, store.Failed, ended.State)
	assert.Contains(t, ended.Error.Message, "worker stopped")
	assert.False(t, f.mock.IsPaused())
	assert.Greater(t, tries.Load(), int64(1))
}

func TestReplicaChecksNeedTheRightAndTheTeam(t *testing.T) {
	f := newReplicaFixture(t)
	check, ctx := f.ask(service.CheckRequest{}), t.Context()
	viewer, editor, stranger := f.Admin, f.Admin, f.Admin
	viewer.Role, editor.Role, stranger.TeamID = service.Viewer, service.Editor, "other"
	refused := func(code problem.Code) func(any, error) {
		return func(_ any, err error) { assert.Equal(t, code, problem.CodeOf(err), err) }
	}
	refused(problem.Forbidden)(f.Service.CheckReplicas(ctx, viewer, f.cluster, upserttest.Table, service.CheckRequest{}))
	refused(problem.Forbidden)(f.Service.ScheduleReplicaChecks(ctx, viewer, f.cluster, upserttest.Table, service.CheckSchedule{}))
	refused(problem.Forbidden)(f.Service.SetServerAddresses(ctx, editor, f.cluster, service.ServerAddresses{}))
	refused(problem.NotFound)(f.Service.CheckReplicas(ctx, f.Admin, f.cluster, "absent", service.CheckRequest{}))
	refused(problem.NotFound)(f.Service.CheckReplicas(ctx, stranger, f.cluster, upserttest.Table, service.CheckRequest{}))
	refused(problem.NotFound)(f.Service.ReplicaCheck(ctx, stranger, check.ID))
	refused(problem.NotFound)(f.Service.ReplicaChecks(ctx, stranger, f.cluster, upserttest.Table, service.Paging{}))
	refused(problem.NotFound)(f.Service.UpsertTables(ctx, stranger, f.cluster))
	refused(problem.NotFound)(f.Service.ServerAddresses(ctx, stranger, f.cluster))
	require.NoError(t, f.Service.DeleteCluster(ctx, f.Admin, f.cluster))
}
