package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/service"
	"decant/testenv"
)

func TestConnectionsReachNeitherTheDatabaseNorADeniedNetwork(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(testenv.Database(t))
	require.NoError(t, err)
	denied := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the denied server was reached") }))
	defer denied.Close()
	web := startChild(t, "serve", "--listen", "127.0.0.1:0", "--database-url", database.String(), "--data-dir", t.TempDir(), "--deny-networks", "loopback")
	defer web.interrupt()

	for want, address := range map[string]string{"Decant's own database": database.Host, "in a denied network": denied.Listener.Addr().String()} {
		for kind, settings := range map[string]string{
			"s3":    `{"auth": "public", "bucket": "data", "endpoint": "http://` + address + `"}`,
			"kafka": `{"brokers": "` + address + `"}`,
		} {
			created := askServer[service.Connection](web, http.MethodPost, "connections", fmt.Sprintf(`{"kind": %q, "name": %q, "settings": %s}`, kind, kind+want, settings))
			failure, failed := connectors.FirstFailure(askServer[service.ConnectionStatus](web, http.MethodPost, "connections/"+created.ID+"/test", "{}").Checks)
			require.True(t, failed)
			assert.Contains(t, failure.Detail, want, kind)
		}
	}
}
