package pinot

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"

	"decant/network"
	"decant/problem"
)

// cause is what the client itself needs to know about a failed call. It holds nothing that the other side wrote.
type cause struct {
	status  int
	passing bool
}

func (c cause) Error() string {
	if c.status == 0 {
		return "no HTTP reply"
	}
	return fmt.Sprintf("HTTP status %d", c.status)
}

func statusOf(err error) int {
	c, _ := errors.AsType[cause](err)
	return c.status
}

// isPassing reports whether trying again may help. Such a call may or may not have had its effect.
func isPassing(err error) bool {
	c, _ := errors.AsType[cause](err)
	return c.passing
}

func notPinot(at endpoint) *problem.Error {
	return problem.New(problem.Invalid, "%s answers, but not as a Pinot %s does. Check the address and its port.", at.url, at.role).At(at.role)
}

func (c *Client) transportFault(at endpoint, err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if fault := c.tlsFault(at, err); fault != nil {
		return fault
	}
	unreachable := func(passing bool, reason, step string) error {
		return problem.New(problem.Unavailable, "Cannot reach the Pinot %s at %s: %s. %s", at.role, at.url, reason, step).
			At(at.role).Because(cause{passing: passing})
	}
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	broken, isNetwork := errors.AsType[net.Error](err)
	switch {
	case network.Refused(err) != nil:
		return problem.New(problem.Invalid, "%s %s", network.Refused(err).Sentence("The "+at.role+"'s address"), network.Refused(err).Remedy).At(at.role)
	case isLookup:
		return unreachable(!lookup.IsNotFound, "its host name cannot be resolved", "Check the spelling, and that this machine knows the name.")
	case errors.Is(err, syscall.ECONNREFUSED):
		return unreachable(true, "nothing listens on that port", "Check the address, and that Pinot is running.")
	case isNetwork && broken.Timeout():
		return unreachable(true, "it did not answer in time", "Check the address, any firewall on the way, and the load on Pinot.")
	case strings.Contains(err.Error(), "malformed HTTP"):
		return notPinot(at)
	default:
		return unreachable(true, "the connection broke ("+c.redact(err.Error())+")",
			"Check that Pinot is running, that this is its HTTP port, and whether it expects https or a client certificate.")
	}
}

func (c *Client) tlsFault(at endpoint, err error) *problem.Error {
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	verification, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, alert, isAlert := strings.Cut(err.Error(), "remote error: tls: ")
	switch {
	case unknownAuthority:
		return problem.New(problem.Invalid, "The certificate of the %s at %s comes from an authority that is not trusted. Give that authority's CA certificate.",
			at.role, at.url).At("ca_cert")
	case unverified:
		return problem.New(problem.Invalid, "The certificate of the %s at %s is not valid: %s. Use a host name that it lists, or renew it.",
			at.role, at.url, c.redact(strings.TrimPrefix(verification.Err.Error(), "x509: "))).At(at.role)
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return problem.New(problem.Invalid, "The %s at %s does not speak TLS. Use http://, or its TLS port.", at.role, at.url).At(at.role)
	case isAlert && (strings.Contains(alert, "certificate") || strings.Contains(alert, "handshake failure")):
		return problem.New(problem.Unauthorized, "The %s at %s ended the TLS handshake (%s). Give a client certificate that it trusts.",
			at.role, at.url, alert).At("client_cert")
	}
	return nil
}

func (c *Client) statusFault(request call, response *http.Response, body []byte) error {
	at, status := request.to, response.StatusCode
	because := cause{status: status}
	var fault *problem.Error
	switch {
	case status/100 == 3:
		target := "another address"
		if location, err := response.Location(); err == nil {
			target = c.redact(location.Scheme + "://" + location.Host)
		}
		fault = problem.New(problem.Invalid, "The %s at %s redirects to %s, and Decant follows no redirects. Give the address at which Pinot itself answers.",
			at.role, at.url, target).At(at.role)
	case (status == http.StatusUnauthorized || status == http.StatusForbidden && request.method == http.MethodGet) && c.authorization == "":
		fault = problem.New(problem.Unauthorized, "The %s at %s asks for credentials. Give a user name and password, or a token.", at.role, at.url).At("username")
	case status == http.StatusUnauthorized:
		fault = problem.New(problem.Unauthorized, "The %s at %s did not accept the credentials. Check them, and that they have not expired.",
			at.role, at.url).At(c.credentialField())
	case status == http.StatusForbidden && !isSegmentRefusal(request, body):
		fault = problem.New(problem.Forbidden, "The %s at %s denied permission to %s. Check the credentials, or ask Pinot's administrator for that right.",
			at.role, at.url, request.purpose).At(c.credentialField())
	case status == http.StatusBadRequest && strings.Contains(string(body), "HTTP") && strings.Contains(string(body), "HTTPS") && strings.HasPrefix(at.url, "http:"):
		fault = problem.New(problem.Invalid, "The %s at %s expects TLS. Use https://.", at.role, at.url).At(at.role)
	case status == http.StatusRequestEntityTooLarge:
		fault = problem.New(problem.Limit, "The request to %s is too large for %s. Raise the body limit of the proxy in front of Pinot, or make segments smaller.",
			request.purpose, at.url)
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		because.passing = true
		fault = problem.New(problem.Unavailable, "The %s at %s is busy or down (%d %s). Try again when it has recovered.",
			at.role, at.url, status, http.StatusText(status)).At(at.role)
	default:
		step := "Mend that and try again."
		if status >= http.StatusInternalServerError {
			step = "The " + at.role + "'s log has the details."
		}
		fault = problem.New(codeFor(status), "Pinot refused to %s: %s. %s", request.purpose, c.reason(status, body), step)
	}
	return fault.Because(because)
}

// isSegmentRefusal recognises the 403 with which Pinot turns down a segment for its time range or the storage quota.
func isSegmentRefusal(request call, body []byte) bool {
	text := strings.ToLower(string(body))
	return request.stream != nil && (strings.Contains(text, "quota") || strings.Contains(text, "time"))
}

func codeFor(status int) problem.Code {
	switch status {
	case http.StatusNotFound:
		return problem.NotFound
	case http.StatusConflict:
		return problem.Conflict
	default:
		return problem.Refused
	}
}

func (c *Client) credentialField() string {
	if strings.HasPrefix(c.authorization, "Bearer ") {
		return "token"
	}
	return "password"
}

// reason returns what a refusal says, unless it is some web server's page.
func (c *Client) reason(status int, body []byte) string {
	var reply struct{ Error, Message string }
	text := strings.TrimSpace(string(body))
	if json.Unmarshal(body, &reply) == nil {
		text = cmp.Or(reply.Error, reply.Message)
	}
	if text == "" || strings.HasPrefix(text, "<") {
		return fmt.Sprintf("%d %s", status, http.StatusText(status))
	}
	return c.redact(text)
}

const maxReasonLength = 400

var (
	// Pinot's messages can go on to repeat the request, or give a stack trace.
	echoOrTrace = regexp.MustCompile(`(?s)(\s+at \[Source:|\n\s+at |:?\s*\{\s*\\?").*`)
	urlUserinfo = regexp.MustCompile(`://[^/\s]*@`)
)

// redact makes text that the other side wrote fit to show: one short line without credentials.
func (c *Client) redact(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	text = urlUserinfo.ReplaceAllString(echoOrTrace.ReplaceAllString(text, ""), "://")
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), ".")
	if len(text) > maxReasonLength {
		text = strings.ToValidUTF8(text[:maxReasonLength], "") + "…"
	}
	return text
}
