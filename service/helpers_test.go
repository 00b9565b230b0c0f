package service_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/pinot"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

// user works an App as its administrator, and fails the test at any error.
type user struct {
	*servicetest.App
	t *testing.T
}

func start(t *testing.T, options servicetest.Options) user {
	t.Helper()
	return user{servicetest.StartWith(t, options), t}
}

// orders returns a CSV file of n rows, numbered from first.
func orders(first, n int) string {
	var file strings.Builder
	file.WriteString("id,placed,amount\n")
	for id := first; id < first+n; id++ {
		fmt.Fprintf(&file, "%d,2024-05-%02d 10:00:00,%d\n", id, 1+id%28, id%90)
	}
	return file.String()
}

// draft starts a draft with one file for each content.
func (u user) draft(input service.DraftInput, contents ...string) service.Draft {
	u.t.Helper()
	draft, err := u.Service.CreateDraft(u.t.Context(), u.Admin, input)
	require.NoError(u.t, err)
	for _, content := range contents {
		_, err := u.Service.AddUpload(u.t.Context(), u.Admin, draft.ID, "orders.csv", strings.NewReader(content))
		require.NoError(u.t, err)
	}
	return u.reload(draft)
}

func (u user) reload(draft service.Draft) service.Draft {
	u.t.Helper()
	draft, err := u.Service.Draft(u.t.Context(), u.Admin, draft.ID)
	require.NoError(u.t, err)
	return draft
}

func (u user) tryEdit(draft service.Draft, choose func(*dataset.Spec)) (service.Draft, error) {
	return u.Service.EditDraft(u.t.Context(), u.Admin, draft.ID, 0, func(spec *dataset.Spec) error {
		choose(spec)
		return nil
	})
}

func (u user) edit(draft service.Draft, choose func(*dataset.Spec)) service.Draft {
	u.t.Helper()
	draft, err := u.tryEdit(draft, choose)
	require.NoError(u.t, err)
	return draft
}

func (u user) newTable(name string, contents ...string) service.Draft {
	u.t.Helper()
	return u.edit(u.draft(service.DraftInput{}, contents...), func(spec *dataset.Spec) { spec.Name = name })
}

func (u user) review(draft service.Draft) service.Review {
	u.t.Helper()
	review, err := u.Service.Review(u.t.Context(), u.Admin, draft.ID)
	require.NoError(u.t, err)
	return review
}

func (u user) launch(draft service.Draft) service.Run {
	u.t.Helper()
	run, err := u.Service.Launch(u.t.Context(), u.Admin, draft.ID, service.LaunchInput{})
	require.NoError(u.t, err)
	return run
}

func (u user) succeed(run service.Run) service.RunDetail {
	u.t.Helper()
	finished := u.Await(u.t, run.ID)
	require.Equal(u.t, service.Succeeded, finished.State, "%v", finished.Error)
	return finished
}

func (u user) dataset(id string) service.Dataset {
	u.t.Helper()
	found, err := u.Service.Dataset(u.t.Context(), u.Admin, id)
	require.NoError(u.t, err)
	return found
}

func (u user) awaitGone(datasetID string) {
	u.t.Helper()
	require.Eventually(u.t, func() bool {
		_, err := u.Service.Dataset(u.t.Context(), u.Admin, datasetID)
		return problem.CodeOf(err) == problem.NotFound
	}, servicetest.Patience, 25*time.Millisecond)
}

func (u user) awaitStoredFiles(want int) {
	u.t.Helper()
	assert.EventuallyWithT(u.t, func(t *assert.CollectT) {
		var files []string
		assert.NoError(t, filepath.WalkDir(u.DataDir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, path)
			}
			return err
		}))
		assert.Len(t, files, want)
	}, servicetest.Patience, 25*time.Millisecond)
}

func pinotClient(t *testing.T) *pinot.Client {
	t.Helper()
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func countRows(t *testing.T, table string) string {
	t.Helper()
	result, err := pinotClient(t).Query(t.Context(), "SELECT COUNT(*) FROM "+pinot.Quote(table))
	require.NoError(t, err)
	return result.Rows[0][0].Text
}

// assertFault checks that err is a problem with this code, and with a fault at field.
func assertFault(t *testing.T, err error, code problem.Code, field string) {
	t.Helper()
	var fields []string
	for _, fault := range problem.All(err) {
		fields = append(fields, fault.Field)
	}
	assert.Equal(t, code, problem.CodeOf(err), "%v", err)
	assert.Contains(t, fields, field, "%v", err)
}
