package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
	"decant/pinot/upsert/upserttest"
	"decant/service"
	"decant/service/servicetest"
)

func TestReplicasThroughTheAPI(t *testing.T) {
	t.Parallel()
	mock := upserttest.NewMock(t, 2)
	segment := mock.Seal(0, upserttest.Copy{Live: []uint32{1, 2}}, upserttest.Copy{Live: []uint32{1, 3}})
	c := start(t, servicetest.Options{NoCluster: true})
	cluster := "clusters/" + call[service.Cluster](c, http.StatusCreated, "POST clusters", fmt.Sprintf(`{"name":"Mock","controller":%q,"broker":%q}`, mock.URL, mock.URL)).ID
	table := cluster + "/upsert-tables/" + upserttest.Table
	c.send(http.StatusOK, "GET "+cluster+"/upsert-tables", "")
	c.send(http.StatusOK, "PUT "+table+"/schedule", `{"schedule":"@daily"}`)
	refusal := call[failure](c, http.StatusUnprocessableEntity, "PUT "+cluster+"/server-addresses", `{"servers":{"Server_a":{"query":"nonsense"}}}`)
	assert.Equal(t, "servers.Server_a.query", refusal.Error.Field)
	c.send(http.StatusOK, "PUT "+cluster+"/server-addresses", fmt.Sprintf(`{"servers":{"Server_a":{"admin":%q}}}`, mock.Servers[0].AdminURL))
	assert.Len(t, call[service.ServerAddresses](c, http.StatusOK, "GET "+cluster+"/server-addresses", "").Servers, 1)

	id := call[service.ReplicaCheck](c, http.StatusAccepted, "POST "+table+"/checks", `{"exact":true}`).ID
	var check service.ReplicaCheckDetail
	require.NoError(t, pinot.Poll(t.Context(), 2*time.Minute, func() (bool, error) {
		check = call[service.ReplicaCheckDetail](c, http.StatusOK, "GET replica-checks/"+id, "")
		return !check.Open(), nil
	}))
	assert.Equal(t, service.ReplicasDiverged, check.Report.Verdict)
	assert.Equal(t, id, call[service.UpsertTable](c, http.StatusOK, "GET "+table, "").Onsets[segment].CheckID)
	assert.Equal(t, 1, call[service.Page[service.ReplicaCheck]](c, http.StatusOK, "GET "+table+"/checks", "").Items[0].Summary.Live.Diverged)

	snapshot, err := roaring.BitmapOf(4, 5).ToBytes()
	require.NoError(t, err)
	assert.Equal(t, []uint32{4, 5}, call[service.SnapshotFiles](c, http.StatusOK, "POST snapshots", string(snapshot)).Files[0].DocIDs)
}
