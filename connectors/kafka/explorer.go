package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"strings"

	"github.com/segmentio/kafka-go/sasl"

	"decant/connectors"
	"decant/connectors/messages"
	"decant/problem"
	"decant/stream"
)

// explorer keeps no connection between calls: each opens a session of its own.
type explorer struct {
	messages.Codec
	values    connectors.Values
	bootstrap []string
	// security has neither Brokers nor a stream.
	security stream.Kafka
	// tls and mechanism are nil when they are not in use.
	tls       *tls.Config
	mechanism sasl.Mechanism
	scrubber  connectors.Scrubber
}

func open(_ context.Context, values connectors.Values, _ connectors.Environment) (connectors.DataSourceExplorer, error) {
	e := &explorer{values: values, bootstrap: parseBrokers(values[keyBrokers]), scrubber: Connector().Scrubber(values)}
	e.security = stream.Kafka{SASL: saslOf(values), Uncommitted: values[keyIsolation] == readUncommitted}
	var err error
	if e.security.TLS, e.tls, err = tlsOf(values); err != nil {
		return nil, err
	}
	if e.security.SASL != nil {
		if e.mechanism, err = mechanismOf(*e.security.SASL, values[keyAuthority]); err != nil {
			return nil, err
		}
	}
	if values[keyRegistry] == "" && values[keyPinotRegistry] != "" {
		return nil, problem.New(problem.Invalid, "Decant reads the schemas too. Enter the address at which it reaches the registry.").At(connectors.Field(keyRegistry))
	}
	if values[keyRegistry] != "" {
		if e.Registry, err = messages.NewRegistry(e.registryAt(values[keyRegistry])); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func saslOf(values connectors.Values) *stream.SASL {
	switch auth := values[keyAuth]; {
	case values[keyService] == confluentCloud:
		return &stream.SASL{Mechanism: stream.Plain, User: values[keyAPIKey], Password: values[keyAPISecret]}
	case auth == none:
		return nil
	case auth == byOAuth:
		extensions, _ := parseExtensions(values[keyExtensions])
		return &stream.SASL{
			Mechanism: stream.OAuthBearer, User: values[keyClientID], Password: values[keyClientSecret],
			TokenURL: values[keyTokenURL], Scope: values[keyScope], Extensions: extensions,
		}
	default:
		return &stream.SASL{Mechanism: stream.Mechanism(strings.ToUpper(auth)), User: values[keyUser], Password: values[keyPassword]}
	}
}

func (e *explorer) registryAt(address string) stream.Registry {
	return stream.Registry{
		URL:  strings.TrimSuffix(address, "/"),
		User: e.values[keyRegistryUser], Password: e.values[keyRegistryPassword], Authorities: e.values[keyRegistryAuthority],
	}
}

// Access implements connectors.StreamSource.
func (e *explorer) Access(name string) stream.Access {
	access := stream.Access{Name: name, Kafka: new(e.security)}
	access.Kafka.Brokers = parseBrokers(cmp.Or(e.values[keyPinotBrokers], e.values[keyBrokers]))
	if e.Registry != nil {
		access.Registry = new(e.registryAt(cmp.Or(e.values[keyPinotRegistry], e.values[keyRegistry])))
	}
	return access
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	return messages.Sample(ctx, e, selection)
}

func (e *explorer) Close() error {
	if e.Registry != nil {
		e.Registry.Close()
	}
	return nil
}

// inSession runs a call, and again in a new session if a broker or a leader went away under it.
func inSession[T any](ctx context.Context, e *explorer, call func(context.Context, *session) (T, error)) (result T, err error) {
	err = connectors.Backoff{Attempts: 3}.Retry(ctx, func() (err error) {
		s := &session{explorer: e}
		defer s.close()
		result, err = call(ctx, s)
		return err
	})
	return result, e.scrubber.Error(err)
}
