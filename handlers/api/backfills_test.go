package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func TestABackfillAndItsUndoThroughTheAPI(t *testing.T) {
	t.Parallel()
	table := testenv.TableName(t)
	c := start(t, servicetest.Options{})
	succeed := func(line, body string) service.RunDetail {
		run := c.Await(t, call[service.Run](c, 202, line, body).ID)
		require.Equal(t, service.Succeeded, run.State, "%v", run.Error)
		return call[service.RunDetail](c, 200, "GET runs/"+run.ID, "")
	}
	draft := "drafts/" + call[service.Draft](c, 201, "POST drafts", "{}").ID
	c.send(201, "POST "+draft+"/uploads?name="+table+".csv", "sold_at,amount\n2024-05-01,1\n2024-05-02,2\n2024-05-02,3\n")
	load := succeed("POST "+draft+"/launch", "{}")

	backfill := "backfills/" + call[service.Backfill](c, 201, "POST backfills", fmt.Sprintf(`{"dataset_id": %q}`, load.DatasetID)).ID
	secondDay := func() int64 {
		return call[service.Page[ingest.DayRows]](c, 200, "GET "+backfill+"/days", "").Items[1].Rows
	}
	assert.Equal(t, "input", call[failure](c, 422, "PUT "+backfill+"/settings", `{"input": "guess"}`).Error.Field)
	c.send(200, "PUT "+backfill+"/settings", `{"from": "2024-05-02", "to": "2024-05-03", "input": "uploads"}`)
	c.send(201, "POST "+backfill+"/uploads?name=fixed.csv", "sold_at,amount\n2024-05-02,9\n")
	planned := call[service.Backfill](c, 202, "POST "+backfill+"/plan", "")
	for deadline := time.Now().Add(servicetest.Patience); planned.State == service.Planning && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		planned = call[service.Backfill](c, 200, "GET "+backfill, "")
	}
	require.NotNil(t, planned.Plan, "%v", planned.Error)
	undo := "runs/" + succeed("POST "+backfill+"/approve", fmt.Sprintf(`{"revision": %d}`, planned.Revision)).ID + "/undo"
	assert.EqualValues(t, 1, secondDay())

	c.send(409, "POST runs/"+load.ID+"/undo", "")
	assert.EqualValues(t, 2, call[service.UndoCheck](c, 200, "GET "+undo, "").Returning)
	succeed("POST "+undo, "")
	assert.EqualValues(t, 2, secondDay())
}
