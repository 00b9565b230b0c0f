package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest/streams"
	"decant/store"
	"decant/testenv"
)

func TestAStreamIsClaimedOnceAndItsHistoryIsThinned(t *testing.T) {
	ctx := t.Context()
	db, err := store.Open(ctx, testenv.Database(t))
	require.NoError(t, err)
	defer db.Close()
	var team string
	require.NoError(t, db.Pool.QueryRow(ctx, `SELECT id FROM teams`).Scan(&team))
	cluster := store.Cluster{ID: store.NewID(), TeamID: team, Name: "c", Controller: "http://127.0.0.1:1", Broker: "http://127.0.0.1:1"}
	var id string
	require.NoError(t, db.InTx(ctx, func(tx store.Tx) (err error) {
		require.NoError(t, tx.SaveCluster(ctx, cluster))
		id, err = tx.InsertDataset(ctx, store.Dataset{TeamID: team, ClusterID: cluster.ID, Name: "t", Connector: "kafka"})
		require.NoError(t, err)
		return tx.RecordLoad(ctx, id, 1, 0)
	}))
	require.NoError(t, db.StartWatching(ctx, id))
	for _, want := range []int{1, 0} {
		claimed, err := db.ClaimStreams(ctx, 0, time.Hour, 10)
		require.NoError(t, err)
		assert.Len(t, claimed, want)
	}

	now := time.Now().Truncate(time.Hour)
	for _, age := range []time.Duration{31 * 24 * time.Hour, 7 * time.Hour, time.Hour} {
		for minute := range 20 {
			require.NoError(t, db.SaveStreamStatus(ctx, id, streams.Status{At: now.Add(time.Duration(minute)*time.Minute - age), Level: streams.Healthy, Rows: int64(minute)}))
		}
	}
	require.NoError(t, db.PruneStreamHistory(ctx, now))
	points, err := db.StreamHistory(ctx, id, now.AddDate(-1, 0, 0), time.Second)
	require.NoError(t, err)
	require.Len(t, points, 2+20, "none of the oldest, one in ten minutes of the middle, and all that are recent")
	assert.Equal(t, []int64{9, 19, 0}, []int64{points[0].Rows, points[1].Rows, points[2].Rows})
	points, err = db.StreamHistory(ctx, id, now.Add(-time.Hour), 5*time.Minute)
	require.NoError(t, err)
	assert.Len(t, points, 4)
}
