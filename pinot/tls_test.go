package pinot

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"decant/pinot/pinottest"
	"decant/problem"
	"decant/testenv"
)

// identity is a self-signed certificate for 127.0.0.1 and its key, in PEM.
type identity struct{ cert, key string }

func newIdentity(t *testing.T) identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = rand.Text()
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return identity{
		cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}

// gateway serves target over TLS to the holder of user's certificate who sends one of two credentials.
func gateway(t *testing.T, target string, server, user identity) string {
	pair, err := tls.X509KeyPair([]byte(server.cert), []byte(server.key))
	require.NoError(t, err)
	users := x509.NewCertPool()
	users.AppendCertsFromPEM([]byte(user.cert))
	pinot := pinottest.Forward(t, target)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, password, _ := r.BasicAuth()
		switch {
		case name == "admin" && password == "hunter2" || r.Header.Get("Authorization") == "Bearer hunter2":
			pinot.ServeHTTP(w, r)
		case name == "guest":
			w.WriteHeader(http.StatusForbidden)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: users, ClientAuth: tls.RequireAndVerifyClientCert}
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(front.Close)
	return front.URL
}

func TestTLSAndCredentials(t *testing.T) {
	cluster, server, user, stranger := testenv.Pinot(t), newIdentity(t), newIdentity(t), newIdentity(t)
	good := Config{
		Controller: gateway(t, cluster.Controller, server, user) + "/", Broker: gateway(t, cluster.Broker, server, user),
		CACert: server.cert, ClientCert: user.cert, ClientKey: user.key, Username: "admin", Password: "hunter2",
	}
	for name, c := range map[string]struct {
		change      func(*Config)
		code        problem.Code
		field, text string
	}{
		"basic":             {change: func(*Config) {}},
		"bearer":            {change: func(c *Config) { c.Username, c.Password, c.Token = "", "", "hunter2\n" }},
		"no CA":             {func(c *Config) { c.CACert = "" }, problem.Invalid, "ca_cert", "not trusted"},
		"other CA":          {func(c *Config) { c.CACert = stranger.cert }, problem.Invalid, "ca_cert", "not trusted"},
		"other host name":   {func(c *Config) { c.Broker = strings.Replace(c.Broker, "127.0.0.1", "localhost", 1) }, problem.Invalid, "broker", "is not valid"},
		"no certificate":    {func(c *Config) { c.ClientCert, c.ClientKey = "", "" }, problem.Unauthorized, "client_cert", "client certificate"},
		"other certificate": {func(c *Config) { c.ClientCert, c.ClientKey = stranger.cert, stranger.key }, problem.Unauthorized, "client_cert", "client certificate"},
		"http to TLS":       {func(c *Config) { c.Controller = strings.Replace(c.Controller, "https", "http", 1) }, problem.Invalid, "controller", "Use https://"},
		"https to plain": {
			func(c *Config) {
				c.Controller = strings.Replace(pinottest.Proxy(t, cluster.Controller), "http", "https", 1)
			},
			problem.Invalid, "controller", "does not speak TLS",
		},
		"no credentials": {func(c *Config) { c.Username, c.Password = "", "" }, problem.Unauthorized, "username", "asks for credentials"},
		"wrong password": {func(c *Config) { c.Password = "hunter3" }, problem.Unauthorized, "password", "did not accept"},
		"wrong token":    {func(c *Config) { c.Username, c.Password, c.Token = "", "", "hunter3" }, problem.Unauthorized, "token", "did not accept"},
		"no right":       {func(c *Config) { c.Username = "guest" }, problem.Forbidden, "password", "denied permission"},
	} {
		t.Run(name, func(t *testing.T) {
			config := good
			c.change(&config)
			_, err := connect(t, config).Check(t.Context())
			if c.code == "" {
				require.NoError(t, err)
				return
			}
			requireProblem(t, err, c.code, c.field, c.text)
			assertHides(t, err, "hunter")
		})
	}
}
