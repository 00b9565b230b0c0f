package connectors

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

// ErrMetadataAddress is why a connection to a cloud's metadata service is refused. Whatever is there speaks for the
// server's own identity, and no source lives there.
var ErrMetadataAddress = errors.New("the address is link-local or that of a cloud's metadata service")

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
	// The dialer would see only the proxy's address.
	if address, err := netip.ParseAddr(request.URL.Hostname()); err == nil && isMetadataAddress(address) {
		return nil, ErrMetadataAddress
	}
	if e.Proxy != nil {
		return e.Proxy(request)
	}
	return http.ProxyFromEnvironment(request)
}

func (e Endpoint) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 10 * time.Second, Resolver: e.Resolver, Control: refuseMetadata}
	return dialer.DialContext(ctx, network, address)
}

// refuseMetadata sees the address after resolution, so a name cannot stand in for it.
func refuseMetadata(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err == nil && isMetadataAddress(resolved.Addr()) {
		return ErrMetadataAddress
	}
	return nil
}

func isMetadataAddress(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	switch address.String() {
	case "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200":
		return true
	}
	return address.IsLinkLocalUnicast()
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
