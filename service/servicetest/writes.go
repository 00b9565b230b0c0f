package servicetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/service"
)

// OpenForWrites creates a Write API dataset from a Spec, which names the table, and sample rows. It needs a worker, and
// returns the dataset's id.
func (a *App) OpenForWrites(t testing.TB, spec dataset.Spec, sample string) string {
	t.Helper()
	draft, err := a.Service.CreateDraft(t.Context(), a.Admin, service.DraftInput{})
	require.NoError(t, err)
	spec.Writes.Enabled = true
	_, err = a.Service.UpdateDraft(t.Context(), a.Admin, draft.ID, service.DraftChange{Revision: draft.Revision, Spec: &spec})
	require.NoError(t, err)
	_, err = a.Service.AddUpload(t.Context(), a.Admin, draft.ID, "sample", strings.NewReader(sample))
	require.NoError(t, err)
	run, err := a.Service.Launch(t.Context(), a.Admin, draft.ID, service.LaunchInput{})
	require.NoError(t, err)
	finished := a.Await(t, run.ID)
	require.Equal(t, service.Succeeded, finished.State, "%v", finished.Error)
	return run.DatasetID
}
