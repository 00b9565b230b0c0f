// Package pulsar is the source for Apache Pulsar. It speaks the consumer's part of Pulsar's binary protocol itself,
// because the Go client dials whatever address a broker names and cannot be held to the network rules.
package pulsar

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/clienttls"
	"decant/connectors/messages"
	"decant/problem"
)

// Kind names the connector.
const Kind = "pulsar"

const (
	keyURL       = "service_url"
	keyNamespace = "namespace"
	keyAuth      = "auth"
	keyToken     = "token"
	keyListener  = "listener_name"
	keyPrefix    = "subscription_prefix"

	// The last two are also the names of Pulsar's methods.
	byNothing, byToken, byCertificate = "none", "token", "tls"

	plainScheme, tlsScheme = "pulsar", "pulsar+ssl"
)

var (
	namespacePattern = regexp.MustCompile(`^[\w=:.-]+/[\w=:.-]+$`)
	prefixPattern    = regexp.MustCompile(`^[\w=:.@-]{1,100}$`)
)

// Connector describes Pulsar.
func Connector() connectors.Connector {
	withCertificate := &connectors.Condition{Key: keyAuth, Values: []string{byCertificate}}
	return connectors.Connector{
		Kind: Kind, Label: "Apache Pulsar", Help: "Persistent topics in a Pulsar cluster.",
		Subscribed: true, PathExample: "public/default/orders", Open: open, Guide: guide,
		Settings: []connectors.Setting{{
			Key: keyURL, Label: "Service URL", Type: connectors.Line, Required: true, Address: true, Example: "pulsar+ssl://pulsar.example.com:6651",
			Help: "A broker, a load balancer or a Pulsar proxy. Start it with pulsar:// if it has no TLS.",
			Check: func(value string) string {
				_, _, fault := parseURL(value)
				return fault
			},
		}, {
			Key: keyNamespace, Label: "Namespace", Type: connectors.Line, Required: true, Default: "public/default",
			Help:  "The tenant and namespace whose topics are listed. A dataset may name a topic of any other.",
			Check: connectors.Matching(namespacePattern, "Enter a tenant and a namespace, such as public/default."),
		}, {
			Key: keyAuth, Label: "Sign in with", Type: connectors.OneOf, Required: true, Default: byNothing,
			Help: "The role needs the right to consume, and no other.",
			Choices: []connectors.Choice{
				{Value: byNothing, Label: "Nothing"}, {Value: byToken, Label: "A token"}, {Value: byCertificate, Label: "A client certificate"},
			},
		}, {
			Key: keyToken, Label: "Token", Type: connectors.Line, Required: true, Secret: true, When: &connectors.Condition{Key: keyAuth, Values: []string{byToken}},
			Help: "A JSON Web Token or an API key. Consuming stops when it expires, until you enter another.",
		}, {
			Key: clienttls.KeyCertificate, Label: "Client certificate", Type: connectors.Paragraph, Required: true, When: withCertificate,
			Help: "In PEM form, followed by any intermediate certificates. Its common name is the role.", Check: clienttls.CheckCertificates,
		}, {
			Key: clienttls.KeyPrivateKey, Label: "Client key", Type: connectors.Paragraph, Required: true, Secret: true, When: withCertificate,
			Help: "The certificate's private key, in PEM form.",
		}, {
			Key: clienttls.KeyKeyPassword, Label: "Password of the client key", Type: connectors.Line, Secret: true, Verbatim: true, When: withCertificate,
			Help: "Only if the key is encrypted.",
		}, {
			Key: clienttls.KeyAuthority, Label: "CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true,
			Help: "The authority that issued the brokers' certificates, in PEM form, if it is a private one.", Check: clienttls.CheckCertificates,
		}, {
			Key: keyListener, Label: "Listener name", Type: connectors.Line, Advanced: true, Address: true,
			Help: "Which of the brokers' advertisedListeners Decant can reach, if they have several.",
		}, {
			Key: keyPrefix, Label: "Start of the subscriptions' names", Type: connectors.Line, Advanced: true, Default: "decant",
			Help:  "Enter the role's name if the namespace's subscription auth mode is Prefix.",
			Check: connectors.Matching(prefixPattern, "Use up to 100 letters, digits and the signs - _ = : . @."),
		}},
	}
}

// parseURL returns the host:port of a broker's URL, or a sentence on what is wrong with it.
func parseURL(text string) (address string, encrypted bool, fault string) {
	parsed, err := url.Parse(text)
	switch {
	case strings.Contains(text, ","):
		return "", false, "Enter one broker, or a name that leads to any of them. Decant finds the others through it."
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != plainScheme && parsed.Scheme != tlsScheme:
		return "", false, "Enter an address that starts with pulsar+ssl:// or pulsar://, and not that of the HTTP admin service."
	case parsed.User != nil || parsed.RawQuery != "" || strings.Trim(parsed.Path, "/") != "":
		return "", false, "Enter only the scheme, the host and the port."
	}
	port := parsed.Port()
	if port == "" {
		port = map[string]string{plainScheme: "6650", tlsScheme: "6651"}[parsed.Scheme]
	}
	return net.JoinHostPort(parsed.Hostname(), port), parsed.Scheme == tlsScheme, ""
}

// explorer keeps no connection between calls: each opens a session of its own.
type explorer struct {
	messages.Codec
	values  connectors.Values
	address string
	// tls is nil when it is not in use.
	tls      *tls.Config
	scrubber connectors.Scrubber
}

func open(_ context.Context, values connectors.Values, _ connectors.Environment) (_ connectors.DataSourceExplorer, err error) {
	address, encrypted, _ := parseURL(values[keyURL])
	e := &explorer{values: values, address: address, scrubber: Connector().Scrubber(values)}
	if encrypted {
		if _, e.tls, err = clienttls.From(values); err != nil {
			return nil, err
		}
	} else if values[keyAuth] == byCertificate {
		return nil, problem.New(problem.Invalid, "A client certificate needs TLS. Start the address with pulsar+ssl://.").At(connectors.Field(keyURL))
	}
	return e, nil
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	return messages.Sample(ctx, e, selection)
}

func (e *explorer) Close() error { return nil }

func guide(_ context.Context, values connectors.Values, _ connectors.Environment) []connectors.Snippet {
	namespace := values[keyNamespace]
	if values[keyAuth] != byToken && values[keyAuth] != byCertificate {
		return nil
	}
	if !namespacePattern.MatchString(namespace) {
		namespace = "TENANT/NAMESPACE"
	}
	return []connectors.Snippet{{
		Title: "Let the role consume", Help: "Run this as an administrator of the tenant.",
		Text: fmt.Sprintf("pulsar-admin namespaces grant-permission %s \\\n  --role ROLE --actions consume", namespace),
	}}
}
