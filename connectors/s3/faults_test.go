package s3_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/problem"
)

func TestThrottlingIsRetried(t *testing.T) {
	var requests atomic.Int64
	endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			refuse(w, http.StatusServiceUnavailable, "SlowDown", "")
		case 2:
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated>"+entry("a.csv", 1, ""))
		default:
			lastPage(w, entry("a.csv", 1, ""), entry("b.csv", 1, ""))
		}
	})
	assert.Len(t, list(t, connect(t, dummyKeys(endpoint)), "b/"), 2, "half a listing must not pass for the whole")
}

func TestRefusalsAreExplainedOnceAndWithoutSecrets(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		want   problem.Code
		says   string
	}{
		{400, "ExpiredToken", problem.Unauthorized, "has expired"},
		{403, "RequestTimeTooSkewed", problem.Unauthorized, "clock"},
		{403, "AccessDenied", problem.Forbidden, "s3:ListBucket"},
		{404, "NoSuchBucket", problem.NotFound, `"b"`},
		{307, "TemporaryRedirect", problem.Invalid, "elsewhere"},
		{418, "Teapot", problem.Invalid, "Teapot: got [hidden] and [hidden]"},
	} {
		var requests atomic.Int64
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/moved")
			refuse(w, c.status, c.code, "got "+r.Header.Get("X-Amz-Security-Token")+" and "+plantedSecret)
		})
		_, err := connect(t, dummyKeys(endpoint)).Explore(t.Context(), "b", "")
		require.ErrorContains(t, err, c.says)
		assert.Equal(t, c.want, problem.CodeOf(err), c.code)
		assert.EqualValues(t, 1, requests.Load(), c.code)
		for ; err != nil; err = errors.Unwrap(err) {
			assert.NotContains(t, fmt.Sprintf("%v %#v", err, err), "planted")
		}
	}
}

func TestAWebPageIsNoEmptyBucket(t *testing.T) {
	explorer := connect(t, dummyKeys(serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><body>Console</body></html>") })))
	for _, path := range []string{"", "b"} {
		failure := connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{Path: path}), connectors.Login)
		assert.Contains(t, failure.Remedy, "console")
	}
}

func TestABucketInAnotherRegionIsFollowed(t *testing.T) {
	for name, redirect := range map[string]func(http.ResponseWriter){
		"header": func(w http.ResponseWriter) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			refuse(w, http.StatusMovedPermanently, "PermanentRedirect", "")
		},
		"message": func(w http.ResponseWriter) {
			refuse(w, http.StatusBadRequest, "AuthorizationHeaderMalformed", "the region 'us-east-1' is wrong; expecting 'eu-west-1'")
		},
	} {
		var misdirected atomic.Int64
		explorer := connect(t, dummyKeys(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/s3/") {
				misdirected.Add(1)
				redirect(w)
				return
			}
			lastPage(w, entry("a.csv", 1, ""))
		})))
		assert.Len(t, append(list(t, explorer, "b/"), list(t, explorer, "b/")...), 2, name)
		assert.EqualValues(t, 1, misdirected.Load(), "%s: the region is remembered", name)
	}
}

func TestOwnCertificateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { lastPage(w) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	values := with(dummyKeys(server.URL), "bucket", "b")

	untrusting := connect(t, values)
	connectortest.RequireFailureAt(t, untrusting.Test(t.Context(), connectors.Selection{}), connectors.TLS)
	_, err := untrusting.Explore(t.Context(), "b", "")
	assert.Equal(t, problem.Invalid, problem.CodeOf(err), "trying again cannot help: %v", err)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	checks := connect(t, with(values, "ca_certificate", string(authority))).Test(t.Context(), connectors.Selection{})
	connectortest.RequireFailureAt(t, checks, "")
	assert.Equal(t, connectors.Passed, checks[2].Verdict)
}
