package bigquery

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/internal/google"
	"decant/problem"
)

func TestAKeyCannotSendAnythingElsewhere(t *testing.T) {
	s, other := newStub(t), newStub(t)
	for _, c := range []struct{ field, value, message string }{
		{"type", "external_account", "not a service-account key"},
		{"type", "authorized_user", "not a service-account key"},
		{"token_uri", other.values["endpoint"] + "/token", "token_uri"},
		{"universe_domain", "universe.example", "universe"},
		{"private_key", "cut", "damaged"},
	} {
		var key map[string]string
		require.NoError(t, json.Unmarshal([]byte(s.values["service_account_key"]), &key))
		key[c.field] = c.value
		text, err := json.Marshal(key)
		require.NoError(t, err)
		_, err = Connector().Connect(t.Context(), connectors.Join(s.values, connectors.Values{"service_account_key": string(text)}), connectors.Environment{})
		require.ErrorContains(t, err, c.message)
		assert.Equal(t, connectors.Field("service_account_key"), problem.All(err)[0].Field)
	}
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	s := newStub(t)
	s.Handle(tableRoute, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	_, err := connect(t, s.values).Describe(t.Context(), table())
	assert.Error(t, err)
	assert.False(t, reached.Load())
}

func TestTheServersOwnIdentity(t *testing.T) {
	s := newStub(t)
	file := filepath.Join(t.TempDir(), "key.json")
	require.NoError(t, os.WriteFile(file, []byte(s.values["service_account_key"]), 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	t.Setenv("GOOGLE_AUTH_TRUST_BOUNDARY_ENABLED", "false")
	values := connectors.Join(s.values, connectors.Values{"auth": "ambient", "service_account_key": ""})

	connectortest.RequireFailureAt(t, connect(t, values).Test(t.Context(), connectors.Selection{}), "")

	_, err := Connector().Connect(t.Context(), values, connectors.Environment{})
	assert.ErrorContains(t, err, "not allowed here")
	_, err = Connector().Open(t.Context(), values, connectors.Environment{})
	assert.ErrorContains(t, err, "not allowed here")
	_, err = google.NewIdentity(values, connectors.Environment{AllowAmbient: true}, "", nil, &url.URL{Scheme: "https", Host: "googleapis.com.example"})
	assert.ErrorContains(t, err, "only to addresses under googleapis.com")
}

func TestEndpointsComeInPairs(t *testing.T) {
	_, err := Connector().Connect(t.Context(), connectors.Join(newStub(t).values, connectors.Values{"storage_endpoint": ""}), connectors.Environment{})
	assert.ErrorContains(t, err, "both or neither")
}
