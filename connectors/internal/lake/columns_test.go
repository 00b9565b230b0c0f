package lake_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/delta"
	"decant/connectors/iceberg"
	"decant/testenv/lakes"
)

func TestColumnsKeepTheirIDsThroughRenames(t *testing.T) {
	store := lakes.GCS(t)
	for table, connector := range map[string]connectors.Connector{
		"delta-evolving": delta.Connector(), "delta-evolving_by_id": delta.Connector(), "iceberg-evolving": iceberg.Connector(),
	} {
		source, err := connector.Connect(t.Context(), store.Values, connectors.Environment{})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, source.Close()) })
		var columns []map[string]string
		for _, step := range lakes.History(t, table) {
			snapshot, err := source.(connectors.VersionedSource).Snapshot(t.Context(), connectors.Selection{Path: store.Put(t, table, step)})
			require.NoError(t, err)
			columns = append(columns, snapshot.Columns)
		}
		changed := map[string]string{}
		for id, name := range columns[0] {
			if columns[1][id] != name {
				changed[name] = columns[1][id]
			}
		}
		// The column text was dropped, and another of that name added.
		assert.Equal(t, map[string]string{
			"flag": "was_flag", "day": "flag", "address.city": "address.town", "address.geo.lon": "address.geo.longitude",
			"items.sku": "items.code", "items.count": "", "text": "",
		}, changed, table)
	}
}
