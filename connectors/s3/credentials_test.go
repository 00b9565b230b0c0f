package s3_test

import (
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/s3"
	"decant/problem"
	"decant/testenv/s3server"
)

const role = "arn:aws:iam::123456789012:role/reader"

func TestRolesOnMoto(t *testing.T) {
	moto := s3server.StartMoto(t)
	moto.Put(t, s3server.Bucket, "a.csv", []byte("id\n1\n"))
	setServerKeys(t, "server-key", "server-secret")
	env := connectors.Environment{AllowAmbient: true, ExternalID: "team-7"}

	for way, signer := range map[string]string{"role": "server-key", "keys_and_role": "dummy"} {
		t.Run(way, func(t *testing.T) {
			var mu sync.Mutex
			var toSTS, toS3 []string
			recording := func(requests *[]string) string {
				return serve(t, func(w http.ResponseWriter, r *http.Request) {
					dump, err := httputil.DumpRequest(r, true)
					assert.NoError(t, err)
					mu.Lock()
					*requests = append(*requests, string(dump))
					mu.Unlock()
					forward(t, moto.Endpoint).ServeHTTP(w, r)
				})
			}
			explorer := connectIn(t, with(dummyKeys(recording(&toS3)), "auth", way, "role_arn", role, "sts_endpoint", recording(&toSTS)), env)
			checks := explorer.Test(t.Context(), connectors.Selection{Path: "data/*.csv"})
			require.Equal(t, "Read the start of s3://data/a.csv.", checks[5].Detail, "%+v", checks)

			mu.Lock()
			defer mu.Unlock()
			require.Len(t, toSTS, 1, "the role's credentials are kept")
			assert.Contains(t, toSTS[0], "ExternalId=team-7")
			assert.Contains(t, toSTS[0], "Credential="+signer+"/")
			require.Len(t, toS3, 2)
			for _, request := range toS3 {
				assert.Contains(t, request, "Credential=ASIA")
			}
		})
	}

	t.Run("Guide", func(t *testing.T) {
		values := connectors.Values{"auth": "role", "bucket": "data/orders", "sts_endpoint": moto.Endpoint}
		snippets := s3.Connector().Guide(t.Context(), values, env)
		require.Len(t, snippets, 2)
		assert.JSONEq(t, `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole",
			"Principal": {"AWS": "arn:aws:sts::123456789012:user/moto"},
			"Condition": {"StringEquals": {"sts:ExternalId": "team-7"}}}]}`, snippets[0].Text)
		assert.JSONEq(t, `{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::data", "Condition": {"StringLike": {"s3:prefix": "orders/*"}}},
			{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::data/orders/*"}]}`, snippets[1].Text)
	})
}

func TestABucketPolicyNamesTheServersRole(t *testing.T) {
	setServerKeys(t, "server-key", "server-secret")
	endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`<GetCallerIdentityResponse><GetCallerIdentityResult>
			<Arn>arn:aws:sts::123456789012:assumed-role/decant/i-0abc</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`))
	})
	values := connectors.Values{"auth": "bucket_policy", "bucket": "data", "sts_endpoint": endpoint}
	snippets := s3.Connector().Guide(t.Context(), values, connectors.Environment{AllowAmbient: true})
	require.Len(t, snippets, 1)
	assert.JSONEq(t, `{"Version": "2012-10-17", "Statement": [
		{"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::123456789012:role/decant"}, "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::data"},
		{"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::123456789012:role/decant"}, "Action": "s3:GetObject", "Resource": "arn:aws:s3:::data/*"}]}`,
		snippets[0].Text)
}

func TestARoleThatRefuses(t *testing.T) {
	var requests atomic.Int64
	endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
		_, _ = w.Write([]byte("<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"))
	})
	explorer := connect(t, with(dummyKeys(endpoint), "auth", "keys_and_role", "role_arn", role, "sts_endpoint", endpoint))
	_, err := explorer.Explore(t.Context(), "b", "")
	assert.Equal(t, problem.Unauthorized, problem.CodeOf(err))
	assert.EqualValues(t, 1, requests.Load())
	failure := connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{}), connectors.Login)
	assert.Contains(t, failure.Remedy, "external ID")
}

func TestAServerWithoutAnIdentity(t *testing.T) {
	endpoint := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent without credentials") })
	explorer := connectIn(t, connectors.Values{"auth": "ambient", "endpoint": endpoint}, connectors.Environment{AllowAmbient: true})
	failure := connectortest.RequireFailureAt(t, explorer.Test(t.Context(), connectors.Selection{}), connectors.Login)
	assert.Contains(t, failure.Detail, "no AWS identity")
}

func TestTheServersIdentityIsOffLimitsUnlessAllowed(t *testing.T) {
	forbidden := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) })
	setServerKeys(t, "server-key", "server-secret")
	// Whoever loads this profile fails.
	profile := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(profile, []byte("[profile other]\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", profile)
	t.Setenv("AWS_PROFILE", "absent")
	t.Setenv("AWS_ENDPOINT_URL", forbidden)

	for _, way := range []string{"ambient", "role", "bucket_policy"} {
		values := connectors.Values{"auth": way, "role_arn": role, "region": "us-east-1", "endpoint": forbidden, "sts_endpoint": forbidden}
		env := connectors.Environment{ExternalID: "team-7"}
		_, err := s3.Connector().Connect(t.Context(), values, env)
		assert.ErrorContains(t, err, "administrator", way)
		_, err = s3.Connector().Open(t.Context(), values, env)
		assert.Equal(t, problem.Forbidden, problem.CodeOf(err), "%s, even unvalidated", way)
		assert.NotEmpty(t, s3.Connector().Guide(t.Context(), values, env))
	}

	for way, signature := range map[string]string{"keys": "AWS4-HMAC-SHA256 Credential=dummy", "public": ""} {
		endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
			start, _, _ := strings.Cut(r.Header.Get("Authorization"), "/")
			assert.Equal(t, signature, start)
			lastPage(w, entry("a.csv", 1, ""))
		})
		assert.Len(t, list(t, connect(t, with(dummyKeys(endpoint), "auth", way)), "b"), 1)
	}
}

func TestTheServerAssumesNoRoleWithoutAnExternalID(t *testing.T) {
	closed := "http://" + connectortest.ClosedAddress(t)
	values := connectors.Values{"auth": "role", "role_arn": role, "endpoint": closed, "sts_endpoint": closed}
	_, err := s3.Connector().Connect(t.Context(), values, connectors.Environment{AllowAmbient: true})
	assert.ErrorContains(t, err, "no external ID")
}
