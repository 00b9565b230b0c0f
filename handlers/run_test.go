package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/jobs"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/web"
)

func TestARunIsCanceledAndTriedAgainWithItsMarkupAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	table := testenv.TableName(t)
	s, c := signedInWith(t, servicetest.Options{NoWorker: true})
	id := s.draftWith(t, markup+".csv", "n,"+markup+"\n1,"+markup+"\n"+markup+",b\n3,c\n")
	draft := web.DraftPath(id)
	require.Equal(t, http.StatusOK, c.post(draft+"/table?step=table", "name", table).status)
	require.Equal(t, http.StatusOK, c.post(columnAction(id, "n", ""), "type", "INT").status)

	assert.Equal(t, http.StatusUnprocessableEntity, c.post(draft+"/launch?step=review", "revision", "1").status, "not the revision that was reviewed")
	first := c.post(draft + "/launch?step=review").header.Get("Location")
	assert.Equal(t, first, c.get(draft+"/review").header.Get("Location"), "a launched draft leads to its run")
	assert.Contains(t, c.get(first).body, "data-poll")
	canceled := c.post(first + "/cancel").body
	assert.Contains(t, canceled, "This run was canceled")
	assert.NotContains(t, canceled, "data-poll")

	second := c.post(first + "/retry").header.Get("Location")
	assert.Contains(t, c.get(first).body, second)
	s.StartWorker(t, jobs.WorkerOptions{})
	run := s.Await(t, strings.TrimPrefix(second, "/runs/"))
	for _, path := range []string{second, second + "/rows", second + "/rejects", web.DatasetPath(run.DatasetID)} {
		page := c.get(path).body
		assert.Contains(t, page, "&lt;img src=x", path)
		assert.NotContains(t, page, "<img", path)
	}
}

func TestWithoutAClusterReviewLeadsToRegisteringOne(t *testing.T) {
	s, c := signedInWith(t, servicetest.Options{NoCluster: true, NoWorker: true})
	draft := web.DraftPath(s.draftWith(t, testenv.TableName(t)+".csv", ordersCSV))
	assert.Regexp(t, `id="launch-button"[^>]*disabled`, c.get(draft+"/review").body)
	assert.Contains(t, c.get(draft+"/table").body, "/clusters/new?next=")

	pinot := testenv.Pinot(t)
	saved := c.post("/clusters", "name", "Test", "controller", pinot.Controller, "broker", pinot.Broker, "auth", "none", "next", draft+"/table")
	assert.Equal(t, draft+"/table", saved.header.Get("Location"))
}
