package connectors

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
)

// NoProxy is the Proxy of an Endpoint whose protocol is not HTTP.
func NoProxy(*http.Request) (*url.URL, error) { return nil, nil }

// HungUp reports whether the server closed the connection.
func HungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// IsTLSAlert reports whether the server ended TLS with a reason of its own.
func IsTLSAlert(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && operation.Op == "remote error"
}
