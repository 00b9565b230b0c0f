// Package pinot is a client for the REST API of Apache Pinot 0.11 to 1.5. Its errors are problem errors that
// hold no secret, or the context's own error.
package pinot

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"decant/network"
	"decant/problem"
)

// Config says how to reach a cluster.
type Config struct {
	// Controller and Broker are base URLs, such as https://pinot.example.com:9000.
	Controller, Broker string
	// CACert is trusted beside the system's authorities. All three are PEM.
	CACert, ClientCert, ClientKey string
	// Username and Password give Basic authentication; Token is a bearer token.
	Username, Password, Token string
}

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	controller, broker endpoint
	http               *http.Client
	authorization      string
	secrets            []string
	patience           patience
	capabilities       atomic.Pointer[Capabilities]
}

// endpoint is one of the cluster's two addresses. Its role is also its field in a form.
type endpoint struct{ role, url string }

// patience holds the time limits.
type patience struct {
	reply    time.Duration // for the answer to an ordinary call
	creation time.Duration // for a table to appear after its creation got no answer
	rival    time.Duration // for whoever stored a schema to follow it with a table
	turn     time.Duration // for another creator to give up its ticket
	deletion time.Duration // for a deleted table to be gone
}

const (
	connectTimeout  = 5 * time.Second
	idleConnections = 16
)

// New checks config and returns a client. It contacts nothing.
func New(config Config) (*Client, error) {
	var faults problem.List
	c := &Client{
		controller: newEndpoint("controller", config.Controller, "9000", &faults),
		broker:     newEndpoint("broker", config.Broker, "8099", &faults),
		patience: patience{
			reply: 30 * time.Second, creation: 30 * time.Second, rival: 3 * time.Second, turn: 15 * time.Second, deletion: 5 * time.Minute,
		},
	}
	c.setCredentials(config, &faults)
	c.http = &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         network.ClusterDialer(connectTimeout).DialContext,
			TLSClientConfig:     newTLSConfig(config, &faults),
			TLSHandshakeTimeout: 2 * connectTimeout,
			MaxIdleConnsPerHost: idleConnections,
			IdleConnTimeout:     20 * time.Second,
			WriteBufferSize:     64 << 10,
		},
		// Following a redirect would hand credentials and data to an address that nobody registered.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// Close releases idle connections, which otherwise close after a few seconds. The client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// newEndpoint never repeats a faulty address, which may hold a password.
func newEndpoint(role, address, usualPort string, faults *problem.List) endpoint {
	address = strings.TrimSpace(address)
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		faults.Add(role, "The %s's address is missing. Give one such as http://localhost:%s.", role, usualPort)
	case strings.Contains(address, "@"):
		faults.Add(role, "The %s's address holds a user name or password. Give those in their own settings.", role)
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		faults.Add(role, "The %s's address is not an http or https URL. Write it like http://localhost:%s.", role, usualPort)
	case strings.ContainsAny(address, "?#"):
		faults.Add(role, "The %s's address has a part after ? or #. Leave that part out.", role)
	default:
		return endpoint{role: role, url: strings.TrimRight(parsed.String(), "/")}
	}
	return endpoint{}
}

func (c *Client) setCredentials(config Config, faults *problem.List) {
	token := strings.TrimSpace(config.Token)
	switch {
	case token != "" && (config.Username != "" || config.Password != ""):
		faults.Add("token", "Give either a token or a user name and password, not both.")
	case strings.ContainsFunc(token, unicode.IsControl):
		faults.Add("token", "The token has a line break or control character. Paste it as one line.")
	case token != "":
		token = strings.TrimPrefix(token, "Bearer ")
		c.authorization, c.secrets = "Bearer "+token, []string{token}
	case config.Username == "" && config.Password != "":
		faults.Add("username", "A password needs a user name.")
	case strings.Contains(config.Username, ":"):
		faults.Add("username", "Basic authentication allows no colon in a user name.")
	case config.Username != "":
		pair := base64.StdEncoding.EncodeToString([]byte(config.Username + ":" + config.Password))
		c.authorization, c.secrets = "Basic "+pair, []string{strings.TrimRight(pair, "=")}
		if config.Password != "" {
			c.secrets = append(c.secrets, config.Password)
		}
	}
}

func newTLSConfig(config Config, faults *problem.List) *tls.Config {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if strings.TrimSpace(config.CACert) != "" {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		if !pool.AppendCertsFromPEM([]byte(config.CACert)) {
			faults.Add("ca_cert", "The CA certificate cannot be read. Give PEM text that starts with -----BEGIN CERTIFICATE-----.")
		}
		settings.RootCAs = pool
	}
	cert, key := strings.TrimSpace(config.ClientCert), strings.TrimSpace(config.ClientKey)
	switch {
	case cert == "" && key == "":
	case cert == "":
		faults.Add("client_cert", "A client key needs its certificate.")
	case !isCertificate(cert):
		faults.Add("client_cert", "The client certificate cannot be read. Give PEM text that starts with -----BEGIN CERTIFICATE-----.")
	case key == "":
		faults.Add("client_key", "A client certificate needs its private key.")
	default:
		pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
		if err != nil {
			faults.Add("client_key", "The client key cannot be read or is not the certificate's. Give that certificate's key as PEM text, without a passphrase.")
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings
}

func isCertificate(text string) bool {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			_, err := x509.ParseCertificate(block.Bytes)
			return err == nil
		}
	}
	return false
}
