package s3_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/s3"
)

// TestMain keeps the tests from any real credentials that the machine has.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func setServerKeys(t *testing.T, id, secret string) {
	t.Setenv("AWS_ACCESS_KEY_ID", id)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
}

func with(values connectors.Values, pairs ...string) connectors.Values {
	values = maps.Clone(values)
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return values
}

const (
	plantedSecret = "planted/secret+key"
	plantedToken  = "planted-session-token"
)

func dummyKeys(endpoint string) connectors.Values {
	return connectors.Values{"access_key_id": "dummy", "secret_access_key": plantedSecret, "session_token": plantedToken, "endpoint": endpoint}
}

func connect(t testing.TB, values connectors.Values) connectors.DataSourceExplorer {
	return connectIn(t, values, connectors.Environment{})
}

func connectIn(t testing.TB, values connectors.Values, env connectors.Environment) connectors.DataSourceExplorer {
	require.Contains(t, values["endpoint"], "://127.0.0.1:", "tests stay on loopback")
	explorer, err := s3.Connector().Connect(t.Context(), values, env)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, explorer.Close()) })
	return explorer
}

func list(t testing.TB, explorer connectors.DataSourceExplorer, path string) []connectors.File {
	files, err := connectortest.ListFiles(t.Context(), explorer.(connectors.FileSource), connectors.Selection{Path: path})
	require.NoError(t, err, path)
	return files
}

func names(files []connectors.File) []string {
	var all []string
	for _, file := range files {
		all = append(all, file.Name)
	}
	return all
}

func serve(t *testing.T, handler http.HandlerFunc) (endpoint string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// forward keeps the Host header, which the signature covers.
func forward(t *testing.T, endpoint string) http.Handler {
	target, err := url.Parse(endpoint)
	assert.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	return proxy
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

func entry(key string, size int64, more string) string {
	return fmt.Sprintf(`<Contents><Key>%s</Key><Size>%d</Size><ETag>"v1"</ETag>%s</Contents>`, key, size, more)
}

func lastPage(w http.ResponseWriter, entries ...string) {
	fmt.Fprintf(w, "<ListBucketResult><IsTruncated>false</IsTruncated>%s</ListBucketResult>", strings.Join(entries, ""))
}

func isListing(r *http.Request) bool { return r.URL.Query().Has("list-type") }
