package endtoend

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/testenv"
	"decant/testenv/lakes"
)

func TestARenamedLakeColumnIsNamedAndCanBeFollowed(t *testing.T) {
	t.Parallel()
	table, store, steps, s := testenv.TableName(t), lakes.GCS(t), lakes.History(t, "iceberg-orders"), start(t)
	source := dataset.Source{Connection: s.connect("iceberg", store.Values), Path: store.Put(t, "orders", steps[0])}
	first := s.succeed(s.queue(dataset.Spec{Name: table, Source: source}))
	id, settings := first.DatasetID, "datasets/"+first.DatasetID+"/sync"

	// The two syncs have no file or segment in common, but the second one's rows alone are no version of the table.
	store.Put(t, "orders", steps[1])
	s.requireBlockedBy(first, s.succeed(s.syncNow(id)), "has synced on")

	const explanation = "The source has renamed customer to buyer, and column customer reads the old name. To keep them one column, "
	store.Put(t, "orders", steps[2:6]...)
	stopped := s.Await(t, s.syncNow(id).ID)
	require.NotNil(t, stopped.Error)
	assert.Equal(t, problem.Drift, stopped.Error.Code)
	assert.Contains(t, stopped.Error.Message, explanation+"change its source to buyer")

	call[service.Dataset](s, http.MethodPut, settings, service.SyncSettings{Sync: dataset.Sync{OnDrift: dataset.AddColumns}})
	added := s.succeed(s.syncNow(id))
	assert.Contains(t, added.Result.Warnings, explanation+"undo this run, change its source to buyer and sync again.")

	s.undo(added)
	spec := call[service.Dataset](s, http.MethodGet, "datasets/"+id, nothing{}).Spec
	require.Equal(t, "customer", spec.Mapping.Columns[1].Name)
	spec.Mapping.Columns[1].Source = "buyer"
	s.succeed(call[service.Run](s, http.MethodPost, "datasets/"+id+"/changes", service.ChangeInput{Spec: spec}))
	assert.Empty(t, s.succeed(s.syncNow(id)).Result.Warnings)
	renamed := steps[5]
	for i, row := range renamed.Rows {
		renamed.Rows[i] = bytes.Replace(row, []byte(`"buyer"`), []byte(`"customer"`), 1)
	}
	requireOrders(t, table, renamed)
}
