package objectstore

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"decant/connectors"
	"decant/network"
	"decant/problem"
)

// Unreachable returns the Fault for a request that got no reply. It leaves out the address, which may be signed.
func Unreachable(err error, scrubber connectors.Scrubber) error {
	const runTest = "Test the connection to see which stage fails."
	if sent, ok := errors.AsType[*url.Error](err); ok {
		err = sent.Err
	}
	cause := scrubber.Error(err)
	dns, _ := errors.AsType[*net.DNSError](err)
	switch {
	case network.Refused(err) != nil:
		return Fault(problem.Invalid, network.Refused(err).Sentence("The endpoint"), network.Refused(err).Remedy, cause)
	case connectors.IsTLSFault(err):
		return Fault(problem.Invalid, "No trusted, encrypted connection to the store could be made.", runTest, cause)
	case dns != nil && dns.IsNotFound:
		return Fault(problem.Invalid, dns.Name+" is not a known name.", "Check the settings that make up the store's address.", cause)
	}
	return Fault(problem.Unavailable, "The store could not be reached ("+cause.Error()+").", runTest, cause)
}

// Busy returns the Fault for a status that may pass.
func Busy(status int) error {
	return Fault(problem.Unavailable, fmt.Sprintf("The store is busy or failing (HTTP %d).", status), "Try again later.", nil)
}

// CheckRange does not rely on a store to have heeded a request's range. It takes the reply's Content-Range, which may be
// empty, and its length, or -1.
func CheckRange(name string, object Object, offset int64, contentRange string, length int64) error {
	var first, last, size int64
	if _, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &first, &last, &size); err != nil {
		size = object.Size
		if contentRange == "" && length >= 0 {
			size = length
		}
	}
	switch {
	case size != object.Size:
		return Changed(name)
	case first != offset:
		return Fault(problem.Invalid, "The store did not send the part of "+name+" that was asked for.",
			"Check that it, and any proxy in front of it, supports range requests.", nil)
	}
	return nil
}

// CheckHome returns the Check of a setting that holds a Source's Home. The noun is what the store calls a bucket.
func CheckHome(scheme, noun string) func(string) string {
	return func(value string) string {
		if _, _, err := SplitPath(scheme, value); err != nil {
			return "Enter a " + noun + "'s name, with a folder if you like, such as acme-exports or acme-exports/orders/."
		}
		return ""
	}
}

// Gone reports whether the status of a Get means that the object is no longer the version that was asked for.
func Gone(status int) bool {
	return status == http.StatusPreconditionFailed || status == http.StatusNotFound || status == http.StatusRequestedRangeNotSatisfiable
}
