package gcs_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/gcs"
	"decant/problem"
	"decant/testenv/objectstores"
)

func connect(t *testing.T, values connectors.Values) connectors.DataSourceExplorer {
	explorer, err := gcs.Connector().Connect(t.Context(), values, connectors.Environment{AllowAmbient: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer
}

func list(t *testing.T, values connectors.Values, path string) ([]connectors.File, error) {
	return connectortest.ListFiles(t.Context(), connect(t, values).(connectors.FileSource), connectors.Selection{Path: path})
}

func TestAgainstTheEmulator(t *testing.T) {
	store := objectstores.GCS(t)
	t.Run("Conformance", func(t *testing.T) { connectortest.Run(t, store.Subject(gcs.Connector())) })

	t.Run("MoreThanAPageOfObjects", func(t *testing.T) {
		for i := range 1001 {
			store.Put(t, fmt.Sprintf("many/%04d.csv", i), []byte("id\n1\n"))
		}
		files, err := list(t, store.Values, "gs://data/many/*.csv")
		require.NoError(t, err)
		assert.Len(t, files, 1001)
	})
	t.Run("TheServersOwnIdentity", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "key.json")
		require.NoError(t, os.WriteFile(file, []byte(store.Values["service_account_key"]), 0o600))
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
		t.Setenv("GOOGLE_AUTH_TRUST_BOUNDARY_ENABLED", "false")
		values := store.With("auth", "ambient", "service_account_key", "")
		connectortest.RequireFailureAt(t, connect(t, values).Test(t.Context(), connectors.Selection{}), "")
		_, err := gcs.Connector().Connect(t.Context(), values, connectors.Environment{})
		assert.ErrorContains(t, err, "not allowed here")
	})
	t.Run("AMissingBucket", func(t *testing.T) {
		_, err := list(t, store.Values, "absent/*.csv")
		assert.ErrorContains(t, err, "gs://absent/ does not exist")
	})
	t.Run("APrivateBucketWithoutCredentials", func(t *testing.T) {
		_, err := list(t, store.With("auth", "public", "service_account_key", ""), "data/*.csv")
		assert.ErrorContains(t, err, "not open to the public")
	})
}

func mock(t *testing.T, handler http.HandlerFunc) connectors.Values {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connectors.Values{"auth": "public", "endpoint": server.URL, "billing_project": "payer"}
}

func TestAnotherServiceIsNoEmptyBucket(t *testing.T) {
	for _, reply := range []string{`{"status": "ok"}`, `<html>Welcome</html>`} {
		_, err := list(t, mock(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }), "data/*.csv")
		assert.ErrorContains(t, err, "not as Cloud Storage does")
	}
}

// Cloud Storage unpacks an object with Content-Encoding: gzip, and ignores the range, for a client that does not accept gzip.
func TestAnObjectIsReadAsStoredAtItsGeneration(t *testing.T) {
	generation := "7"
	files, err := list(t, mock(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "payer", r.FormValue("userProject"))
		if r.FormValue("alt") != "media" {
			fmt.Fprint(w, `{"kind": "storage#objects", "items": [{"name": "a.csv", "generation": "7", "size": "6"}]}`)
			return
		}
		assert.Equal(t, "7", r.FormValue("ifGenerationMatch"))
		w.Header().Set("X-Goog-Generation", generation)
		if r.Header.Get("Accept-Encoding") != "gzip" {
			fmt.Fprint(w, "unpacked")
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(w, "packed")
	}), "data/*.csv")
	require.NoError(t, err)
	content, err := connectortest.ReadFile(t.Context(), files[0])
	require.NoError(t, err)
	assert.Equal(t, "packed", string(content))

	generation = "8"
	_, err = connectortest.ReadFile(t.Context(), files[0])
	assert.Equal(t, problem.Conflict, problem.CodeOf(err))
}
