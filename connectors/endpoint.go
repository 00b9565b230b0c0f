package connectors

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"decant/network"
)

// Endpoint is an HTTP service that a connection reaches.
type Endpoint struct {
	URL *url.URL
	// Roots, if set, replaces the system's certificate authorities.
	Roots *x509.CertPool
	// Proxy is http.ProxyFromEnvironment if nil.
	Proxy func(*http.Request) (*url.URL, error)
	// Resolver is the system's if nil.
	Resolver *net.Resolver
}

// Transport returns a new transport with the Endpoint's trust and proxy, which serves for any host. It leaves bodies
// as they are stored, without decompressing them. Close its idle connections when done.
func (e Endpoint) Transport() *http.Transport {
	return &http.Transport{
		Proxy:                 e.proxy,
		DialContext:           e.dial,
		TLSClientConfig:       &tls.Config{RootCAs: e.Roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: time.Minute,
		IdleConnTimeout:       30 * time.Second,
		MaxIdleConnsPerHost:   32,
		DisableCompression:    true,
	}
}

// WithoutRedirects returns a client that follows no redirect, since a credential is meant for one host.
func WithoutRedirects(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (e Endpoint) proxy(request *http.Request) (*url.URL, error) {
	choose := e.Proxy
	if choose == nil {
		choose = http.ProxyFromEnvironment
	}
	proxy, err := choose(request)
	if proxy == nil {
		return nil, err
	}
	// The dialer will see only the proxy's address.
	port, _ := strconv.ParseUint(portOf(request.URL), 10, 16) // A port that is no number is refused by the proxy.
	if err := network.CheckHost(request.Context(), network.Server{Host: request.URL.Hostname(), Port: uint16(port)}); err != nil {
		return nil, err
	}
	return proxy, nil
}

func portOf(address *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}
	return cmp.Or(address.Port(), usual[address.Scheme], "1080")
}

func (e Endpoint) dial(ctx context.Context, _, address string) (net.Conn, error) {
	return network.Dial(ctx, e.Resolver, address)
}

// CheckURL is the Check of a setting that holds an http or https address.
func CheckURL(value string) string {
	parsed, err := url.Parse(value)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return "Enter an address that starts with https:// or http://, such as https://storage.example.com:9000."
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return "Leave the user name, the password and anything after ? or # out of the address."
	}
	return ""
}

// CheckCertificates is the Check of a setting that holds certificate authorities.
func CheckCertificates(value string) string {
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(value)) {
		return "No certificate was found. Paste it in PEM form, from -----BEGIN CERTIFICATE----- to the END line."
	}
	return ""
}

// RootsWith returns the system's certificate authorities and those in a PEM text, or nil if that is empty.
func RootsWith(certificates string) *x509.CertPool {
	if certificates == "" {
		return nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(certificates))
	return roots
}
