package connectors

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"syscall"
	"time"

	"decant/network"
)

// Steps returns the name, port and TLS steps of a test. Behind a proxy the first two are about the proxy, which
// alone looks up the source. They send no credential.
func (e Endpoint) Steps() []Step {
	return []Step{{ResolveName, e.checkName}, {OpenPort, e.checkPort}, {TLS, e.checkTLS}}
}

// firstHop returns what this machine connects to, and the words that go before its name.
func (e Endpoint) firstHop() (hop *url.URL, title string, err error) {
	proxy, err := e.proxy(&http.Request{URL: e.URL})
	if proxy != nil {
		return proxy, "The proxy ", nil
	}
	return e.URL, "", err
}

func refused(host string, err error) Check {
	refusal := network.Refused(err)
	return Fail(refusal.Sentence(host), refusal.Remedy)
}

func (e Endpoint) checkName(ctx context.Context) Check {
	hop, title, err := e.firstHop()
	host := hop.Hostname()
	switch {
	case network.Refused(err) != nil:
		return refused(host, err)
	case err != nil:
		return Fail("This server's proxy setting is not an address.", "Ask an administrator to correct HTTPS_PROXY or HTTP_PROXY.")
	case net.ParseIP(host) != nil:
		return Pass("%s%s is an address, so there is no name to look up.", title, host)
	}
	addresses, err := cmp.Or(e.Resolver, net.DefaultResolver).LookupHost(ctx, host)
	if err == nil {
		return Pass("%s%s is at %s.", title, host, addresses[0])
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return Fail(title+host+" is not a known name.", "Check its spelling. A private name must be known to the DNS of the machine that runs Decant.")
	}
	return Fail(title+host+" could not be looked up, because DNS did not answer.",
		"Check the name, and the DNS of the machine that runs Decant. If it needs a proxy, set HTTPS_PROXY there.")
}

func (e Endpoint) checkPort(ctx context.Context) Check {
	hop, title, _ := e.firstHop()
	address := net.JoinHostPort(hop.Hostname(), portOf(hop))
	conn, err := e.dial(ctx, "tcp", address)
	switch {
	case err == nil:
		_ = conn.Close()
		return Pass("%s%s accepts connections.", title, address)
	case network.Refused(err) != nil:
		return refused(address, err)
	case errors.Is(err, syscall.ECONNREFUSED):
		return Fail(title+address+" refused the connection.", "Check the port, and that the service is running.")
	}
	return Fail(title+address+" could not be reached.",
		"Check the port, and that firewalls let the machine that runs Decant reach it. If it needs a proxy, set HTTPS_PROXY there.")
}

func (e Endpoint) checkTLS(ctx context.Context) Check {
	if e.URL.Scheme != "https" {
		return Skip("The address starts with http://, so traffic is not encrypted.")
	}
	state, err := e.handshake(ctx)
	if err != nil {
		return e.TLSFailure(err)
	}
	return Pass("%s, with a certificate that is valid until %s.",
		tls.VersionName(state.Version), state.PeerCertificates[0].NotAfter.UTC().Format(time.DateOnly))
}

// handshake goes through a transport, which knows every kind of proxy, and stops once it has a connection.
func (e Endpoint) handshake(ctx context.Context) (*tls.ConnectionState, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var state *tls.ConnectionState
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if conn, ok := info.Conn.(*tls.Conn); ok {
			state = new(conn.ConnectionState())
		}
		cancel()
	}})
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "https://"+e.URL.Host, nil)
	if err != nil {
		return nil, err
	}
	transport := e.Transport()
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err == nil {
		_ = response.Body.Close()
	}
	if state != nil {
		return state, nil
	}
	return nil, cmp.Or(err, errors.New("the connection is not encrypted"))
}

// IsTLSFault reports whether err is a failure of TLS that trying again cannot mend.
func IsTLSFault(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch)
}

// TLSFailure explains why no encrypted connection to the Endpoint was made.
func (e Endpoint) TLSFailure(err error) Check {
	host := e.URL.Hostname()
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return Fail("The server's certificate is not for the name "+host+".", "Use the name that the certificate was issued for.")
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return Fail("The certificate of "+host+" has expired or is not yet valid.", "Have it renewed, or correct the clock of the machine that runs Decant.")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Fail("The certificate of "+host+" was not issued by an authority that Decant trusts.",
			"Add the issuing authority's certificate to the connection, or to the machine that runs Decant.")
	}
	if IsTLSFault(err) {
		return Fail(e.URL.Host+" does not speak TLS.", "Check the port. If the service is not encrypted, start its address with http://.")
	}
	if _, title, _ := e.firstHop(); title != "" {
		return Fail(fmt.Sprintf("The proxy gave no encrypted connection to %s (%s).", host, err),
			"Check the name, and have the proxy allow it or add it to NO_PROXY.")
	}
	return Fail(fmt.Sprintf("The TLS handshake with %s failed (%s).", host, err), "Check the port, and that the service offers TLS 1.2 or later.")
}
