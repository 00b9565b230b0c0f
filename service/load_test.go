package service_test

import (
	"bytes"
	"encoding/csv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/problem"
	"decant/sample"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func TestSampleLoadsOnceDespiteManyClicks(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	draft := u.draft(service.DraftInput{})
	_, err := u.Service.AddSample(ctx, u.Admin, draft.ID)
	require.NoError(t, err)
	review := u.review(draft)
	require.True(t, review.Ready, "the sample needs no typing: %v", review.Problems)
	assert.Contains(t, string(review.Schema), `"schemaName": "wine_orders`)
	assert.Equal(t, "Ordered_At", review.Report.TimeColumn)
	types := map[string]batch.Type{}
	for _, column := range review.Report.Columns {
		types[column.Source] = column.Type
	}
	assert.Equal(t, batch.String, types["Postcode"])
	assert.Equal(t, batch.Boolean, types["Gift"])
	assert.True(t, types["Total"].IsNumber())

	u.edit(draft, func(spec *dataset.Spec) { spec.Name = table })
	runs := make([]service.Run, 4)
	var clicks sync.WaitGroup
	for i := range runs {
		clicks.Go(func() {
			var err error
			runs[i], err = u.Service.Launch(ctx, u.Admin, draft.ID, service.LaunchInput{})
			assert.NoError(t, err)
		})
	}
	clicks.Wait()
	for _, run := range runs {
		require.Equal(t, runs[0].ID, run.ID)
	}
	run := u.succeed(runs[0])
	assert.Equal(t, ingest.Receipt{Read: sample.Rows, Loaded: sample.Rows}, run.Result.Receipt)
	assert.True(t, run.Result.Verified)
	assert.Empty(t, run.Result.Changes)
	assert.Equal(t, "5000", countRows(t, table))

	rows, err := u.Service.FirstRows(ctx, u.Admin, run.ID, 3)
	require.NoError(t, err)
	assert.Equal(t, review.Report.Rows[:3], rows.Rows, "Pinot stores what the preview showed")
	_, err = u.tryEdit(draft, func(*dataset.Spec) {})
	assertFault(t, err, problem.Conflict, "")
	_, err = u.Service.CancelRun(ctx, u.Admin, run.ID)
	assertFault(t, err, problem.Conflict, "")
	assertFault(t, u.Service.DeleteCluster(ctx, u.Admin, draft.ClusterID), problem.Conflict, "")
	assertFault(t, u.review(u.newTable(strings.ToUpper(table), orders(1, 3))).Problems, problem.Conflict, "name")
}

func TestAddedFilesLoadInTurnAndOnlyAgainDoubles(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	id := u.succeed(u.launch(u.newTable(table, orders(1, 10)))).DatasetID

	mixed := u.draft(service.DraftInput{DatasetID: id}, orders(1, 10), orders(11, 5))
	assert.Equal(t, []string{"orders.csv"}, u.review(mixed).AlreadyLoaded)
	_, err := u.tryEdit(mixed, func(spec *dataset.Spec) { spec.Name = "other" })
	assertFault(t, err, problem.Invalid, "name")
	repeat := u.draft(service.DraftInput{DatasetID: id}, orders(1, 10))

	queued := u.launch(mixed)
	behind, err := u.Service.Launch(ctx, u.Admin, repeat.ID, service.LaunchInput{Again: true})
	require.NoError(t, err)
	second, third := u.succeed(queued), u.succeed(behind)
	assert.Equal(t, []string{"orders.csv"}, second.Result.AlreadyLoaded)
	assert.EqualValues(t, 5, second.Result.Receipt.Loaded)
	assert.EqualValues(t, 10, third.Result.Receipt.Loaded)
	assert.False(t, third.StartedAt.Before(*second.FinishedAt), "runs of one dataset never overlap")
	assert.Equal(t, "25", countRows(t, table))
	assert.EqualValues(t, 25, u.dataset(id).Rows)

	page, err := u.Service.Runs(ctx, u.Admin, id, service.Paging{Limit: 2})
	require.NoError(t, err)
	rest, err := u.Service.Runs(ctx, u.Admin, id, service.Paging{Limit: 2, Cursor: page.NextCursor})
	require.NoError(t, err)
	assert.Equal(t, []int{3, 2, 1}, []int{page.Items[0].Number, page.Items[1].Number, rest.Items[0].Number})
	assert.Empty(t, rest.NextCursor)
}

func TestMendedMappingLoadsJustTheRejectsAndServesLaterFiles(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	file := orders(1, 100) + "101,2024-05-01 10:00:00,tbc\n102,2024-05-01 10:00:00,=1+1\n103,2024-05-01 10:00:00,tbc\n"
	first := u.succeed(u.launch(u.edit(u.newTable(table, file), func(spec *dataset.Spec) {
		spec.Mapping.Set(dataset.Column{Source: "amount", Type: batch.Long})
	})))
	require.Equal(t, ingest.Receipt{Read: 103, Loaded: 100, Rejected: 3}, first.Result.Receipt)
	require.True(t, first.CanMend)

	group := service.RejectFilter{Column: first.Result.RejectCauses[0].Column, Cause: first.Result.RejectCauses[0].Cause}
	page, err := u.Service.Rejects(ctx, u.Admin, first.ID, group, service.Paging{Limit: 2})
	require.NoError(t, err)
	rest, err := u.Service.Rejects(ctx, u.Admin, first.ID, group, service.Paging{Cursor: page.NextCursor})
	require.NoError(t, err)
	assert.Equal(t, []int64{102, 103, 104}, []int64{page.Items[0].Line, page.Items[1].Line, rest.Items[0].Line})
	other, err := u.Service.Rejects(ctx, u.Admin, first.ID, service.RejectFilter{Column: "id"}, service.Paging{})
	require.NoError(t, err)
	assert.Empty(t, other.Items)
	_, err = u.Service.Rejects(ctx, u.Admin, first.ID, group, service.Paging{Cursor: "3"})
	assertFault(t, err, problem.Invalid, "cursor")
	var download bytes.Buffer
	require.NoError(t, u.Service.WriteRejects(ctx, u.Admin, first.ID, service.RejectFilter{}, &download))
	records, err := csv.NewReader(&download).ReadAll()
	require.NoError(t, err)
	assert.Len(t, records, 1+3)

	mend := u.draft(service.DraftInput{MendsRunID: first.ID})
	assert.Equal(t, mend.ID, u.draft(service.DraftInput{MendsRunID: first.ID}).ID)
	assertFault(t, u.review(mend).Problems, problem.Invalid, "mapping")
	_, err = u.tryEdit(mend, func(spec *dataset.Spec) { spec.Mapping.Columns[2].Type = batch.Double })
	assertFault(t, err, problem.Invalid, "mapping.columns[2].type")
	u.edit(mend, func(spec *dataset.Spec) { spec.Mapping.Columns[2].NullValues = []string{"tbc"} })
	want := ingest.Receipt{Read: 3, Loaded: 2, Rejected: 1}
	assert.Equal(t, want, u.review(mend).Report.Receipt)
	second := u.succeed(u.launch(mend))
	assert.Equal(t, want, second.Result.Receipt)
	assert.Equal(t, "102", countRows(t, table))
	_, err = u.Service.CreateDraft(ctx, u.Admin, service.DraftInput{MendsRunID: first.ID})
	assertFault(t, err, problem.Conflict, "")

	later := u.succeed(u.launch(u.draft(service.DraftInput{DatasetID: first.DatasetID}, orders(200, 2)+"202,2024-05-01 10:00:00,tbc\n")))
	assert.Equal(t, ingest.Receipt{Read: 3, Loaded: 3}, later.Result.Receipt)
	versions, err := u.Service.SpecVersions(ctx, u.Admin, first.DatasetID, service.Paging{})
	require.NoError(t, err)
	resolved := versions.Items[len(versions.Items)-first.Result.SpecVersion]
	assert.Empty(t, resolved.Spec.Mapping.Columns[2].NullValues, "an earlier version never changes")

	_, err = u.Service.DeleteDataset(ctx, u.Admin, first.DatasetID, service.DeleteOptions{})
	require.NoError(t, err)
	u.awaitGone(first.DatasetID)
	u.awaitStoredFiles(0)
	_, err = pinotClient(t).Table(ctx, table)
	assertFault(t, err, problem.NotFound, "")
}

func TestFailedFirstRunCanBeRetriedAndGoBackToItsDraft(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u, ctx := start(t, servicetest.Options{}), t.Context()
	draft := u.edit(u.newTable(table, orders(1, 20)+"21,2024-05-01 10:00:00,lots\n"), func(spec *dataset.Spec) {
		spec.Mapping.MaxRejected = "0"
		spec.Mapping.Set(dataset.Column{Source: "amount", Name: "bottles", Type: batch.Long})
	})
	failed := u.Await(t, u.launch(draft).ID)
	require.Equal(t, service.Failed, failed.State)
	assert.Equal(t, problem.OverBudget, failed.Error.Code)
	assert.EqualValues(t, 1, failed.Result.StoredRejects)
	assert.False(t, failed.CanMend)
	_, err := u.Service.CreateDraft(ctx, u.Admin, service.DraftInput{DatasetID: failed.DatasetID})
	assertFault(t, err, problem.Conflict, "")

	retry, err := u.Service.RetryRun(ctx, u.Admin, failed.ID)
	require.NoError(t, err)
	twice, err := u.Service.RetryRun(ctx, u.Admin, failed.ID)
	require.NoError(t, err)
	assert.Equal(t, retry.ID, twice.ID)
	require.True(t, u.Await(t, retry.ID).CanReopen)

	back, err := u.Service.ReopenRun(ctx, u.Admin, retry.ID)
	require.NoError(t, err)
	assert.Equal(t, draft.Spec, back.Spec)
	assert.Equal(t, draft.Uploads, back.Uploads)
	u.awaitGone(failed.DatasetID)
	u.succeed(u.launch(u.edit(back, func(spec *dataset.Spec) { spec.Mapping.Columns[0].Type = batch.String })))
	assert.Equal(t, "21", countRows(t, table))
}

func TestResultTellsWhatTheRestOfTheFileChanged(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	u := start(t, servicetest.Options{})
	draft := u.newTable(table, orders(1, 200_000)+"200001,2024-05-01 10:00:00,2.5\n")
	require.True(t, u.review(draft).Report.Sampled)
	run := u.succeed(u.launch(draft))
	require.Len(t, run.Result.Changes, 1)
	assert.Contains(t, run.Result.Changes[0], "Column amount is DOUBLE, not")
}
