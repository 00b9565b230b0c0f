package pulsar

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/problem"
	"decant/wording"
)

// The values of ServerError that are told apart.
const (
	authenticationError  = 3
	authorizationError   = 4
	consumerBusy         = 5
	topicNotFound        = 11
	subscriptionNotFound = 12
	invalidTopicName     = 17
	notAllowed           = 22
)

func refusal(about string, code uint64, text string) error {
	about, text = strings.TrimPrefix(about, topicScheme), wording.Clip(strings.ToValidUTF8(text, ""), 300)
	switch {
	case code == authenticationError:
		return cloud.Fault(problem.Unauthorized, "Pulsar refused the sign-in: "+text, "Check the way of signing in, and that the token or the certificate is in date and meant for this cluster.")
	case code == authorizationError:
		return cloud.Fault(problem.Forbidden, "Pulsar refused a request about "+about+": "+text, "Grant the role the action consume there.")
	case code == topicNotFound || code == subscriptionNotFound || strings.Contains(text, "Namespace not found") || strings.Contains(text, "Namespace does not exist"):
		return problem.New(problem.NotFound, "Pulsar has no %s. Check its spelling, its tenant and its namespace.", about).At("path")
	case code == consumerBusy:
		return problem.New(problem.Unavailable, "Another consumer is attached to Decant's subscription to %s. If it is a worker that has stopped, the broker lets it go within a minute or two.", about)
	case code == invalidTopicName || code == notAllowed:
		return cloud.Fault(problem.Invalid, "Pulsar refused a request about "+about+": "+text, "Check the name, and the policies of its namespace.")
	}
	return cloud.Fault(problem.Unavailable, "Pulsar could not serve "+about+": "+text, "Try again, and look in the broker's log if it goes on.")
}

func unreachable(address string, err error) error {
	return cloud.Unreachable("The broker at "+address, err).Because(err)
}

func brokeOff(address string, err error) error {
	cause := err.Error()
	if connectors.HungUp(err) {
		cause = "it closed the connection"
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = "time ran out"
	}
	return problem.New(problem.Unavailable, "The broker at %s broke off or did not answer (%s). Try again.", address, cause).Because(err)
}

func tooOld(address string) error {
	return problem.New(problem.Invalid, "The broker at %s is older than Pulsar 2.8, and cannot confirm acknowledgements. Upgrade it.", address)
}

// endpoint describes an address for the checks of name, port and certificate that all connectors share.
func endpoint(address string) connectors.Endpoint {
	return connectors.Endpoint{URL: &url.URL{Scheme: "https", Host: address}, Proxy: connectors.NoProxy}
}

func (e *explorer) handshakeFault(address string, err error) error {
	switch {
	case connectors.IsTLSAlert(err) && strings.Contains(err.Error(), "certificate"):
		return e.greetingFault(address, err)
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		return brokeOff(address, err)
	case connectors.HungUp(err) || strings.Contains(err.Error(), "does not look like a TLS handshake"):
		return problem.New(problem.Invalid, "%s does not speak TLS. Use the encrypted port, which is usually 6651, or start the address with pulsar://.", address)
	}
	check := endpoint(address).TLSFailure(err)
	return problem.New(problem.Invalid, "%s %s", check.Detail, check.Remedy)
}

// greetingFault explains a connection that opened, but on which no broker answered.
func (e *explorer) greetingFault(address string, err error) error {
	switch {
	case connectors.IsTLSAlert(err) || e.tls != nil && connectors.HungUp(err):
		// In TLS 1.3 a client learns only now what the broker thought of its certificate.
		return problem.New(problem.Unauthorized, "%s ended the connection, as a broker does that wants another client certificate. Sign in with one that is in date, from an authority that it trusts.", address)
	case errors.Is(err, errNotPulsar) || connectors.HungUp(err):
		return problem.New(problem.Invalid, "%s did not answer as Pulsar does. Use the port of the binary protocol, with pulsar+ssl:// if that is encrypted.", address)
	}
	return brokeOff(address, err)
}
