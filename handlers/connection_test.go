package handlers_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors/all"
	"decant/service/servicetest"
	"decant/web"
)

func TestAConnectionsFormFollowsItsSettingsAndNeverShowsASecret(t *testing.T) {
	const secret, token = "planted-secret-key", "planted-session-token"
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<Error><Code>InvalidAccessKeyId</Code></Error>", http.StatusForbidden)
	}))
	defer store.Close()
	s, c := signedInWith(t, servicetest.Options{Connectors: all.Registry(), NoWorker: true})
	form := func(more ...string) []string {
		return append(more, "kind", "s3", "name", "Lake", "settings.auth", "keys", "settings.access_key_id", "dummy", "settings.endpoint", store.URL)
	}
	withSecrets := form("settings.secret_access_key", secret, "settings.session_token", token)

	assert.Regexp(t, `name="settings.secret_access_key"[^>]*aria-invalid`, c.post("/connections", form()...).body)
	redrawn := c.post("/connections?intent=redraw", withSecrets...)
	assert.NotContains(t, redrawn.body, "settings.role_arn")
	tested := c.post("/connections?intent=test", withSecrets...)
	assert.Contains(t, tested.body, `data-ok="false"`)

	path := c.post("/connections", withSecrets...).header.Get("Location")
	for _, page := range []answer{redrawn, tested, c.get(path), c.get(path + "/edit"), c.post(path + "/test"), c.get("/connections"), c.get("/drafts/new")} {
		assert.Contains(t, page.body, "Lake")
		assert.NotContains(t, page.body, secret)
		assert.NotContains(t, page.body, token)
	}

	require.Equal(t, http.StatusSeeOther, c.post(path, form(web.RemoveSecretField, "session_token")...).status)
	id := strings.TrimPrefix(path, "/connections/")
	saved, err := s.Service.Connection(t.Context(), s.Admin, id)
	require.NoError(t, err)
	assert.Equal(t, []string{"secret_access_key"}, saved.SecretKeys)

	source := c.post("/drafts/connection?connection=" + id).header.Get("Location")
	assert.Contains(t, c.get(strings.TrimSuffix(source, "source")+"browse").body, "Try again")
	c.post(path + "/delete")
	assert.NotContains(t, c.get("/connections").body, id)
	assert.Contains(t, c.get(source).body, "Use another source")
}
