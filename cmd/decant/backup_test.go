package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts/alertstest"
	"decant/ingest"
	"decant/pinot"
	"decant/service"
	"decant/testenv"
	"decant/testenv/emulator"
)

func (c *childProcess) addDestination(hook *alertstest.Hook) string {
	return askServer[service.Destination](c, http.MethodPost, "alert-destinations", fmt.Sprintf(
		`{"name":"Hook","settings":{"channel":"webhook"},"secrets":{"url":%q,"signing_secret":%q}}`, hook.URL, alertstest.SigningSecret)).ID
}

// The steps are those of docs/operations.md.
func TestABackupOfARunningServerRestores(t *testing.T) {
	t.Parallel()
	tools := filepath.Dir(emulator.Program(t, "postgres-tools-17", "pg_dump"))
	tool := func(name string, args ...string) {
		output, err := exec.CommandContext(t.Context(), filepath.Join(tools, name), args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	cluster, table, hook := testenv.Pinot(t), testenv.TableName(t), alertstest.StartHook(t)
	up := func(database, dir string) *childProcess {
		return startChild(t, "up", "--listen", "127.0.0.1:0", "--database-url", database, "--data-dir", dir, "--controller", cluster.Controller, "--broker", cluster.Broker)
	}
	database, dir := testenv.Database(t), t.TempDir()
	first := up(database, dir)
	const ann = `"email":"ann@example.com","password":"long enough"`
	askServer[service.Session](first, http.MethodPost, "setup", fmt.Sprintf(`{"token":%q,"name":"Ann",%s}`, first.awaitLine("/setup?token="), ann))
	destination, run := first.addDestination(hook), first.awaitSuccess(first.launch(table))
	draft := "drafts/" + askServer[service.Draft](first, http.MethodPost, "drafts", fmt.Sprintf(`{"dataset_id":%q}`, run.DatasetID)).ID
	askServer[service.Page[service.Upload]](first, http.MethodPost, draft+"/uploads?name=b.csv", "name,n\nBarbara,4\n")

	dump, copied := filepath.Join(t.TempDir(), "decant.dump"), t.TempDir()
	tool("pg_dump", "--format=custom", "--file", dump, database)
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	require.NoError(t, os.Chmod(filepath.Join(copied, "secret.key"), 0o600))
	// Pinot is now ahead of the backup.
	first.awaitSuccess(askServer[service.Run](first, http.MethodPost, draft+"/launch", "").ID)
	first.interrupt()
	require.NoError(t, os.RemoveAll(dir))

	restored := testenv.Database(t)
	tool("pg_restore", "--no-owner", "--single-transaction", "--dbname", restored, dump)
	second := up(restored, copied)
	askServer[service.Session](second, http.MethodPost, "sessions", "{"+ann+"}")
	assert.True(t, askServer[service.SendResult](second, http.MethodPost, "alert-destinations/"+destination+"/test", "").OK, "the secrets open")
	assert.Len(t, askServer[service.Page[ingest.Reject]](second, http.MethodGet, "runs/"+run.ID+"/rejects", "").Items, 1)
	second.awaitSuccess(askServer[service.Run](second, http.MethodPost, draft+"/launch", "").ID)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	defer client.Close()
	counted, err := client.Query(t.Context(), "SELECT COUNT(*) FROM "+pinot.Quote(table))
	require.NoError(t, err)
	assert.Equal(t, "3", counted.Rows[0][0].Text, "the file that was loaded after the backup is not doubled")
	second.interrupt()
}
