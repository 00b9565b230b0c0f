package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest/trial"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func shopVisits(rows int) string {
	var text strings.Builder
	text.WriteString("shop,page,seconds,is_new\n")
	for i := range rows {
		fmt.Fprintf(&text, "s%d,p%d,%d.5,%t\n", i*7%11, i*5%13, i%90, i%3 == 0)
	}
	return text.String()
}

func TestATrialLeavesNoTableEvenAfterACrash(t *testing.T) {
	t.Parallel()
	u, client := start(t, servicetest.Options{}), pinotClient(t)
	draft := u.newTable(testenv.TableName(t), shopVisits(3000))
	_, err := u.Service.TryDraft(t.Context(), u.Admin, draft.ID)
	assertFault(t, err, problem.Invalid, "table.advice.queries")
	draft = u.edit(draft, func(spec *dataset.Spec) {
		spec.Table.Advice.Queries = []string{
			"SELECT page, AVG(seconds) FROM visits WHERE shop = 's3' GROUP BY page LIMIT 20",
			"SELECT page, shop FROM visits LIMIT 5", // other rows come first once they are sorted
			"SELECT noSuchFunction(page) FROM visits",
			"SELECT a.page FROM " + spec.Name + " a JOIN secrets b ON a.page = b.page",
		}
	})
	result, err := u.Service.TryDraft(t.Context(), u.Admin, draft.ID)
	require.NoError(t, err)
	require.Len(t, result.Queries, 4)
	assert.Greater(t, result.Queries[0].Gain(), 20.0)
	for i, want := range []trial.Verdict{trial.Equal, trial.Equal, trial.Uncompared, trial.Uncompared} {
		assert.Equal(t, want, result.Queries[i].Verdict, result.Queries[i])
	}
	assert.Contains(t, result.Queries[3].Note, "not run")

	var id trial.ID
	require.NoError(t, u.Store.Pool.QueryRow(t.Context(), `SELECT args->>'trial_id' FROM river_job WHERE kind = 'remove_trial'`).Scan(&id))
	areGone := func() bool {
		tables, err := client.Tables(t.Context())
		return err == nil && !strings.Contains(strings.Join(tables, " "), string(id))
	}
	assert.True(t, areGone())

	// A crash would leave this: the table, and the job that was recorded before it.
	left := u.review(draft).Report.Spec
	left.Name = id.Tables()[1]
	require.NoError(t, client.CreateTable(t.Context(), left.Schema(), left.TableConfig(), nil))
	_, err = u.Store.Pool.Exec(t.Context(), `UPDATE river_job SET state = 'available', scheduled_at = now() WHERE kind = 'remove_trial'`)
	require.NoError(t, err)
	assert.Eventually(t, areGone, servicetest.Patience, 200*time.Millisecond)
}

func TestADatasetIsAdvisedOnItsSavedQueries(t *testing.T) {
	t.Parallel()
	u := start(t, servicetest.Options{})
	id := u.succeed(u.launch(u.newTable(testenv.TableName(t), shopVisits(45_000)))).DatasetID
	advise := func(actor service.Actor, sql string, save bool) (service.DatasetAdvice, error) {
		return u.Service.AdviseDataset(t.Context(), actor, id, service.AdviceInput{SQL: sql, Save: save})
	}
	const totals = "SELECT shop, SUM(seconds) FROM v WHERE is_new = true GROUP BY shop"
	for range 2 {
		_, err := advise(u.Admin, totals+";", true)
		require.NoError(t, err)
	}
	_, err := advise(u.Admin, "SELECT FROM WHERE", true)
	assertFault(t, err, problem.Invalid, "sql")
	viewer := u.Admin
	viewer.Role = service.Viewer
	_, err = advise(viewer, totals, true)
	assert.Equal(t, problem.Forbidden, problem.CodeOf(err))

	advised, err := advise(viewer, "SELECT page FROM v WHERE seconds > 88", false)
	require.NoError(t, err)
	assert.EqualValues(t, 45_000, advised.Advice.Rows)
	require.Len(t, advised.Spec.Table.StarTrees, 1)
	assert.Equal(t, []string{"is_new", "shop"}, advised.Spec.Table.StarTrees[0].Dimensions)
	assert.InDelta(t, 2*11, advised.Advice.StarTrees[0].Records, 4)
	assert.Equal(t, "seconds", advised.Spec.Table.SortedColumn)
	assert.Empty(t, u.dataset(id).Spec.Table.StarTrees, "advice changes nothing")

	saved, err := u.Service.SavedQueries(t.Context(), viewer, id)
	require.NoError(t, err)
	require.Len(t, saved, 1)
	stranger := u.Admin
	stranger.TeamID = saved[0].ID
	assert.Equal(t, problem.NotFound, problem.CodeOf(u.Service.DeleteSavedQuery(t.Context(), stranger, id, saved[0].ID)))
	assert.NoError(t, u.Service.DeleteSavedQuery(t.Context(), u.Admin, id, saved[0].ID))
}
