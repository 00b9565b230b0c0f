package debezium_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/debezium"
	servers "decant/testenv/debezium"
)

// connectSaying scripts a Kafka Connect whose one task is in a state, and has confirmed a place in MySQL's log.
func connectSaying(t *testing.T, state, file string, position int64) servers.Connect {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/offsets") {
			fmt.Fprintf(w, `{"offsets": [{"offset": {"file": %q, "pos": %d}}]}`, file, position)
		} else {
			fmt.Fprintf(w, `{"connector": {"state": "RUNNING"}, "tasks": [{"state": %q}]}`, state)
		}
	}))
	t.Cleanup(server.Close)
	return servers.Connect{URL: server.URL}
}

func troublesOf(state connectors.CaptureState) (kinds []string) {
	for _, trouble := range state.Troubles {
		kinds = append(kinds, trouble.Kind)
	}
	return kinds
}

func TestASlotKeepsLogUntilPostgresGivesItUp(t *testing.T) {
	const segmentBytes = 16 << 20
	db := servers.StartPostgres(t, "max_slot_wal_keep_size=64MB")
	db.Grant(t)
	db.Run(t, "CREATE TABLE shop.kept (id int PRIMARY KEY)")
	db.Run(t, "SELECT pg_create_logical_replication_slot('decant_kept', 'pgoutput')")
	writeSegments := func(count int) {
		for range count {
			db.Run(t, "SELECT pg_logical_emit_message(true, 'test', ''), pg_switch_wal()")
		}
	}
	debezium.SetMuchLog(t, segmentBytes)
	capture := captureOf(t, debezium.Postgres(), db.Settings(connectSaying(t, "RUNNING", "", 0)), "shop.kept", "kept")
	state := capture.State(t.Context())
	assert.Empty(t, troublesOf(state))
	assert.True(t, state.Detached, "nobody reads the slot")

	writeSegments(3)
	state = capture.State(t.Context())
	require.Equal(t, []string{"log_retained"}, troublesOf(state))
	assert.Greater(t, *state.RetainedBytes, int64(2*segmentBytes))

	writeSegments(4)
	db.Run(t, "CHECKPOINT")
	assert.Equal(t, []string{"log_lost"}, troublesOf(capture.State(t.Context())))
	assert.ErrorContains(t, capture.Restart(t.Context()), "has given up the replication slot")
}

// testLostLog goes last on its server, whose log it deletes.
func testLostLog(t *testing.T, db servers.Database) {
	db.Run(t, "CREATE TABLE shop.logged (id int PRIMARY KEY); RESET BINARY LOGS AND GTIDS; INSERT INTO shop.logged VALUES (1)")
	var (
		file, unused string
		position     int64
	)
	require.NoError(t, db.QueryRowContext(t.Context(), "SHOW BINARY LOG STATUS").Scan(&file, &position, &unused, &unused, &unused))
	captureThatIs := func(state string) connectors.Capture {
		return captureOf(t, debezium.MySQL(), db.Settings(connectSaying(t, state, file, position)), "shop.logged", "logged")
	}
	paused, running := captureThatIs("PAUSED"), captureThatIs("RUNNING")
	assert.Equal(t, new(int64(0)), paused.State(t.Context()).BehindBytes)

	db.Run(t, "FLUSH BINARY LOGS; INSERT INTO shop.logged VALUES (2)")
	state := paused.State(t.Context())
	require.Equal(t, []string{"connector_paused"}, troublesOf(state))
	assert.Positive(t, *state.BehindBytes)

	db.Run(t, "PURGE BINARY LOGS TO 'binlog.000002'")
	assert.Equal(t, []string{"log_lost"}, troublesOf(paused.State(t.Context())))
	assert.ErrorContains(t, paused.Restart(t.Context()), "no longer has the log file "+file)
	assert.Empty(t, troublesOf(running.State(t.Context())), "it may be ahead of what it has confirmed")

	db.Run(t, "RESET BINARY LOGS AND GTIDS")
	assert.Equal(t, []string{"log_lost"}, troublesOf(paused.State(t.Context())), "a new file has the name")
}
