// Package cloud holds the limits, checks and messages that the connectors of hosted services share.
package cloud

import (
	"crypto/tls"
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"decant/connectors"
	"decant/network"
	"decant/problem"
	"decant/wording"
)

const (
	// SampleRows is the most that a sample holds.
	SampleRows = 1000
	// PageSize is the most entries on a page of a listing.
	PageSize = 200
)

// IsLoopback reports whether an address is on this machine.
func IsLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}

// CheckEndpoint is the Check of a setting that says where credentials are sent.
func CheckEndpoint(value string) string {
	if sentence := connectors.CheckURL(value); sentence != "" {
		return sentence
	}
	address, _ := url.Parse(value)
	switch {
	case address.Scheme == "http" && !IsLoopback(address):
		return "Credentials travel to this address, so it must start with https:// unless it is on the server itself."
	case strings.Trim(address.Path, "/") != "":
		return "Leave out everything after the host and the port."
	}
	return ""
}

// CheckSelection refuses a selection that is not exactly one of a table and a query.
func CheckSelection(selection connectors.Selection) error {
	if (selection.Path == "") == (selection.Query == "") {
		return problem.New(problem.Invalid, "A dataset reads either a table or a query. Give one of the two.").At("path")
	}
	return nil
}

// Fault returns an error that gives a cause, in which a warehouse may be quoted, and then a remedy of one sentence.
func Fault(code problem.Code, cause, remedy string) *problem.Error {
	cause = strings.TrimRight(strings.Join(strings.Fields(cause), " "), ".:")
	return problem.New(code, "%s. %s", wording.Clip(cause, 1000), remedy)
}

// Unreachable classifies a failure to get an answer. It leaves out the address, which may be signed.
func Unreachable(service string, err error) *problem.Error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	cause := service + " did not answer: " + err.Error()
	if refusal := network.Refused(err); refusal != nil {
		return Fault(problem.Invalid, refusal.Sentence("The address of "+service), refusal.Remedy)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return Fault(problem.Invalid, cause, "Check the connection's address.")
	}
	return Fault(problem.Unavailable, cause, "Try again, and test the connection if it goes on.")
}
