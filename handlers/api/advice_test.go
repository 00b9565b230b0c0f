package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/service"
	"decant/service/servicetest"
)

func TestADraftsIndexesAreEditedThroughItsSpec(t *testing.T) {
	t.Parallel()
	c := start(t, servicetest.Options{NoWorker: true, NoCluster: true})
	draft := "drafts/" + call[service.Draft](c, http.StatusCreated, "POST drafts", "").ID
	c.send(http.StatusCreated, "POST "+draft+"/uploads?name=a.csv", "city,n\nOslo,1\nBern,2\n")
	edit := func(status int, table string) string {
		revision := call[service.Draft](c, http.StatusOK, "GET "+draft, "").Revision
		return string(c.send(status, "PATCH "+draft, fmt.Sprintf(`{"revision": %d, "spec": {"name": "t", "table": %s}}`, revision, table)))
	}
	assert.Contains(t, edit(http.StatusUnprocessableEntity, `{"indexes": [{"column": "n", "kind": "text"}]}`), "table.indexes[0].column")
	assert.Contains(t, edit(http.StatusUnprocessableEntity, `{"advice": {"queries": ["SELECT FROM"]}}`), "table.advice.queries")
	edit(http.StatusOK, `{"overrides": {"query": {"timeoutMs": 5}}, "advice": {"queries": ["SELECT n FROM t WHERE city = 'Oslo'"]}}`)

	report := call[service.Preview](c, http.StatusOK, "GET "+draft+"/preview", "").Report
	require.NotEmpty(t, report.Advice.Suggestions)
	assert.Equal(t, []int{1}, report.Advice.Suggestions[0].Queries)
	assert.JSONEq(t, `{"query":{"timeoutMs":5}}`, string(report.Spec.Table.Overrides))
	grid := call[service.Page[service.ColumnIndexes]](c, http.StatusOK, "GET "+draft+"/index-choices", "").Items
	require.Len(t, grid, 2)
	assert.Contains(t, grid[0].Indexes, service.IndexChoice{Kind: dataset.SortedIndex, On: true, Advised: true})
	assert.Contains(t, grid[1].Indexes, service.IndexChoice{Kind: dataset.JSONIndex, Obstacle: "its type is not JSON"})
	assert.Contains(t, string(c.send(http.StatusUnprocessableEntity, "POST "+draft+"/trial", "")), "needs a Pinot cluster")
}
