package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/secrets"
	"decant/service"
	"decant/testenv"
)

// releasedKey is the one that testdata/released/record.sh gives the release.
const releasedKey = "0000000000000000000000000000000000000000000000000000000000000001"

func released(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join("testdata", "released", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func textOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func connectTo(t *testing.T, database string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func TestReleasedSpecsStoreTheSameRows(t *testing.T) {
	type stored struct {
		Columns []struct {
			Name, Type, Role string
			MultiValue       bool `json:"multi_value"`
		}
		TimeColumn string `json:"time_column"`
		Rows       [][]any
	}
	for _, spec := range released(t, "*/*.spec.*") {
		name, _, _ := strings.Cut(spec, ".spec.")
		want := decodeOutput[stored](t, 0, commandOutput{stdout: textOf(t, name+".want.json")})
		require.NotEmpty(t, want.Rows)
		got := runCommand(t, "inspect", filepath.Join(filepath.Dir(spec), "orders.csv"), "--spec", spec, "--json")
		assert.Equal(t, want, decodeOutput[stored](t, 0, got), spec)
	}
}

func TestWhatReleasesStoredStillOpens(t *testing.T) {
	t.Parallel()
	for _, dump := range released(t, "*/database.sql") {
		t.Run(filepath.Base(filepath.Dir(dump)), func(t *testing.T) {
			cluster, table, database, dir := testenv.Pinot(t), testenv.TableName(t), testenv.Database(t), t.TempDir()
			conn := connectTo(t, database)
			// The recording machine's clock may have been ahead of this one.
			_, err := conn.Exec(t.Context(), strings.ReplaceAll(textOf(t, dump), "released_orders", table)+"UPDATE public.river_job SET scheduled_at = now()")
			require.NoError(t, err)
			require.NoError(t, os.CopyFS(filepath.Join(dir, "files"), os.DirFS(filepath.Join(filepath.Dir(dump), "files"))))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "secret.key"), []byte(releasedKey), 0o600))

			shared := []string{"--database-url", database, "--data-dir", dir}
			web := startChild(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--controller", cluster.Controller, "--broker", cluster.Broker}, shared...)...)
			askServer[service.Session](web, http.MethodPost, "sessions", `{"email":"admin@example.com","password":"long enough"}`)
			assert.Equal(t, "Doubled", askServer[service.Page[service.NamedExpression]](web, http.MethodGet, "expressions", "").Items[0].Name)
			assert.Equal(t, "Lake", askServer[service.Page[service.Connection]](web, http.MethodGet, "connections", "").Items[0].Name)
			var id, sealed string
			require.NoError(t, conn.QueryRow(t.Context(), `SELECT id, secrets FROM public.connections`).Scan(&id, &sealed))
			keys, err := secrets.ParseKeys(releasedKey)
			require.NoError(t, err)
			plain, err := keys.Open(sealed, id)
			require.NoError(t, err)
			assert.Contains(t, string(plain), "a-secret")

			runs := askServer[service.Page[service.Run]](web, http.MethodGet, "runs", "").Items
			require.Len(t, runs, 2)
			queued, finished := runs[0], runs[1]
			assert.Equal(t, ingest.Receipt{Read: 3, Loaded: 2, Rejected: 1}, finished.Result.Receipt)
			assert.Len(t, askServer[service.Page[ingest.Reject]](web, http.MethodGet, "runs/"+finished.ID+"/rejects", "").Items, 1)

			worker := startChild(t, append([]string{"worker"}, shared...)...)
			assert.EqualValues(t, 1, web.awaitSuccess(queued.ID).Result.Receipt.Loaded)
			draft := askServer[service.Page[service.Draft]](web, http.MethodGet, "drafts", "").Items[0]
			last := web.awaitSuccess(askServer[service.Run](web, http.MethodPost, "drafts/"+draft.ID+"/launch", "").ID)
			assert.EqualValues(t, 2, last.Result.Receipt.Loaded)
			assert.Equal(t, finished.Result.Spec.Mapping.Stored(), last.Result.Spec.Mapping.Stored())
			worker.interrupt()
			web.interrupt()
		})
	}
}
