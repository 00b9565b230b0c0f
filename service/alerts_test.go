package service_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts"
	"decant/alerts/alertstest"
	"decant/dataset"
	"decant/ingest/streams"
	"decant/jobs"
	"decant/problem"
	"decant/secrets"
	"decant/service"
	"decant/service/servicetest"
	"decant/store"
	"decant/testenv"
)

var quickAlerts = jobs.WorkerOptions{Alerts: jobs.AlertOptions{
	PublicURL: "https://decant.example.com/", Interval: 200 * time.Millisecond, Hold: time.Millisecond, RetryDelay: time.Millisecond,
}}

func (u user) destination(name string, target alerts.Target, kinds ...alerts.Kind) service.Destination {
	u.t.Helper()
	saved, err := u.Service.CreateDestination(u.t.Context(), u.Admin, service.DestinationInput{Name: name, Settings: target.Settings, Secrets: target.Secrets, Kinds: kinds})
	require.NoError(u.t, err)
	return saved
}

func (u user) record(statement string, args ...any) {
	u.t.Helper()
	_, err := u.Store.Pool.Exec(u.t.Context(), statement, args...)
	require.NoError(u.t, err)
}

func TestAFailedRunIsToldOnceByTwoWorkersAndAgainOnRecovery(t *testing.T) {
	t.Parallel()
	u := start(t, servicetest.Options{NoWorker: true})
	u.StartWorker(t, quickAlerts)
	u.StartWorker(t, quickAlerts)
	hook, other, box := alertstest.StartHook(t), alertstest.StartHook(t), alertstest.StartMailbox(t, alerts.StartTLS, "PLAIN")
	hook.Refusals.Store(3)
	u.destination("Hook", hook.Target())
	u.destination("Streams only", other.Target(), alerts.StreamStuck)
	u.destination("Mail", box.Target, alerts.RunFailed)
	first := u.succeed(u.launch(u.newTable(testenv.TableName(t), orders(1, 3))))
	add := func(content string) service.Run {
		return u.launch(u.draft(service.DraftInput{DatasetID: first.DatasetID}, content))
	}

	// The bad rows come after those that the review reads.
	bad := orders(10, 30_000)
	for range 2000 {
		bad += "x,never,many\n"
	}
	failed := u.Await(t, add(bad).ID)
	require.Equal(t, service.Failed, failed.State)
	firing := hook.Await(t, 1)
	assert.Equal(t, alerts.RunFailed, firing.Kind)
	assert.Contains(t, firing.Text, failed.Error.Message)
	assert.Equal(t, "https://decant.example.com/runs/"+failed.ID, firing.URL)

	again, err := u.Service.RetryRun(t.Context(), u.Admin, failed.ID)
	require.NoError(t, err)
	require.Equal(t, service.Failed, u.Await(t, again.ID).State)
	require.Eventually(t, func() (noticed bool) {
		return u.Store.Pool.QueryRow(t.Context(), `SELECT failure_noticed FROM runs WHERE id = $1`, again.ID).Scan(&noticed) == nil && noticed
	}, servicetest.Patience, 20*time.Millisecond)
	u.succeed(add(orders(4, 3)))
	recovery := hook.Await(t, 2)
	assert.Equal(t, []any{alerts.Resolved, firing.AlertID, "Run 4 (load) succeeded."}, []any{recovery.Status, recovery.AlertID, recovery.Text})
	assert.Contains(t, <-box.Letters, "Subject: [Decant] Run failed")
	assert.Contains(t, <-box.Letters, "Subject: [Decant] [Resolved] Run failed")

	past, err := u.Service.Alerts(t.Context(), u.Admin, true, service.Paging{})
	require.NoError(t, err)
	require.Len(t, past.Items, 1)
	require.Len(t, past.Items[0].Deliveries, 4)
	assert.Equal(t, 4, past.Items[0].Deliveries[0].Tries)
	assert.Len(t, hook.Posts(), 2)
	assert.Empty(t, other.Posts())
}

