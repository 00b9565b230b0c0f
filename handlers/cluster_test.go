package handlers_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/service"
	"decant/testenv"
	"decant/web"
)

func TestAClusterIsRegisteredTestedEditedAndDeletedWithoutShowingItsSecret(t *testing.T) {
	const secret = "correct-horse-battery"
	s, c := signedIn(t)
	pinot := testenv.Pinot(t)
	form := func(name, broker, password string, more ...string) []string {
		return append(more, "name", name, "controller", pinot.Controller, "broker", broker, "auth", "basic", "username", "loader", "password", password)
	}
	refused := c.post("/clusters", form("Staging", "not an address", secret)...)
	assert.Regexp(t, `id="broker"[^>]*aria-invalid`, refused.body)
	tested := c.post("/clusters", form("Staging", pinot.Broker, secret, "test", "true")...)
	assert.Contains(t, tested.body, "both answer")
	require.Equal(t, http.StatusSeeOther, c.post("/clusters", form("Staging", pinot.Broker, secret)...).status)

	clusters, err := s.Service.Clusters(t.Context(), s.Admin, service.Paging{})
	require.NoError(t, err)
	require.Len(t, clusters.Items, 2, "a test saves nothing")
	path := web.ClusterPath(clusters.Items[slices.IndexFunc(clusters.Items, func(c service.Cluster) bool { return c.Name == "Staging" })].ID)
	for _, page := range []answer{refused, tested, c.get(path), c.get("/clusters")} {
		assert.NotContains(t, page.body, secret)
	}
	require.Equal(t, http.StatusSeeOther, c.post(path, form("Renamed", pinot.Broker, "")...).status)
	retested := c.post(path + "/test")
	assert.Contains(t, retested.body, "Renamed")
	assert.Contains(t, retested.body, "both answer")

	c.post(path + "/delete")
	assert.NotContains(t, c.get("/clusters").body, "Renamed")
}
