package kafka

import (
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"syscall"

	"github.com/segmentio/kafka-go"

	"decant/connectors"
	"decant/network"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

// Each message here ends in a remedy of one sentence, which a staged test shows apart.

func unreachable(address string, err error) error {
	host, _, _ := net.SplitHostPort(address)
	dns, lookUpFailed := errors.AsType[*net.DNSError](err)
	switch {
	case network.Refused(err) != nil:
		return problem.New(problem.Invalid, "%s %s", network.Refused(err).Sentence(host), network.Refused(err).Remedy)
	case lookUpFailed && dns.IsNotFound:
		return problem.New(problem.Invalid, "%s is not a known name. Check its spelling, and that the DNS of the machine that runs Decant knows it.", host)
	case lookUpFailed:
		return problem.New(problem.Unavailable, "%s could not be looked up, because DNS did not answer. Check the name, and the DNS of the machine that runs Decant.", host)
	case errors.Is(err, syscall.ECONNREFUSED):
		return problem.New(problem.Unavailable, "%s refused the connection. Check the port, and that the broker is running.", address)
	}
	return problem.New(problem.Unavailable, "%s could not be reached. Check the port, and that firewalls let the machine that runs Decant reach it.", address)
}

func (e *explorer) handshakeFault(address string, err error) error {
	switch {
	case connectors.IsTLSAlert(err) && strings.Contains(err.Error(), "certificate"):
		return e.refusedCertificate(address)
	case errors.Is(err, context.DeadlineExceeded):
		return problem.New(problem.Unavailable, "%s did not answer the TLS handshake. Check that the port is that of an encrypted listener.", address)
	case connectors.HungUp(err) || strings.Contains(err.Error(), "does not look like a TLS handshake"):
		return problem.New(problem.Invalid, "%s does not speak TLS. Set the encryption to none, or use the port of an encrypted listener.", address)
	}
	check := connectors.Endpoint{URL: &url.URL{Scheme: "https", Host: address}, Proxy: connectors.NoProxy}.TLSFailure(err)
	return problem.New(problem.Invalid, "%s %s", check.Detail, check.Remedy)
}

// greetingFault explains a connection that opened, but on which no broker answered.
func (e *explorer) greetingFault(address string, err error) error {
	switch {
	case errors.Is(err, errExpectsTLS):
		return problem.New(problem.Invalid, "The listener at %s expects TLS, and the connection is set to none. Set the encryption to TLS.", address)
	case errors.Is(err, errNotKafka):
		return problem.New(problem.Invalid, "%s answered, but not as Kafka does. Use a broker's port, not that of a console, a registry or a REST proxy.", address)
	case e.tls != nil && (connectors.IsTLSAlert(err) || connectors.HungUp(err)):
		// In TLS 1.3 a client learns only now what the broker thought of its certificate.
		return e.refusedCertificate(address)
	case connectors.HungUp(err):
		return problem.New(problem.Invalid, "%s closed the connection without an answer. Set the encryption to TLS if the listener has it, and check the port.", address)
	}
	return problem.New(problem.Unavailable, "%s accepts connections but does not answer (%s). Check that the port is a broker's, and the encryption.", address, plainly(err))
}

func (e *explorer) refusedCertificate(address string) error {
	if e.security.TLS.Certificate == "" {
		return problem.New(problem.Unauthorized, "The listener at %s ended the connection, as one does that requires a client certificate. Choose mutual TLS, and enter one.", address)
	}
	return problem.New(problem.Unauthorized, "The listener at %s refused the client certificate. Use one that is in date, from an authority that the broker trusts.", address)
}

func (e *explorer) refusedSignIn() error {
	switch mechanism := e.security.SASL.Mechanism; {
	case e.values[keyService] == confluentCloud:
		return problem.New(problem.Unauthorized, "The cluster refused the API key or its secret. Use a key that was made for this cluster, and allow a new one a few minutes.")
	case mechanism == stream.OAuthBearer:
		return problem.New(problem.Unauthorized, "The broker refused the token or its extensions. Check the scope and the SASL extensions.")
	default:
		return problem.New(problem.Unauthorized, "The broker refused the user name or the password. Enter them again, and check that the user is set up for %s.", mechanism)
	}
}

// astray explains why an address that the cluster itself gave does not work, although a bootstrap server does.
func astray(id int32, address string, err error) error {
	return problem.New(problem.CodeOf(err), "The cluster sends its clients to %s for broker %d, which does not work from here: %s "+
		"Set that broker's advertised.listeners to an address that Decant can reach, or use the port of a listener that has one.",
		address, id, connectors.Outcome(err, "").Detail)
}

// topicFault explains the error code that a broker gave about a topic. It is nil for none.
func topicFault(topic string, code int16) error {
	switch fault := kafka.Error(code); {
	case code == 0:
		return nil
	case fault == kafka.UnknownTopicOrPartition || fault == kafka.InvalidTopic:
		return problem.New(problem.NotFound, "There is no topic %s. Check its spelling, in which case matters.", wording.Value(topic)).At("path")
	case fault == kafka.TopicAuthorizationFailed:
		return problem.New(problem.Forbidden, "This user may not read the topic %s. Allow it Describe and Read on the topic.", wording.Value(topic))
	case fault.Temporary() || fault == kafka.OffsetOutOfRange:
		return problem.New(problem.Unavailable, "The topic %s is not available just now (%s). Try again.", wording.Value(topic), fault.Title())
	default:
		return problem.New(problem.Invalid, "The broker refused a request about the topic %s (%s, code %d). Look for the cause in the broker's log.",
			wording.Value(topic), fault.Title(), code)
	}
}

func plainly(err error) string {
	switch {
	case connectors.HungUp(err):
		return "it closed the connection"
	case errors.Is(err, context.DeadlineExceeded):
		return "time ran out"
	}
	return wording.Clip(err.Error(), 200)
}
