package debezium_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/debezium"
	"decant/problem"
	servers "decant/testenv/debezium"
)

// testConnectFaults scripts the answers that a real Kafka Connect does not give on demand.
func testConnectFaults(t *testing.T, db servers.Database) {
	db.Run(t, "CREATE TABLE shop.scripted (id int PRIMARY KEY)")
	scripted := func(t *testing.T, handler http.HandlerFunc, more ...string) connectors.Values {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return db.Settings(servers.Connect{URL: server.URL}, more...)
	}
	reply := func(w http.ResponseWriter, status int, body string) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}

	for want, handler := range map[string]http.HandlerFunc{
		"lacks the plugin":          func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "[]") },
		"not as Kafka Connect does": func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "<html>") },
		"credentials":               func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusUnauthorized, "") },
		"Debezium 1.9.7": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, http.StatusOK, `[{"class": "io.debezium.connector.postgresql.PostgresConnector", "version": "1.9.7"}]`)
		},
	} {
		checks := open(t, debezium.Postgres(), scripted(t, handler)).Test(t.Context(), connectors.Selection{})
		assert.Contains(t, connectortest.RequireFailureAt(t, checks, connectors.KafkaConnect).Detail, want)
	}

	t.Run("ErrorsRepeatThePassword", func(t *testing.T) {
		var sent atomic.Int32
		capture := captureOf(t, debezium.Postgres(), scripted(t, func(w http.ResponseWriter, r *http.Request) {
			// The password lies across the place at which a long message is cut.
			text := func(padding int) string { return strings.Repeat("x", padding) + servers.Password }
			switch {
			case r.Method == http.MethodGet:
				reply(w, http.StatusOK, fmt.Sprintf(`{"connector": {"state": "RUNNING"}, "tasks": [{"state": "FAILED", "trace": %q}]}`, "Outer\n\tat a.b\nCaused by: "+text(390)))
			case sent.Add(1) == 1:
				reply(w, http.StatusConflict, `{"error_code": 409, "message": "A rebalance is expected"}`)
			default:
				reply(w, http.StatusBadRequest, fmt.Sprintf(`{"error_code": 400, "message": %q}`, text(590)))
			}
		}), "shop.scripted", "owner")
		err := capture.Start(t.Context())
		assert.Equal(t, problem.Refused, problem.CodeOf(err))
		assert.EqualValues(t, 2, sent.Load(), "a rebalance is waited for")
		troubles := capture.State(t.Context()).Troubles
		require.NotEmpty(t, troubles)
		assert.Contains(t, troubles[0].Detail, "Outer\nxxx")
		assert.NotContains(t, fmt.Sprint(err, troubles), servers.Password[:6])
	})

	t.Run("AReferenceStandsForThePassword", func(t *testing.T) {
		configs := make(chan map[string]string, 1)
		handler := func(w http.ResponseWriter, r *http.Request) {
			var config map[string]string
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&config))
			configs <- config
			reply(w, http.StatusBadRequest, `{"error_code": 400}`)
		}
		require.Error(t, captureOf(t, debezium.Postgres(), scripted(t, handler, "db_password_reference", "${env:P}"), "shop.scripted", "owner").Start(t.Context()))
		config := <-configs
		assert.Equal(t, "${env:P}", config["database.password"])
		assert.NotContains(t, fmt.Sprint(config), servers.Password)

		db.Run(t, `CREATE ROLE "${env:P}" LOGIN PASSWORD 'long-enough'`)
		err := captureOf(t, debezium.Postgres(), scripted(t, handler, "db_user", "${env:P}", "db_password", "long-enough"), "shop.scripted", "owner").Start(t.Context())
		require.ErrorContains(t, err, "database.user")
		assert.Empty(t, configs, "a person's text would have named one of Connect's secrets")
	})
}
