package objectstores

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/testenv/emulator"
	"decant/testenv/warehouses"
)

// GCS starts fake-gcs-server. That checks no credentials, so a proxy in front of it issues and demands a token.
func GCS(t testing.TB) *Store {
	program := emulator.Program(t, "fake-gcs-server-1.56.1", "fake-gcs-server")
	port := emulator.FreePorts(t, 1)[0]
	direct := &url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
	unpooled := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	post := func(ctx context.Context, path string, body []byte) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, direct.String()+path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		reply, err := unpooled.RoundTrip(request)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("POST %s: %s", path, reply.Status)
		}
		return nil
	}
	makeBucket := func(ctx context.Context) error {
		return post(ctx, "/storage/v1/b?project=acme", []byte(`{"name": "`+Bucket+`"}`))
	}
	emulator.Launch(t, t.TempDir(), makeBucket, []string{"GCE_METADATA_HOST=127.0.0.1:1"},
		program, "-scheme", "http", "-host", "127.0.0.1", "-port", port, "-log-level", "error", "-backend", "memory", "-public-host", direct.Host)

	account, refused := warehouses.NewServiceAccount(t), new(atomic.Int64)
	proxy := httputil.NewSingleHostReverseProxy(direct)
	proxy.Transport = unpooled
	front := httptest.NewServer(account.Guard(proxy, func() { refused.Add(1) }))
	t.Cleanup(front.Close)

	s := &Store{refused: refused, Values: connectors.Values{"service_account_key": account.Key(t, front.URL), "project": "acme", "endpoint": front.URL}}
	s.WrongValues = s.With("service_account_key", warehouses.NewServiceAccount(t).Key(t, front.URL))
	s.at = func(address string) connectors.Values {
		return s.With("endpoint", "http://"+address, "service_account_key", account.Key(t, "http://"+address))
	}
	s.Put = func(t testing.TB, key string, content []byte) {
		require.NoError(t, post(t.Context(), "/upload/storage/v1/b/"+Bucket+"/o?uploadType=media&name="+url.QueryEscape(key), content))
	}
	return s
}
