package service_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot/pinottest"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

func pemOf(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// guardedCluster puts the test Pinot behind TLS, a client certificate and a password, and returns the settings that get in.
func guardedCluster(t *testing.T) service.ClusterInput {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	input := service.ClusterInput{
		Name: "Guarded", Username: "loader", Password: "open sesame", ClientCert: pemOf("CERTIFICATE", certificate), ClientKey: pemOf("PRIVATE KEY", key),
	}
	guard := func(target string) string {
		forward := pinottest.Forward(t, target)
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "open sesame" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			forward.ServeHTTP(w, r)
		}))
		server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		server.StartTLS()
		t.Cleanup(server.Close)
		input.CACert = pemOf("CERTIFICATE", server.Certificate().Raw)
		return server.URL
	}
	cluster := testenv.Pinot(t)
	input.Controller = guard(cluster.Controller)
	input.Broker = guard(cluster.Broker)
	return input
}

func TestClusterSecretsAreKeptUntilAnAddressChanges(t *testing.T) {
	t.Parallel()
	input := guardedCluster(t)
	u, ctx := start(t, servicetest.Options{NoWorker: true, NoCluster: true}), t.Context()
	early := u.draft(service.DraftInput{}, orders(1, 2))
	cluster, err := u.Service.CreateCluster(ctx, u.Admin, input)
	require.NoError(t, err)
	assert.Equal(t, cluster.ID, u.reload(early).ClusterID, "a draft made before any cluster takes the first")
	_, err = u.Service.CreateCluster(ctx, u.Admin, input)
	assertFault(t, err, problem.Conflict, "name")

	bundled := input
	bundled.ClientCert += input.ClientKey
	_, err = u.Service.UpdateCluster(ctx, u.Admin, cluster.ID, bundled)
	assertFault(t, err, problem.Invalid, "client_cert")

	input.Name, input.Password, input.ClientKey = "Renamed", "", ""
	_, err = u.Service.UpdateCluster(ctx, u.Admin, cluster.ID, input)
	require.NoError(t, err)
	status, err := u.Service.TestCluster(ctx, u.Admin, cluster.ID)
	require.NoError(t, err)
	assert.True(t, status.OK, "%v", status.Problems)
	assert.NotEmpty(t, status.Version)

	moved := input
	moved.Broker = input.Controller
	_, err = u.Service.TestClusterInput(ctx, u.Admin, cluster.ID, moved)
	assertFault(t, err, problem.Invalid, "password")
	assertFault(t, err, problem.Invalid, "client_key")

	input.Password = "a mistyped one"
	status, err = u.Service.TestClusterInput(ctx, u.Admin, cluster.ID, input)
	require.NoError(t, err)
	assert.False(t, status.OK)
	assert.Equal(t, problem.Refused, problem.CodeOf(status.Problems), "Pinot's refusal must not look like the person's own sign-in failing")
	require.NoError(t, u.Service.DeleteCluster(ctx, u.Admin, cluster.ID))
}

func TestDefaultClusterFollowsItsFlags(t *testing.T) {
	t.Parallel()
	u, ctx := start(t, servicetest.Options{NoWorker: true, NoCluster: true}), t.Context()
	require.NoError(t, u.Service.EnsureDefaultCluster(ctx, "Local", "http://old.invalid:1", "http://old.invalid:2"))
	require.NoError(t, u.Service.EnsureDefaultCluster(ctx, "Other", "http://new.invalid:1/", "http://new.invalid:2"))
	page, err := u.Service.Clusters(ctx, u.Admin, service.Paging{})
	require.NoError(t, err)
	require.Len(t, page.Items, 1)
	assert.Equal(t, []string{"Local", "http://new.invalid:1"}, []string{page.Items[0].Name, page.Items[0].Controller})
}
