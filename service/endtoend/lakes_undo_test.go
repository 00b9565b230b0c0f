package endtoend

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/lakes"
)

func (s site) syncNow(datasetID string) service.Run {
	return call[service.Run](s, http.MethodPost, "datasets/"+datasetID+"/sync/run", nothing{})
}

func (s site) undo(run service.RunDetail) {
	s.t.Helper()
	s.succeed(call[service.Run](s, http.MethodPost, "runs/"+run.ID+"/undo", nothing{}))
}

func (s site) requireBlockedBy(run, later service.RunDetail, reason string) {
	s.t.Helper()
	check := call[service.UndoCheck](s, http.MethodGet, "runs/"+run.ID+"/undo", nothing{})
	require.False(s.t, check.Possible)
	assert.Equal(s.t, later.ID, check.Obstacles[0].RunID)
	assert.Contains(s.t, check.Obstacles[0].Reason, reason)
}

// backfillSecondDay replaces the orders from id 24 on.
func (s site) backfillSecondDay(datasetID string, settings service.BackfillSettings) service.RunDetail {
	s.t.Helper()
	path := "backfills/" + call[service.Backfill](s, http.MethodPost, "backfills", service.BackfillTarget{DatasetID: datasetID}).ID
	settings.From, settings.To = "2024-03-02", "2024-03-03"
	call[service.Backfill](s, http.MethodPut, path+"/settings", settings)
	b := call[service.Backfill](s, http.MethodPost, path+"/plan", nothing{})
	for deadline := time.Now().Add(servicetest.Patience); b.State == service.Planning && time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		b = call[service.Backfill](s, http.MethodGet, path, nothing{})
	}
	require.Nil(s.t, b.Error)
	require.NotNil(s.t, b.Plan)
	assert.Contains(s.t, strings.Join(b.Plan.Warnings, "\n"), "Later syncs leave this range alone")
	return s.succeed(call[service.Run](s, http.MethodPost, path+"/approve", nothing{}))
}

func firstDayOf(step lakes.Step) lakes.Step {
	step.Rows = slices.DeleteFunc(slices.Clone(step.Rows), func(row json.RawMessage) bool { return !strings.Contains(string(row), "2024-03-01T") })
	return step
}

func TestALakeTableIsBackfilledAndItsRunsUndone(t *testing.T) {
	t.Parallel()
	table, store, steps, s := testenv.TableName(t), lakes.GCS(t), lakes.History(t, "delta-orders"), start(t)
	inserted, compacted, emptied := steps[0], steps[4], steps[6]
	source := dataset.Source{Connection: s.connect("delta", store.Values), Path: store.Put(t, "orders", inserted)}
	id := s.succeed(s.queue(dataset.Spec{Name: table, Source: source})).DatasetID
	syncTo := func(steps ...lakes.Step) service.RunDetail {
		store.Put(t, "orders", steps...)
		return s.succeed(s.syncNow(id))
	}

	emptying := s.backfillSecondDay(id, service.BackfillSettings{Input: service.FromNothing})
	appending := syncTo(steps[1])
	assert.Equal(t, ingest.Receipt{Read: 10, Filtered: 10}, appending.Result.Receipt)
	s.requireBlockedBy(emptying, appending, "has filtered out rows")

	// A compaction moves the replaced rows into files that no backfill has seen.
	compacting := syncTo(steps[2:5]...)
	requireOrders(t, table, firstDayOf(compacted))
	s.undo(compacting)
	requireOrders(t, table, firstDayOf(inserted))
	assert.Equal(t, compacted.Version, syncTo().Result.Sync.Version)
	requireOrders(t, table, firstDayOf(compacted))

	s.backfillSecondDay(id, service.BackfillSettings{Input: service.FromConnection, Source: source, FilterOutside: true})
	requireOrders(t, table, compacted)

	deleting := syncTo(steps[5], emptied)
	assert.Equal(t, "16", countRows(t, table), "the backfill's rows outlast the table's")
	s.undo(deleting)
	requireOrders(t, table, compacted)
}
