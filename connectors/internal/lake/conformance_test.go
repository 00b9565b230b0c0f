package lake_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/delta"
	"decant/connectors/hudi"
	"decant/connectors/iceberg"
	"decant/testenv/lakes"
)

func versionsOf(t *testing.T, steps []lakes.Step) (versions []connectortest.TableVersion) {
	for _, step := range steps {
		versions = append(versions, connectortest.TableVersion{Version: step.Version, IDs: step.IDs(t)})
	}
	return versions
}

func TestEachFormatConformsInEachStore(t *testing.T) {
	for name, start := range map[string]func(testing.TB) lakes.Store{"s3": lakes.S3, "gcs": lakes.GCS, "azure": lakes.Azure} {
		t.Run(name, func(t *testing.T) {
			store := start(t)
			for table, connector := range map[string]connectors.Connector{"delta-orders": delta.Connector(), "iceberg-orders": iceberg.Connector(), "hudi1-orders": hudi.Connector()} {
				steps := lakes.History(t, table)[:5]
				path := store.Put(t, "ware house@1/"+table, steps...)
				t.Run(connector.Kind, func(t *testing.T) {
					connectortest.Run(t, connectortest.Subject{
						Connector: connector, Values: store.Values, WrongCredential: store.WrongValues, At: store.At,
						PutTable: func(t *testing.T) (string, []connectortest.TableVersion) { return path, versionsOf(t, steps) },
					})
				})
			}
			t.Run("browsing", func(t *testing.T) { testBrowsing(t, store) })
			t.Run("catalog", func(t *testing.T) {
				testCatalog(t, store, map[string]string{"s3": "s3a://data", "gcs": "gs://data", "azure": "abfss://data@acme.dfs.core.windows.net"}[name])
			})
		})
	}
}

func testBrowsing(t *testing.T, store lakes.Store) {
	store.Put(t, "ware house@1/not-a-table", lakes.Step{Files: map[string][]byte{"metadata/notes.json": []byte("{}")}})
	for table, connector := range map[string]connectors.Connector{"delta-orders": delta.Connector(), "iceberg-orders": iceberg.Connector(), "hudi1-orders": hudi.Connector()} {
		explorer, err := connector.Connect(t.Context(), store.Values, connectors.Environment{})
		require.NoError(t, err)
		page, err := explorer.Explore(t.Context(), "data/ware house@1/", "")
		require.NoError(t, err)
		require.Len(t, page.Nodes, 4)
		for _, node := range page.Nodes {
			assert.Equal(t, node.Name == table, node.Selectable && node.Kind == "table", "%s sees %+v", connector.Kind, node)
		}
		require.NoError(t, explorer.Close())
	}
}

func testCatalog(t *testing.T, store lakes.Store, bucket string) {
	catalog, steps := lakes.StartCatalog(t), lakes.History(t, "iceberg-orders")[:5]
	values := connectors.Join(store.Values, catalog.Values)
	commit := func(t *testing.T, name string, namespace ...string) {
		catalog.Commit(t, namespace, name, bucket+"/ware house@1/iceberg-orders", steps[4])
	}
	commit(t, "orders", "sales")
	connectortest.Run(t, connectortest.Subject{
		Connector: iceberg.Connector(), Values: values,
		WrongCredential: connectors.Join(values, connectors.Values{"catalog_client_secret": rand.Text()}),
		LoginAttempts:   func() int { return int(catalog.Refused.Load()) },
		At: func(address string) connectors.Values {
			return connectors.Join(values, connectors.Values{"catalog_uri": "http://" + address})
		},
		PutTable: func(t *testing.T) (string, []connectortest.TableVersion) { return "sales.orders", versionsOf(t, steps) },
		Crowded: func(t *testing.T) (path string, names []string) {
			for i := range 7 {
				table, namespace := fmt.Sprint("table", i), fmt.Sprint("namespace", i)
				commit(t, table, "crowded")
				commit(t, "inner", "crowded", namespace)
				names = append(names, table, namespace)
			}
			return "crowded.", names
		},
	})

	explorer, err := iceberg.Connector().Connect(t.Context(), connectors.Join(store.WrongValues, catalog.Values), connectors.Environment{})
	require.NoError(t, err)
	defer explorer.Close()
	failure := connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{}), connectors.Read)
	assert.True(t, strings.HasPrefix(failure.Detail, "The catalog works, but its store does not."), failure.Detail)
}
