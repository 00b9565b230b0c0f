package endtoend

import (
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
	"decant/dataset"
	"decant/manifest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/store"
	servers "decant/testenv/debezium"
)

// The database is real. Kafka Connect is scripted, since it is only asked for its connectors' names.
func TestAConnectionCannotLeaveItsSlotOrConnectorBehind(t *testing.T) {
	t.Parallel()
	db, s := servers.StartPostgres(t), startWith(t, servicetest.Options{NoWorker: true})
	db.Run(t, "CREATE DATABASE other")
	connectWith := func(name *atomic.Value) servers.Connect {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `["theirs", "%v"]`, name.Load()) }))
		t.Cleanup(server.Close)
		return servers.Connect{URL: server.URL}
	}
	var running atomic.Value
	connect := connectWith(&running)
	id := s.connect(db.Kind, db.Settings(connect))
	name := "decant_" + strings.ToLower(strings.ReplaceAll(s.insertDataset(id), "-", ""))
	running.Store(name)
	db.Run(t, "SELECT pg_create_logical_replication_slot('"+name+"', 'pgoutput')")
	move := func(changes ...string) error {
		_, err := s.Service.UpdateConnection(t.Context(), s.Admin, id, service.ConnectionInput{Settings: db.Settings(connect, changes...)})
		return err
	}

	_, closedPort, _ := strings.Cut(connectortest.ClosedAddress(t), ":")
	for want, changes := range map[string][]string{
		"leave the replication slot " + name + " behind":                                    {"db_name", "other"},
		"leave the replication slot " + name + " and the connector " + name + " behind":     {"capture", "existing", "topic_prefix", "shop"},
		"leave the connector " + name + " behind":                                           {"connect_url", connectWith(new(atomic.Value)).URL},
		"could not look for with the new settings. The database at 127.0.0.1:" + closedPort: {"db_port", closedPort},
	} {
		err := move(changes...)
		require.ErrorContains(t, err, want)
		assert.Equal(t, problem.Conflict, problem.CodeOf(err))
		assert.Equal(t, connectors.Field(changes[0]), problem.All(err)[0].Field)
	}
	_, err := s.Service.RotateSecrets(t.Context(), s.Admin, id, connectors.Values{"db_name": "other", "db_password": servers.Password})
	require.ErrorContains(t, err, "behind")
	document, err := manifest.Parse("decant.yaml", fmt.Appendf(nil, `connections: [{name: Source, kind: postgres-cdc, settings: {db_host: 127.0.0.1, db_port: %q, db_name: other,
  db_user: capturer, db_password: "${PASSWORD}", db_tls: none, connect_url: %q, brokers: %q}}]`, db.Port, connect.URL, db.Settings(connect)["brokers"]))
	require.NoError(t, err)
	plan, err := s.Service.PlanManifest(t.Context(), s.Admin, manifest.Request{Manifest: document, Secrets: map[string]string{"PASSWORD": servers.Password}})
	require.NoError(t, err)
	require.ErrorContains(t, plan.Problems.Err(), "behind")
	assert.Equal(t, 1, call[service.Connection](s, http.MethodGet, "connections/"+id, nothing{}).Revision)

	require.NoError(t, move("connect_url", connectWith(&running).URL), "another address of the same servers")
	db.Run(t, "SELECT pg_drop_replication_slot('"+name+"')")
	require.NoError(t, move("db_port", closedPort), "the slot is gone")
	require.NoError(t, move(), "a server that does not answer can be left")
}

// insertDataset records a dataset that reads through a connection, without running anything.
func (s site) insertDataset(connectionID string) (id string) {
	cluster := call[service.Page[service.Cluster]](s, http.MethodGet, "clusters", nothing{}).Items[0]
	require.NoError(s.t, s.Store.InTx(s.t.Context(), func(tx store.Tx) (err error) {
		id, err = tx.InsertDataset(s.t.Context(), store.Dataset{
			TeamID: s.Admin.TeamID, ClusterID: cluster.ID, Name: "orders", Connector: "postgres-cdc", ConnectionID: connectionID, Spec: dataset.Spec{Name: "orders"},
		})
		return err
	}))
	return id
}
