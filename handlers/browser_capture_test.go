package handlers_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/all"
	"decant/dataset"
	"decant/manifest"
	"decant/manifest/manifesttest"
	"decant/pinot"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/debezium"
)

func TestBrowserFollowsAPostgresTableUntilItsDatasetIsDeleted(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	connect, db := debezium.StartConnect(t), debezium.StartPostgres(t)
	db.Grant(t)
	db.Run(t, `CREATE TABLE shop.orders (id bigint PRIMARY KEY, customer text, total numeric(10,2), quantity int, placed timestamptz DEFAULT now());
		INSERT INTO shop.orders SELECT n, 'Customer ' || n % 7, n * 1.25, 2 FROM generate_series(1, 100) n`)
	s, b := signedInBrowserWith(t, servicetest.Options{Connectors: all.Registry()})
	b.open("/connections/new?kind=" + db.Kind)
	b.waitFor("#settings-db-host")
	_, err := s.Service.CreateConnection(t.Context(), s.Admin, service.ConnectionInput{Kind: db.Kind, Name: "Shop", Settings: db.Settings(connect)})
	require.NoError(t, err)
	b.open("/")
	b.press("New dataset")
	b.press("Browse")
	b.press("shop")
	b.click(`[aria-label="Choose orders"]`)
	b.waitForText("#preview-summary", "100 rows")
	b.nameTable(table)
	b.click("#to-stream")
	b.waitForText("#changes", "A delete")

	b.click("#to-review")
	b.waitForText("#prerequisite-replica_identity", "Needed")
	require.True(t, evaluate[bool](b, element("#launch-button")+".disabled"))
	db.Run(t, b.text("#sql-replica_identity"))
	b.open(evaluate[string](b, "location.pathname"))
	b.waitForText("#launch", "Upsert by id; the greatest cdc_position wins")
	b.createStreamTable()

	sum := "SELECT sum(quantity) FROM " + table + " WHERE cdc_deleted = false"
	awaitCount(t, 200, sum)
	db.Run(t, "UPDATE shop.orders SET quantity = 5 WHERE id <= 10; DELETE FROM shop.orders WHERE id > 50")
	awaitCount(t, 130, sum)
	datasets, err := b.site.Service.Datasets(t.Context(), b.site.Admin, service.Paging{})
	require.NoError(t, err)
	page := "/datasets/" + datasets.Items[0].ID
	b.open(page)
	b.waitFor(`#capture-phase[data-phase="following"]`)
	b.waitForText("#capture-delay", " s")
	requireAppliedAsCode(t, b.site, table, db)

	name := b.text("#capture code")
	require.NoError(t, connect.Call(t.Context(), http.MethodPut, "/connectors/"+name+"/pause", ""))
	b.waitFor("#finding-connector_paused")
	b.press("Restart the connector")
	b.waitFor(`#stream-level[data-level="healthy"]`)
	assert.NotContains(t, evaluate[string](b, "document.body.innerHTML")+b.site.Dump(t), debezium.Password)

	b.open(page + "/delete")
	b.fill("#confirm", table)
	b.click("#submit")
	b.until(`location.pathname === "/"`)
	var left int
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT (SELECT count(*) FROM pg_replication_slots) + (SELECT count(*) FROM pg_publication)").Scan(&left))
	assert.Zero(t, left)
	require.ErrorContains(t, connect.Call(t.Context(), http.MethodGet, "/connectors/"+name, ""), "404")
}

// requireAppliedAsCode checks that an export and the shortest file both describe the dataset, and that a file can add a
// column that the source table has gained.
func requireAppliedAsCode(t *testing.T, s *site, table string, db debezium.Database) {
	apply := func(file []byte) manifest.Entry {
		require.NoError(t, manifesttest.Check(t, file))
		parsed, err := manifest.Parse("decant.yaml", file)
		require.NoError(t, err)
		plan, err := s.Service.ApplyManifest(t.Context(), s.Admin, manifest.Request{Manifest: parsed})
		require.NoError(t, err)
		return plan.Entries[len(plan.Entries)-1]
	}
	short := fmt.Appendf(nil, "datasets:\n  - name: %s\n    source: {connection: Shop, path: shop.orders}\n", table)
	assert.Equal(t, manifest.Unchanged, apply(short).Action)
	exported, err := s.Service.Export(t.Context(), s.Admin, []string{table})
	require.NoError(t, err)
	exported.Connections = nil
	assert.Equal(t, manifest.Unchanged, apply(exported.YAML()).Action)

	db.Run(t, "ALTER TABLE shop.orders ADD COLUMN points int")
	spec := &exported.Datasets[0]
	spec.Mapping.Columns = append(spec.Mapping.Columns, dataset.Column{Name: "points", Type: batch.Int})
	run := s.Await(t, apply(exported.YAML()).RunID)
	require.Equal(t, service.Succeeded, run.State, "%v", run.Error)
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	defer client.Close()
	// A consumer that began before the change does not know the column, so the row is changed until one has it.
	require.NoError(t, pinot.Poll(t.Context(), patience, func() (bool, error) {
		db.Run(t, "UPDATE shop.orders SET points = 9 WHERE id = 1")
		result, err := client.Query(t.Context(), "SELECT id FROM "+table+" WHERE points = 9")
		return err == nil && len(result.Rows) == 1, nil // It may fail while segments are sealed.
	}))
}

func TestR27BrowserExplainsHowDeletesApplyAndShowsASnapshot(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t)
	topic, table := kafka.Topic(t, 1), testenv.TableName(t)
	event := func(op, row string, id int) testenv.KafkaMessage {
		// The time keeps the snapshot recent, however long the table takes to make.
		return testenv.KafkaMessage{Time: time.Now().Add(30 * time.Minute), Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: fmt.Appendf(nil,
			`{%q:{"id":%d,"name":"Ada"},"source":{"connector":"postgresql","ts_ms":%d,"snapshot":"%t","lsn":9},"op":%q}`, row, id, time.Now().UnixMilli(), op == "r", op)}
	}
	kafka.Write(t, topic, event("r", "after", 1), event("r", "after", 2))
	b := openStream(t, "kafka", connectors.Values{"brokers": kafka.Address}, topic, "1 partition")
	b.until(element("#main") + `.textContent.includes("a delete removes nothing")`)
	b.click("#to-reader")
	b.choose("#stream-format-envelope", "debezium")
	b.waitForText("#preview-rows", "cdc_deleted")
	b.nameTable(table)
	b.click("#to-stream")
	b.waitForText("#changes", "The tombstone that may follow it is passed over")
	b.click("#to-review")
	b.createStreamTable()
	datasets, err := b.site.Service.Datasets(t.Context(), b.site.Admin, service.Paging{})
	require.NoError(t, err)
	b.open("/datasets/" + datasets.Items[0].ID)
	b.waitForText("#snapshot", "2 rows read")

	kafka.Write(t, topic, event("d", "before", 1), testenv.KafkaMessage{Key: []byte(`{"id":1}`)})
	b.waitFor(`#capture-phase[data-phase="following"]`)
	awaitCount(t, 1, "SELECT count(*) FROM "+table+" WHERE cdc_deleted = false")
}
