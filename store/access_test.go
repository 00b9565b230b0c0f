package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/audit"
	"decant/dataset"
	"decant/ingest/changes"
	"decant/pinot"
	"decant/store"
	"decant/testenv"
)

// withGuestDataset has a dataset, named t, of one team on another's cluster.
func withGuestDataset(t *testing.T, work func(tx store.Tx, cluster store.Cluster, datasetID string)) {
	t.Helper()
	ctx := t.Context()
	db, err := store.Open(ctx, testenv.Database(t))
	require.NoError(t, err)
	defer db.Close()
	guests := store.Team{ID: store.NewID(), Name: "Guests"}
	cluster := store.Cluster{ID: store.NewID(), TeamID: store.DefaultTeam, Name: "c", Controller: "http://127.0.0.1:1", Broker: "http://127.0.0.1:1"}
	require.NoError(t, db.InTx(ctx, func(tx store.Tx) error {
		require.NoError(t, tx.SaveTeam(ctx, guests))
		require.NoError(t, tx.SaveCluster(ctx, cluster))
		id, err := tx.InsertDataset(ctx, store.Dataset{TeamID: guests.ID, ClusterID: cluster.ID, Name: "t", Connector: "upload"})
		require.NoError(t, err)
		work(tx, cluster, id)
		return nil
	}))
}

func TestADatasetClaimsATableOnASharedClusterOnlyOnceItHasMadeIt(t *testing.T) {
	withGuestDataset(t, func(tx store.Tx, cluster store.Cluster, id string) {
		claims := func() []store.TableClaim {
			found, err := tx.TableClaims(t.Context(), store.DefaultTeam, cluster, []string{"t"})
			require.NoError(t, err)
			return found
		}
		assert.Empty(t, claims())
		require.NoError(t, tx.RecordLoad(t.Context(), id, 1, 0))
		assert.Len(t, claims(), 1)
	})
}

func TestAnApprovedChangeIsAuditedWithItsStepsAndWhatItOverwrites(t *testing.T) {
	withGuestDataset(t, func(tx store.Tx, _ store.Cluster, id string) {
		require.NoError(t, tx.WatchRows(t.Context()))
		require.NoError(t, tx.InsertChange(t.Context(), store.Run{OriginID: store.NewID(), DatasetID: id}, store.Change{Plan: changes.Plan{
			Steps: dataset.Steps{{Summary: "Keep rows for 7 days"}}, Outside: []pinot.Difference{{Path: "retentionTimeValue", Collides: true}},
		}}))
		rows, err := tx.TakeTouchedRows(t.Context())
		require.NoError(t, err)
		logged := audit.Changes(rows)
		require.Len(t, logged, 1)
		assert.Contains(t, logged[0].Fields, audit.Field{Path: "plan.steps[0].summary", After: "Keep rows for 7 days"})
		assert.Contains(t, logged[0].Fields, audit.Field{Path: "plan.outside[0].collides", After: "true"})
	})
}
