package service_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts"
	"decant/alerts/alertstest"
	"decant/dataset"
	"decant/jobs"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func TestASettingMadeOutsideIsToldUntilTheSpecHasIt(t *testing.T) {
	t.Parallel()
	u, table, hook := start(t, servicetest.Options{NoWorker: true}), testenv.TableName(t), alertstest.StartHook(t)
	u.StartWorker(t, jobs.WorkerOptions{Alerts: jobs.AlertOptions{Interval: 200 * time.Millisecond, DriftInterval: time.Second}})
	u.destination("Hook", hook.Target())
	draft := u.newTable(table, parcels)
	spec := u.review(draft).Report.Spec
	config := spec.TableConfig()
	config.Metadata.CustomConfigs, config.Overrides = nil, `{"query":{"timeoutMs":9000}}`
	require.NoError(t, pinotClient(t).CreateTable(t.Context(), spec.Schema(), config, nil))
	run, err := u.Service.AdoptTable(t.Context(), u.Admin, service.AdoptInput{ClusterID: draft.ClusterID, Table: table})
	require.NoError(t, err)
	id := u.succeed(run).DatasetID

	firing := hook.Await(t, 1)
	assert.Equal(t, alerts.ConfigDrift, firing.Kind)
	assert.Contains(t, string(firing.Body), "config.query.timeoutMs")
	u.succeed(u.applyChange(id, func(spec *dataset.Spec) { spec.Table.Overrides = `{"query":{"timeoutMs":9000}}` }))
	assert.Equal(t, alerts.Resolved, hook.Await(t, 2).Status)
}
