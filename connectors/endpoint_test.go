package connectors

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustURL(t *testing.T, text string) *url.URL {
	parsed, err := url.Parse(text)
	require.NoError(t, err)
	return parsed
}

// offline is a resolver that asks no server.
func offline() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("offline") }}
}

func direct(*http.Request) (*url.URL, error) { return nil, nil }

func tlsServer(t *testing.T) (*httptest.Server, *x509.CertPool) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server, roots
}

func TestEachNetworkStageHasItsOwnVerdict(t *testing.T) {
	secure, roots := tlsServer(t)
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	closed := httptest.NewServer(nil)
	closed.Close()

	for _, c := range []struct {
		url   string
		roots *x509.CertPool
		stage Stage
		says  string
	}{
		{secure.URL, roots, "", ""},
		{plain.URL, nil, "", ""},
		{"https://source.invalid", nil, ResolveName, "source.invalid"},
		{closed.URL, nil, OpenPort, "refused"},
		{secure.URL, x509.NewCertPool(), TLS, "authority"},
		{strings.Replace(secure.URL, "127.0.0.1", "localhost", 1), roots, TLS, "not for the name localhost"},
		{strings.Replace(plain.URL, "http:", "https:", 1), nil, TLS, "does not speak TLS"},
	} {
		endpoint := Endpoint{URL: mustURL(t, c.url), Roots: c.roots, Proxy: direct, Resolver: offline()}
		failure, _ := FirstFailure(RunSteps(t.Context(), endpoint.Steps()...))
		assert.Equal(t, c.stage, failure.Stage, c.url)
		assert.Contains(t, failure.Detail, c.says)
	}
}

func TestBehindAProxyTheNameIsTheProxysToResolve(t *testing.T) {
	secure, roots := tlsServer(t)
	// The proxy leads only to the test's own server, whose certificate is for example.com.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "example.com:443" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		server, err := net.Dial("tcp", secure.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	defer proxy.Close()
	endpoint := Endpoint{URL: mustURL(t, "https://example.com"), Roots: roots, Proxy: http.ProxyURL(mustURL(t, proxy.URL)), Resolver: offline()}

	checks := RunSteps(t.Context(), endpoint.Steps()...)
	assert.Contains(t, checks[1].Detail, "The proxy")
	assert.Equal(t, Passed, checks[2].Verdict, checks)

	endpoint.URL.Host = "source.invalid"
	assert.Contains(t, RunSteps(t.Context(), endpoint.Steps()...)[2].Remedy, "NO_PROXY")
}

func TestAStageThatHangsIsCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		checks := RunSteps(t.Context(), Step{OpenPort, func(ctx context.Context) Check {
			<-ctx.Done()
			return Fail("Silence.", "Wait.")
		}}, Step{Read, func(context.Context) Check { return Pass("Read.") }})
		assert.Equal(t, networkStageTime, time.Since(start))
		assert.Equal(t, []Verdict{Failed, Skipped}, []Verdict{checks[1].Verdict, checks[5].Verdict})
	})
}
