package service_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

const parcels = "sent_at,code,pieces\n2024-03-01T10:00:00Z,a,1\n2024-03-02T10:00:00Z,b,\n2024-03-02T11:00:00Z,007,5\n"

func (u user) planChange(id string, edit func(*dataset.Spec)) (service.ChangeInput, service.ChangePlan) {
	u.t.Helper()
	input := service.ChangeInput{Spec: u.dataset(id).Spec}
	edit(&input.Spec)
	plan, err := u.Service.PlanChange(u.t.Context(), u.Admin, id, input)
	require.NoError(u.t, err)
	return input, plan
}

func (u user) applyChange(id string, edit func(*dataset.Spec)) service.Run {
	u.t.Helper()
	input, _ := u.planChange(id, edit)
	input.Rebuild, input.Overwrite = true, true
	run, err := u.Service.ApplyChange(u.t.Context(), u.Admin, id, input)
	require.NoError(u.t, err)
	return run
}

func columnOf(spec *dataset.Spec, name string) *dataset.Column {
	for i := range spec.Mapping.Columns {
		if spec.Mapping.Columns[i].Name == name {
			return &spec.Mapping.Columns[i]
		}
	}
	return nil
}

func TestR56APlanSaysWhatEachChangeNeedsAndARebuildKeepsEveryRow(t *testing.T) {
	t.Parallel()
	u, client, table := start(t, servicetest.Options{}), pinotClient(t), testenv.TableName(t)
	draft := u.edit(u.newTable(table, parcels), func(spec *dataset.Spec) { spec.Mapping.Set(dataset.Column{Source: "pieces", Type: batch.Int}) })
	id := u.succeed(u.launch(draft)).DatasetID
	_, plan := u.planChange(id, func(*dataset.Spec) {})
	require.Equal(t, []int{0, 0, 0}, []int{len(plan.Steps), len(plan.Outside), len(plan.Problems)}, "%+v", plan.Plan)

	failed := u.Await(t, u.applyChange(id, func(spec *dataset.Spec) { columnOf(spec, "code").Type = batch.Long }).ID)
	require.NotNil(t, failed.Error)
	assert.Contains(t, failed.Error.Message, "cannot hold as it is")
	assert.Equal(t, "3", countRows(t, table))

	change := func(spec *dataset.Spec) {
		columnOf(spec, "pieces").Type = batch.Long
		code := columnOf(spec, "code")
		code.Source, code.Name = code.Field(), "label"
		spec.Table.RenameColumn("code", "label")
		spec.Table.RetentionDays = 36_000
		spec.Table.SetIndex(dataset.BloomIndex, "pieces", true)
	}
	input, plan := u.planChange(id, change)
	require.True(t, plan.Ready, "%v", plan.Problems)
	effects := map[string]dataset.Effect{}
	for _, step := range plan.Steps {
		effects[step.Summary] = step.Effect
	}
	assert.Equal(t, map[string]dataset.Effect{
		"Change pieces from INT to LONG": dataset.Rebuild, "Rename the column code to label": dataset.Rebuild,
		"Keep rows for 36000 days": dataset.AtOnce, "Add the Bloom filter on pieces": dataset.Reload,
	}, effects)
	assert.Contains(t, plan.Naming, "keeps the name "+table)
	_, err := u.Service.ApplyChange(t.Context(), u.Admin, id, input)
	assertFault(t, err, problem.Invalid, "rebuild")

	rebuilt := u.succeed(u.applyChange(id, change))
	answer, err := client.Query(t.Context(), `SELECT label, pieces FROM `+table+` WHERE pieces IS NOT NULL ORDER BY pieces`)
	require.NoError(t, err)
	assert.Equal(t, []string{"STRING", "LONG"}, answer.Types)
	assert.Equal(t, [][]pinot.Value{{{Text: "a"}, {Text: "1"}}, {{Text: "007"}, {Text: "5"}}}, answer.Rows)
	_, err = client.Table(t.Context(), ingest.StandIn(table))
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))
	assert.Len(t, u.review(u.draft(service.DraftInput{DatasetID: id}, parcels)).AlreadyLoaded, 1, "the table still knows its files")
	compared, err := u.Service.CompareSpecs(t.Context(), u.Admin, id, plan.SpecVersion, rebuilt.SpecVersion)
	require.NoError(t, err)
	assert.Contains(t, compared.Changes, "Change pieces from INT to LONG")
	assert.Contains(t, compared.Diff, "+  retention_days: 36000")
}

