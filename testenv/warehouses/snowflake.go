package warehouses

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/connectors"
)

//go:embed snowflake.py
var snowflakeLauncher string

// Snowflake starts fakesnow with the schema SHOP.PUBLIC. The secret among its Values is "password".
func Snowflake(t testing.TB) *Warehouse {
	t.Helper()
	address := launch(t, "fakesnow-0.12.1", snowflakeLauncher, 1)[0]
	w, password, proxy := &Warehouse{Schema: "SHOP.PUBLIC"}, rand.Text(), proxyTo(address)

	front := http.NewServeMux()
	front.Handle("/", proxy)
	front.HandleFunc("/session/v1/login-request", func(out http.ResponseWriter, request *http.Request) {
		var login struct{ Data struct{ Password string } }
		body, err := io.ReadAll(request.Body)
		if err != nil || json.Unmarshal(body, &login) != nil || login.Data.Password != password {
			w.refused.Add(1)
			answer(out, http.StatusOK, `{"success": false, "code": "390100", "message": "Incorrect username or password was specified."}`)
			return
		}
		// fakesnow keeps its casts in the session's database, so every session gets one.
		if !request.URL.Query().Has("databaseName") {
			request.URL.RawQuery += "&databaseName=SHOP&schemaName=PUBLIC"
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(out, request)
	})
	server := httptest.NewServer(front)
	t.Cleanup(server.Close)
	w.Values = connectors.Values{"account": "test", "user": "DECANT", "auth": "password", "password": password, "endpoint": server.URL}
	w.WrongValues = connectors.Join(w.Values, connectors.Values{"password": rand.Text()})

	var session struct{ Data struct{ Token string } }
	post(t, "http://"+address+"/session/v1/login-request?databaseName=SHOP&schemaName=PUBLIC", "",
		json.RawMessage(`{"data": {"SESSION_PARAMETERS": {}}}`), &session)
	w.exec = func(t testing.TB, statement string) {
		t.Helper()
		var reply struct {
			Success bool
			Message string
		}
		post(t, "http://"+address+"/queries/v1/query-request", `Snowflake Token="`+session.Data.Token+`"`, map[string]string{"sqlText": statement}, &reply)
		require.True(t, reply.Success, "%s: %s", statement, reply.Message)
	}
	return w
}
