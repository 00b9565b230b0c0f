package endtoend

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/dataset"
	"decant/pinot"
	"decant/service"
	"decant/testenv"
	"decant/testenv/lakes"
)

// requireOrders holds every value in Pinot against what the table's writer read at a step.
func requireOrders(t *testing.T, table string, step lakes.Step) {
	t.Helper()
	want, name := []string{}, "customer"
	for _, text := range step.Rows {
		var row struct {
			ID, Customer, Buyer, Amount, Region string
			Placed                              time.Time
		}
		require.NoError(t, json.Unmarshal(text, &row))
		amount, err := strconv.ParseFloat(row.Amount, 64)
		require.NoError(t, err)
		if want = append(want, fmt.Sprintln(row.ID, row.Customer+row.Buyer, amount, row.Placed.UnixMilli(), row.Region)); row.Buyer != "" {
			name = "buyer"
		}
	}
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	defer client.Close()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		result, err := client.Query(t.Context(), "SELECT id, "+name+", amount, CAST(placed AS LONG), region FROM "+pinot.Quote(table)+" LIMIT 1000")
		require.NoError(c, err)
		got := []string{}
		for _, row := range result.Rows {
			amount, err := strconv.ParseFloat(row[2].Text, 64)
			require.NoError(c, err)
			got = append(got, fmt.Sprintln(row[0].Text, row[1].Text, amount, row[3].Text, row[4].Text))
		}
		assert.ElementsMatch(c, want, got)
	}, time.Minute, 200*time.Millisecond, "step %s", step.Name)
}

func TestPinotFollowsEachLakeTableFromVersionToVersion(t *testing.T) {
	for _, test := range []struct {
		kind, table string
		start       func(testing.TB) lakes.Store
	}{{"delta", "delta-orders", lakes.S3}, {"iceberg", "iceberg-orders", lakes.GCS}, {"hudi", "hudi1-orders", lakes.Azure}} {
		t.Run(test.kind, func(t *testing.T) {
			t.Parallel()
			table, store, steps, s := testenv.TableName(t), test.start(t), lakes.History(t, test.table), start(t)
			values, commit := store.Values, func(step lakes.Step) string { return store.Put(t, "lake/orders", step) }
			if test.kind == "iceberg" {
				catalog := lakes.StartCatalog(t)
				values, commit = connectors.Join(values, catalog.Values), func(step lakes.Step) string {
					catalog.Commit(t, []string{"sales"}, "orders", "gs://"+store.Put(t, "lake/orders", step), step)
					return "sales.orders"
				}
			}
			path, id := commit(steps[0]), s.connect(test.kind, values)
			tally := call[connectors.Tally](s, http.MethodPost, "connections/"+id+"/count", connectors.Selection{Path: path})
			assert.Equal(t, steps[0].Version, tally.Version)
			assert.Equal(t, new(int64(30)), tally.Rows)

			policy := dataset.Sync{OnDrift: dataset.AddColumns}
			first := s.succeed(s.queue(dataset.Spec{Name: table, Source: dataset.Source{Connection: id, Path: path}, Sync: policy}))
			requireOrders(t, table, steps[0])
			var columns []string
			for _, column := range call[service.Dataset](s, http.MethodGet, "datasets/"+first.DatasetID, nothing{}).Spec.Mapping.Columns {
				columns = append(columns, column.Name+" "+string(column.Type))
			}
			assert.Equal(t, "id LONG, customer STRING, amount BIG_DECIMAL, placed TIMESTAMP, region STRING", strings.Join(columns, ", "))

			settings := "datasets/" + first.DatasetID + "/sync"
			syncNow := func() service.RunDetail {
				return s.succeed(call[service.Run](s, http.MethodPost, settings+"/run", nothing{}))
			}
			for _, step := range steps[1:] {
				commit(step)
				result := syncNow().Result
				assert.Equal(t, step.Version, result.Sync.Version)
				requireOrders(t, table, step)
				if step.Name == "append" && test.kind != "hudi" { // Hudi rewrites small files to add to them.
					assert.EqualValues(t, 10, result.Receipt.Read, "an append reads only its own rows")
				}
				again := syncNow().Result
				assert.True(t, again.Sync.UpToDate, step.Name)
				assert.Zero(t, again.Receipt.Read, step.Name)
			}

			call[service.Dataset](s, http.MethodPut, settings, service.SyncSettings{Sync: policy, Path: path + "@" + steps[2].Version})
			assert.Equal(t, steps[2].Version, syncNow().Result.Sync.Version)
			requireOrders(t, table, steps[2])
		})
	}
}