func TestAnAdoptedTableKeepsWhatWasSetOutside(t *testing.T) {
	t.Parallel()
	u, client, table, renamed := start(t, servicetest.Options{}), pinotClient(t), testenv.TableName(t), testenv.TableName(t)
	draft := u.newTable(table, parcels)
	spec := u.review(draft).Report.Spec
	config := spec.TableConfig()
	config.Metadata.CustomConfigs, config.Overrides = map[string]string{"team": "post"}, `{"query":{"timeoutMs":9000}}`
	require.NoError(t, client.CreateTable(t.Context(), spec.Schema(), config, nil))
	adopt := service.AdoptInput{ClusterID: draft.ClusterID, Table: table}
	run, err := u.Service.AdoptTable(t.Context(), u.Admin, adopt)
	require.NoError(t, err)
	id := u.succeed(run).DatasetID
	_, err = u.Service.AdoptTable(t.Context(), u.Admin, adopt)
	assertFault(t, err, problem.Conflict, "table")
	u.succeed(u.launch(u.draft(service.DraftInput{DatasetID: id}, parcels)))
	outside := []pinot.Difference{{Path: "config.metadata.customConfigs.team", Actual: `"post"`}, {Path: "config.query.timeoutMs", Actual: "9000"}}

	input, plan := u.planChange(id, func(spec *dataset.Spec) { spec.Table.Overrides = `{"query":{"timeoutMs":5000}}` })
	require.True(t, plan.Collides(), "%+v", plan.Plan)
	_, err = u.Service.ApplyChange(t.Context(), u.Admin, id, input)
	assertFault(t, err, problem.Conflict, "overwrite")

	u.succeed(u.applyChange(id, func(spec *dataset.Spec) {
		spec.Mapping.Columns = append(spec.Mapping.Columns, dataset.Column{Name: "note", Type: batch.String})
		spec.Table.SetIndex(dataset.RangeIndex, "pieces", true)
	}))
	answer, err := client.Query(t.Context(), `SELECT note FROM `+table+` WHERE pieces > 2`)
	require.NoError(t, err)
	assert.Len(t, answer.Rows, 1)
	assert.Zero(t, answer.Cost.FilterValues, "the servers have built the index")

	u.succeed(u.applyChange(id, func(spec *dataset.Spec) { spec.Name = renamed }))
	assert.Equal(t, []string{renamed, "3", "3"}, []string{u.dataset(id).Name, countRows(t, table), countRows(t, renamed)})
	found, err := u.Service.OutsideChanges(t.Context(), u.Admin, id)
	require.NoError(t, err)
	assert.Equal(t, outside, found)
}

func TestWritesOutlastARebuild(t *testing.T) {
	t.Parallel()
	u, table := start(t, servicetest.Options{}), testenv.TableName(t)
	const row = `{"code":"a","pieces":2}`
	id := u.OpenForWrites(t, dataset.Spec{Name: table, Mapping: dataset.Mapping{AddFields: true, Columns: []dataset.Column{{Name: "pieces", Type: batch.Int}}}}, row)
	_, plan := u.planChange(id, func(spec *dataset.Spec) { columnOf(spec, "pieces").Type = batch.String })
	assert.Contains(t, plan.Problems.Error(), "Add a column that reads the same field")
	var written int64
	write := func() {
		_, err := u.Service.WriteRows(t.Context(), u.Admin, id, service.WriteInput{Body: strings.NewReader(row), Length: -1, MediaType: "application/json"})
		require.NoError(t, err)
		written++
	}
	published := func() bool { return u.dataset(id).Rows == written }
	write()
	require.Eventually(t, published, servicetest.Patience, 100*time.Millisecond)
	run := u.applyChange(id, func(spec *dataset.Spec) { columnOf(spec, "pieces").Type = batch.Long })
	u.AwaitUntil(t, run.ID, func(run service.RunDetail) bool {
		write()
		return run.State == service.Succeeded
	})
	require.Eventually(t, published, servicetest.Patience, 100*time.Millisecond)
	assert.Eventually(t, func() bool {
		answer, err := pinotClient(t).Query(t.Context(), "SELECT COUNT(*) FROM "+table+" WHERE pieces = 2")
		return err == nil && answer.Cost.Rows == written
	}, servicetest.Patience, 200*time.Millisecond)
}
