package pages

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

const datasets, runsEach = 1000, 100

func datasetID(d int) string { return fmt.Sprintf("0d%04d", d) }

func runID(d, number int) string { return fmt.Sprintf("0r%03d%04d", number, d) }

// seed loads one file of 20 columns for real, and copies the records of that load, so that each Spec and result has
// its true size. The copies have no tables, which the list of datasets finds out by asking Pinot.
func seed(b *testing.B, app *servicetest.App) {
	ctx := b.Context()
	var file strings.Builder
	file.WriteString("placed")
	for column := range 19 {
		fmt.Fprintf(&file, ",column_%d", column)
	}
	for row := range 100 {
		fmt.Fprintf(&file, "\n2024-05-01 10:00:00%s%s", strings.Repeat(fmt.Sprintf(",%d", row), 10), strings.Repeat(fmt.Sprintf(",text %d", row%7), 9))
	}
	draft, err := app.Service.CreateDraft(ctx, app.Admin, service.DraftInput{})
	require.NoError(b, err)
	_, err = app.Service.AddUpload(ctx, app.Admin, draft.ID, testenv.TableName(b)+".csv", strings.NewReader(file.String()))
	require.NoError(b, err)
	run, err := app.Service.Launch(ctx, app.Admin, draft.ID, service.LaunchInput{})
	require.NoError(b, err)
	require.Equal(b, service.Succeeded, app.Await(b, run.ID).State)

	_, err = app.Store.Pool.Exec(ctx, fmt.Sprintf(`
		CREATE TEMPORARY TABLE copies AS SELECT '0d' || lpad(d::text, 4, '0') AS copy, lpad(d::text, 4, '0') AS digits FROM generate_series(1, %d) d;
		INSERT INTO datasets (id, team_id, cluster_id, name, connector, state, loaded, rows, spec_version, created_by)
			SELECT copy, team_id, cluster_id, name || digits, connector, state, loaded, rows, spec_version, created_by FROM datasets, copies;
		INSERT INTO spec_versions (dataset_id, version, spec, created_by) SELECT copy, version, spec, created_by FROM spec_versions, copies;
		INSERT INTO runs (id, origin_id, team_id, dataset_id, number, kind, state, spec_version, previewed, again, keep_table, job_id, attempt,
				progress, result, created_by, started_at, finished_at)
			SELECT made, made, team_id, copy, n, kind, state, spec_version, previewed, again, keep_table, job_id, attempt,
				progress, result, created_by, started_at, finished_at
			FROM runs, copies, generate_series(1, %d) n, concat('0r', lpad(n::text, 3, '0'), digits) made ORDER BY made;
		ANALYZE`, datasets, runsEach))
	require.NoError(b, err)
}