// The records are written here as the watchers write them; those have tests of their own against Pinot.
func TestEveryKindOfTroubleIsToldAndResolved(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true}), t.Context()
	clusters, err := u.Service.Clusters(ctx, u.Admin, service.Paging{})
	require.NoError(t, err)
	id, cluster := "", clusters.Items[0].ID
	require.NoError(t, u.Store.InTx(ctx, func(tx store.Tx) (err error) {
		id, err = tx.InsertDataset(ctx, store.Dataset{TeamID: store.DefaultTeam, ClusterID: cluster, Name: "events", Connector: "kafka", Spec: dataset.Spec{Name: "events"}})
		return err
	}))
	require.NoError(t, u.Store.StartWatching(ctx, id))
	u.record(`INSERT INTO checked_tables (cluster_id, table_name, team_id) VALUES ($1, 'users', 'default')`, cluster)
	stream := func(level streams.Level, kind string) func() {
		return func() {
			status := streams.Status{At: time.Now(), Level: level, Summary: "A cause with a \x01 in it."}
			if kind != "" {
				status.Findings = []streams.Finding{{Kind: kind, Level: level}}
			}
			require.NoError(t, u.Store.SaveStreamStatus(ctx, id, status))
		}
	}
	verdicts := func(verdicts ...string) func() {
		return func() {
			for _, verdict := range verdicts {
				u.record(`INSERT INTO replica_checks (id, team_id, cluster_id, table_name, exact, thorough, reload_segment, state, verdict, job_id, created_by, finished_at)
					VALUES ($1, 'default', $2, 'users', false, false, '', 'succeeded', $3, 0, '', now())`, store.NewID(), cluster, verdict)
			}
		}
	}
	fields := func(names ...string) func() {
		return func() { u.record(`UPDATE datasets SET new_fields = $1`, names) }
	}
	drift := func(summary string) func() {
		return func() { require.NoError(t, u.Store.SetConfigDrift(ctx, id, summary)) }
	}
	hook := alertstest.StartHook(t)
	u.destination("Hook", hook.Target())
	for i, c := range []struct {
		kind         alerts.Kind
		begins, ends func()
	}{
		{alerts.StreamStuck, stream(streams.Failing, "stalled"), stream(streams.Healthy, "")},
		{alerts.StreamLagging, stream(streams.Warning, "behind"), stream(streams.Warning, "bad_messages")},
		{alerts.SourceDrift, fields("with a \x00"), fields()},
		{alerts.ReplicasDiverged, verdicts("diverged"), verdicts("unknown", "consistent")},
		{alerts.ConfigDrift, drift("Retention differs."), drift("")},
		{alerts.ConfigDrift, drift("Again."), func() { u.record(`DELETE FROM datasets`) }},
	} {
		stop := u.StartWorker(t, quickAlerts) // each time another, which must repeat nothing
		c.begins()
		firing := hook.Await(t, 2*i+1)
		c.ends()
		recovery := hook.Await(t, 2*i+2)
		assert.Equal(t, []any{c.kind, alerts.Firing, firing.AlertID, alerts.Resolved}, []any{firing.Kind, firing.Status, recovery.AlertID, recovery.Status})
		stop()
	}
	assert.Len(t, hook.Posts(), 12)

	u.record(`UPDATE alerts SET resolved_at = now() - interval '91 days' WHERE kind <> 'source_drift'`)
	require.NoError(t, u.Store.PruneAlerts(ctx))
	past, err := u.Service.Alerts(ctx, u.Admin, true, service.Paging{})
	require.NoError(t, err)
	assert.Len(t, past.Items, 1)
}

func TestDestinationsKeepTheirSecretsAndTheirTeam(t *testing.T) {
	t.Parallel()
	u, ctx, hook := start(t, servicetest.Options{NoWorker: true, NoCluster: true}), t.Context(), alertstest.StartHook(t)
	saved := u.destination("Hook", hook.Target())
	edit := service.DestinationInput{Name: "Renamed", Settings: saved.Settings, Revision: saved.Revision}
	_, err := u.Service.UpdateDestination(ctx, u.Admin, saved.ID, edit)
	require.NoError(t, err)
	_, err = u.Service.UpdateDestination(ctx, u.Admin, saved.ID, edit)
	assertFault(t, err, problem.Conflict, "revision")
	assert.NotRegexp(t, "secret-path|"+alertstest.SigningSecret, u.Dump(t))

	count, err := service.Reseal(ctx, u.Store, u.Keys)
	require.NoError(t, err)
	assert.Equal(t, 1, count)
	strange, err := secrets.ParseKeys(secrets.NewKey())
	require.NoError(t, err)
	_, err = service.Reseal(ctx, u.Store, strange)
	assert.ErrorContains(t, err, "Renamed")

	result, err := u.Service.TestDestination(ctx, u.Admin, saved.ID)
	require.NoError(t, err)
	assert.True(t, result.OK, result.Problem)
	assert.Equal(t, alerts.Test, hook.Await(t, 1).Kind)

	editor, stranger := u.Admin, u.Admin
	editor.Role, stranger.TeamID = service.Editor, "another"
	_, err = u.Service.TestDestination(ctx, editor, saved.ID)
	assert.Equal(t, problem.Forbidden, problem.CodeOf(err))
	assert.Equal(t, problem.NotFound, problem.CodeOf(u.Service.DeleteDestination(ctx, stranger, saved.ID)))
	assert.NoError(t, u.Service.DeleteDestination(ctx, u.Admin, saved.ID))
}

func TestOldRunsLetGoOfTheirFiles(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true}), t.Context()
	stop := u.StartWorker(t, jobs.WorkerOptions{UndoWindow: -1})
	const reject = "9,2024-05-01 10:00:00,1,too many\n"
	old := u.succeed(u.launch(u.newTable(testenv.TableName(t), orders(1, 3)+reject)))
	mending := u.succeed(u.launch(u.draft(service.DraftInput{DatasetID: old.DatasetID}, orders(4, 3)+reject)))
	u.draft(service.DraftInput{MendsRunID: mending.ID})
	u.record(`UPDATE runs SET finished_at = now() - interval '91 days', files_since = now() - interval '91 days'`)
	recent := u.succeed(u.launch(u.draft(service.DraftInput{DatasetID: old.DatasetID}, orders(10, 3)+reject)))
	u.record(`UPDATE runs SET finished_at = now() - interval '91 days'`) // the last is now as an upgrade finds it
	u.awaitStoredFiles(6)
	stop()

	u.StartWorker(t, jobs.WorkerOptions{})
	u.awaitStoredFiles(4)
	assert.False(t, u.Await(t, old.ID).CanMend)
	_, err := u.Service.Rejects(ctx, u.Admin, old.ID, service.RejectFilter{}, service.Paging{})
	assert.ErrorContains(t, err, "no longer kept")
	for _, kept := range []string{mending.ID, recent.ID} {
		rejects, err := u.Service.Rejects(ctx, u.Admin, kept, service.RejectFilter{}, service.Paging{})
		require.NoError(t, err)
		assert.Len(t, rejects.Items, 1)
	}
}
